"""Draw the manual's pictures from a saved `bench --sweep` report: python tools/pictures.py sweep.json

It needs the test extra, chromium and chromedriver.
"""

import io
import sys
import tempfile
from pathlib import Path

from msgspec.structs import replace
from PIL import Image
from rich.console import Console
from rich.text import Text

import clinfo_py
from clinfo_py.render import figures, plot, styled
from clinfo_py.render.blocks import Canvas

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from tests import pages  # noqa: E402

DOCS = ROOT / "docs"
PAGE_WIDTH, PAGE_SCALE, PAGE_COLOURS = 1100, 1.5, 256


def terminal(report):
    console = Console(file=io.StringIO(), width=80, force_terminal=True, record=True)
    table = figures.view(
        report.with_devices(lambda device: replace(device, sweeps={})), Canvas(80, unicode=True)
    )
    console.print(Text.from_ansi(styled.styled_text(table, Console(width=80, force_terminal=True))), end="")
    return console.export_svg(title=f"clinfo-py bench --device {report.devices[0].id}")


def page(report):
    """The page down to the end of the first device's card."""
    with tempfile.TemporaryDirectory() as folder, pages.chromium() as browser:
        file = Path(folder, "page.html")
        file.write_text(clinfo_py.to_html(report), encoding="utf-8")
        pages.emulate(browser, PAGE_WIDTH, 4000, scale=PAGE_SCALE)
        browser.get(file.as_uri())
        bottom = browser.execute_script(
            "return document.querySelector('.device').getBoundingClientRect().bottom"
        )
        picture = Image.open(io.BytesIO(browser.get_screenshot_as_png())).convert("RGB")
    picture = picture.crop((0, 0, picture.width, round((bottom + 12) * PAGE_SCALE)))
    return picture.quantize(PAGE_COLOURS, dither=Image.Dither.NONE)


report = clinfo_py.redact(sys.argv[1])
(DOCS / "sweep.png").write_bytes(plot.plot(report, "png"))
(DOCS / "bench.svg").write_text(terminal(report), encoding="utf-8")
page(report).save(DOCS / "page.png", optimize=True)
