"""Repeats the run of an earlier report on this machine, for `diff` with one file."""

from ..catalogue.trials import When, trials_for
from ..probe import benchmarking
from ..probe.benchmarking import USUAL
from ..probe.device import DeviceProbe
from ..probe.selftest import repeat_selftest
from ..probe.trials import run_trials
from ..report import Report
from ..rules.baseline import expectation_for
from .arguments import Progress, Seconds
from .probing import diagnosed, start_probe


def probe_like(earlier: Report, timeout: Seconds, progress: Progress) -> Report:
    """Probe this machine, and repeat the trials, measurements and self-tests that an earlier report has."""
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
                benchmarking.repeat(probe, test, figure, USUAL)
            repeat_selftest(probe, earlier)
            probe.release()
        return diagnosed(machine.finish())
