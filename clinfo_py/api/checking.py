"""The function behind `check`."""

from collections.abc import Sequence

from ..catalogue.trials import GL_SHARING, MEMORY, When, trials_for
from ..defaults import TIMEOUT, TOLERANCE, default_deadline
from ..errors import UsageError
from ..probe import health, sizing
from ..probe.device import DeviceProbe
from ..probe.rounds import rounds_of
from ..probe.trials import run_trials
from ..report import Report
from ..rules import verdict
from ..rules.baseline import usable_figures
from ..rules.selection import parse_selection
from ..units import parse_percent
from .arguments import (
    DeviceSelectors,
    Profiles,
    Progress,
    Seconds,
    Source,
    Strings,
    need_extra,
    opened,
    parse_amount,
    parse_whole_number,
)
from .check_rounds import run_round
from .needs import parse_needs
from .probing import final_report, start_probe
from .second_readings import take_second_readings


def check(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
    profile: Profiles = (),
    min_devices: int | str = 0,
    baseline: Source | None = None,
    tolerance: float | str = TOLERANCE,
    strict: bool = False,
    allow_busy: bool = False,
    memory: bool | int | str = False,
    gl_sharing: bool = False,
    selftest: bool = False,
    source: Source | None = None,
    deadline: Seconds | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Judge this machine, or the saved report `source`. The result's `passed` is the verdict."""
    requested = [
        row for row, is_wanted in ((MEMORY, memory is not False), (GL_SHARING, gl_sharing)) if is_wanted
    ]
    terms = verdict.Terms(
        parse_selection(devices, types)._replace(wants_hardware=True),
        parse_needs(require, profile),
        parse_whole_number(min_devices, "--min-devices", 999_999, digits=6),
        None if baseline is None else _open_baseline(baseline),
        parse_percent(tolerance, "--tolerance"),
        strict,
        allow_busy,
        (*trials_for(When.ALWAYS, When.IN_CHECK), *requested),
        selftest,
    )
    amount = parse_amount(memory)
    if source is not None:
        return verdict.judge_saved(opened(source), terms, amount)
    for row in requested:
        if row.extra:
            need_extra(*row.extra, f"--{row.name}")
    quick = [row for row in trials_for(When.ALWAYS, When.IN_CHECK) if row.code]
    deadline = default_deadline(selftest=selftest) if deadline is None else deadline
    with start_probe("check", "applicable", timeout, progress, deadline=deadline) as machine:
        probes = machine.discover(terms.selection.choose, slow_health=True)
        rounds = rounds_of(probes)
        first = rounds[0] if rounds else []
        machine.examine(probes, DeviceProbe.validate, lambda probe: run_trials(probe, quick), keep=first)
        if isinstance(amount, int):
            amount = sizing.checked_memory_test_size(
                amount, [each.device for each in probes if each.is_usable]
            )
        for cards in rounds:
            run_round(machine.supervisor, cards, terms, requested, amount)
        take_second_readings(machine, probes)
        if selftest:
            _run_selftests(probes)
        report = final_report(machine, terms.selection, probes)
    return verdict.judge(report, terms)


def _run_selftests(probes: Sequence[DeviceProbe]) -> None:
    from ..probe.selftest import SelftestOptions, run_selftest

    for probe in probes:
        if probe.device.status != "busy":
            run_selftest(probe, SelftestOptions())
            health.read_counters_again(probe)
            probe.release()


def _open_baseline(source: Source) -> Report:
    baseline = opened(source)
    if not any(map(usable_figures, baseline.devices)):
        name = "The baseline" if isinstance(source, Report) else f"{source}: it"
        raise UsageError(
            f"{name} holds no measurement of an idle device. Save one with `clinfo-py bench -o FILE.json`."
        )
    return baseline
