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
    "LD_LIBRARY_PATH",
}
JOB_VARIABLES = ("SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID")
CONTAINER_VARIABLES = ("container", "KUBERNETES_SERVICE_HOST", "APPTAINER_NAME", "SINGULARITY_NAME")
CONTAINER_FILES = ("/.dockerenv", "/run/.containerenv", "/run/systemd/container")
PACKAGE_MANAGERS = {"debian": "apt-get", "fedora": "dnf", "rhel": "dnf", "arch": "pacman"}


def common_facts(family: str, *, superuser: bool, address_space_limit: int | None = None) -> Host:
    """Return what can be learned in the same way on every system."""
    return Host(
        name=files.text_of(platform.node()),
        system=f"{platform.system()} {platform.release()} {platform.machine()}, "
        f"Python {sys.version.split()[0]}",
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
    families = f"{release.get('ID', '')} {release.get('ID_LIKE', '')}".split()
    return replace(
        host,
        distribution=release.get("PRETTY_NAME", ""),
        package_manager=next((PACKAGE_MANAGERS[each] for each in families if each in PACKAGE_MANAGERS), None),
        confinement=host.confinement or ("container" if _in_container() else None),
        wsl="microsoft" in files.read(files.at("/proc/sys/kernel/osrelease")).lower(),
        installed_drivers=tuple(libraries.installed_drivers()),
        gpus=gpus.find_gpus(),
        nvidia_uvm=gpus.nvidia_uvm(),
        kernel_modules=gpus.loaded_modules(),
    )


def _in_container() -> bool:
    marked = any(files.exists(files.at(path)) for path in CONTAINER_FILES)
    return marked or any(name in os.environ for name in CONTAINER_VARIABLES)
