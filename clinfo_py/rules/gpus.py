"""Rules about GPUs that the kernel knows of and OpenCL does not offer."""

import shlex
from collections.abc import Iterator, Sequence

from ..host.gpus import KERNEL_MODULES
from ..host.libraries import vendor_of_library
from ..report import Action, DeviceNode, Finding, Gpu, Host, Report, Severity, kinds
from .missing import (
    VISIBILITY_VARIABLES,
    has_library,
    has_no_usable_device,
    hidden_by,
    is_allotted,
    missing_gpus,
    should_have_opencl,
    unexplained,
)
from .rule import rule

VENDOR_NAMES = {"nvidia": "NVIDIA", "amd": "AMD", "intel": "Intel", "arm": "Arm"}
RUSTICL_DRIVERS = {"amd": "radeonsi", "intel": "iris", "arm": "panfrost"}


def _label(gpu: Gpu) -> str:
    return f"{VENDOR_NAMES.get(gpu.vendor, gpu.vendor)} GPU{f' at {gpu.address}' if gpu.address else ''}"


@rule(needs_every_device=True)
def hidden_gpus(report: Report) -> Iterator[Finding]:
    for name, value in report.host.environment.items():
        if name not in VISIBILITY_VARIABLES:
            continue
        setting, hidden = f"{name}={shlex.quote(value)}", hidden_by(report.host, name)
        if hidden and any(gpu.vendor == VISIBILITY_VARIABLES[name] for gpu in missing_gpus(report)):
            message = f"{setting} hides {hidden} of this machine's GPUs."
        elif has_no_usable_device(report) and not report.host.gpus:
            vendor = VENDOR_NAMES[VISIBILITY_VARIABLES[name]]
            message = f"{setting} hides every {vendor} GPU that it does not name."
        else:
            continue
        if report.host.confinement != "job":
            yield kinds.GPU_HIDDEN.finding(name, message, Action.UNSET_VARIABLES.step(name))
        else:
            # A scheduler sets these to keep a job to its own cards.
            severity: Severity = "warning" if has_no_usable_device(report) else "info"
            yield kinds.GPU_HIDDEN.finding(
                name, message, advice="For more, ask the scheduler.", severity=severity
            )


@rule(needs_every_device=True)
def unreachable_gpus(report: Report) -> Iterator[Finding]:
    host = report.host
    for gpu in missing_gpus(report):
        if gpu.kernel_driver is None:
            yield _without_kernel_driver(host, gpu)
        elif not gpu.can_be_opened:
            node = next(
                (each for each in gpu.nodes if each.access != "open"), DeviceNode("a device node", "absent")
            )
            yield _without_node(host, gpu.subject, f"The {_label(gpu)}", gpu.vendor, node)


def _without_kernel_driver(host: Host, gpu: Gpu) -> Finding:
    modules = KERNEL_MODULES.get(gpu.vendor, (gpu.vendor,))
    in_use = {*host.kernel_modules, *(each.kernel_driver for each in host.gpus)}
    if loaded := next((name for name in modules if name in in_use), None):
        message = f"The kernel module {loaded} is loaded, but did not take the {_label(gpu)}."
        advice = "The kernel's log says why. If the card is dead, reseat it and power-cycle the machine."
        return kinds.KERNEL_DRIVER_MISSING.finding(
            gpu.subject, message, Action.READ_KERNEL_LOG.step(), advice=advice
        )
    message = f"No kernel driver is bound to the {_label(gpu)}."
    return kinds.KERNEL_DRIVER_MISSING.finding(gpu.subject, message, Action.LOAD_MODULE.step(modules[0]))


def _without_node(host: Host, subject: str, owner: str, vendor: str, node: DeviceNode) -> Finding:
    if node.access == "denied":
        message = f"{owner} needs {node.path}, which this user may not open."
        if node.group in {None, "root"}:
            remedy = Action.OPEN_NODE_TO_ALL.step(node.path)
            return kinds.DEVICE_NODE_DENIED.finding(subject, message, remedy, advice="Let users open it.")
        return kinds.DEVICE_NODE_DENIED.finding(subject, message, Action.JOIN_GROUP.step(str(node.group)))
    kind, message = (
        kinds.DEVICE_NODE_MISSING,
        f"{owner} needs {node.path}, which is not there for this process.",
    )
    if host.confinement:
        return kind.finding(
            subject, message, advice=f"Give the {host.confinement} that device: --device {node.path}."
        )
    if vendor == "nvidia":
        return kind.finding(
            subject, message, Action.MAKE_NVIDIA_NODES.step(), advice="Have the driver make it."
        )
    return kind.finding(subject, message, Action.MAKE_NODES.step())


