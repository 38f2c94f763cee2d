"""The function behind `pick`."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..catalogue.benchmarks import BENCHMARKS
from ..defaults import TIMEOUT
from ..errors import UsageError
from ..probe import benchmarking
from ..probe.benchmarking import Effort
from ..probe.device import DeviceProbe
from ..probe.machine import MachineProbe
from ..probe.trials import run_core_trials
from ..report import Device, Finding, Report, kinds
from ..rules import ranking
from ..rules.diagnosis import diagnose
from ..rules.requirements import Requirement, parse_requirement
from ..rules.selection import Selection, narrow, parse_selection
from ..rules.verdict import without_verdict
from ..units import listed
from .arguments import DeviceSelectors, Progress, Seconds, Source, Strings, opened
from .probing import diagnosed, start_probe


def pick(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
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
    requirements = [parse_requirement(text) for text in listed(require)]
    if source is not None:
        if for_pyopencl:
            raise UsageError("--env asks this machine's pyopencl, so it cannot go with --from.")
        report = diagnose(without_verdict(opened(source)))
        return _narrow_to_best(
            report, selection, ranking.best_device(report, selection, requirements, by), by
        )
    with start_probe("pick", "applicable" if requirements else "summary", timeout, progress) as machine:
        probes = machine.discover(selection.choose)
        machine.examine(probes)
        _measure_candidates(machine, probes, requirements, by)
        # Only the favourite is tried out, and the next only if it fails.
        while True:
            best = ranking.best_device(diagnosed(machine.report()), selection, requirements, by)
            if not isinstance(best, Device) or best.trials:
                break
            machine.examine(machine.probes_of([best]), DeviceProbe.validate, run_core_trials)
        findings = _locate_in_pyopencl(machine, best) if for_pyopencl and isinstance(best, Device) else []
        return _narrow_to_best(diagnosed(machine.finish()), selection, best, by).with_findings(findings)


def _measure_candidates(
    machine: MachineProbe, probes: Sequence[DeviceProbe], requirements: Sequence[Requirement], by: str
) -> None:
    wanted = {ranking.CRITERIA[by].test, *(requirement.fact.test for requirement in requirements)}
    if tests := [test for test in BENCHMARKS if test in wanted]:
        for probe in probes:
            if not ranking.objection(machine.report(), probe.device):
                probe.validate()
                benchmarking.benchmark(probe, tests, Effort())
                probe.release()


def _locate_in_pyopencl(machine: MachineProbe, device: Device) -> list[Finding]:
    """Record the device's id under pyopencl's own loader, or return the finding that it has none."""
    _, platforms = machine.platforms_under("bundled") or (None, [])
    if twin := next((each for platform in platforms for each in platform.devices if each == device), None):
        machine.probes_of([device])[0].update(pyopencl_id=twin.id)
        return []
    message = f"pyopencl's own loader does not offer {device.name}, so no PYOPENCL_CTX can choose it."
    return [kinds.LOADERS_DISAGREE.finding(device.id, message, advice=kinds.RUN_DOCTOR, severity="error")]


def _narrow_to_best(report: Report, selection: Selection, best: Device | Finding | None, by: str) -> Report:
    if isinstance(best, Device):
        narrowed = narrow(report, parse_selection(best.id, ()), [best])
        return narrowed.with_findings(ranking.compromises(report, selection, best, by))
    # With nothing to pick, the faults of the candidates are the reason.
    narrowed = narrow(report, selection, selection.choose(report))
    return replace(narrowed, platforms=(), scope=None).with_findings([best]) if best else narrowed
