"""The function behind `pick`."""

from msgspec.structs import replace

from ..defaults import TIMEOUT
from ..errors import UsageError
from ..probe.device import DeviceProbe
from ..probe.machine import MachineProbe
from ..probe.trials import run_core_trials
from ..report import Device, Finding, Report, kinds
from ..rules import ranking
from ..rules.counterparts import counterparts
from ..rules.diagnosis import diagnose
from ..rules.selection import Selection, narrow, parse_selection
from ..rules.suitability import Needs, shortfall_findings, suitability_of, with_needs
from ..rules.verdict import without_verdict
from .arguments import DeviceSelectors, Profiles, Progress, Seconds, Source, Strings, opened
from .candidates import measure_candidates
from .needs import parse_needs
from .probing import diagnosed, start_probe


def pick(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
    profile: Profiles = (),
    by: str = "flops",
    for_pyopencl: bool = False,
    source: Source | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Return a report of the one best working device, or of none.

    `for_pyopencl` fills in its `pyopencl_id`.
    """
    selection, by = parse_selection(devices, types), ranking.parse_criterion(by)
    needs = parse_needs(require, profile)
    if source is not None:
        if for_pyopencl:
            raise UsageError("--env asks this machine's pyopencl, so it cannot go with --from.")
        report = replace(diagnose(without_verdict(opened(source))), command="pick")
        return _narrow_to_best(
            report, selection, ranking.best_device(report, selection, needs, by), needs, by
        )
    with start_probe("pick", "applicable" if needs.requirements else "summary", timeout, progress) as machine:
        probes = machine.discover(selection.choose)
        machine.examine(probes)
        measure_candidates(machine, probes, {ranking.CRITERIA[by].test, *needs.tests})
        # Only the favourite is tried out, and the next only if it fails.
        while True:
            best = ranking.best_device(diagnosed(machine.report()), selection, needs, by)
            if not isinstance(best, Device) or best.trials:
                break
            machine.examine(machine.probes_of([best]), DeviceProbe.validate, run_core_trials)
        findings = _locate_in_pyopencl(machine, best) if for_pyopencl and isinstance(best, Device) else []
        return _narrow_to_best(diagnosed(machine.finish()), selection, best, needs, by).with_findings(
            findings
        )


def _locate_in_pyopencl(machine: MachineProbe, device: Device) -> list[Finding]:
    """Record the device's id under pyopencl's own loader, or return the finding that it has none."""
    _, platforms = machine.platforms_under("bundled") or (None, [])
    if twins := counterparts(device, platforms):
        machine.probes_of([device])[0].update(pyopencl_id=twins[0].id)
        return []
    message = f"pyopencl's own loader does not offer {device.name}, so no PYOPENCL_CTX can choose it."
    return [kinds.LOADERS_DISAGREE.finding(device.id, message, advice=kinds.RUN_DOCTOR, severity="error")]


def _narrow_to_best(
    report: Report, selection: Selection, best: Device | Finding | None, needs: Needs, by: str
) -> Report:
    report = replace(report, choice=ranking.choice(report, selection, needs, by) if best else None)
    if isinstance(best, Device):
        narrowed = narrow(report, parse_selection(best.id, ()), [best])
        if needs.requirements:
            narrowed = with_needs(narrowed, needs, lambda device: suitability_of(report, device, needs))
            narrowed = narrowed.with_findings(
                shortfall_findings(narrowed, narrowed.devices[0], kinds.REQUIREMENT_FAILED)
            )
        return narrowed.with_findings(ranking.compromises(report, selection, best, by))
    # With nothing to pick, the faults of the candidates are the reason.
    narrowed = narrow(report, selection, selection.choose(report))
    narrowed = with_needs(narrowed, needs, lambda device: None)
    return replace(narrowed, platforms=(), scope=None).with_findings([best]) if best else narrowed
