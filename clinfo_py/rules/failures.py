"""Rules that name the cause of a device's failure, and quote the kernel's log about its card."""

import re
from collections.abc import Iterator

from msgspec.structs import replace

from ..report import Action, Device, Finding, Gpu, Report, kinds
from .health import alarms
from .rule import rule

SETTING_UP = (kinds.CONTEXT_FAILED, kinds.QUEUE_FAILED)
# The faults for which a driver refuses all further work on a card.
STOPPING = (
    *(kinds.GPU_OFF_BUS, kinds.GPU_UNPOWERED, kinds.GPU_NEEDS_RESET),
    *(kinds.MEMORY_WORN_OUT, kinds.RECOVERY_NEEDED, kinds.REPAIR_PENDING, kinds.ECC_ERRORS),
)
# Lines that a healthy card's log does not have. Others, such as a missing optional firmware, it often has.
SERIOUS = re.compile(
    r"Xid|GPU reset|GPU HANG|ring \S+ timeout|wedged|uncorrectable|fallen off", re.IGNORECASE
)
# How the log of Mesa's Clover names the library of builtins that it did not find.
MISSING_BUILTINS = re.compile(r"cannot open file '(\S+/clc/\S+\.bc)'")


def _card_of(report: Report, device: Device) -> Gpu | None:
    return next((gpu for gpu in report.host.gpus if gpu.address and gpu.address == device.card_address), None)


def _cause(report: Report, device: Device, error: Finding) -> Finding | None:
    from .causes import card, kernel, log_signs

    host, gpu = report.host, _card_of(report, device)
    if gpu and (dead := card.off_bus(report, gpu)):
        return dead
    if error.kind in SETTING_UP and device.health.prohibited:
        remedy = Action.RUN_NVIDIA_SMI.step("-i", str(device.card_address), "-c", "DEFAULT")
        return kinds.COMPUTE_PROHIBITED.finding(device.id, "The card's compute mode is Prohibited.", remedy)
    if error.kind in SETTING_UP:
        told = (
            each for each in alarms(device.id, device.vendor_family, device.health) if each.kind in STOPPING
        )
        signs = [each for each in log_signs.SIGNS if each.kind in STOPPING]
        logged = gpu and log_signs.sign_in_log(report, replace(gpu, health=device.health), signs)
        if fault := next(told, logged):
            return fault
    if error.kind in SETTING_UP and device.health.fabric_ready is False:
        return kernel.waiting_for_fabric(device.id)
    if error.kind in SETTING_UP and gpu and gpu.kernel_driver == "nvidia":
        # The module serves all cards, so one that works shows that it is sound.
        is_sound = any(each.platform == device.platform and each.status == "ok" for each in report.devices)
        return None if is_sound or device.health.is_full else kernel.stale_uvm(report, device.id)
    if error.kind is kinds.BUILD_FAILED and (missing := MISSING_BUILTINS.search("\n".join(error.evidence))):
        message = f"The compiler needs {missing[1]}, which is not installed."
        return kinds.BUILTINS_MISSING.finding(device.id, message)
    folder = host.unwritable_temporary_folder
    if folder and error.kind in (*SETTING_UP, kinds.BUILD_FAILED) and device.vendor_family == "amd":
        message = f"AMD's driver compiles in the temporary folder, and {folder} cannot be written."
        return kinds.TEMPORARY_FOLDER.finding(device.id, message) if not device.is_cpu else None
    return None


@rule()
def failed_devices(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        for error in (each for each in report.errors if each.subject == device.id and not each.raised_from):
            is_plain = not error.consequences and not error.kind.is_verdict
            if is_plain and (cause := _cause(report, device, error)):
                yield replace(cause, subject=device.id, severity="error").explaining(error)


@rule()
def kernel_log(report: Report) -> Iterator[Finding]:
    for device in report.devices:
        gpu = _card_of(report, device)
        if gpu and not gpu.is_off_bus and (lines := tuple(filter(SERIOUS.search, gpu.kernel_log))):
            message = "The kernel has logged faults on this card. They may be old, or a program's own."
            yield kinds.KERNEL_LOG.finding(
                device.id, message, evidence=replace(gpu, kernel_log=lines).log_evidence
            )
