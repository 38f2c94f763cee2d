"""Findings about GPUs that the kernel knows of and OpenCL does not offer."""

import shlex
from collections.abc import Iterator, Sequence

from ..host import commands
from ..host.libraries import vendor_of_library
from ..report import DeviceNode, Finding, Gpu, Host, Report, Severity

VENDOR_NAMES = {"nvidia": "NVIDIA", "amd": "AMD", "intel": "Intel", "arm": "Arm"}
KERNEL_MODULES = {"nvidia": "nvidia", "amd": "amdgpu", "intel": "i915"}
RUSTICL_DRIVERS = {"amd": "radeonsi", "intel": "iris", "arm": "panfrost"}
VISIBILITY_VARIABLES = {
    "CUDA_VISIBLE_DEVICES": "nvidia",
    "GPU_DEVICE_ORDINAL": "amd",
    "ROCR_VISIBLE_DEVICES": "amd",
    "ZE_AFFINITY_MASK": "intel",
}


def is_empty(report: Report) -> bool:
    """Whether applications find no device."""
    return all(device.embedded for device in report.devices)


def missing_gpus(report: Report) -> list[Gpu]:
    """Those allotted to this process that no device accounts for."""
    allotted = [gpu for gpu in report.host.gpus if _is_allotted(report.host, gpu)]
    addresses = {device.pci_address for device in report.devices} - {None}
    missing: list[Gpu] = []
    for vendor in dict.fromkeys(gpu.vendor for gpu in allotted):
        cards = [gpu for gpu in allotted if gpu.vendor == vendor]
        # Some drivers give no address. Their devices account for those that they could have opened first.
        unmatched = sorted(
            (gpu for gpu in cards if gpu.address not in addresses), key=lambda gpu: gpu.can_be_opened
        )
        missing += unmatched[: max(len(cards) - _most_on_one_platform(report, vendor), 0)]
    return missing


def _most_on_one_platform(report: Report, vendor: str) -> int:
    cards = (
        {
            each.pci_address or each.hardware
            for each in platform.devices
            if each.vendor_family == vendor and not each.is_cpu
        }
        for platform in report.platforms
    )
    return max(map(len, cards), default=0)


def _is_allotted(host: Host, gpu: Gpu) -> bool:
    """/sys shows a container or a job every GPU of the host, but it gets the nodes of only its own."""
    access = gpu.nodes[0].access if gpu.nodes else "absent"
    return access != "withheld" and not (access == "absent" and host.confinement)


def _label(gpu: Gpu) -> str:
    return f"{VENDOR_NAMES.get(gpu.vendor, gpu.vendor)} GPU{f' at {gpu.address}' if gpu.address else ''}"


def _hidden_by(report: Report, name: str) -> int:
    """How many usable cards a variable hides. Which ones depends on an order that only the driver knows."""
    if name not in report.host.environment:
        return 0
    usable = sum(gpu.vendor == VISIBILITY_VARIABLES[name] and gpu.can_be_opened for gpu in report.host.gpus)
    shown = set()
    for entry in map(str.strip, report.host.environment[name].split(",")):
        card = entry.partition(".")[0]
        # Drivers stop reading at the first entry that names no card.
        if not (
            entry.startswith(("GPU-", "MIG-")) or (card.isdecimal() and len(card) < 6 and int(card) < usable)
        ):
            break
        shown.add("MIG" if entry.startswith("MIG-") else card)
    return max(usable - len(shown), 0)


def _unexplained(report: Report) -> Iterator[tuple[list[Gpu], int]]:
    """For each vendor: the missing cards that this process can open, and how many of them nothing hides."""
    usable = [gpu for gpu in missing_gpus(report) if gpu.can_be_opened]
    for vendor in dict.fromkeys(gpu.vendor for gpu in usable):
        cards = [gpu for gpu in usable if gpu.vendor == vendor]
        names = [name for name, owner in VISIBILITY_VARIABLES.items() if owner == vendor]
        if (lost := len(cards) - max((_hidden_by(report, name) for name in names), default=0)) > 0:
            yield cards, lost


def hidden_gpus(report: Report) -> Iterator[Finding]:
    missed = {gpu.vendor for gpu in missing_gpus(report)}
    for name, value in report.host.environment.items():
        if name not in VISIBILITY_VARIABLES:
            continue
        setting, hidden = f"{name}={shlex.quote(value)}", _hidden_by(report, name)
        if hidden and VISIBILITY_VARIABLES[name] in missed:
            message = f"{setting} hides {hidden} of this machine's GPUs."
        elif is_empty(report) and not report.host.gpus:
            vendor = VENDOR_NAMES[VISIBILITY_VARIABLES[name]]
            message = f"{setting} hides every {vendor} GPU that it does not name."
        else:
            continue
        if report.host.confinement != "job":
            yield Finding("gpu-hidden", "warning", name, message, "Unset it to see them.", f"unset {name}")
        else:
            # A scheduler sets these to keep a job to its own cards.
            severity: Severity = "warning" if is_empty(report) else "info"
            yield Finding("gpu-hidden", severity, name, message, "For more, ask the scheduler.")


def unreachable_gpus(report: Report) -> Iterator[Finding]:
    host = report.host
    for gpu in missing_gpus(report):
        subject = gpu.address or gpu.vendor
        if gpu.kernel_driver is None:
            command = commands.as_root(host, "modprobe", KERNEL_MODULES.get(gpu.vendor, gpu.vendor))
            message = f"No kernel driver is bound to the {_label(gpu)}."
            advice = "Load it. If that fails, the kernel's log says why."
            yield Finding("kernel-driver-missing", "warning", subject, message, advice, command)
        elif not gpu.can_be_opened:
            nodes = [node for node in gpu.nodes if node.access != "open"] or [
                DeviceNode("a device node", "absent")
            ]
            yield _node_finding(host, subject, f"The {_label(gpu)}", nodes[0])


