"""The rule about GPUs that the kernel knows of and OpenCL does not offer. Each is folded into its cause."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..host.generations import modules_for
from ..host.libraries import has_library
from ..host.visibility import can_open, closed_node
from ..report import Action, DeviceNode, Finding, Gpu, Host, Report, kinds
from ..report.nvml_readers import error_text
from . import drivers
from .device_nodes import without_node
from .missing import Unexplained, missing_gpus, offered, unexplained
from .rule import rule
from .serving import get_driver, label, serves, should_have_opencl

Absence = tuple[Finding, Sequence[Gpu]]


@rule(needs_every_device=True)
def missing_cards(report: Report) -> Iterator[Finding]:
    if report.host.family == "windows":
        from .adapters import missing_adapters

        yield from missing_adapters(report)
        return
    # Cards that one remedy brings back make one finding.
    alike: dict[object, Finding] = {}
    for plain, cards in _absences(report):
        # A healthy machine does not pay for this import.
        from .causes import first_cause

        absence = replace(plain, cards=tuple(card.subject for card in cards))
        idle = list(drivers.idle_drivers_of(report, cards[0]))
        if absence.kind is kinds.HIDDEN_BY_MIG:
            yield absence
        elif cause := first_cause(report, cards):
            yield cause.explaining(absence, *idle)
        else:
            key = (
                absence if absence.kind is kinds.GPU_LOST else (absence.code, absence.remedy, absence.advice)
            )
            alike[key] = alike[key].explaining(absence) if key in alike else absence.explaining(*idle)
    yield from alike.values()


def _absences(report: Report) -> Iterator[Absence]:
    host = report.host
    for gpu in missing_gpus(report):
        if gpu.kernel_driver is None:
            yield _without_kernel_driver(host, gpu), [gpu]
        elif not can_open(host, gpu):
            node = closed_node(host, gpu) or DeviceNode("a device node", "absent")
            yield without_node(host, gpu.subject, f"The {label(gpu)}", gpu, node), [gpu]
    for group in unexplained(report):
        yield from _openable_absences(report, group)


def _without_kernel_driver(host: Host, gpu: Gpu) -> Finding:
    kind, modules = kinds.KERNEL_DRIVER_MISSING, modules_for(gpu)
    in_use = {*host.kernel_modules, *(each.kernel_driver for each in host.gpus)}
    if loaded := next((name for name in modules if name in in_use), None):
        message = f"The kernel module {loaded} is loaded, but did not take the {label(gpu)}."
        advice = "The kernel's log says why. If the card is dead, power-cycle the machine and reseat it."
        return kind.finding(
            gpu.subject, message, Action.READ_KERNEL_LOG.step(), advice=advice, evidence=gpu.log_evidence
        )
    message = f"No kernel driver is bound to the {label(gpu)}."
    return kind.finding(gpu.subject, message, Action.LOAD_MODULE.step(modules[0]), evidence=gpu.log_evidence)


def _openable_absences(report: Report, group: Unexplained) -> Iterator[Absence]:
    host, (vendor, cards, lost) = report.host, group

    def has_working_driver(gpu: Gpu) -> bool:
        states = {each.state for each in host.drivers if serves(host, each.library, gpu)}
        return should_have_opencl(report, gpu) and bool(states & {"loaded", "no-platform"})

    for card in [card for card in cards if card.integrated and has_working_driver(card)][:lost]:
        message = f"The integrated {label(card)} is not offered by its driver."
        yield kinds.GPU_UNSUPPORTED.finding(card.subject, message, evidence=card.log_evidence), [card]
        cards, lost = [each for each in cards if each != card], lost - 1
    if vendor == "nvidia" and _offers_mig_instance(report):
        # A card that is dead, or in MIG mode without an instance, has another reason.
        for card in [card for card in cards if _is_left_out_by_mig(report, card)][:lost]:
            message = f"The driver offers a MIG instance, and so leaves out the {label(card)}."
            yield kinds.HIDDEN_BY_MIG.finding(card.subject, message), [card]
            cards, lost = [each for each in cards if each != card], lost - 1
    if lost == len(cards):
        yield from ((_absence(report, [card], 1), [card]) for card in cards)
    elif lost:
        yield _absence(report, cards, lost), cards


def _offers_mig_instance(report: Report) -> bool:
    divided = {gpu.address for gpu in report.host.gpus if gpu.mig_instances}
    return bool(offered(report, "nvidia")) and any(
        device.health.mig or " MIG " in device.name or device.card_address in divided
        for device in report.devices
    )


def _is_left_out_by_mig(report: Report, gpu: Gpu) -> bool:
    """Return whether nothing else is known against a card that is missing beside a MIG instance."""
    from .causes import card, log_signs

    health = gpu.health
    is_empty = gpu.mig_instances == 0 and health and health.mig
    # NVML started, and does not know the card.
    is_dead = health and (health.nvml_error, health.temperature, health.mig) == (None, None, None)
    faults = (card.off_bus, card.told_by_nvml, log_signs.sign_in_log)
    return not (is_empty or is_dead or any(fault(report, gpu) for fault in faults))


def _absence(report: Report, cards: Sequence[Gpu], lost: int) -> Finding:
    """Return the finding that `lost` of these cards, all of one vendor, are not offered."""
    host, first, subject = report.host, cards[0], ", ".join(card.subject for card in cards)
    which = f"The {label(first)}" if len(cards) == 1 else f"{lost} of the GPUs at {subject}"
    evidence = [f"kernel driver {card.kernel_driver}; {card.nodes[0].path} can be opened" for card in cards]
    if not any(should_have_opencl(report, card) for card in cards):
        steps = get_driver(report, first)
        return kinds.GPU_WITHOUT_DRIVER.finding(
            subject, f"{which} has no OpenCL driver.", *steps, evidence=evidence
        )
    message = f"{which}: expected among OpenCL's devices, found missing."
    if first.vendor == "nvidia" and not has_library(host, "nvidia"):
        message += " NVIDIA's OpenCL library is not installed."
        if host.container:
            advice = "Start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility."
            return kinds.GPU_LOST.finding(subject, message, advice=advice, evidence=evidence)
        steps, advice = get_driver(report, first), "Install the OpenCL part of NVIDIA's driver."
        return kinds.GPU_LOST.finding(subject, message, *steps, advice=advice, evidence=evidence)
    for card in cards:
        evidence += card.log_evidence
        if card.health and card.health.nvml_error:
            evidence.append(f"NVML: {error_text(card.health.nvml_error)}")
    advice = kinds.GPU_LOST.advice + (
        "" if first.vendor == "nvidia" else " If it never worked, the driver may be older than the card."
    )
    return kinds.GPU_LOST.finding(
        subject, message, Action.READ_KERNEL_LOG.step(), advice=advice, evidence=evidence
    )
