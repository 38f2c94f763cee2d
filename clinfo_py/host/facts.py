"""The host's name, system, confinement and environment."""

import os
import platform
import sys

from msgspec.structs import replace

from ..report import Host
from . import files, gpus, libraries

VARIABLE_PREFIXES = ("OCL_ICD_", "OPENCL_", "POCL_", "RUSTICL_", "PYOPENCL_CTX", "OCLGRIND_", "CLINFO_PY_")
VARIABLES = {
    "CUDA_VISIBLE_DEVICES",
    "NVIDIA_VISIBLE_DEVICES",
    "NVIDIA_DRIVER_CAPABILITIES",
    "GPU_DEVICE_ORDINAL",
    "ROCR_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
    "ZE_FLAT_DEVICE_HIERARCHY",
    "LD_LIBRARY_PATH",
}
JOB_VARIABLES = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")
# The files and variables that mark each kind of container. The first kind that has one counts.
CONTAINER_MARKS = {
    "flatpak": ("/.flatpak-info", "FLATPAK_ID"),
    "apptainer": ("APPTAINER_NAME", "SINGULARITY_NAME"),
    "kubernetes": ("KUBERNETES_SERVICE_HOST",),
    "podman": ("/run/.containerenv",),
    "docker": ("/.dockerenv",),
    "other": ("/run/systemd/container", "container"),
}
PACKAGE_MANAGERS = {
    "debian": "apt-get",
    "ubuntu": "apt-get",
    "fedora": "dnf",
    "rhel": "dnf",
    "arch": "pacman",
    "suse": "zypper",
    "nixos": "nix",
}


def common_facts(
    family: str, *, superuser: bool, address_space_limit: int | None = None, name: str = "", system: str = ""
) -> Host:
    """Return what can be learned in the same way on every system. `name` and `system` replace Python's."""
    system = system or f"{platform.system()} {platform.release()} {platform.machine()}"
    return Host(
        name=files.text_of(name or platform.node()),
        system=f"{system}, Python {sys.version.split()[0]}",
        confinement="job" if any(name in os.environ for name in JOB_VARIABLES) else None,
        superuser=superuser,
        environment={
            files.text_of(name): files.text_of(value)
            for name, value in sorted(os.environ.items())
            if name in VARIABLES or name.startswith(VARIABLE_PREFIXES)
        },
        family=family,
        address_space_limit=address_space_limit,
    )


def with_linux_facts(host: Host) -> Host:
    """Return `host` with its distribution, container, installed drivers and GPUs."""
    fields = files.read_fields(files.at("/etc/os-release"), "=")
    release = {name: value.strip('"') for name, value in fields.items()}
    names = f"{release.get('ID', '').partition('-')[0]} {release.get('ID_LIKE', '')}".split()
    families = [name.removeprefix("open") for name in names]
    family = next((each for each in families if each in PACKAGE_MANAGERS), "")
    container, (found, passed_through) = _container(), gpus.find_gpus()
    return replace(
        host,
        distribution=release.get("PRETTY_NAME", ""),
        distribution_id=family,
        # A derivative numbers its releases in its own way.
        distribution_version=release.get("VERSION_ID", "") if release.get("ID") == family else "",
        package_manager=PACKAGE_MANAGERS.get(family),
        confinement=host.confinement or ("container" if container else None),
        container=container,
        wsl="microsoft" in files.read(files.at("/proc/sys/kernel/osrelease")).lower(),
        installed_drivers=tuple(libraries.installed_drivers()),
        gpus=found,
        passed_through=passed_through,
        nvidia_uvm=gpus.nvidia_uvm(),
        kernel_modules=gpus.loaded_modules(),
    )


def _is_in_snap() -> bool:
    # Programs that are themselves called SNAP use the variable too.
    if not (own := os.environ.get("SNAP", "")).startswith("/snap/"):
        return False
    # A classic snap, such as an editor, confines nothing and hands its variables on to its terminal, which
    # may outlive that revision.
    revisions = (own, f"{own.rpartition('/')[0]}/current")
    return not any(
        files.read_fields(files.at(f"{each}/meta/snap.yaml"), ":").get("confinement") == "classic"
        for each in revisions
    )


def _container() -> str | None:
    if _is_in_snap():
        return "snap"
    for kind, marks in CONTAINER_MARKS.items():
        if any(files.exists(files.at(mark)) if "/" in mark else mark in os.environ for mark in marks):
            return kind
    return None
