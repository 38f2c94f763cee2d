"""The real runtimes and tools of this machine. CI must have them all."""

import os
import shutil
import sys
from ctypes.util import find_library
from importlib.util import find_spec
from pathlib import Path

import pytest

IN_CI = bool(os.environ.get("CI"))


def _registered(name):
    files = sorted(Path("/etc/OpenCL/vendors").glob(f"{name}.icd"))
    return files[0].read_text().strip() if files else None


def _existing(*paths):
    return next((str(path) for path in paths if Path(path).exists()), None)


_FOUND = {
    "pocl": _registered("pocl"),
    "intel": _existing(Path(sys.prefix, "lib/libintelocl.so")),
    "rusticl": _registered("rusticl"),
    "oclgrind": _existing("/usr/lib/oclgrind/liboclgrind-rt-icd.so"),
}
LIBRARIES = {name: library for name, library in _FOUND.items() if library}
NAMES = sorted({*LIBRARIES, *(("pocl", "rusticl", "oclgrind") if IN_CI else ())}) or ["any"]

PYOPENCL_LOADER = next(Path(find_spec("pyopencl").origin).parent.glob(".libs/libOpenCL*"))
# pyopencl's stands in where the system has none. TEST_LOADER names any other to run the tests through.
LOADER = os.environ.get("TEST_LOADER") or (None if find_library("OpenCL") else PYOPENCL_LOADER)


def sound_pocl_variables():
    """Keep PoCL 3.1 from its AVX-512 builtins, of which some on double8 are wrong and some never return."""
    has_avx512 = "avx512f" in Path("/proc/cpuinfo").read_text()
    return {"POCL_KERNELLIB_NAME": "avx2", "POCL_LLVM_CPU_NAME": "haswell"} if has_avx512 else {}


def library(name="any"):
    """With "any", the quickest runtime that there is."""
    if name != "any":
        return LIBRARIES.get(name) or _lacking(name)
    found = _FOUND["pocl"] or _FOUND["intel"] or _registered("*")
    return found or pytest.fail("No OpenCL runtime is installed. `make test` installs one.")


def tool(name):
    return shutil.which(name, path=f"{Path(sys.executable).parent}:{os.environ['PATH']}") or _lacking(name)


def _lacking(name):
    (pytest.fail if IN_CI else pytest.skip)(f"{name} is not installed")
