"""Says why OpenCL lacks a GPU of a Windows host, from what Device Manager knows of it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from ..host.libraries import has_library
from ..host.visibility import can_open
from ..report import Action, Finding, Gpu, Report, kinds
from ..report.host import NEEDS_RESTART
from . import drivers
from .missing import has_no_gpu, missing_gpus, unexplained
from .serving import label, serves, should_have_opencl

# Device Manager's codes for a device that someone has switched off, in Windows or in the firmware.
DISABLED_IN_WINDOWS = 22
SWITCHED_OFF = {21, DISABLED_IN_WINDOWS, 29, 32, 47}
WITHOUT_DRIVER = {1, 18, 28}
# By Device Manager's code: what it means, and advice in place of the usual.
PROBLEMS = {
    10: ("it could not start", None),
    12: ("it found too few free resources", "Turn on Above 4G Decoding in the firmware, or remove a card."),
    31: ("its driver could not be loaded", None),
    39: ("its driver is damaged or missing", None),
    43: ("its driver reported a failure", None),
    48: ("its driver is blocked", "Install a newer driver."),
    52: ("its driver's signature cannot be verified", "Install a signed driver from the card's vendor."),
}


def missing_adapters(report: Report) -> Iterator[Finding]:
    def about(cards: Sequence[Gpu], finding: Finding) -> Finding:
        finding = replace(finding, cards=tuple(card.subject for card in cards))
        return finding.explaining(*drivers.idle_drivers_of(report, cards[0]))

    for gpu in missing_gpus(report):
        if not can_open(report.host, gpu):
            yield about([gpu], _not_running(report, gpu))
    for _, cards, lost in unexplained(report):
        # A healthy machine does not pay for this import.
        from .causes import software

        groups = [[card] for card in cards] if lost == len(cards) else [cards]
        for group in groups:
            absence = about(group, _not_offered(report, group, lost))
            causes = (software.registration, software.only_32_bit, software.driver_gave_up)
            cause = next(filter(None, (cause(report, group[0]) for cause in causes)), None)
            yield cause.explaining(absence) if cause else absence


def _not_running(report: Report, gpu: Gpu) -> Finding:
    install = Action.INSTALL.step(gpu.vendor)
    if gpu.problem in SWITCHED_OFF:
        remedy = [Action.ENABLE_DEVICE.step(gpu.instance or "")] * (gpu.problem == DISABLED_IN_WINDOWS)
        message = f"The {label(gpu)} is disabled (code {gpu.problem} in Device Manager)."
        severity = "warning" if has_no_gpu(report) else kinds.GPU_DISABLED.severity
        return kinds.GPU_DISABLED.finding(gpu.subject, message, *remedy, severity=severity)
    if gpu.problem == NEEDS_RESTART:
        message = f"The {label(gpu)} waits for a restart, and until then the loader passes over its driver."
        return kinds.RESTART_PENDING.finding(gpu.subject, message, Action.REBOOT.step())
    if not gpu.kernel_driver or gpu.problem in WITHOUT_DRIVER:
        message = f"The {label(gpu)} lacks its vendor's display driver, which holds its OpenCL driver."
        return kinds.KERNEL_DRIVER_MISSING.finding(gpu.subject, message, install, advice="Install it.")
    meaning, advice = PROBLEMS.get(gpu.problem or 0, ("it has a problem", None))
    message = f"Windows has stopped the {label(gpu)}: {meaning} (code {gpu.problem} in Device Manager)."
    return kinds.GPU_STOPPED.finding(gpu.subject, message, advice=advice)


def _not_offered(report: Report, cards: Sequence[Gpu], lost: int) -> Finding:
    """Return the finding that a running card, or `lost` of several, is not among its vendor's devices."""
    host, first, subject = report.host, cards[0], ", ".join(card.subject for card in cards)
    which = f"The {label(first)}" if len(cards) == 1 else f"{lost} of the GPUs at {subject}"
    evidence = [f"{card.name or card.subject} runs under the driver {card.kernel_driver}" for card in cards]
    if any(each.is_translated and each.vendor_family == first.vendor for each in report.devices):
        evidence.append("Microsoft's OpenCLOn12 offers it through Direct3D, with fewer features")
    is_lost = any(should_have_opencl(report, card) and not card.integrated for card in cards)
    if not has_library(host, first.vendor):
        kind = kinds.GPU_LOST if is_lost else kinds.GPU_WITHOUT_DRIVER
        message = f"{which} has a display driver that registers no OpenCL driver."
        advice = "Install the vendor's own driver. Those from Windows Update may lack OpenCL."
        return kind.finding(
            subject, message, Action.INSTALL.step(first.vendor), advice=advice, evidence=evidence
        )
    states = {each.state for each in host.drivers if serves(host, each.library, first)}
    if not is_lost and states & {"loaded", "no-platform"}:
        return kinds.GPU_UNSUPPORTED.finding(
            subject, f"{which} is not offered by its driver.", evidence=evidence
        )
    message = f"{which}: expected among OpenCL's devices, found missing."
    return kinds.GPU_LOST.finding(subject, message, Action.READ_KERNEL_LOG.step(), evidence=evidence)
