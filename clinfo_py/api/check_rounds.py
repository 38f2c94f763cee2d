"""How `check` measures the cards of one round: side by side wherever that changes no figure."""

from collections.abc import Sequence

from ..catalogue.benchmarks import BENCHMARKS, DEFAULT_TESTS
from ..catalogue.trials import BANDWIDTH, TrialRow
from ..probe import benchmarking, health, sizing
from ..probe.benchmarking import BRIEF, THOROUGH, USUAL, Effort
from ..probe.device import DeviceProbe
from ..probe.supervisor import Supervisor
from ..probe.trials import run_trials
from ..report import Device
from ..rules.baseline import expectation_for, is_beside_job
from ..rules.verdict import Terms

# Seconds. The cards of a round share the first for each test at which they take turns. But each gets at
# least the second, which allows three transfers that are long enough to saturate a link.
TURNS_OF_A_ROUND, SHORTEST_TURN = 0.12, 0.015
# Seconds. Far longer than a busy host keeps a thread waiting.
PATIENT_PASS = 0.04
# Figures that differ by less than this share agree.
AGREEMENT = 0.1
# A figure that is this close to what a like card reaches alone has not been disturbed.
CONFIRMATION = 0.02


def run_round(
    supervisor: Supervisor,
    cards: Sequence[DeviceProbe],
    terms: Terms,
    requested: Sequence[TrialRow],
    memory: int | float | None,
) -> None:
    """Measure the cards, run the requested trials, read their health again, and close their contexts."""
    parallel_tests = [name for name, row in BENCHMARKS.items() if len(cards) > 1 and not row.shares_host]
    turn = BRIEF._replace(seconds=min(max(TURNS_OF_A_ROUND / len(cards), SHORTEST_TURN), BRIEF.seconds))
    transfer = turn._replace(longest_pass=turn.seconds / 3) if parallel_tests else turn

    def begin(probe: DeviceProbe) -> None:
        for test in parallel_tests:
            _measure(probe, terms, test, BRIEF._replace(is_crowded=True), Effort(is_crowded=True))

    def end(probe: DeviceProbe) -> None:
        run_trials(probe, [BANDWIDTH, *(row for row in requested if not row.shares_host)], memory)
        health.read_again(probe)
        probe.release()

    benchmarking.find_pace(cards if parallel_tests else ())
    supervisor.side_by_side(begin, cards)
    for test in parallel_tests:
        _measure_disturbed_again([each for each in cards if test in each.device.figures], terms, test, turn)
    for probe in cards:
        for test, row in BENCHMARKS.items():
            if test not in parallel_tests:
                _measure(probe, terms, test, transfer if row.crosses_link else turn)
            if parallel_tests and row.crosses_link and _is_cut_too_far(probe.device, test):
                _measure(probe, terms, test, turn._replace(longest_pass=PATIENT_PASS))
            if terms.is_short(probe.device, test):
                _measure(probe, terms, test, full=THOROUGH)
        run_trials(probe, [row for row in requested if row.shares_host])
    supervisor.side_by_side(end, cards)


def _measure(
    probe: DeviceProbe, terms: Terms, test: str, brief: Effort = BRIEF, full: Effort = USUAL
) -> None:
    """Run a test in full if the terms judge it, and otherwise briefly if it is a default one."""
    device = probe.device
    expected = {} if is_beside_job(device) else expectation_for(terms.baseline, device).figures
    if test in expected:
        benchmarking.repeat(probe, test, expected[test], full)
    elif test in terms.needs_of(device).tests:
        benchmarking.benchmark(probe, [test], full)
    elif test in DEFAULT_TESTS:
        benchmarking.benchmark(probe, [test], brief)


def _is_cut_too_far(device: Device, test: str) -> bool:
    """Return whether a transfer may have been made small because the host paused, and not for a slow link."""
    found = device.figures.get(test)
    if not found or (found.size or 0) >= sizing.default_size(device, BENCHMARKS[test], is_brief=True):
        return False
    return found.limiting_size is not None or found.clock == "wall"


def _measure_disturbed_again(cards: Sequence[DeviceProbe], terms: Terms, test: str, turn: Effort) -> None:
    """Measure again, one card at a time, each figure that a neighbour may have changed.

    The other cards' threads hold up the wall clock, so every figure timed by that is in doubt, and so is one
    that is behind its like. If the cards disagree, the worst of each model goes first. If one of those does
    better alone, every figure is in doubt that does not match its model's new one.
    """
    figures = {each: each.device.figures[test] for each in cards}

    def lead(one: DeviceProbe, other: DeviceProbe) -> float:
        return figures[one].gain_over(figures[other].value or 1) or 0

    def alike(probe: DeviceProbe) -> list[DeviceProbe]:
        # A slower model, or a card in use, is always behind, and so stands for no other.
        kind = (probe.device.name, is_beside_job(probe.device))
        return [each for each in cards if (each.device.name, is_beside_job(each.device)) == kind]

    def gain_alone(alone: DeviceProbe, over: DeviceProbe) -> float:
        return alone.device.measurements[test].gain_over(figures[over].value or 1) or 0

    def is_confirmed(probe: DeviceProbe) -> bool:
        alone = [each for each in alike(probe) if each in worst and test in each.device.figures]
        is_close = any(abs(gain_alone(each, probe)) <= CONFIRMATION for each in alone)
        return is_close and figures[probe].clock != "wall"

    doubted = [
        probe
        for probe in cards
        if figures[probe].clock == "wall" or any(lead(each, probe) > AGREEMENT for each in alike(probe))
    ]
    worst = dict.fromkeys(min(alike(probe), key=lambda each: lead(each, cards[0])) for probe in cards)
    if any(max(lead(each, last), figures[each].spread or 0) > AGREEMENT for each in cards for last in worst):
        for probe in worst:
            _measure(probe, terms, test, turn)
        if any(gain_alone(each, each) > AGREEMENT for each in worst):
            doubted = [each for each in cards if not is_confirmed(each)]
        doubted = [each for each in doubted if each not in worst]
    for probe in doubted:
        _measure(probe, terms, test, turn)
