"""The functions that look at this machine: inspect, benchmark and doctor."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ..catalogue.benchmarks import BENCHMARKS, parse_tests
from ..catalogue.trials import When, trials_for
from ..defaults import TIMEOUT
from ..errors import UsageError
from ..probe import benchmarking, health, sizing
from ..probe.benchmarking import Effort
from ..probe.device import DeviceProbe
from ..probe.machine import MachineProbe
from ..probe.supervisor import Supervisor
from ..probe.timeouts import TimeoutBudget
from ..probe.trials import run_core_trials, run_trials
from ..report import Depth, Report, kinds
from ..rules import replay
from ..rules.diagnosis import diagnose, needed_properties
from ..rules.figures import annotate, flagged_figures, totals
from ..rules.missing import cards_in_trouble
from ..rules.property_filter import check_property_patterns, keep_properties
from ..rules.selection import narrow, parse_selection
from ..units import parse_seconds, parse_size, split_words
from .arguments import (
    DeviceSelectors,
    Profiles,
    Progress,
    Seconds,
    Source,
    Strings,
    opened,
    refuse_live_options,
)

if TYPE_CHECKING:
    from ..rules.suitability import Needs

LONGEST_TEST = 3600


def start_probe(
    command: str,
    depth: Depth,
    timeout: Seconds,
    progress: Progress,
    *,
    deadline: Seconds | None = None,
    runs_kernels: bool = True,
) -> MachineProbe:
    """Return a probe of this machine, to be used in a `with` statement."""
    limit = None if deadline is None else parse_seconds(deadline, "--deadline")
    budget = TimeoutBudget(parse_seconds(timeout, "--timeout"), limit)
    supervisor = Supervisor(budget, progress or (lambda text: None), preload=runs_kernels)
    return MachineProbe(command, depth, needed_properties(), supervisor, cards_in_trouble)


def diagnosed(report: Report) -> Report:
    """Return a probe's report with its figures' limits and flags, and with what the rules find."""
    return diagnose(report.with_devices(annotate))


def measure_candidates(
    machine: MachineProbe, probes: Sequence[DeviceProbe], wanted: Collection[str | None]
) -> None:
    """Run the wanted benchmarks on each device that a program could be sent to."""
    from ..rules.ranking import objection

    if tests := [test for test in BENCHMARKS if test in wanted]:
        for probe in probes:
            if not objection(machine.report(), probe.device):
                probe.validate()
                benchmarking.benchmark(probe, tests, Effort())
                probe.release()


def _needs(require: Strings, profile: Profiles) -> "Needs | None":
    """Return the needs, if there are any. A run without them imports nothing for them."""
    if require == profile == ():
        return None
    from .needs import parse_needs

    needs = parse_needs(require, profile)
    return needs if needs.requirements else None


def inspect(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
    profile: Profiles = (),
    validate: bool = True,
    summary: bool = False,
    all_properties: bool = False,
    properties: Strings = (),
    image_formats: bool = False,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Return the platforms and devices with their properties and health, as `dump` gives them.

    With `summary`, only the main properties and no health, as `list` gives them. With `require` or
    `profile`, each device has its `suitability`.
    """
    selection, patterns = parse_selection(devices, types), split_words(properties)
    check_property_patterns(patterns)
    if image_formats and not validate:
        raise UsageError("--image-formats needs a context, and --no-validate makes none.")
    wanted = {
        DeviceProbe.validate: validate,
        DeviceProbe.list_image_formats: image_formats,
        DeviceProbe.ask_kernel_multiple: all_properties and validate,
    }
    command, needs = "list" if summary else "dump", _needs(require, profile)
    with start_probe(
        command,
        "all" if all_properties else "summary" if summary and not needs else "applicable",
        timeout,
        progress,
        runs_kernels=False,
    ) as machine:
        reads_health = bool(needs and needs.reads_health)
        probes = machine.discover(
            selection.choose, health=not summary or reads_health, slow_health=reads_health
        )
        machine.examine(probes, *(step for step, is_wanted in wanted.items() if is_wanted))
        if needs and validate:
            measure_candidates(machine, probes, needs.tests)
        report = narrow(diagnosed(machine.finish()), selection, [each.device for each in probes])
    return keep_properties(needs.survey(report) if needs else report, patterns)


