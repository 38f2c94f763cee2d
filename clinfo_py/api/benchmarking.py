"""The function behind `bench`."""

from collections.abc import Sequence

from msgspec.structs import replace

from ..catalogue.benchmarks import BENCHMARKS, parse_tests
from ..defaults import TIMEOUT
from ..errors import UsageError
from ..probe import benchmarking, health, sizing
from ..probe.benchmarking import USUAL, Effort
from ..probe.device import DeviceProbe
from ..probe.supervisor import MOST_THREADS
from ..report import Device, Report, kinds
from ..report.identity import without_translated_repeats
from ..rules import replay
from ..rules.figures import flagged_figures, totals
from ..rules.selection import parse_selection
from ..units import parse_seconds, parse_size, split_words
from .arguments import DeviceSelectors, Progress, Seconds, Source, Strings, opened, refuse_live_options
from .probing import final_report, start_probe

LONGEST_TEST = 3600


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
        USUAL if time is None else Effort(seconds=parse_seconds(time, "--time", LONGEST_TEST), may_stop=False)
    )
    if sweep and not any(BENCHMARKS[name].buffers for name in names):
        raise UsageError(f"--sweep varies a buffer's size, and {', '.join(names)} has none.")
    if sweep and together:
        raise UsageError("--together measures one size. Leave out --sweep, and choose the size with --size.")

    def choose(report: Report) -> Sequence[Device]:
        chosen = selection.choose(report)
        # Through OpenCLOn12 as well, each card would compete with itself.
        return (together and not selection.selectors and without_translated_repeats(chosen)) or chosen

    with start_probe("bench", "applicable", timeout, progress) as machine:
        probes = machine.discover(choose)
        simultaneous = probes if together and len(probes) > 1 else []
        if len(simultaneous) > MOST_THREADS:
            raise UsageError(f"--together takes at most {MOST_THREADS} devices. Choose some with --device.")
        if simultaneous:
            machine.examine(probes, DeviceProbe.take_own_worker, DeviceProbe.validate, keep=probes)
        else:
            machine.examine(probes, DeviceProbe.validate, keep=probes[:1])
        if fixed_size is not None:
            usable = [probe.device for probe in probes if probe.is_usable]
            effort = effort._replace(
                size=sizing.checked_size(fixed_size, usable, names, len(simultaneous) or 1)
            )
        if simultaneous:
            from ..probe.together import benchmark_together

            benchmark_together(simultaneous, names, effort)
        for probe in probes:
            if not simultaneous:
                benchmarking.benchmark(probe, names, effort)
            if sweep:
                benchmarking.sweep(probe, effort)
            health.read_again(probe)
            probe.release()
        report = final_report(machine, selection, probes)
    held = (each for each in report.devices if each.status == "busy")
    unmeasured = (kinds.NOT_TESTED.finding(each.id, "Nothing was measured.", advice="") for each in held)
    report = replace(report, totals=totals(report.devices)) if together else report
    return report.with_findings([*flagged_figures(report), *unmeasured])
