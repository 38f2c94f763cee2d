"""The table of distributions' package names."""

from .report import Host

# For a report that names only its package manager.
USUAL_DISTRIBUTIONS = {"apt-get": "debian", "dnf": "fedora", "pacman": "arch", "zypper": "suse"}
# A key is a distribution, or one of its releases that differs. {} stands for NVIDIA's driver branch.
# fmt: off
PACKAGES: dict[str, dict[str, str]] = {
    "loader": {"debian": "ocl-icd-libopencl1", "ubuntu": "ocl-icd-libopencl1", "fedora": "OpenCL-ICD-Loader",
               "rhel": "ocl-icd", "arch": "ocl-icd", "suse": "libOpenCL1"},
    "cpu": {"debian": "pocl-opencl-icd", "ubuntu": "pocl-opencl-icd", "fedora": "pocl", "arch": "pocl",
            "suse": "pocl", "nixos": "pocl"},
    "mesa": {"debian": "mesa-opencl-icd", "ubuntu": "mesa-opencl-icd", "fedora": "mesa-libOpenCL",
             "arch": "opencl-mesa", "suse": "Mesa-libRusticlOpenCL", "nixos": "mesa.opencl"},
    "nvidia": {"debian": "nvidia-opencl-icd", "ubuntu": "libnvidia-compute-{}",
               "fedora": "xorg-x11-drv-nvidia-cuda", "rhel": "nvidia-driver-cuda", "arch": "opencl-nvidia",
               "suse": "nvidia-compute-G06"},
    "amd": {"fedora": "rocm-opencl", "rhel": "rocm-opencl", "arch": "rocm-opencl-runtime",
            "nixos": "rocmPackages.clr.icd"},
    "intel": {"debian 12": "intel-opencl-icd", "ubuntu": "intel-opencl-icd", "fedora": "intel-opencl",
              "arch": "intel-compute-runtime", "suse": "intel-opencl", "nixos": "intel-compute-runtime"},
    "intel-legacy": {"debian 12": "intel-opencl-icd", "ubuntu": "intel-opencl-icd-legacy",
                     "ubuntu 22.04": "intel-opencl-icd", "ubuntu 24.04": "intel-opencl-icd",
                     "nixos": "intel-compute-runtime-legacy1"},
    "amd-firmware": {"debian": "firmware-amd-graphics", "ubuntu": "linux-firmware",
                     "fedora": "amd-gpu-firmware", "rhel": "linux-firmware", "arch": "linux-firmware",
                     "suse": "kernel-firmware-amdgpu"},
    "intel-firmware": {"debian": "firmware-intel-graphics", "debian 12": "firmware-misc-nonfree",
                       "ubuntu": "linux-firmware", "fedora": "intel-gpu-firmware", "rhel": "linux-firmware",
                       "arch": "linux-firmware", "suse": "kernel-firmware-i915"},
}
# fmt: on


def distribution_of(host: Host) -> str:
    return host.distribution_id or USUAL_DISTRIBUTIONS.get(host.package_manager or "", "")


def package_for(host: Host, what: str) -> str | None:
    """Return the name of the package that holds `what`, if the host's distribution has one."""
    names, distribution = PACKAGES.get(what, {}), distribution_of(host)
    return names.get(f"{distribution} {host.distribution_version}") or names.get(distribution)
