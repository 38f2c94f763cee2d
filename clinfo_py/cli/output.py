"""Writes a command's result to the places, and in the forms, that its options ask for."""

import contextlib
import locale
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self, TextIO, TypeVar

from ..errors import UsageError
from ..render.blocks import Block, Canvas, plain_text, printable
from ..report import Report
from ..saved import load
from ..units import expand_path
from .files import OutputFile, write_stream
from .forms import Form, chosen_form, file_text
from .options import OutputOptions, ReportOptions
from .records import RECORD_FORMATS, InputTimeoutError, OutputError, failed_report
from .waiting import GRACE_SECONDS, Deadline

if TYPE_CHECKING:
    from rich.console import Console
    from rich.live import Live
    from rich.status import Status

    from ..render.headline import Result

Record = TypeVar("Record", bound="Result")
Render = Callable[[Report], str | bytes]
# The width of a table that is written to a file or a pipe.
FILE_WIDTH = 160


class Output:
    """The outputs of one run. Making it refuses any that cannot be written, before the work starts.

    `reads` are the command's input files, which no output may overwrite. `deadline` is how many seconds from
    now a FIFO or a pipe is waited for. The `with` block is the time during which progress is shown.
    """

    def __init__(
        self, options: OutputOptions, reads: Iterable[str | None] = (), deadline: float | None = None
    ) -> None:
        flags: dict[Form, bool] = {"json": options.json, "plain": options.plain, "table": options.table}
        form = chosen_form([name for name, is_set in flags.items() if is_set], options.file or "")
        self._options, self._taken, self._deadline = options, list(reads), Deadline(deadline)
        self.seconds_waited = 0.0
        self.file = None if options.file in {None, "-"} else self._claim("--output", str(options.file))
        self._extras: list[tuple[OutputFile, Render]] = []
        for option, name in options.records().items():
            if name is not None:
                self.also_write(option, name, partial(self._render_record, option))
        self.format = form or ("table" if not self.file and _is_terminal(sys.stdout) else "plain")
        self.progress = self._show_progress if _is_terminal(sys.stderr) else None
        self._status: Status | None = None
        self._live: Live | None = None
        self._status_lock = threading.Lock()
        if self.format == "table":
            # rich is imported while this process would only be waiting for its worker.
            threading.Thread(target=_preload_rich, daemon=True).start()

    def also_write(self, option: str, name: str, render: Render) -> None:
        """Have `show_report` write another form of the report to the file `name`."""
        self._extras.append((self._claim(option, name), render))

    def _claim(self, option: str, name: str) -> OutputFile:
        file = OutputFile(option, name, self._taken)
        self._taken.append(name)
        return file

    def _render_record(self, option: str, report: Report) -> str:
        return RECORD_FORMATS[option].render(report, self._options.command)

    def await_input(self, name: str | None) -> Report | str | None:
        """Load a report from a FIFO or standard input within the deadline. Return a plain file's name."""
        if name is None or (name != "-" and os.path.isfile(expand_path(name))):  # noqa: PTH113
            return name
        start = time.monotonic()
        try:
            report = self._deadline.wait_for(lambda: load(name))
        except TimeoutError as error:
            label = "standard input" if name == "-" else Path(name)
            raise InputTimeoutError(f"{label} cannot be read: {error.strerror}.") from None
        most = max((self._deadline.seconds or 0) - GRACE_SECONDS, 0)
        self.seconds_waited = min(self.seconds_waited + round(time.monotonic() - start, 1), most)
        return report

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._show_progress("")

    def _show_progress(self, text: str) -> None:
        with self._status_lock:
            if not text:
                if self._status:
                    self._status.stop()
                self._status = None
                return
            self._status = self._status or _console(sys.stderr).status("", spinner="line")
            from rich.text import Text

            self._status.update(Text(printable(text)))
            self._status.start()

    def show_live(self, view: Callable[[Canvas], Iterable[Block]] | None) -> None:
        """Draw a view on standard error in place of the one before, or with None take it away."""
        self._show_progress("")
        text = _styled(view, sys.stderr)[0] if view else ""
        from rich.live import Live
        from rich.text import Text

        self._live = self._live or Live(
            console=_console(sys.stderr),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )
        # The terminal is gone after SIGHUP, and the report must still be written.
        with contextlib.suppress(OSError):
            self._live.update(Text.from_ansi(text.rstrip("\n")), refresh=True)
            if view:
                self._live.start(refresh=True)
            else:
                self._live.stop()

    def _redacted_if_asked(self, report: Report) -> Report:
        if not (isinstance(self._options, ReportOptions) and self._options.redact):
            return report
        from ..api.reports import redact

        return redact(report)

    def show(
        self,
        record: Record,
        view: Callable[[Record, Canvas], Iterable[Block]],
        plain_view: Callable[[Record], Iterable[Block]] | None = None,
    ) -> None:
        """Write the main result in the chosen form. `plain_view` replaces `view` for plain text."""
        if self.format == "plain":
            self.write(plain_text(plain_view(record) if plain_view else view(record, Canvas())))
        elif self.format == "table":
            stream = None if self.file else sys.stdout
            self.write(*_styled(partial(view, record), stream))
        else:
            self.write(file_text(self.format, record, self._options.command, partial(view, record)))

    def show_report(
        self,
        report: Report,
        view: Callable[[Report, Canvas], Iterable[Block]],
        plain_view: Callable[[Report], Iterable[Block]] | None = None,
        *,
        tells_findings: bool = False,
    ) -> int:
        """Write the report to every output, even if one of them fails, and return the exit status.

        The findings also go to standard error, unless a view that `tells_findings` puts them on screen.
        """
        report = latest = self._redacted_if_asked(report)
        problems: list[str] = []

        def show() -> None:
            try:
                lacks_findings = self.format == "markdown" and not tells_findings
                self.show(report, partial(_with_findings, view) if lacks_findings else view, plain_view)
            finally:
                if not tells_findings or self.file or self.format == "json":
                    self.tell_findings(report)

        def save(file: OutputFile, render: Render) -> None:
            self._save(file, render(latest if file.option in RECORD_FORMATS else report))

        writes: list[tuple[OutputFile | None, Callable[[], None]]] = [
            *((file, partial(save, file, render)) for file, render in self._extras),
            (self.file, show),
        ]
        # Plain files come first and FIFOs last, so that a reader who stalls holds up nothing else.
        for _, write in sorted(writes, key=lambda each: _may_block(each[0])):
            try:
                write()
            except UsageError as error:
                problems.append(str(error))
                latest = self._redacted_if_asked(
                    failed_report(self._options.command, problems[0], report, is_refusal=True)
                )
        if problems:
            raise OutputError(problems[0], report)
        return report.exit_status

    def _save(self, file: OutputFile, content: str | bytes) -> None:
        file.write(content if isinstance(content, bytes) else content.encode(), self._deadline)

    def save_unfinished(self, report: Report, view: Callable[[Report, Canvas], Iterable[Block]]) -> None:
        """Write the report so far to those outputs that are plain files, in case the machine goes down.

        Metrics are only emptied, so that no earlier pass stays and no alert is raised while the run lasts.
        """
        report = self._redacted_if_asked(report)
        with contextlib.suppress(UsageError):
            for file, render in self._extras:
                if not _may_block(file):
                    self._save(file, "" if file.option == "--prometheus" else render(report))
            if not _may_block(self.file):
                self.show(report, view)

    def tell_findings(self, report: Report) -> None:
        if report.findings:
            from ..render.common import notes

            self.tell(notes(report))

    def tell(self, blocks: Iterable[Block]) -> None:
        """Write to standard error. A failure to do so is ignored."""
        blocks = list(blocks)
        text, encoding = (
            _styled(lambda _: blocks, sys.stderr)
            if blocks and self.progress
            else (plain_text(blocks), "utf-8")
        )
        with contextlib.suppress(OSError):
            write_stream(sys.stderr, text.encode(encoding, "backslashreplace"), self._deadline)

    def write(self, text: str, encoding: str = "utf-8") -> None:
        """Write the main result to --output, or else to standard output."""
        data = text.encode(encoding, "backslashreplace")
        if self.file:
            self.file.write(data, self._deadline)
            return
        try:
            write_stream(sys.stdout, data, self._deadline)
        except BrokenPipeError:
            pass
        except OSError as error:
            raise UsageError(f"Standard output cannot be written: {error.strerror}.") from None


