"""Opens DLLs as the loader does, and finds out why one cannot be opened."""

import ctypes
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

assert sys.platform == "win32"

from ...report.host import DriverState
from . import api, crashes

ALTERED_SEARCH_PATH = 8
FROM_ADDRESS, WITHOUT_REFERENCE = 4, 2
MODULE_NOT_FOUND = 126
# By the machine in a DLL's header.
FOR_32_BIT = {0x14C, 0x1C4}
PROCESSORS = {0x8664: "x64", 0xAA64: "Arm"}
# Windows's own texts for these have blanks for a name, or say too little.
LOAD_ERRORS = {
    127: "a DLL that it needs is too old, and lacks a function",
    193: "it, or a DLL that it needs, is damaged or is for another kind of processor",
    1114: "its own start-up code failed",
}


def load(name: str) -> int | None:
    """Load a DLL, looking in its own folder for those that it needs. Return its handle, or None."""
    handle: int | None = api.call(
        "LoadLibraryExW", name, None, ALTERED_SEARCH_PATH * Path(name).is_absolute()
    )
    return handle


def loaded_library(name: str) -> ctypes.CDLL | None:
    handle = api.call("GetModuleHandleW", name)
    return ctypes.CDLL(name, handle=handle, winmode=0) if handle else None


def path_of(handle: int) -> str:
    path = ctypes.create_unicode_buffer(api.LONGEST_PATH)
    api.checked("GetModuleFileNameW", handle, path, len(path))
    return path.value


def library_of(function: object) -> str:
    handle = api.HANDLE()
    api.checked("GetModuleHandleExW", FROM_ADDRESS | WITHOUT_REFERENCE, function, ctypes.byref(handle))
    return path_of(handle.value or 0)


def parsed(path: str | Path) -> Any:
    """Return a DLL's headers and imports, or None if the file is no DLL."""
    import pefile

    try:
        image = pefile.PE(data=Path(path).read_bytes(), fast_load=True)
    except (OSError, pefile.PEFormatError):
        return None
    image.parse_data_directories([pefile.DIRECTORY_ENTRY["IMAGE_DIRECTORY_ENTRY_IMPORT"]])
    return image


def imports(image: Any) -> list[Any]:
    return getattr(image, "DIRECTORY_ENTRY_IMPORT", [])


def linked_loader(extension: str) -> ctypes.CDLL:
    """Return the loader that a loaded extension module calls. A wheel carries its own, under a new name."""
    names = (each.dll.decode() for each in imports(parsed(extension)))
    loader = loaded_library(next(name for name in names if name.lower().startswith("opencl")))
    assert loader
    return loader


def open_driver(name: str) -> ctypes.CDLL | tuple[DriverState, str]:
    """Return the opened driver, or its state and why the loader cannot open it."""
    if name.encode("mbcs", "replace").decode("mbcs") != name and _search(name):
        return "unloadable", "its path has letters outside the system's code page, which the loader uses"
    if handle := load(name):
        return ctypes.CDLL(name, handle=handle, winmode=0)
    error = ctypes.get_last_error()
    crashes.end_if_crashed(error)
    return why_not_loaded(name, error)


def why_not_loaded(name: str, error: int | None) -> tuple[DriverState, str]:
    """Explain an error of LoadLibrary. ctypes gives None for a module that was not found."""
    error = error or MODULE_NOT_FOUND
    if not (path := _search(name)):
        return "missing", ""
    image = parsed(path)
    machine, own = (each and each.FILE_HEADER.Machine for each in (image, parsed(sys.executable)))
    if machine in FOR_32_BIT:
        return "32-bit", ""
    if machine in PROCESSORS and own and machine != own:
        return "unloadable", f"it is built for {PROCESSORS[machine]} processors"
    if error == MODULE_NOT_FOUND and (absent := next(_absent_imports(path, set()), None)):
        return "missing-dependency", absent
    return "unloadable", f"error {error}: {LOAD_ERRORS.get(error) or ctypes.FormatError(error)}"


def _search(name: str) -> Path | None:
    path = ctypes.create_unicode_buffer(api.LONGEST_PATH)
    return Path(path.value) if api.call("SearchPathW", None, name, ".dll", len(path), path, None) else None


def _absent_imports(path: Path, seen: set[str]) -> Iterator[str]:
    """Yield the DLLs that this one needs, itself or through others, and that are nowhere."""
    for name in (each.dll.decode(errors="backslashreplace") for each in imports(parsed(path))):
        if name.lower() in seen:
            continue
        seen.add(name.lower())
        if (beside := path.parent / name).is_file():
            yield from _absent_imports(beside, seen) if not load(str(beside)) else ()
        elif not load(name):
            yield from _absent_imports(found, seen) if (found := _search(name)) else [name]
