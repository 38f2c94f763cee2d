"""Confirms that a card is sick before `check` or `stress` fails it."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from ..catalogue.trials import BANDWIDTH
from ..probe import benchmarking, health
from ..probe.benchmarking import SECOND_READING
from ..probe.device import DeviceProbe
from ..probe.machine import MachineProbe
from ..probe.trials import run_trials
from ..rules import rates
from .probing import diagnosed

# Seconds. A slowdown that comes of a change of clocks, or a link that is being trained, is over by then.
PAUSE_BEFORE_SECOND_READING = 0.5
FURTHER_READINGS = 3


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
