"""Shows a load while it runs: a live table on a terminal, and elsewhere a line now and then."""

import math
import os
import time
from typing import Self

from ..render import stress
from ..render.blocks import Block, Canvas, Span, line
from ..report import Report
from .output import Output

# A log gets about this many lines for each device, within these bounds in seconds between two of them.
LINES, SHORTEST_PAUSE, LONGEST_PAUSE = 12, 1, 300
SAVE_INTERVAL = 60


class Watcher:
    """`report` is the latest that it was shown."""

    def __init__(self, output: Output, *, plain: bool) -> None:
        self._output = output
        self.report: Report | None = None
        self._notice = ""
        self._next_line, self._next_save = math.inf, -math.inf
        self._is_live = bool(output.progress) and not plain and os.environ.get("TERM") != "dumb"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._is_live:
            self._output.show_live(None)

    def notify(self, text: str) -> None:
        self._notice = text
        if self._output.progress and not self.report:
            self._output.progress(text)

    def show(self, report: Report) -> None:
        is_first, self.report = self.report is None, report
        if is_first:
            self._output.tell(stress.start_notes(report))
        if time.monotonic() >= self._next_save:
            self._next_save = time.monotonic() + SAVE_INTERVAL
            self._output.save_unfinished(report, stress.view)
        if self._is_live:
            self._output.show_live(lambda canvas: self._live_blocks(report, canvas))
        elif is_first or time.monotonic() >= self._next_line:
            planned = max(each.stress.planned_seconds for each in report.devices if each.stress)
            self._next_line = (
                time.monotonic() + min(max(planned / LINES, SHORTEST_PAUSE), LONGEST_PAUSE) - 0.1
            )
            if not is_first:
                self._output.tell(stress.progress_lines(report))

    def _live_blocks(self, report: Report, canvas: Canvas) -> list[Block]:
        return [
            *stress.live_view(report, canvas),
            *([line(Span(self._notice, "dim"))] if self._notice else []),
        ]
