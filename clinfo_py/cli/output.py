"""Where a command's result goes, and in what form. Standard output gets nothing else."""

import contextlib
import locale
import os
import sys
import threading
from collections.abc import Callable, Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Self, TextIO, TypeVar

from ..errors import UsageError
from ..render.blocks import Block, Canvas, plain_text, printable
from ..report import Report
from ..saved import to_json
from .files import OutputFile

if TYPE_CHECKING:
    from msgspec import Struct
    from rich.console import Console

Record = TypeVar("Record", bound="Struct")
# Where the table has no terminal to fit.
FILE_WIDTH = 160


class Output:
    def __init__(
        self,
        json: bool,
        plain: bool,
        table: bool,
        file: str | None,
        redact: bool = False,
        reads: Iterable[str | None] = (),
    ) -> None:
        chosen = [name for name, is_set in {"json": json, "plain": plain, "table": table}.items() if is_set]
        if len(chosen) > 1:
            raise UsageError(f"--{' and --'.join(chosen)} exclude each other. Choose one.")
        self._taken, self._redacts = list(reads), redact
        self._extras: list[tuple[OutputFile, Callable[[Report], str | bytes]]] = []
        self.file = None if file is None or file == "-" else self._claim("--output", file)
        implied = "json" if self.file and self.file.name.lower().endswith(".json") else "plain"
        self.format = (
            chosen[0] if chosen else "table" if not self.file and _is_terminal(sys.stdout) else implied
        )
        self.progress = self._show_progress if _is_terminal(sys.stderr) else None
        self._status: Any = None
        self._status_lock = threading.Lock()
        if self.format == "table":
            # While this process would only be waiting for its worker.
            threading.Thread(target=import_module, args=("clinfo_py.render.styled",), daemon=True).start()

    def also_write(self, option: str, name: str, render: Callable[[Report], str | bytes]) -> None:
        """Have `show_report` write another form of the report."""
        self._extras.append((self._claim(option, name), render))

    def _claim(self, option: str, name: str) -> OutputFile:
        file = OutputFile(option, name, self._taken)
        self._taken.append(name)
        return file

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

    def _prepared(self, report: Report) -> Report:
        if not self._redacts:
            return report
        from ..api.reports import redact

        return redact(report)

    def show(
        self,
        record: Record,
        view: Callable[[Record, Canvas], Iterable[Block]],
        plain_view: Callable[[Record], Iterable[Block]] | None = None,
    ) -> None:
        if self.format == "json":
            self.write(to_json(record))
        elif self.format == "plain":
            self.write(plain_text(plain_view(record) if plain_view else view(record, Canvas())))
        else:
            stream = None if self.file else sys.stdout
            self.write(*_styled(lambda canvas: view(record, canvas), stream))

    def show_report(
        self,
        report: Report,
        view: Callable[[Report, Canvas], Iterable[Block]],
        plain_view: Callable[[Report], Iterable[Block]] | None = None,
        *,
        tells_findings: bool = False,
    ) -> int:
        """Show the report, and return the exit status. Findings that the screen would lack go to stderr."""
        report = self._prepared(report)
        # Every output is tried, in reverse order, whichever of them fails.
        with contextlib.ExitStack() as outputs:
            if not tells_findings or self.file or self.format == "json":
                outputs.callback(self.tell_findings, report)
            outputs.callback(self.show, report, view, plain_view)
            for file, render in self._extras:
                outputs.callback(_save, file, render, report)
        return report.exit_status

    def tell_findings(self, report: Report) -> None:
        if report.findings:
            from ..render.common import notes

            self.tell(notes(report))

    def tell(self, blocks: Iterable[Block]) -> None:
        blocks = list(blocks)
        text, encoding = (
            _styled(lambda _: blocks, sys.stderr)
            if blocks and self.progress
            else (plain_text(blocks), "utf-8")
        )
        with contextlib.suppress(OSError):
            _write_all(sys.stderr, text.encode(encoding, "backslashreplace"))

    def write(self, text: str, encoding: str = "utf-8") -> None:
        data = text.encode(encoding, "backslashreplace")
        if self.file:
            self.file.write(data)
            return
        try:
            _write_all(sys.stdout, data)
        except BrokenPipeError:
            pass
        except OSError as error:
            raise UsageError(f"Standard output cannot be written: {error.strerror}.") from None


def _save(file: OutputFile, render: Callable[[Report], str | bytes], report: Report) -> None:
    content = render(report)
    file.write(content if isinstance(content, bytes) else content.encode())


def _write_all(stream: TextIO | None, data: bytes) -> None:
    if stream:
        stream.buffer.write(data)
        stream.buffer.flush()


def _is_terminal(stream: TextIO | None) -> bool:
    return bool(stream and stream.isatty())


def _console(stream: TextIO | None) -> "Console":
    # Through the module that the background thread imports, or the two imports could cross.
    import_module("clinfo_py.render.styled")
    from rich.console import Console

    has_width = _is_terminal(stream) or "COLUMNS" in os.environ
    is_plain = stream is None or bool(os.environ.get("NO_COLOR"))
    width = None if has_width else FILE_WIDTH
    return Console(file=stream, width=width, color_system=None if is_plain else "auto", highlight=False)


def _styled(view: Callable[[Canvas], Iterable[Block]], stream: TextIO | None) -> tuple[str, str]:
    """The text and its encoding."""
    from ..render.styled import styled_text

    console = _console(stream)
    encoding = stream.encoding if stream else "utf-8"
    # In the C locale Python writes UTF-8, which the terminal may not read.
    has_unicode = all("utf" in name.lower() for name in (encoding, locale.getencoding()))
    return styled_text(view(Canvas(console.width, has_unicode)), console), encoding