@rule(needs_every_device=True)
def nvidia_uvm(report: Report) -> Iterator[Finding]:
    host, node = report.host, report.host.nvidia_uvm
    if node and node.access == "open":
        return
    if not any(each.cards[0].kernel_driver == "nvidia" for each in unexplained(report)):
        return
    if node is None and not host.confinement:
        message = "The kernel module nvidia_uvm, which NVIDIA's OpenCL needs, is not loaded."
        yield kinds.UVM_NOT_LOADED.finding("nvidia_uvm", message, Action.MAKE_NVIDIA_NODES.step())
    else:
        node = node or DeviceNode("/dev/nvidia-uvm", "absent")
        yield _without_node(host, "nvidia_uvm", "NVIDIA's OpenCL", "nvidia", node)


@rule(needs_every_device=True)
def rusticl(report: Report) -> Iterator[Finding]:
    if not any(platform.name == "rusticl" and not platform.devices for platform in report.platforms):
        return
    wanted = [RUSTICL_DRIVERS[each.vendor] for each in unexplained(report) if each.vendor in RUSTICL_DRIVERS]
    remedy = Action.SET_VARIABLE.step("RUSTICL_ENABLE", ",".join(wanted or ["llvmpipe"]))
    value, is_empty = report.host.environment.get("RUSTICL_ENABLE"), has_no_usable_device(report)
    if value and (value.isdecimal() or value.lower() in {"true", "yes", "on", "all"} or is_empty):
        message = f"RUSTICL_ENABLE={shlex.quote(value)} enables nothing: it takes the names of Mesa drivers."
        yield kinds.RUSTICL_MISCONFIGURED.finding("RUSTICL_ENABLE", message, remedy)
    elif not value and (wanted or is_empty):
        message = "Mesa's rusticl is installed, but offers no device until RUSTICL_ENABLE names a driver."
        yield kinds.RUSTICL_DISABLED.finding("RUSTICL_ENABLE", message, remedy)


@rule(needs_every_device=True)
def lost_gpus(report: Report) -> Iterator[Finding]:
    host = report.host
    for vendor, cards, lost in unexplained(report):
        is_working = any(
            vendor_of_library(each.library) == vendor and each.state in {"loaded", "no-platform"}
            for each in host.drivers
        )
        unsupported = [card for card in cards if card.integrated and is_working][:lost]
        for card in unsupported:
            message = f"The integrated {_label(card)} is not offered by its vendor's driver."
            yield kinds.GPU_UNSUPPORTED.finding(card.subject, message)
        cards, lost = [card for card in cards if card not in unsupported], lost - len(unsupported)  # noqa: PLW2901
        if lost == len(cards):
            yield from (_absence(host, [card], 1) for card in cards)
        elif lost:
            yield _absence(host, cards, lost)


def _absence(host: Host, cards: Sequence[Gpu], lost: int) -> Finding:
    """Return the finding that `lost` of these cards, all of one vendor, are not offered."""
    vendor, subject = cards[0].vendor, ", ".join(card.subject for card in cards)
    which = f"The {_label(cards[0])}" if len(cards) == 1 else f"{lost} of the GPUs at {subject}"
    evidence = [f"kernel driver {card.kernel_driver}; {card.nodes[0].path} can be opened" for card in cards]
    install = Action.INSTALL.step(vendor)
    if not should_have_opencl(host, vendor):
        return kinds.GPU_WITHOUT_DRIVER.finding(
            subject, f"{which} has no OpenCL driver.", install, evidence=evidence
        )
    message = f"{which}: expected among OpenCL's devices, found missing."
    if not has_library(host, vendor):
        advice = "Install NVIDIA's driver with its OpenCL part. A container needs the compute capability."
        return kinds.GPU_LOST.finding(subject, message, install, advice=advice, evidence=evidence)
    return kinds.GPU_LOST.finding(subject, message, Action.READ_KERNEL_LOG.step(), evidence=evidence)


@rule(needs_every_device=True)
def confined(report: Report) -> Iterator[Finding]:
    host, is_empty = report.host, has_no_usable_device(report)
    if host.wsl and not any("gpu" in device.types for device in report.devices):
        message = "This is WSL, where NVIDIA offers no OpenCL. Intel's driver does work there."
        yield kinds.WSL.finding(
            "host", message, Action.INSTALL.step("cpu"), severity="warning" if is_empty else None
        )
    if is_empty and host.gpus and not any(is_allotted(host, gpu) for gpu in host.gpus):
        message = f"The host has GPUs, but this {host.confinement or 'process'} was given none of them."
        yield kinds.GPU_NOT_ALLOTTED.finding("host", message, Action.REQUEST_GPU.step())
