"""Count the checks that catch a fault of the test driver which strikes one command in ten."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from timing import CLINFO_PY, print_table

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests import icd, runtimes

CHECKS = 20

rows = []
with tempfile.TemporaryDirectory() as folder:
    driver = icd.build(folder)
    for command in ("copy", "read", "write", "kernel"):
        row = [command]
        for effect in ("corrupt", "drop"):
            library = icd.install(
                driver, folder, "flaky", backend=runtimes.library(), faults=[f"{effect} {command} 10%"]
            )
            environment = os.environ | {"OCL_ICD_VENDORS": str(library)}
            runs = [
                subprocess.run([CLINFO_PY, "check"], env=environment, capture_output=True)
                for _ in range(CHECKS)
            ]
            row.append(f"{sum(b'(wrong-data)' in each.stdout for each in runs)} of {CHECKS}")
        rows.append(row)
print_table(["One in ten", "Corrupted", "Dropped"], rows)
