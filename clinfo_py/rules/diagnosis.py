"""Every rule that explains a machine."""

from collections.abc import Callable, Iterable

from ..report import Finding, Report
from . import devices, drivers, figures, gpus

# The likelier a rule's findings are to be the cause of a missing device, the earlier it stands.
RULES: tuple[Callable[[Report], Iterable[Finding]], ...] = (
    gpus.hidden_gpus,
    gpus.unreachable_gpus,
    drivers.skipped_drivers,
    drivers.ignored_variables,
    drivers.overridden_folder,
    drivers.unregistered_drivers,
    gpus.nvidia_uvm,
    gpus.confined,
    gpus.lost_gpus,
    drivers.pocl_devices,
    gpus.rusticl,
    drivers.idle_drivers,
    drivers.no_driver,
    drivers.loaders,
    devices.health,
    devices.duplicates,
    devices.notable,
)


def diagnose(report: Report) -> Report:
    """`report` must hold every device, selected or not, since rules count them against the host's GPUs."""
    report = report.with_devices(figures.annotate)
    report = report.with_findings(finding for rule in RULES for finding in rule(report))
    return report if report.devices else report.with_findings([no_device(report)])


def no_device(report: Report) -> Finding:
    causes = [finding for finding in report.findings if finding.severity == "warning"]
    cause = f" Likeliest cause: {causes[0].message}" if causes and not report.errors else ""
    return Finding(
        "no-device", "warning", "host", f"No OpenCL device was found.{cause}", "Run `clinfo-py doctor`."
    )
