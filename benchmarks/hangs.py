"""Time `dump` beside drivers that hang, against its bound of three timeouts and two seconds."""

import json
import os
import sys
import tempfile
from pathlib import Path

from timing import CLINFO_PY, print_table, run

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests import icd

TIMEOUT = 2
EVERYWHERE = [
    "hang at load",
    "hang at devices",
    "hang at property any",
    "hang-locked at context",
    "hang at exit",
]
CASES = {
    "one context": [("hang at context", 1)],
    "8 drivers at load": [("hang at load", 1)] * 8,
    "64 contexts": [("hang at context", 8)] * 8,
    "every query of 64 devices": [("hang at property any", 8)] * 8,
    "load, enumeration, queries, contexts and exit": [(fault, 2) for fault in EVERYWHERE],
}

rows = []
for name, drivers in CASES.items():
    with tempfile.TemporaryDirectory() as folder:
        library = icd.build(folder)
        for number, (fault, devices) in enumerate([("sleep 100 at context", 1), *drivers]):
            path = icd.install(library, folder, f"driver{number}", devices=devices, faults=[fault])
            Path(folder, f"{number}.icd").write_text(f"{path}\n")
        command = [CLINFO_PY, "dump", "--json", "--timeout", str(TIMEOUT)]
        seconds, text = run(command, env=os.environ | {"OCL_ICD_VENDORS": f"{folder}/"})
        (healthy,) = (each for each in json.loads(text)["platforms"] if each["name"] == "driver0")
        rows.append([name, f"{seconds:.1f} s", f"{3 * TIMEOUT + 2} s", healthy["devices"][0]["status"]])
print_table(["What hangs", "Time", "Bound", "The healthy device"], rows)
