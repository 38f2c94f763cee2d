"""Deciding: check and pick."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..catalogue import BENCHMARKS, DEFAULT_TESTS
from ..defaults import DEADLINE, TIMEOUT, TOLERANCE
from ..errors import UsageError
from ..probe import benchmarking, sizing
from ..probe.benchmarking import BRIEF, THOROUGH, Effort
from ..probe.machine import Probe
from ..probe.subjects import DeviceSubject
from ..protocol import TrySharing
from ..report import Device, Finding, Report
from ..rules import gate, ranking
from ..rules.baseline import baseline_figures
from ..rules.diagnosis import diagnose
from ..rules.requirements import Requirement, parse_requirement
from ..rules.selection import Selection, narrow, parse_selection
from ..units import listed, parse_percent, parse_size, split_quantity
from .arguments import (
    Devices,
    Progress,
    Seconds,
    Source,
    Words,
    need_extra,
    opened,
)
from .probing import start_probe


def check(
    devices: Devices = (),
    types: Words = (),
    *,
    require: Words = (),
    min_devices: int | str = 0,
    baseline: Source | None = None,
    tolerance: float | str = TOLERANCE,
    strict: bool = False,
    memory: bool | int | str = False,
    gl_sharing: bool = False,
    source: Source | None = None,
    deadline: Seconds = DEADLINE,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Judge this machine, or the saved report `source`. It has passed if `exit_status` is 0."""
    extra_trials = {"memory": memory is not False, "gl-sharing": gl_sharing}
    policy = gate.Policy(
        parse_selection(devices, types),
        _parse_requirements(require),
        _parse_count(min_devices),
        None if baseline is None else _open_baseline(baseline),
        parse_percent(tolerance, "--tolerance"),
        strict,
        (*gate.USUAL_TRIALS, *(name for name, is_wanted in extra_trials.items() if is_wanted)),
    )
    amount = _parse_amount(memory)
    if source is not None:
        return gate.judge_saved(opened(source), policy, amount)
    if gl_sharing:
        need_extra("moderngl", "gl", "--gl-sharing")
    with start_probe("check", "applicable", timeout, progress, deadline=deadline) as probe:
        subjects = probe.discover(policy.selection.choose)
        probe.examine(subjects, DeviceSubject.validate, DeviceSubject.try_buffer_and_kernel, keep_first=True)
        if isinstance(amount, int):
            amount = sizing.checked_memory_test_size(
                amount, [each.device for each in subjects if not each.obstacle]
            )
        for subject in subjects:
            _measure(subject, policy)
            if "memory" in policy.trials:
                benchmarking.test_memory(subject, amount)
            benchmarking.read_link_under_load(subject)
            if gl_sharing:
                subject.try_out("gl-sharing", TrySharing(subject.task_device()))
            subject.release()
        return gate.judge(diagnose(probe.finish()), [each.device for each in subjects], policy)


def _parse_requirements(require: Words) -> list[Requirement]:
    return [parse_requirement(text) for text in listed(require)]


def _parse_count(value: int | str) -> int:
    if not (text := str(value).strip()).isdecimal() or len(text) > 6:
        raise UsageError(f"--min-devices {value!r} is not a whole number from 0 to 999999.")
    return int(text)


def _parse_amount(memory: bool | int | str) -> int | float | None:
    """Bytes, a fraction of what is free, or None."""
    if isinstance(memory, bool):
        return None
    if not str(memory).strip().endswith("%"):
        if (quantity := split_quantity(str(memory))) and not quantity[1] and 0 < quantity[0] <= 100:
            raise UsageError(f"--memory {memory} needs a unit, as in {memory}% or {memory}G.")
        return parse_size(memory, "--memory")
    if fraction := parse_percent(memory, "--memory"):
        return fraction
    raise UsageError("--memory 0% would test nothing. Give more than 0%, and up to 100%.")


