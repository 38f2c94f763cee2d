"""Words a remedy as a command for the shell of the host that it is about. Commands are only ever printed."""

import shlex
from collections.abc import Callable

from msgspec.structs import replace

from .packages import distribution_of, package_for
from .report import Action, Driver, Finding, Host, RemedyStep, kinds
from .report.host import is_dll
from .windows_remedies import WINDOWS, with_windows_advice

Wording = Callable[..., str]

INSTALL = {
    "apt-get": "apt-get install",
    "dnf": "dnf install",
    "pacman": "pacman -S",
    "zypper": "zypper install",
}
BOOT_IMAGE = {"apt-get": "update-initramfs -u", "pacman": "mkinitcpio -P"}
# How each kind of container is given the GPUs of a vendor. Of AMD's drivers only ROCm needs /dev/kfd.
DRI = "--device /dev/dri"
GPU_OPTIONS = {
    "docker": ("docker run {} IMAGE", {"nvidia": "--gpus all", "rocm": f"--device /dev/kfd {DRI}", "": DRI}),
    "podman": (
        "podman run {} IMAGE",
        {"nvidia": "--device nvidia.com/gpu=all", "rocm": f"--device /dev/kfd {DRI}", "": DRI},
    ),
    "apptainer": ("apptainer run {} IMAGE", {"nvidia": "--nv", "rocm": "--rocm", "": "--bind /dev/dri"}),
    "kubernetes": (
        "kubectl set resources deployment/NAME {}",
        {
            "nvidia": "--limits=nvidia.com/gpu=1",
            "intel": "--limits=gpu.intel.com/i915=1",
            "": "--limits=amd.com/gpu=1",
        },
    ),
    "flatpak": ("flatpak run {} APPLICATION", {"": "--device=all"}),
    "snap": ("sudo snap connect {}", {"": "SNAP:opengl"}),
}


def register(source: str, library: str) -> RemedyStep:
    """Return the step that makes an .icd file, a variable or the registry name `library`."""
    if source.startswith("HKLM"):
        return Action.REGISTER_DLL.step(library)
    return (Action.WRITE_FILE if source.endswith(".icd") else Action.SET_VARIABLE).step(source, library)


def unregister(driver: Driver, registered: tuple[Driver, ...]) -> RemedyStep:
    """Return the step that removes one registration and keeps the others."""
    if driver.is_file:
        return Action.DISABLE_FILE.step(driver.source)
    if driver.is_in_registry:
        return Action.UNREGISTER_DLL.step(driver.entry, *driver.sources)
    others = [
        each.entry for each in registered if each.source == driver.source and each.entry != driver.entry
    ]
    value = (";" if is_dll(driver.library) else ":").join(others)
    return register(driver.source, value) if others else Action.UNSET_VARIABLES.step(driver.source)


def _as_root(host: Host, *words: str) -> str:
    # Containers run as root and have no sudo.
    return shlex.join(words if host.superuser else ("sudo", *words))


def _install(host: Host, what: str) -> str:
    package, version = package_for(host, what), host.kernel and host.kernel.nvidia_module_version
    if not package:
        return "pip install 'clinfo-py[cpu]'" if what == "cpu" else ""
    if distribution_of(host) == "nixos":
        return f"sudoedit /etc/nixos/configuration.nix `# add {package} to hardware.graphics.extraPackages`"
    if "{}" in package and not version:
        return _as_root(host, "ubuntu-drivers", "install")
    manager = INSTALL.get(host.package_manager or "")
    return (
        _as_root(host, *manager.split(), package.format((version or "").partition(".")[0])) if manager else ""
    )


def _find_package(host: Host, library: str) -> str:
    if host.package_manager in {"dnf", "zypper"}:
        return _as_root(host, host.package_manager, "install", f"{library}()(64bit)")
    search = {"pacman": "pacman -F", "nix": "nix-locate"}.get(host.package_manager or "", "apt-file search")
    return shlex.join([*search.split(), library])


def _request_gpu(host: Host, *drivers: str) -> str:
    if host.confinement == "job":
        return "srun --gpus=1 clinfo-py"
    command, options = GPU_OPTIONS.get(host.container or "", GPU_OPTIONS["docker"])
    chosen = dict.fromkeys(options.get(driver, options[""]) for driver in drivers or ["nvidia"])
    return command.format(" ".join(chosen))


def _build_modules(host: Host) -> str:
    return _as_root(
        host, *("akmods --force" if distribution_of(host) == "fedora" else "dkms autoinstall").split()
    )


def _enrol_key(host: Host) -> str:
    keys = {"ubuntu": "/var/lib/shim-signed/mok/MOK.der", "fedora": "/etc/pki/akmods/certs/public_key.der"}
    return _as_root(host, "mokutil", "--import", keys.get(distribution_of(host), "/var/lib/dkms/mok.pub"))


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
    Action.REQUEST_GPU: _request_gpu,
    Action.REBOOT: lambda host: "" if host.confinement else _as_root(host, "reboot"),
    Action.RELOAD_MODULE: lambda host, name: (
        f"{_as_root(host, 'rmmod', name)} && {_as_root(host, 'modprobe', name)}"
    ),
    Action.REBUILD_BOOT_IMAGE: lambda host: _as_root(
        host, *BOOT_IMAGE.get(host.package_manager or "", "dracut --force").split()
    ),
    Action.BUILD_MODULES: _build_modules,
    Action.ENROL_KEY: _enrol_key,
    Action.START_SERVICE: lambda host, name: _as_root(host, "systemctl", "enable", "--now", name),
    Action.RUN_NVIDIA_SMI: lambda host, *options: _as_root(host, "nvidia-smi", *options),
}
UPDATE_MACOS = "Update macOS, of which the driver is a part."
WORDINGS = {"linux": LINUX, "macos": POSIX, "windows": WINDOWS}


def worded(finding: Finding, host: Host) -> Finding:
    """Return the finding with its remedy as a command, or with none if a step has no wording there."""
    is_windows = host.family == "windows"
    finding = with_windows_advice(finding, host) if is_windows else finding
    if host.family == "macos":
        finding = replace(finding, advice=finding.advice.replace(kinds.REINSTALL, UPDATE_MACOS))
    if finding.command or not finding.remedy:
        return finding
    wordings = WORDINGS.get(host.family, {})
    try:
        commands = [wordings[step.action](host, *step.arguments) for step in finding.remedy]
    # A saved report may hold any action, with any arguments.
    except (KeyError, TypeError):
        return finding
    # Windows's own PowerShell has no &&.
    return (
        replace(finding, command=("; " if is_windows else " && ").join(commands))
        if all(commands)
        else finding
    )
