"""Collects the properties of a platform or a device, going round any query that kills the worker."""

from ..properties.table import QUERIES_BY_NAME
from ..protocol import Answer, AskProperties
from ..report import Depth, Finding, Properties, Severity, kinds
from .faults import Fault
from .pool import PoolClient, WorkerPool

# A driver that dies of this many queries dies of any. A hang costs far more time than a crash.
MOST_CRASHES, MOST_HANGS = 12, 2


class PropertyProbe:
    """What the probes of a platform and of a device share: a client of the pool, properties and findings.

    `position` is the platform's and the device's index within the pool's workers. `summary` names the
    properties that are asked for at the depth "summary".
    """

    def __init__(
        self,
        pool: WorkerPool,
        id: str,
        position: tuple[int, int | None],
        library: str | None,
        summary: frozenset[str],
    ) -> None:
        self.id, self.position, self.summary = id, position, summary
        self.client = PoolClient(pool, id)
        self.drivers = [driver for driver in pool.drivers if driver.library == library][:1]
        self.properties: Properties = {}
        self.errors: dict[str, str] = {}
        self.findings: list[Finding] = []
        self._fatal_faults: list[Fault] = []
        # It has hung, and the time for hangs is running out.
        self.is_given_up = False

    def record_fault(self, fault: Fault, stage: str = "", severity: Severity | None = None) -> None:
        """Add the fault's finding. The deadline is recorded only once."""
        if fault.kind != "deadline" or all(
            each.kind is not kinds.DEADLINE_EXCEEDED for each in self.findings
        ):
            self.findings.append(fault.finding(self.id, self.drivers, stage, severity=severity))

    def ask(self, depth: Depth, inherited: Properties) -> None:
        """Ask for the properties that are not yet known. `inherited` are those of a device's platform."""
        while not self.is_given_up and self._is_worth_asking():
            task = AskProperties(
                *self.position, depth, self.summary, inherited | self.properties, list(self.errors)
            )
            try:
                self.client.stream(task, self._keep)
                return
            except Fault as fault:
                self.record_fault(fault)
                query = fault.steps[0].detail if fault.killed_worker and len(fault.steps) == 1 else ""
                if query not in QUERIES_BY_NAME:
                    return
                self.errors[query] = fault.ending
                self._fatal_faults.append(fault)
                self.is_given_up = fault.kind == "hung" and self.client.pool.supervisor.budget.is_nearly_spent

    def _keep(self, answer: Answer) -> None:
        if answer.value is None:
            self.errors[answer.name] = answer.error
        else:
            self.properties[answer.name] = answer.value

    def _is_worth_asking(self) -> bool:
        hangs = sum(fault.kind == "hung" for fault in self._fatal_faults)
        return len(self._fatal_faults) < MOST_CRASHES and hangs < MOST_HANGS
