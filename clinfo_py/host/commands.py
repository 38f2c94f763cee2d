"""Shell commands that mend a host. They are only ever printed."""

import shlex

from ..report import Driver, Host

INSTALL = {"apt-get": "apt-get install", "dnf": "dnf install", "pacman": "pacman -S"}
PACKAGES = {
    "loader": {"apt-get": "ocl-icd-libopencl1", "dnf": "ocl-icd", "pacman": "ocl-icd"},
    "cpu": {"apt-get": "pocl-opencl-icd", "dnf": "pocl", "pacman": "pocl"},
    "nvidia": {"apt-get": "nvidia-opencl-icd", "dnf": "nvidia-driver-cuda", "pacman": "opencl-nvidia"},
    "amd": {"apt-get": "mesa-opencl-icd", "dnf": "rocm-opencl", "pacman": "rocm-opencl-runtime"},
    "intel": {"apt-get": "intel-opencl-icd", "dnf": "intel-opencl", "pacman": "intel-compute-runtime"},
}


def as_root(host: Host, *words: str) -> str:
    # Containers run as root and have no sudo.
    return shlex.join(words if host.superuser else ("sudo", *words))


def install(host: Host, what: str) -> str:
    """Nothing where the package is not known."""
    package = PACKAGES.get(what, {}).get(host.package_manager or "")
    return as_root(host, *INSTALL[host.package_manager or ""].split(), package) if package else ""


def find_package(host: Host, library: str) -> str:
    if host.package_manager == "dnf":
        return as_root(host, "dnf", "install", f"{library}()(64bit)")
    return shlex.join(
        [*(["pacman", "-F"] if host.package_manager == "pacman" else ["apt-file", "search"]), library]
    )


def register(host: Host, source: str, library: str) -> str:
    if not source.endswith(".icd"):
        return f"export {shlex.quote(source)}={shlex.quote(library)}"
    return f"printf '%s\\n' {shlex.quote(library)} | {as_root(host, 'tee', '--', source)}"


def unregister(host: Host, driver: Driver) -> str:
    if driver.is_file:
        return as_root(host, "mv", "--", driver.source, f"{driver.source}.disabled")
    others = [
        each.entry for each in host.drivers if each.source == driver.source and each.entry != driver.entry
    ]
    return register(host, driver.source, ":".join(others)) if others else shlex.join(["unset", driver.source])
