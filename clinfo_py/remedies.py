"""Words a remedy as a command for the shell of the host that it is about. Commands are only ever printed."""

import shlex
from collections.abc import Callable

from msgspec.structs import replace

from .report import Action, Driver, Finding, Host, RemedyStep

Wording = Callable[..., str]

INSTALL = {"apt-get": "apt-get install", "dnf": "dnf install", "pacman": "pacman -S"}
PACKAGES = {
    "loader": {"apt-get": "ocl-icd-libopencl1", "dnf": "ocl-icd", "pacman": "ocl-icd"},
    "cpu": {"apt-get": "pocl-opencl-icd", "dnf": "pocl", "pacman": "pocl"},
    "nvidia": {"apt-get": "nvidia-opencl-icd", "dnf": "nvidia-driver-cuda", "pacman": "opencl-nvidia"},
    "amd": {"apt-get": "mesa-opencl-icd", "dnf": "rocm-opencl", "pacman": "rocm-opencl-runtime"},
    "intel": {"apt-get": "intel-opencl-icd", "dnf": "intel-opencl", "pacman": "intel-compute-runtime"},
}


def register(source: str, library: str) -> RemedyStep:
    """Return the step that makes an .icd file or a variable name `library`."""
    return (Action.WRITE_FILE if source.endswith(".icd") else Action.SET_VARIABLE).step(source, library)


def unregister(driver: Driver, registered: tuple[Driver, ...]) -> RemedyStep:
    """Return the step that removes one registration and keeps the others."""
    if driver.is_file:
        return Action.DISABLE_FILE.step(driver.source)
    others = [
        each.entry for each in registered if each.source == driver.source and each.entry != driver.entry
    ]
    return register(driver.source, ":".join(others)) if others else Action.UNSET_VARIABLES.step(driver.source)


def _as_root(host: Host, *words: str) -> str:
    # Containers run as root and have no sudo.
    return shlex.join(words if host.superuser else ("sudo", *words))


def _install(host: Host, what: str) -> str:
    if package := PACKAGES.get(what, {}).get(host.package_manager or ""):
        return _as_root(host, *INSTALL[host.package_manager or ""].split(), package)
    return "pip install 'clinfo-py[cpu]'" if what == "cpu" else ""


def _find_package(host: Host, library: str) -> str:
    if host.package_manager == "dnf":
        return _as_root(host, "dnf", "install", f"{library}()(64bit)")
    search = ["pacman", "-F"] if host.package_manager == "pacman" else ["apt-file", "search"]
    return shlex.join([*search, library])


def _powershell_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _remove_variables(host: Host, *names: str) -> str:
    return "Remove-Item " + ", ".join(f"Env:{name}" for name in names)


POSIX: dict[str, Wording] = {
    Action.MAKE_FOLDER: lambda host, folder: _as_root(host, "mkdir", "-p", "--", folder),
    Action.WRITE_FILE: lambda host, path, text: (
        f"printf '%s\\n' {shlex.quote(text)} | {_as_root(host, 'tee', '--', path)}"
    ),
    Action.DISABLE_FILE: lambda host, path: _as_root(host, "mv", "--", path, f"{path}.disabled"),
    Action.MAKE_READABLE: lambda host, folder: _as_root(host, "chmod", "-R", "a+rX", "--", folder),
    Action.SET_VARIABLE: lambda host, name, value: f"export {shlex.quote(name)}={shlex.quote(value)}",
    Action.SET_TO_TEMPORARY_FOLDER: lambda host, name: f'export {shlex.quote(name)}="$(mktemp -d)"',
    Action.UNSET_VARIABLES: lambda host, *names: shlex.join(["unset", *names]),
    Action.TRACE_LOADER: lambda host: "OCL_ICD_DEBUG=7 OCL_ICD_ENABLE_TRACE=1 clinfo -l",
}
LINUX: dict[str, Wording] = {
    **POSIX,
    Action.INSTALL: _install,
    Action.FIND_PACKAGE: _find_package,
    Action.OPEN_NODE_TO_ALL: lambda host, path: _as_root(host, "chmod", "a+rw", path),
    Action.JOIN_GROUP: lambda host, group: _as_root(host, "usermod", "-aG", group) + ' "$USER"',
    Action.LOAD_MODULE: lambda host, name: _as_root(host, "modprobe", name),
    Action.MAKE_NVIDIA_NODES: lambda host: _as_root(host, "nvidia-modprobe", "-u", "-c", "0"),
    Action.MAKE_NODES: lambda host: _as_root(host, "udevadm", "trigger"),
    Action.READ_KERNEL_LOG: lambda host: _as_root(host, "dmesg"),
    Action.REQUEST_GPU: lambda host: (
        "srun --gpus=1 clinfo-py" if host.confinement == "job" else "docker run --gpus all IMAGE"
    ),
}
WINDOWS: dict[str, Wording] = {
    Action.SET_VARIABLE: lambda host, name, value: f"$env:{name} = {_powershell_text(value)}",
    Action.UNSET_VARIABLES: _remove_variables,
}
WORDINGS = {"linux": LINUX, "macos": POSIX, "windows": WINDOWS}


def worded(finding: Finding, host: Host) -> Finding:
    """Return the finding with its remedy as a command, or with none if a step has no wording there."""
    if finding.command or not finding.remedy:
        return finding
    wordings = WORDINGS.get(host.family, {})
    try:
        commands = [wordings[step.action](host, *step.arguments) for step in finding.remedy]
    # A saved report may hold any action, with any arguments.
    except (KeyError, TypeError):
        return finding
    return replace(finding, command=" && ".join(commands)) if all(commands) else finding
