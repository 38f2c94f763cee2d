"""Rules about GPUs that were never this process's to use: hidden by a variable, or kept for others."""

import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from ..host.visibility import VARIABLES, settings_for
from ..report import Action, Finding, Report, Severity, kinds
from .device_nodes import request_gpus
from .drivers import idle_drivers_of
from .missing import has_no_gpu, has_no_usable_device, hidden_by, is_allotted, missing_gpus
from .rule import rule
from .serving import VENDOR_NAMES


@rule(needs_every_device=True)
def hidden_gpus(report: Report) -> Iterator[Finding]:
    host = report.host
    for name, row in VARIABLES.items():
        if name not in (names := settings_for(host, row.vendor)):
            continue
        earlier, setting = names[: names.index(name)], f"{name}={shlex.quote(host.environment[name])}"
        hidden = hidden_by(host, row.vendor, [*earlier, name]) - hidden_by(host, row.vendor, earlier)
        if hidden and any(gpu.vendor == row.vendor for gpu in missing_gpus(report)):
            message = f"{setting} hides {hidden} of this machine's GPUs."
        elif has_no_usable_device(report) and not host.gpus:
            message = f"{setting} hides every {VENDOR_NAMES[row.vendor]} GPU that it does not name."
        else:
            continue
        if hidden and earlier and host.environment[earlier[-1]] == host.environment[name]:
            # A scheduler may set both to the job's cards. The first alone keeps the job to them.
            advice = f"Its numbers count among the cards that {earlier[-1]} leaves. Unset it."
            yield kinds.GPU_HIDDEN.finding(name, message, Action.UNSET_VARIABLES.step(name), advice=advice)
        elif host.confinement != "job":
            yield kinds.GPU_HIDDEN.finding(name, message, Action.UNSET_VARIABLES.step(name))
        else:
            # A scheduler sets these to keep a job to its own cards.
            severity: Severity = "warning" if has_no_usable_device(report) else "info"
            yield kinds.GPU_HIDDEN.finding(
                name, message, advice="For more, ask the scheduler.", severity=severity
            )


@rule(needs_every_device=True)
def confined(report: Report) -> Iterator[Finding]:
    host, is_empty = report.host, has_no_usable_device(report)
    if host.wsl and not any("gpu" in device.types for device in report.devices):
        message = "This is WSL, where NVIDIA offers no OpenCL. Intel's driver does work there."
        yield kinds.WSL.finding(
            "host", message, Action.INSTALL.step("cpu"), severity="warning" if is_empty else None
        )
    if not has_no_gpu(report):
        return
    if host.gpus and not any(is_allotted(host, gpu) for gpu in host.gpus):
        place = host.container if host.container in {"flatpak", "snap"} else host.confinement or "process"
        message = f"The host has GPUs, but this {place} was given none of them."
        remedy = request_gpus(host, [gpu for gpu in host.gpus if not gpu.integrated] or list(host.gpus))
        finding = kinds.GPU_NOT_ALLOTTED.finding(
            "host", message, remedy, severity=None if is_empty else "info"
        )
        if not any(gpu.kernel_driver for gpu in host.gpus):
            message = f"No kernel driver is bound to the host's GPUs, so this {place} can be given none."
            finding = replace(finding, message=message, advice="Mend the host's driver first.", remedy=())
        yield finding.explaining(*(each for gpu in host.gpus for each in idle_drivers_of(report, gpu)))
    for address in host.passed_through:
        message = f"The GPU at {address} is bound to vfio, which keeps it for virtual machines."
        yield kinds.GPU_PASSED_THROUGH.finding(address, message, severity="warning" if is_empty else None)


@rule(needs_every_device=True)
def cpu_only(report: Report) -> Iterator[Finding]:
    host = report.host
    # Applications take a simulator for what it claims to be.
    has_only_cpus = all(device.types == ("cpu",) for device in report.devices)
    if report.command == "doctor" and has_only_cpus and not has_no_usable_device(report):
        message = "Only a CPU device works, and most applications ignore those."
        if host.family == "linux" and not host.gpus and not host.passed_through and not host.wsl:
            message += " The kernel shows no GPU that could run OpenCL."
            advice = "If there is a card, see that `lspci` lists it. A virtual machine must be given one."
            yield kinds.CPU_ONLY.finding("host", message, advice=advice)
        else:
            sees_none = host.family == "windows" and not host.gpus
            message += " Device Manager shows no GPU of NVIDIA, AMD or Intel." * sees_none
            yield kinds.CPU_ONLY.finding("host", message)
