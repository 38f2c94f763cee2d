"""The function behind `doctor`."""

from ..defaults import TIMEOUT
from ..probe.device import DeviceProbe
from ..probe.trials import run_core_trials
from ..report import Report
from ..rules import replay
from ..rules.selection import parse_selection
from ..rules.suitability import concluded
from .arguments import DeviceSelectors, Profiles, Progress, Seconds, Source, Strings, opened
from .needs import parse_needs
from .probing import final_report, start_probe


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
    selection, needs = parse_selection(devices, types), parse_needs(require, profile)
    if source is not None:
        report = replay.replayed(opened(source), selection, replay.DOCTOR)
        return needs.explain(report) if needs.requirements else concluded(report)
    with start_probe("doctor", "applicable", timeout, progress) as machine:
        probes = machine.discover(selection.choose, slow_health=True)
        machine.examine(probes, DeviceProbe.validate, run_core_trials)
        if needs.tests:
            from .candidates import measure_candidates

            measure_candidates(machine, probes, needs.tests)
        machine.compare_loaders()
        report = final_report(machine, selection, probes)
    return needs.explain(report) if needs.requirements else report
