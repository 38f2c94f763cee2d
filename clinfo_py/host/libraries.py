"""Loaders and drivers that are installed, whether or not anything uses them."""

import os
import re
import sys
from pathlib import Path

from ..report import Host
from ..report.host import file_name
from . import files

POCL = "Portable Computing Language"
DRIVER_LIBRARIES = (
    "libnvidia-opencl.so.1",
    "libamdocl64.so",
    "intel-opencl/libigdrcl.so",
    "intel-opencl/libigdrcl_legacy1.so",
    "libMaliOpenCL.so.1",
    "libRusticlOpenCL.so.1",
    "libpocl.so.2",
    "libintelocl.so",
)
# By the start of the library's name, on Linux and on Windows.
VENDOR_LIBRARIES = {
    **dict.fromkeys(("libnvidia-opencl", "nvopencl"), "nvidia"),
    **dict.fromkeys(("libamdocl", "amdocl"), "amd"),
    **dict.fromkeys(("libigdrcl", "igdrcl", "intelopencl"), "intel"),
    "libmali": "arm",
}
RUSTICL = "libRusticlOpenCL"
# By the stem of the library.
OBSOLETE_DRIVERS = {
    "libMesaOpenCL": "Mesa's Clover",
    "libcl": "Beignet",
    "libamdocl-orca64": "AMD's Orca",
    "libamdocl12cl64": "AMD's Catalyst",
}
LIBRARY_FOLDERS = (
    "/usr/lib",
    "/usr/lib64",
    "/usr/lib/*-linux-gnu",
    "/usr/local/lib",
    "/usr/local/nvidia/lib64",
    "/usr/local/cuda/lib64",
    "/usr/lib/*-linux-gnu/nvidia/current",
    "/opt/rocm/lib",
    "/opt/rocm*/lib",
    "/opt/rocm*/opencl/lib",
    "/opt/amdgpu-pro/lib/*-linux-gnu",
    "/opt/intel/oneapi/compiler/latest/lib",
)


def vendor_of_library(library: str) -> str | None:
    name = file_name(library).lower()
    return next((vendor for prefix, vendor in VENDOR_LIBRARIES.items() if name.startswith(prefix)), None)


def known_libraries(host: Host) -> list[str]:
    """Return the drivers that are installed or registered, for programs such as this one."""
    registered = (each.library for each in host.drivers if each.state not in {"missing", "32-bit"})
    return [*host.installed_drivers, *registered]


def has_library(host: Host, vendor: str) -> bool:
    """Return whether the vendor's own OpenCL driver is installed or registered."""
    return vendor in map(vendor_of_library, known_libraries(host))


def is_for_32_bit(library: str) -> bool:
    """Return whether a library's name or folder marks it as a build for 32-bit programs."""
    return sys.maxsize > 1 << 32 and bool(re.search(r"/(lib32|i386[^/]*)/|32\.so[.\d]*$", library))


def shadowing_folders() -> list[str]:
    """Return the folders of LD_LIBRARY_PATH that hold a copy of a library which is also found elsewhere."""
    searched = [each for each in os.environ.get("LD_LIBRARY_PATH", "").split(":") if each.startswith("/")]
    held = {folder: {path.name for path in Path(folder).glob("lib*.so*")} for folder in searched}
    cached = set(re.findall(r"/(lib[^/\0]*)\0", files.read(files.at("/etc/ld.so.cache"))))
    return [
        folder
        for folder, names in held.items()
        if (names - {"libOpenCL.so.1"}) & cached.union(*(held[each] for each in held if each != folder))
    ]


def installed_drivers() -> list[str]:
    folders = _library_folders()
    found = (next(iter(_find(name, folders)), None) for name in DRIVER_LIBRARIES)
    # The cpu extra's runtime is not meant to be registered.
    return [path for path in found if path and not (path.endswith("intelocl.so") and "/oneapi/" not in path)]


def other_loaders(name: str, own: str) -> list[str]:
    """Return the paths of the installed libraries called `name`, other than `own`."""
    prefixes = filter(None, [os.environ.get("CONDA_PREFIX"), sys.prefix])
    found = _find(name, [*_library_folders(), *(f"{prefix}/lib" for prefix in prefixes)])
    return [path for path in found if Path(path).resolve() != Path(own).resolve()]


def embedded_runtime(below_prefix: str) -> str | None:
    """Return the library of the `cpu` extra, if installed."""
    # Its own .icd files hold a placeholder for the path.
    import site

    libraries = (files.at(f"{prefix}/{below_prefix}") for prefix in (sys.prefix, site.getuserbase()))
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
    return [
        folder
        for folder in (*searched, *cached, *usual)
        if folder.startswith("/") and not is_for_32_bit(f"{folder}/")
    ]


def _find(name: str, folders: list[str]) -> list[str]:
    by_file: dict[Path, str] = {}
    for folder in dict.fromkeys(folders):
        if files.exists(library := files.at(f"{folder}/{name}")):
            by_file.setdefault(library.resolve(), files.text_of(f"{folder.rstrip('/')}/{name}"))
    return list(by_file.values())