def _open_baseline(source: Source) -> Report:
    baseline = opened(source)
    if not any(device.figures for device in baseline.devices):
        name = "The baseline" if isinstance(source, Report) else f"{source}: it"
        raise UsageError(f"{name} holds no measurement. Save one with `clinfo-py bench -o FILE.json`.")
    return baseline


def _measure(subject: DeviceSubject, policy: gate.Policy) -> None:
    """The short run, and in full what a requirement or the baseline judges. A miss gets a second chance."""
    expected = baseline_figures(policy.baseline, subject.device)
    required = {requirement.fact.test for requirement in policy.requirements}
    for test in BENCHMARKS:
        for effort in (Effort(), THOROUGH):
            if test in expected:
                benchmarking.repeat(subject, test, expected[test], effort)
            elif test in required:
                benchmarking.benchmark(subject, [test], effort)
            elif test in DEFAULT_TESTS and not subject.device.health.in_use:
                benchmarking.benchmark(subject, [test], BRIEF)
            if not gate.falls_short(subject.device, test, policy):
                break
    subject.record_trial("bandwidth", gate.bandwidth_trial(subject.device))


def pick(
    devices: Devices = (),
    types: Words = (),
    *,
    require: Words = (),
    by: str = "flops",
    for_pyopencl: bool = False,
    source: Source | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """A report of the one best working device, or of none. `for_pyopencl` fills in its `pyopencl_id`."""
    selection, requirements, by = (
        parse_selection(devices, types),
        _parse_requirements(require),
        ranking.parse_criterion(by),
    )
    if source is not None:
        if for_pyopencl:
            raise UsageError("--env asks this machine's pyopencl, so it cannot go with --from.")
        report = gate.without_verdict(opened(source))
        return _narrow_to_best(report, selection, ranking.best_device(report, selection, requirements, by))
    with start_probe("pick", "applicable" if requirements else "summary", timeout, progress) as probe:
        subjects = probe.discover(selection.choose)
        probe.examine(subjects)
        _measure_candidates(probe, subjects, requirements, by)
        # Only the favourite is tried out, and the next only if it fails.
        while True:
            best = ranking.best_device(diagnose(probe.report()), selection, requirements, by)
            if not isinstance(best, Device) or best.trials:
                break
            probe.examine(probe.subjects([best]), DeviceSubject.validate, DeviceSubject.try_buffer_and_kernel)
        findings = _locate_in_pyopencl(probe, best) if for_pyopencl and isinstance(best, Device) else []
        return _narrow_to_best(diagnose(probe.finish()), selection, best).with_findings(findings)


def _measure_candidates(
    probe: Probe, subjects: Sequence[DeviceSubject], requirements: Sequence[Requirement], by: str
) -> None:
    wanted = {"read" if by == "bandwidth" else None, *(requirement.fact.test for requirement in requirements)}
    if tests := [test for test in BENCHMARKS if test in wanted]:
        for subject in subjects:
            if not ranking.objection(probe.report(), subject.device):
                subject.validate()
                benchmarking.benchmark(subject, tests, Effort())
                subject.release()


def _locate_in_pyopencl(probe: Probe, device: Device) -> list[Finding]:
    _, platforms = probe.platforms_under("bundled") or (None, [])
    if twin := next((each for platform in platforms for each in platform.devices if each == device), None):
        probe.subjects([device])[0].update(pyopencl_id=twin.id)
        return []
    message = f"pyopencl's own loader does not offer {device.name}, so no PYOPENCL_CTX can choose it."
    return [Finding("loaders-disagree", "error", device.id, message, "Run `clinfo-py doctor`.")]


def _narrow_to_best(report: Report, selection: Selection, best: Device | Finding | None) -> Report:
    if isinstance(best, Device):
        return narrow(report, parse_selection(best.id, ()), [best])
    # With nothing to pick, the faults of the candidates are the reason.
    narrowed = narrow(report, selection, selection.choose(report))
    return replace(narrowed, platforms=()).with_findings([best]) if best else narrowed
