"""Every use of a private name of pyopencl. tests/test_pyopencl_adapter.py tries each."""

from typing import Any

from pyopencl import _cl


def extension_path() -> str:
    """Return the path of pyopencl's compiled module, which is linked with the loader that it carries."""
    return _cl.__file__


def program_from_handle(handle: int) -> Any:
    """Take over a program that was built through ctypes. The result can be given to `cl.Kernel`."""
    return _cl._Program.from_int_ptr(handle, retain=False)