def _node_finding(host: Host, subject: str, owner: str, node: DeviceNode) -> Finding:
    if node.access == "denied":
        message = f"{owner} needs {node.path}, which this user may not open."
        if node.group in {None, "root"}:
            advice, command = "Let users open it.", commands.as_root(host, "chmod", "a+rw", node.path)
        else:
            advice = "Join its group, and log in again. For a container, add --group-add."
            command = commands.as_root(host, "usermod", "-aG", str(node.group)) + ' "$USER"'
        return Finding("device-node-denied", "warning", subject, message, advice, command)
    message = f"{owner} needs {node.path}, which is not there for this process."
    if host.confinement:
        advice, command = f"Give the {host.confinement} that device: --device {node.path}.", ""
    elif "NVIDIA" in owner:
        advice, command = (
            "Have the driver make it.",
            commands.as_root(host, "nvidia-modprobe", "-u", "-c", "0"),
        )
    else:
        advice, command = "Have udev make it.", commands.as_root(host, "udevadm", "trigger")
    return Finding("device-node-missing", "warning", subject, message, advice, command)


def nvidia_uvm(report: Report) -> Iterator[Finding]:
    host, node = report.host, report.host.nvidia_uvm
    if not any(cards[0].kernel_driver == "nvidia" for cards, _ in _unexplained(report)):
        return
    if node is None and not host.confinement:
        message = "The kernel module nvidia_uvm, which NVIDIA's OpenCL needs, is not loaded."
        command = commands.as_root(host, "nvidia-modprobe", "-u", "-c", "0")
        yield Finding("uvm-not-loaded", "warning", "nvidia_uvm", message, "Load it.", command)
    elif node is None or node.access != "open":
        yield _node_finding(
            host, "nvidia_uvm", "NVIDIA's OpenCL", node or DeviceNode("/dev/nvidia-uvm", "absent")
        )


def rusticl(report: Report) -> Iterator[Finding]:
    if not any(platform.name == "rusticl" and not platform.devices for platform in report.platforms):
        return
    wanted = [
        RUSTICL_DRIVERS[cards[0].vendor]
        for cards, _ in _unexplained(report)
        if cards[0].vendor in RUSTICL_DRIVERS
    ]
    command = f"export RUSTICL_ENABLE={','.join(wanted or ['llvmpipe'])}"
    value = report.host.environment.get("RUSTICL_ENABLE")
    if value and (value.isdecimal() or value.lower() in {"true", "yes", "on", "all"} or is_empty(report)):
        message = f"RUSTICL_ENABLE={shlex.quote(value)} enables nothing: it takes the names of Mesa drivers."
        yield Finding(
            "rusticl-misconfigured", "warning", "RUSTICL_ENABLE", message, "Name the driver.", command
        )
    elif not value and (wanted or is_empty(report)):
        message = "Mesa's rusticl is installed, but offers no device until RUSTICL_ENABLE names a driver."
        yield Finding("rusticl-disabled", "warning", "RUSTICL_ENABLE", message, "Name the driver.", command)


def lost_gpus(report: Report) -> Iterator[Finding]:
    host = report.host
    libraries = [*host.installed_drivers, *(each.library for each in host.drivers if each.state != "missing")]
    installed = {"nvidia", *map(vendor_of_library, libraries)}
    for cards, lost in _unexplained(report):
        for suspects in [[card] for card in cards] if lost == len(cards) else [cards]:
            yield _absence(host, suspects, lost, has_driver=cards[0].vendor in installed, libraries=libraries)


def _absence(
    host: Host, cards: Sequence[Gpu], lost: int, *, has_driver: bool, libraries: list[str]
) -> Finding:
    first = cards[0]
    subject = ", ".join(card.address or card.vendor for card in cards)
    which = f"The {_label(first)}" if len(cards) == 1 else f"{lost} of the GPUs at {subject}"
    evidence = tuple(
        f"kernel driver {card.kernel_driver}; {card.nodes[0].path} can be opened" for card in cards
    )
    install = commands.install(host, first.vendor)
    if not has_driver:
        message = f"{which} has no OpenCL driver."
        return Finding(
            "gpu-without-driver", "warning", subject, message, "Install one to use it.", install, evidence
        )
    message = f"{which}: expected among OpenCL's devices, found missing."
    if first.vendor not in map(vendor_of_library, libraries):
        advice = "Install NVIDIA's driver with its OpenCL part. A container needs the compute capability."
        return Finding("gpu-lost", "warning", subject, message, advice, install, evidence)
    advice = "If no other finding explains it, look in the kernel's log. `clinfo-py doctor` says more."
    return Finding("gpu-lost", "warning", subject, message, advice, commands.as_root(host, "dmesg"), evidence)


def confined(report: Report) -> Iterator[Finding]:
    host = report.host
    if host.wsl and not any("gpu" in device.types for device in report.devices):
        message = "This is WSL, where NVIDIA offers no OpenCL. Intel's driver does work there."
        advice = "For an NVIDIA GPU, run on Windows itself. PoCL runs on the processor."
        severity: Severity = "warning" if is_empty(report) else "info"
        yield Finding("wsl", severity, "host", message, advice, commands.install(host, "cpu"))
    if is_empty(report) and host.gpus and not any(_is_allotted(host, gpu) for gpu in host.gpus):
        message = f"The host has GPUs, but this {host.confinement or 'process'} was given none of them."
        command = "srun --gpus=1 clinfo-py" if host.confinement == "job" else "docker run --gpus all IMAGE"
        yield Finding("gpu-not-allotted", "warning", "host", message, "Ask for one.", command)
