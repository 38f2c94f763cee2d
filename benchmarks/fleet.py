"""Time `fleet` on generated fleets, beside a process that only reads each file with json.loads."""

import json
import sys
import tempfile
from pathlib import Path

from timing import CLINFO_PY, peak_mebibytes, print_table, race, timed

ROOT = Path(__file__).parent.parent
sys.path.insert(0, str(ROOT))

from tests.fleets import write_fleet  # noqa: E402

LOADS = (
    "import json,pathlib,sys\nfor file in pathlib.Path(sys.argv[1]).iterdir(): json.loads(file.read_bytes())"
)

template = json.loads((ROOT / "tests/reports/version-1.json").read_text())
rows = []
for nodes in (100, 1000, 10000):
    with tempfile.TemporaryDirectory() as folder:
        write_fleet(Path(folder), template, nodes, indent=2)
        size = sum(file.stat().st_size for file in Path(folder).iterdir())
        command = [CLINFO_PY, "fleet", folder]
        ours, theirs = race([timed(command), timed([sys.executable, "-c", LOADS, folder])], 3)
        memory = f"{peak_mebibytes(command):.0f} MiB"
        rows.append(
            [
                str(nodes),
                f"{size / 1e6:.0f} MB",
                f"{ours:.2f} s",
                f"{theirs:.2f} s",
                f"{ours / theirs:.2f}",
                memory,
            ]
        )
print_table(["Nodes", "Files", "`fleet`", "`json.loads`", "Ratio", "Peak memory"], rows)
