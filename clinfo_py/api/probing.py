"""The functions that look at this machine: inspect, benchmark and doctor."""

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
from ..rules.figures import annotate, flagged_figures
from ..rules.missing import cards_in_trouble
from ..rules.property_filter import check_property_patterns, keep_properties
from ..rules.selection import narrow, parse_selection
from ..units import parse_seconds, parse_size, split_words
from .arguments import DeviceSelectors, Progress, Seconds, Source, Strings, opened, refuse_live_options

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


def inspect(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    validate: bool = True,
    summary: bool = False,
    all_properties: bool = False,
    properties: Strings = (),
    image_formats: bool = False,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Return the platforms and devices with their properties and health, as `dump` gives them.

    With `summary`, only the main properties and no health, as `list` gives them.
    """
    selection, patterns = parse_selection(devices, types), split_words(properties)
    check_property_patterns(patterns)
    if image_formats and not validate:
        raise UsageError("--image-formats needs a context, and --no-validate makes none.")
    wanted = {
        DeviceProbe.validate: validate,
        DeviceProbe.list_image_formats: image_formats,
    }
    command = "list" if summary else "dump"
    with start_probe(
        command,
        "all" if all_properties else "summary" if summary else "applicable",
        timeout,
        progress,
        runs_kernels=False,
    ) as machine:
        probes = machine.discover(selection.choose, health=not summary)
        machine.examine(probes, *(step for step, is_wanted in wanted.items() if is_wanted))
        return keep_properties(
            narrow(diagnosed(machine.finish()), selection, [each.device for each in probes]), patterns
        )


def benchmark(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    tests: Strings = (),
    size: float | str | None = None,
    time: Seconds | None = None,
    sweep: bool = False,
    source: Source | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Measure each selected device in turn. Every figure is verified; a test without one has a reason.

    With `source`, return the figures of that saved report. `sweep` then demands that it holds one.
    """
    selection, words = parse_selection(devices, types), split_words(tests)
    if source is not None:
        refuse_live_options(test=words, size=size, time=time)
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
    with start_probe("bench", "applicable", timeout, progress) as machine:
        probes = machine.discover(selection.choose)
        machine.examine(probes, DeviceProbe.validate, keep_first=True)
        if fixed_size is not None:
            usable = [probe.device for probe in probes if probe.is_usable]
            effort = effort._replace(size=sizing.checked_size(fixed_size, usable, names))
        for probe in probes:
            benchmarking.benchmark(probe, names, effort)
            if sweep:
                benchmarking.sweep(probe, effort)
            health.read_again(probe)
            probe.release()
        report = narrow(diagnosed(machine.finish()), selection, [each.device for each in probes])
    held = (each for each in report.devices if each.status == "busy")
    unmeasured = (kinds.NOT_TESTED.finding(each.id, "Nothing was measured.", advice="") for each in held)
    return report.with_findings([*flagged_figures(report), *unmeasured])


def doctor(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    source: Source | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Walk from the loader to a kernel's result, and set what is found against the host's GPUs.

    With `source`, diagnose that saved report.
    """
    selection = parse_selection(devices, types)
    if source is not None:
        return replay.replayed(opened(source), selection, replay.DOCTOR)
    with start_probe("doctor", "applicable", timeout, progress) as machine:
        probes = machine.discover(selection.choose, slow_health=True)
        machine.examine(probes, DeviceProbe.validate, run_core_trials)
        machine.compare_loaders()
        return narrow(diagnosed(machine.finish()), selection, [each.device for each in probes])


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
