"""Time the page of large reports and of a large fleet, beside the same command's plain text, and weigh it."""

import json
import sys
import tempfile
from pathlib import Path

from timing import CLINFO_PY, print_table, race, timed

import clinfo_py

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests import pages
from tests.fleets import write_fleet

NODES = 10_000
REPORTS = {
    "1 device, checked": ("check", lambda: pages.node(1)),
    "64 devices, swept": ("bench", lambda: pages.node(64, pages.swept)),
    "8 devices, a day of stress": ("stress", lambda: pages.node(8, pages.burnt_in)),
    "64 devices, a day of stress": ("stress", lambda: pages.node(64, pages.burnt_in)),
}


def row(title, arguments, folder):
    files = [folder / "result.html", folder / "result.txt"]
    page, plain = race([timed([CLINFO_PY, *arguments, "--output", file]) for file in files], 3)
    return [title, f"{page:.2f} s", f"{plain:.2f} s", f"{files[0].stat().st_size / 1000:.0f} kB"]


with tempfile.TemporaryDirectory() as name:
    folder, rows = Path(name), []
    for title, (command, make) in REPORTS.items():
        (folder / "report.json").write_text(clinfo_py.to_json(make()))
        rows.append(row(title, [command, "--from", folder / "report.json"], folder))
    (folder / "fleet").mkdir()
    write_fleet(folder / "fleet", json.loads(pages.TEMPLATE.read_text()), NODES)
    rows.append(row(f"{NODES:,} nodes", ["fleet", folder / "fleet"], folder))
print_table(["Result", "Page", "Plain text", "The page's size"], rows)
