"""Reads the .icd files and variables that tell a loader which drivers to load."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

from ..report import Driver, Loader
from . import files

SYSTEM_FOLDER = "/etc/OpenCL/vendors"
NIXOS_FOLDER = "/run/opengl-driver/etc/OpenCL/vendors"
LOADER_VARIABLES = ("OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH")
LONGEST_ENTRY = 4096
# A function that each version of OpenCL added, newest first.
NEW_FUNCTIONS = {
    (3, 0): b"clCreateBufferWithProperties",
    (2, 2): b"clSetProgramSpecializationConstant",
    (2, 1): b"clCloneKernel",
    (2, 0): b"clCreateCommandQueueWithProperties",
    (1, 2): b"clEnqueueFillBuffer",
    (1, 1): b"clCreateSubBuffer",
}


def describe_loader(path: str) -> Loader:
    """Return which variables the loader at `path` honours, and which folder it reads."""
    # Builds of one loader differ in this, and its strings are the only record of it.
    strings = Path(path).read_bytes() if files.exists(path) else b""
    folder = re.search(rb"(/[!-~]*OpenCL/vendors)/?\0", strings)
    return Loader(
        path=files.text_of(path),
        variables=tuple(name for name in LOADER_VARIABLES if name.encode() in strings),
        folder=folder[1].decode() if folder else None,
        api_version=next((version for version, name in NEW_FUNCTIONS.items() if name in strings), None),
    )


def named_drivers() -> list[Driver]:
    entries = filter(None, os.environ.get("OCL_ICD_FILENAMES", "").split(os.pathsep))
    return [Driver("OCL_ICD_FILENAMES", files.text_of(entry)) for entry in entries]


def registered_drivers(loader: Loader) -> list[Driver]:
    """Return the drivers that the loader reads, in its order, then those that only another would read."""
    named = named_drivers()
    read = [*(named if "OCL_ICD_FILENAMES" in loader.variables else []), *_vendors(loader)]
    others = [*named, *_folder(files.at(SYSTEM_FOLDER)), *_folder(files.at(NIXOS_FOLDER))]
    libraries = {driver.library for driver in read}
    return read + [replace(driver, state="unread") for driver in others if driver.library not in libraries]


def restricted_environment(drivers: Sequence[Driver], folder: Path) -> dict[str, str]:
    """Fill the empty `folder`, and return variables under which a loader sees only `drivers`, in order."""
    listed = [driver for driver in drivers if driver.source != "OCL_ICD_FILENAMES"]
    for number in range(len(listed)):
        (folder / f"{number}.icd").touch()
    # Loaders go by the folder's own order, which need not be that of the names.
    for path, driver in zip(folder.iterdir(), listed, strict=True):
        path.write_bytes(driver.entry.encode())
    return {
        # CUDA's loader needs the final slash.
        "OCL_ICD_VENDORS": f"{folder}/",
        "OCL_ICD_FILENAMES": os.pathsep.join(driver.entry for driver in drivers if driver not in listed),
    }


def _vendors(loader: Loader) -> Iterator[Driver]:
    if loader.folder is None:
        return
    is_ocl_icd = "OPENCL_VENDOR_PATH" in loader.variables
    folder = Path((is_ocl_icd and os.environ.get("OPENCL_VENDOR_PATH")) or loader.folder)
    chosen = os.environ.get("OCL_ICD_VENDORS") if "OCL_ICD_VENDORS" in loader.variables else None
    if chosen == "" and not is_ocl_icd:
        # Khronos's loader takes it for the name of a folder.
        return
    if not chosen or not is_ocl_icd or files.exists(f"{chosen}/."):
        yield from _folder(Path(chosen or folder))
    elif chosen.endswith(".icd"):
        yield _file(folder / chosen if "/" not in chosen and files.exists(folder / chosen) else Path(chosen))
    else:
        yield Driver("OCL_ICD_VENDORS", files.text_of(chosen))


def _folder(folder: Path) -> list[Driver]:
    try:
        return [_file(path) for path in folder.iterdir() if path.suffix == ".icd"]
    except PermissionError as error:
        return [Driver(files.text_of(folder / "*.icd"), "", "unreadable", str(error.strerror))]
    except OSError:
        return []


def _file(path: Path) -> Driver:
    source = files.text_of(path)
    try:
        with path.open("rb") as file:
            driver = Driver(source, files.text_of(file.read(LONGEST_ENTRY)).rstrip("\n"))
    except OSError as error:
        return Driver(source, "", "unreadable", str(error.strerror))
    return driver if driver.library else replace(driver, state="empty")
