"""Measures the devices among which `pick` chooses, or whose rates a requirement names."""

from collections.abc import Collection, Sequence

from ..catalogue.benchmarks import BENCHMARKS
from ..probe import benchmarking
from ..probe.benchmarking import USUAL
from ..probe.device import DeviceProbe
from ..probe.machine import MachineProbe
from ..rules.ranking import objection


def measure_candidates(
    machine: MachineProbe, probes: Sequence[DeviceProbe], wanted: Collection[str | None]
) -> None:
    """Run the wanted benchmarks on each device that a program could be sent to."""
    if tests := [test for test in BENCHMARKS if test in wanted]:
        for probe in probes:
            if not objection(machine.report(), probe.device):
                probe.validate()
                benchmarking.benchmark(probe, tests, USUAL)
                probe.release()