def _with_findings(
    view: Callable[[Report, Canvas], Iterable[Block]], report: Report, canvas: Canvas
) -> Iterable[Block]:
    from ..render.common import notes

    return [*notes(report), *view(report, canvas)]


def _may_block(file: OutputFile | None) -> int:
    """Rank an output: 0 for a plain file, 1 for one that is already open, 2 for a FIFO or a device."""
    return 1 if file is None or file.descriptor is not None else 2 if file.is_stream else 0


def _preload_rich() -> None:
    # If this fails, the main thread's own import fails too, and reports it.
    with contextlib.suppress(Exception):
        from ..render import styled  # noqa: F401


def _is_terminal(stream: TextIO | None) -> bool:
    return bool(stream and stream.isatty())


def _console(stream: TextIO | None) -> "Console":
    # Both threads enter rich through the same module, or their imports could deadlock.
    _preload_rich()
    from rich.console import Console

    has_width = _is_terminal(stream) or "COLUMNS" in os.environ
    is_plain = stream is None or bool(os.environ.get("NO_COLOR"))
    width = None if has_width else FILE_WIDTH
    return Console(file=stream, width=width, color_system=None if is_plain else "auto", highlight=False)


def _styled(view: Callable[[Canvas], Iterable[Block]], stream: TextIO | None) -> tuple[str, str]:
    """Return the view as text for this stream, and the encoding to write it in."""
    from ..render.styled import styled_text

    console = _console(stream)
    encoding = stream.encoding if stream else "utf-8"
    # In the C locale Python writes UTF-8, which the terminal may not read.
    has_unicode = all("utf" in name.lower() for name in (encoding, locale.getencoding()))
    return styled_text(view(Canvas(console.width, has_unicode)), console), encoding
