"""What happens when a run is refused, stopped or crashes: one message, and no earlier pass left in a file.

The files are taken from the raw arguments, because the run may have ended before typer accepted them.
"""

import contextlib
import os
import sys
from typing import TYPE_CHECKING, NamedTuple

from ..errors import UsageError
from .commands import COMMANDS
from .files import OutputFile, write_stream
from .forms import file_text, form_of_file
from .limits import exhausted_limit
from .records import RECORD_FORMATS, InputTimeoutError, OutputError, failed_report
from .signals import Stopped
from .waiting import GRACE_SECONDS, Deadline

if TYPE_CHECKING:
    from ..report import Report


class FailedRun(NamedTuple):
    reason: str
    status: int
    # What the run had found, if it got that far.
    report: "Report | None" = None
    # Whether the command was refused, and not interrupted.
    is_refusal: bool = False


def report_failure(error: BaseException, arguments: list[str]) -> int:
    """Record the failure in the files that the arguments name, tell the user, and return the exit status."""
    failure = _classify(error)
    _record(failure, arguments)
    if isinstance(error, Stopped):
        return failure.status
    message = f"clinfo-py: error: {failure.reason}\n"
    if failure.status == 1:
        import traceback

        message = "".join(traceback.format_exception(error)) + message
    data = message.encode(errors="backslashreplace")
    with contextlib.suppress(OSError):
        try:
            write_stream(sys.stderr, data, Deadline(GRACE_SECONDS))
        except (RuntimeError, MemoryError):
            # There is no room for the thread that keeps the time.
            write_stream(sys.stderr, data, Deadline(None))
    return failure.status


def _classify(error: BaseException) -> FailedRun:
    from ..render.blocks import printable

    if isinstance(error, Stopped):
        return FailedRun(error.reason, error.status)
    if isinstance(error, InputTimeoutError):
        return FailedRun(printable(str(error)), 2)
    if isinstance(error, UsageError):
        report = error.report if isinstance(error, OutputError) else None
        return FailedRun(printable(str(error)), 2, report, is_refusal=True)
    if limit := exhausted_limit(error):
        return FailedRun(limit, 2)
    return FailedRun(printable(f"The run ended on an unexpected {error!r}."), 1)


def _record(failure: FailedRun, arguments: list[str]) -> None:
    command = COMMANDS.get(arguments[0])
    replaces_output = command and command.gives_verdict and not failure.is_refusal
    words = [part for word in arguments[1:] for part in _split_option(word)]
    # Of an option that is repeated, the last counts.
    positions = {word: index + 1 for index, word in enumerate(words[:-1])}
    for option in [*RECORD_FORMATS, *(["--output"] if replaces_output else [])]:
        if (index := positions.get(option)) is None or (words[index] != "-" and words[index].startswith("-")):
            continue
        # Any other word may name an input, even after an option that is misspelt.
        others = [
            word
            for before, word in zip(["", *words], words, strict=False)
            if before not in {option, *RECORD_FORMATS}
        ]
        with contextlib.suppress(UsageError, OSError):
            file = OutputFile(option, words[index], others)
            if _may_write(file, failure):
                _write(file, failure, arguments)


def _split_option(word: str) -> list[str]:
    """Return --junit=FILE as two words, and -o or -oFILE under the name --output."""
    if word.startswith("-o"):
        return ["--output", *filter(None, [word[2:]])]
    return word.split("=", 1) if word.startswith("--") else [word]


def _may_write(file: OutputFile, failure: FailedRun) -> bool:
    if file.is_stream:
        # A finished run has already written to its streams.
        return failure.report is None
    if not failure.is_refusal or not file.path.exists():
        return True
    # A refused command may have named the wrong file: `--junit kernel.cl`, with the real name left out.
    expected = RECORD_FORMATS[file.option]
    if file.path.suffix.lower() == expected.suffix:
        return True
    with file.path.open("rb") as old:
        start = old.read(4096)
    return not start or expected.marker in start


def _write(file: OutputFile, failure: FailedRun, arguments: list[str]) -> None:
    try:
        file.write(_render(file, failure, arguments).encode(), Deadline(GRACE_SECONDS))
    except Exception:
        # The disk or the memory is full. An empty file is at least no pass.
        if not file.is_stream:
            os.truncate(file.path, 0)


def _render(file: OutputFile, failure: FailedRun, arguments: list[str]) -> str:
    command = arguments[0] if arguments[0] in COMMANDS else "check"
    report = failed_report(command, failure.reason, failure.report, is_refusal=failure.is_refusal)
    if "--redact" in arguments:
        from ..api.reports import redact

        report = redact(report)
    if file.option in RECORD_FORMATS:
        return RECORD_FORMATS[file.option].render(report, command)
    if form := form_of_file(file.name) or ("json" if "--json" in arguments else None):
        return file_text(form, report, command, lambda canvas: ())
    return f"Failed: {report.errors[0].message} ({report.errors[0].code})\n"
