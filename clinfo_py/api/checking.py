"""The function behind `check`."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ..catalogue.trials import BANDWIDTH, GL_SHARING, MEMORY, When, trials_for
from ..defaults import TIMEOUT, TOLERANCE, default_deadline
from ..errors import UsageError
from ..probe import benchmarking, health, sizing
from ..probe.benchmarking import SECOND_READING
from ..probe.device import DeviceProbe
from ..probe.machine import MachineProbe
from ..probe.rounds import rounds_of
from ..probe.trials import run_trials
from ..report import Report
from ..rules import rates, verdict
from ..rules.baseline import usable_figures
from ..rules.selection import narrow, parse_selection
from ..units import parse_percent, parse_size, split_quantity
from .arguments import (
    DeviceSelectors,
    Profiles,
    Progress,
    Seconds,
    Source,
    Strings,
    need_extra,
    opened,
    parse_whole_number,
)
from .check_rounds import run_round
from .needs import parse_needs
from .probing import diagnosed, start_probe

# Seconds. A slowdown that comes of a change of clocks, or a link that is being trained, is over by then.
PAUSE_BEFORE_SECOND_READING = 0.5
FURTHER_READINGS = 3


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
        report = narrow(diagnosed(machine.finish()), terms.selection, [each.device for each in probes])
    return verdict.judge(report, terms)


def _run_selftests(probes: Sequence[DeviceProbe]) -> None:
    from ..probe.selftest import SelftestOptions, run_selftest

    for probe in probes:
        if probe.device.status != "busy":
            run_selftest(probe, SelftestOptions())
            health.read_counters_again(probe)
            probe.release()


def parse_amount(memory: bool | int | str) -> int | float | None:
    """Return --memory as bytes, as a fraction of what is free, or as None where it gives no amount."""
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
    if not any(map(usable_figures, baseline.devices)):
        name = "The baseline" if isinstance(source, Report) else f"{source}: it"
        raise UsageError(
            f"{name} holds no measurement of an idle device. Save one with `clinfo-py bench -o FILE.json`."
        )
    return baseline


def take_second_readings(machine: MachineProbe, probes: Sequence[DeviceProbe]) -> None:
    """Read and measure again whatever would fail a card for being sick. The new values replace the old."""

    def doubted(what: Literal["health", "rates"]) -> list[DeviceProbe]:
        findings = diagnosed(machine.report()).findings
        ids = {each.subject for each in findings if each.kind.second_reading == what}
        return [probe for probe in probes if probe.id in ids]

    if sick := doubted("health"):
        time.sleep(PAUSE_BEFORE_SECOND_READING)
        for probe in sick:
            health.read_again(probe)
            probe.release()
    # A new figure can put another card in doubt, and that one has a right to as many readings.
    readings: Counter[str] = Counter()
    while due := [each for each in doubted("rates") if readings[each.id] < FURTHER_READINGS]:
        probe = due[0]
        report = diagnosed(machine.report())
        (device,) = (each for each in report.devices if each.id == probe.id)
        slow = rates.slow_tests(device, report)
        if readings[probe.id]:
            # What slowed this card may since have reached the whole machine.
            for test, sibling in slow.items():
                _measure_again(machine.probes_of([sibling])[0], [test])
        _measure_again(probe, list(slow or rates.memory_rates(device)))
        health.notice_new_work(probe)
        readings[probe.id] += 1


def _measure_again(probe: DeviceProbe, tests: Sequence[str]) -> None:
    for test in tests:
        if earlier := probe.device.figures.get(test):
            benchmarking.repeat(probe, test, earlier, SECOND_READING)
    run_trials(probe, [BANDWIDTH])
    probe.release()
