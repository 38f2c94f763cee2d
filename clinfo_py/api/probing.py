"""How each function that looks at this machine starts its probe and gets its report."""

from collections.abc import Sequence

from ..probe.device import DeviceProbe
from ..probe.machine import MachineProbe
from ..probe.supervisor import Supervisor
from ..probe.timeouts import TimeoutBudget
from ..report import Depth, Report
from ..rules.diagnosis import diagnose, needed_properties
from ..rules.figures import annotate
from ..rules.missing import cards_in_trouble
from ..rules.selection import Selection, narrow
from ..units import parse_seconds
from .arguments import Progress, Seconds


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


def final_report(machine: MachineProbe, selection: Selection, probes: Sequence[DeviceProbe]) -> Report:
    """End the workers, and return the diagnosed report with only the devices of these probes."""
    return narrow(diagnosed(machine.finish()), selection, [each.device for each in probes])