def benchmark(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    tests: Strings = (),
    size: float | str | None = None,
    time: Seconds | None = None,
    sweep: bool = False,
    together: bool = False,
    source: Source | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Measure the devices in turn, or `together`. Every figure is verified, or else absent with a reason.

    With `source`, return the figures of that saved report. `sweep` then demands that it holds one.
    """
    selection, words = parse_selection(devices, types), split_words(tests)
    if source is not None:
        refuse_live_options(test=words, size=size, time=time, together=together)
        report = replay.replayed(opened(source), selection, replay.BENCH)
        if sweep and report.passed and not any(device.sweeps for device in report.devices):
            raise UsageError("The saved report holds no sweep. Save one with `bench --sweep -o FILE.json`.")
        return report
    names = parse_tests(words)
    fixed_size = None if size is None else parse_size(size, "--size")
    effort = (
        Effort()
        if time is None
        else Effort(seconds=parse_seconds(time, "--time", LONGEST_TEST), may_stop=False)
    )
    if sweep and not any(BENCHMARKS[name].buffers for name in names):
        raise UsageError(f"--sweep varies a buffer's size, and {', '.join(names)} has none.")
    if sweep and together:
        raise UsageError("--together measures one size. Leave out --sweep, and choose the size with --size.")
    with start_probe("bench", "applicable", timeout, progress) as machine:
        probes = machine.discover(selection.choose)
        at_once = probes if together and len(probes) > 1 else []
        if at_once:
            machine.examine(probes, DeviceProbe.take_own_worker, DeviceProbe.validate, keep=probes)
        else:
            machine.examine(probes, DeviceProbe.validate, keep=probes[:1])
        if fixed_size is not None:
            usable = [probe.device for probe in probes if probe.is_usable]
            effort = effort._replace(size=sizing.checked_size(fixed_size, usable, names, len(at_once) or 1))
        if at_once:
            from ..probe.together import benchmark_together

            benchmark_together(at_once, names, effort)
        for probe in probes:
            if not at_once:
                benchmarking.benchmark(probe, names, effort)
            if sweep:
                benchmarking.sweep(probe, effort)
            health.read_again(probe)
            probe.release()
        report = narrow(diagnosed(machine.finish()), selection, [each.device for each in probes])
    held = (each for each in report.devices if each.status == "busy")
    unmeasured = (kinds.NOT_TESTED.finding(each.id, "Nothing was measured.", advice="") for each in held)
    report = replace(report, totals=totals(report.devices)) if together else report
    return report.with_findings([*flagged_figures(report), *unmeasured])


def doctor(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
    profile: Profiles = (),
    source: Source | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Walk from the loader to a kernel's result, and set what is found against the host's GPUs.

    With `source`, diagnose that saved report. `require` and `profile` add why a device does not suit.
    """
    selection, needs = parse_selection(devices, types), _needs(require, profile)
    if source is not None:
        report = replay.replayed(opened(source), selection, replay.DOCTOR)
        from ..rules.suitability import concluded

        return needs.explain(report) if needs else concluded(report)
    with start_probe("doctor", "applicable", timeout, progress) as machine:
        probes = machine.discover(selection.choose, slow_health=True)
        machine.examine(probes, DeviceProbe.validate, run_core_trials)
        if needs:
            measure_candidates(machine, probes, needs.tests)
        machine.compare_loaders()
        report = narrow(diagnosed(machine.finish()), selection, [each.device for each in probes])
    return needs.explain(report) if needs else report


def probe_like(earlier: Report, timeout: Seconds, progress: Progress) -> Report:
    """Probe this machine, and repeat the trials, measurements and self-tests that an earlier report has."""
    from ..probe.selftest import repeat_selftest
    from ..rules.baseline import expectation_for

    twins = {device: device for device in earlier.devices}
    left_out = set(earlier.with_unselected().devices) - twins.keys()
    was_tested = any(device.measurements or device.trials or device.selftest for device in earlier.devices)
    with start_probe(
        "diff",
        "all" if earlier.coverage == "all" else "applicable",
        timeout,
        progress,
        runs_kernels=was_tested,
    ) as machine:
        probes = machine.discover(lambda report: [each for each in report.devices if each not in left_out])
        machine.examine(probes, DeviceProbe.validate)
        for probe in probes:
            tried = twins[probe.device].trials if probe.device in twins else {}
            run_trials(
                probe,
                [row for row in trials_for(When.ALWAYS, When.IN_CHECK) if row.code and row.name in tried],
            )
            for test, figure in expectation_for(earlier, probe.device).figures.items():
                benchmarking.repeat(probe, test, figure, Effort())
            repeat_selftest(probe, earlier)
            probe.release()
        return diagnosed(machine.finish())
