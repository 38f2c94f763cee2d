"""Recognises an error that comes from a limit on this process, and names the limit."""

import errno

from ..systems import system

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


def _limits(*flags: str) -> str:
    found = [f"ulimit -{flag} {limit}" for flag, limit in system.process_limits().items() if flag in flags]
    return f" under {' and '.join(found)}. Raise the limit" if found else ""
