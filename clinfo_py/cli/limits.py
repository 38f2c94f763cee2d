"""Recognises an error that comes from a limit on this process, and names the limit."""

import errno
import sys

# Python and the dynamic linker report these causes only as text.
NO_THREAD = "can't start new thread"
NO_MAPPING = ("failed to map segment", "cannot map zero-fill pages", "Cannot allocate memory")
NO_DESCRIPTOR = "Too many open files"


def exhausted_limit(error: BaseException | None) -> str | None:
    """Return a sentence that names the limit behind this error or one that led to it, if there is one."""
    if error is None:
        return None
    number = error.errno if isinstance(error, OSError) else None
    text = str(error) if isinstance(error, ImportError | RuntimeError) else ""
    if isinstance(error, MemoryError) or number == errno.ENOMEM or any(each in text for each in NO_MAPPING):
        return f"There is not enough memory{_limits('v', 'd')}."
    if number in {errno.EMFILE, errno.ENFILE} or NO_DESCRIPTOR in text:
        return f"No more files can be opened{_limits('n')}."
    if number == errno.EAGAIN or NO_THREAD in text:
        return f"No more threads or processes can be started{_limits('u', 'v', 's')}."
    return exhausted_limit(error.__cause__ or error.__context__)


if sys.platform == "win32":

    def _limits(*flags: str) -> str:
        return ""

else:
    import resource

    # By the flag of ulimit: the resource, and the unit in which ulimit counts it.
    RESOURCES = {
        "v": (resource.RLIMIT_AS, 1024),
        "d": (resource.RLIMIT_DATA, 1024),
        "s": (resource.RLIMIT_STACK, 1024),
        "n": (resource.RLIMIT_NOFILE, 1),
        "u": (resource.RLIMIT_NPROC, 1),
    }

    def _limits(*flags: str) -> str:
        found = [
            f"ulimit -{flag} {limit // RESOURCES[flag][1]}"
            for flag in flags
            if (limit := resource.getrlimit(RESOURCES[flag][0])[0]) != resource.RLIM_INFINITY
        ]
        return f" under {' and '.join(found)}. Raise the limit" if found else ""
