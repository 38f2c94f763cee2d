"""Looking at this machine: inspect, benchmark and doctor."""

from ..catalogue import BENCHMARKS, parse_tests
from ..defaults import TIMEOUT
from ..errors import UsageError
from ..probe import benchmarking, sizing
from ..probe.benchmarking import Effort
from ..probe.machine import Probe
from ..probe.patience import Patience
from ..probe.subjects import DeviceSubject
from ..report import Depth, Report
from ..rules.diagnosis import diagnose
from ..rules.figures import flagged_figures
from ..rules.selection import check_property_patterns, keep_properties, narrow, parse_selection
from ..units import parse_seconds, parse_size, split_words
from .arguments import Devices, Progress, Seconds, Words

LONGEST_TEST = 3600


def start_probe(
    command: str,
    depth: Depth,
    timeout: Seconds,
    progress: Progress,
    *,
    deadline: Seconds | None = None,
    runs_kernels: bool = True,
) -> Probe:
    limit = None if deadline is None else parse_seconds(deadline, "--deadline")
    patience = Patience(parse_seconds(timeout, "--timeout"), limit)
    return Probe(command, depth, patience, progress, runs_kernels=runs_kernels)


def inspect(
    devices: Devices = (),
    types: Words = (),
    *,
    validate: bool = True,
    summary: bool = False,
    all_properties: bool = False,
    properties: Words = (),
    image_formats: bool = False,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """The platforms and devices with their properties and health, as `dump` gives them.

    With `summary`, only the main properties and no health, as `list` gives them.
    """
    selection, patterns = parse_selection(devices, types), split_words(properties)
    check_property_patterns(patterns)
    if image_formats and not validate:
        raise UsageError("--image-formats needs a context, and --no-validate makes none.")
    wanted = {
        DeviceSubject.validate: validate,
        DeviceSubject.list_image_formats: image_formats,
    }
    command = "list" if summary else "dump"
    with start_probe(
        command,
        "all" if all_properties else "summary" if summary else "applicable",
        timeout,
        progress,
        runs_kernels=False,
    ) as probe:
        subjects = probe.discover(selection.choose, health=not summary)
        probe.examine(subjects, *(step for step, is_wanted in wanted.items() if is_wanted))
        return keep_properties(
            narrow(diagnose(probe.finish()), selection, [each.device for each in subjects]), patterns
        )


def benchmark(
    devices: Devices = (),
    types: Words = (),
    *,
    tests: Words = (),
    size: float | str | None = None,
    time: Seconds | None = None,
    sweep: bool = False,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Measure each selected device in turn. Every figure is verified; a test without one has a reason."""
    selection, names = parse_selection(devices, types), parse_tests(split_words(tests))
    fixed_size = None if size is None else parse_size(size, "--size")
    effort = (
        Effort()
        if time is None
        else Effort(seconds=parse_seconds(time, "--time", LONGEST_TEST), may_stop=False)
    )
    if sweep and not any(BENCHMARKS[name].buffers for name in names):
        raise UsageError(f"--sweep varies a buffer's size, and {', '.join(names)} has none.")
    with start_probe("bench", "applicable", timeout, progress) as probe:
        subjects = probe.discover(selection.choose)
        probe.examine(subjects, DeviceSubject.validate, keep_first=True)
        if fixed_size is not None:
            usable = [subject.device for subject in subjects if not subject.obstacle]
            effort = effort._replace(size=sizing.checked_size(fixed_size, usable, names))
        for subject in subjects:
            benchmarking.benchmark(subject, names, effort)
            if sweep:
                benchmarking.sweep(subject, effort)
            benchmarking.read_link_under_load(subject)
            subject.release()
        report = narrow(diagnose(probe.finish()), selection, [each.device for each in subjects])
    return report.with_findings(flagged_figures(report))


def doctor(
    devices: Devices = (), types: Words = (), *, timeout: Seconds = TIMEOUT, progress: Progress = None
) -> Report:
    """Walk from the loader to a kernel's result, and set what is found against the host's GPUs."""
    selection = parse_selection(devices, types)
    with start_probe("doctor", "applicable", timeout, progress) as probe:
        subjects = probe.discover(selection.choose)
        probe.examine(subjects, DeviceSubject.validate, DeviceSubject.try_buffer_and_kernel)
        probe.compare_loaders()
        return narrow(diagnose(probe.finish()), selection, [each.device for each in subjects])


def probe_like(earlier: Report, timeout: Seconds, progress: Progress) -> Report:
    """This machine, with the measurements that an earlier report has."""
    from ..rules.baseline import baseline_figures

    has_figures = any(device.measurements for device in earlier.devices)
    with start_probe(
        "diff",
        "all" if earlier.coverage == "all" else "applicable",
        timeout,
        progress,
        runs_kernels=has_figures,
    ) as probe:
        subjects = probe.discover(lambda report: report.devices)
        probe.examine(subjects, DeviceSubject.validate)
        for subject in subjects:
            for test, figure in baseline_figures(earlier, subject.device).items():
                benchmarking.repeat(subject, test, figure, Effort())
            subject.release()
        return diagnose(probe.finish())
