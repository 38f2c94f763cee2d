"""Draw the manual's pictures from a saved `bench --sweep` report: python tools/pictures.py sweep.json"""

import io
import sys
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console
from rich.text import Text

import clinfo_py
from clinfo_py.render import figures, plot, styled
from clinfo_py.render.blocks import Canvas

DOCS = Path(__file__).parent.parent / "docs"

report = clinfo_py.load(sys.argv[1])
(DOCS / "sweep.png").write_bytes(plot.plot(report, "png"))

console = Console(file=io.StringIO(), width=80, force_terminal=True, record=True)
table = figures.view(report.with_devices(lambda device: replace(device, sweeps={})), Canvas(80, unicode=True))
console.print(Text.from_ansi(styled.styled_text(table, Console(width=80, force_terminal=True))), end="")
(DOCS / "bench.svg").write_text(console.export_svg(title=f"clinfo-py bench --device {report.devices[0].id}"))
