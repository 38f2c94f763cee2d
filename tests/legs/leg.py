"""The machine of a leg, whose script has unpacked its drivers in the folder that LEG names."""

import os
import subprocess
import sys
from pathlib import Path

from ..machine import Machine, Result

CHECKOUT = Path(__file__).parents[2]
LEG = Path(os.environ["LEG"])
ROOT = LEG / "root"
# Emulated compilers are slow, and a timeout would prove nothing here.
PATIENCE = 1800
PATIENT = ("--timeout", "10m")


class LegMachine(Machine):
    """It has no test driver, and finds `clinfo-py` on its PATH."""

    command = "clinfo-py"

    def __init__(self, folder):
        super().__init__(folder, None, folder / "cache")

    def run_script(self, name, *arguments, python=sys.executable):
        """Run a script of this folder. With EVERY_CASE set, it takes every case of the self-test."""
        code = f"import runpy, sys; sys.path.append({str(CHECKOUT)!r}); "
        code += f"runpy.run_module('{__package__}.{name}', run_name='__main__')"
        result = self.execute(python, "-c", code, *arguments, *["every"] * ("EVERY_CASE" in os.environ))
        assert result.status == 0, result.stderr
        return result

    def execute(self, *command, stdin=b""):
        done = subprocess.run(
            command, env=self.env, cwd=self.folder, input=stdin, capture_output=True, timeout=PATIENCE
        )
        return Result(done.returncode, done.stdout.decode(), done.stderr.decode())
