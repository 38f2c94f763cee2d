"""Loaders and drivers that are installed, whether or not anything uses them."""

import os
import re
import sys
from pathlib import Path

from . import files

POCL = "Portable Computing Language"
DRIVER_LIBRARIES = (
    "libnvidia-opencl.so.1",
    "libamdocl64.so",
    "intel-opencl/libigdrcl.so",
    "libMaliOpenCL.so.1",
    "libRusticlOpenCL.so.1",
    "libpocl.so.2",
)
VENDOR_LIBRARIES = {"libnvidia-opencl": "nvidia", "libamdocl": "amd", "libigdrcl": "intel", "libmali": "arm"}
LIBRARY_FOLDERS = (
    "/usr/lib",
    "/usr/lib64",
    "/usr/lib/*-linux-gnu",
    "/usr/local/lib",
    "/usr/local/nvidia/lib64",
    "/usr/local/cuda/lib64",
    "/opt/rocm/lib",
)


def vendor_of_library(library: str) -> str | None:
    name = library.rpartition("/")[2].lower()
    return next((vendor for prefix, vendor in VENDOR_LIBRARIES.items() if name.startswith(prefix)), None)


def installed_drivers() -> list[str]:
    folders = _library_folders()
    found = (next(iter(_find(name, folders)), None) for name in DRIVER_LIBRARIES)
    return [path for path in found if path]


def other_loaders(name: str, own: str) -> list[str]:
    """Return the paths of the installed libraries called `name`, other than `own`."""
    prefixes = filter(None, [os.environ.get("CONDA_PREFIX"), sys.prefix])
    found = _find(name, [*_library_folders(), *(f"{prefix}/lib" for prefix in prefixes)])
    return [path for path in found if Path(path).resolve() != Path(own).resolve()]


def embedded_runtime() -> str | None:
    """Return the library of the `cpu` extra, if installed."""
    # Its own .icd files hold a placeholder for the path.
    import site

    libraries = (files.at(f"{prefix}/lib/libintelocl.so") for prefix in (sys.prefix, site.getuserbase()))
    return next((str(library) for library in libraries if files.exists(library)), None)


def pocl_cache() -> Path:
    """Return the folder in which PoCL keeps its kernels."""
    home = os.environ.get("HOME")
    base = os.environ.get("XDG_CACHE_HOME") or (f"{home}/.cache" if home else "/tmp")
    return Path(os.environ.get("POCL_CACHE_DIR") or f"{base}/pocl/kcache")


def _library_folders() -> list[str]:
    # The linker's cache holds each library's path as a plain string.
    cached = re.findall(
        r"\0(/[^\0]*)/lib(?:OpenCL|nvidia-opencl|amdocl)", files.read(files.at("/etc/ld.so.cache"))
    )
    usual = (files.outside(folder) for pattern in LIBRARY_FOLDERS for folder in files.find(pattern))
    searched = os.environ.get("LD_LIBRARY_PATH", "").split(":")
    return [folder for folder in (*searched, *cached, *usual) if folder.startswith("/")]


def _find(name: str, folders: list[str]) -> list[str]:
    by_file: dict[Path, str] = {}
    for folder in dict.fromkeys(folders):
        if files.exists(library := files.at(f"{folder}/{name}")):
            by_file.setdefault(library.resolve(), files.text_of(f"{folder.rstrip('/')}/{name}"))
    return list(by_file.values())
