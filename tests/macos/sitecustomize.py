"""On PYTHONPATH, this has clinfo-py use its code for macOS. The loader stands in for Apple's framework."""

import ctypes
import os

# It chooses its own code by the platform.
import subprocess  # noqa: F401
import sys

real, sys.platform = sys.platform, "darwin"
try:
    from clinfo_py.systems import system
finally:
    sys.platform = real
system.loader_name = "libOpenCL.so.1"
# The framework is in no file that could be read.
system.library_of = lambda function: type(system).loader_name
# pyopencl's wheel for Linux carries a loader, as conda's pyopencl has one on a Mac. Its wheel there does not.
if "CONDAS_PYOPENCL" not in os.environ:
    system.loader_of = lambda extension: ctypes.CDLL(system.loader_name)
