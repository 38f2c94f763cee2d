"""A task that went wrong, and the finding that says so."""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from ..protocol import Step
from ..report import Driver, Finding, FindingKind, RemedyStep, Severity, kinds

FaultKind = Literal["crashed", "hung", "deadline", "refused", "wrong-data", "limit", "internal"]

EVIDENCE_LINES, EVIDENCE_WIDTH = 8, 300
BY_FAULT_KIND: dict[FaultKind, FindingKind] = {
    "crashed": kinds.DRIVER_CRASHED,
    "hung": kinds.DRIVER_HUNG,
    "deadline": kinds.DEADLINE_EXCEEDED,
    "wrong-data": kinds.WRONG_DATA,
    "limit": kinds.RESOURCE_LIMIT,
    "internal": kinds.WORKER_FAILED,
}
BY_REFUSED_FUNCTION = {
    "clGetPlatformIDs": kinds.DRIVER_FAILED,
    "clIcdGetPlatformIDsKHR": kinds.DRIVER_FAILED,
    "clGetDeviceIDs": kinds.ENUMERATION_FAILED,
    "clCreateContext": kinds.CONTEXT_FAILED,
    "clCreateCommandQueue": kinds.QUEUE_FAILED,
    "clBuildProgram": kinds.BUILD_FAILED,
}


def last_lines(lines: Sequence[str]) -> tuple[str, ...]:
    """Return as much of a driver's output as a finding quotes."""
    return tuple(line.rstrip("\r")[-EVIDENCE_WIDTH:] for line in lines if line.strip())[-EVIDENCE_LINES:]


class Fault(Exception):
    """A task's failure.

    `function` is the call that was refused or under way. Where a worker died, `steps` are the calls that may
    be to blame, and `ending` says how it died. With `were_calls_short`, none of them could have kept the
    others waiting for long.
    """

    def __init__(
        self,
        kind: FaultKind,
        text: str,
        evidence: Sequence[str] = (),
        *,
        function: str = "",
        steps: Sequence[Step] = (),
        ending: str = "",
        is_out_of_memory: bool = False,
    ) -> None:
        super().__init__(text)
        self.kind, self.text, self.function, self.steps, self.ending = kind, text, function, steps, ending
        self.is_out_of_memory = is_out_of_memory
        self.were_calls_short = False
        self.evidence = last_lines(evidence)

    @property
    def killed_worker(self) -> bool:
        """Whether a driver crashed or hung."""
        return self.kind in {"crashed", "hung"}

    @property
    def is_ours(self) -> bool:
        """Whether it comes of clinfo-py or its limits, and so says nothing about any driver."""
        return self.kind in {"deadline", "limit", "internal"}

    @property
    def finding_kind(self) -> FindingKind:
        return BY_FAULT_KIND.get(self.kind) or BY_REFUSED_FUNCTION.get(self.function, kinds.CALL_FAILED)

    def finding(
        self,
        subject: str,
        drivers: Sequence[Driver],
        stage: str = "",
        *remedy: RemedyStep,
        kind: FindingKind | None = None,
        advice: str | None = None,
        severity: Severity | None = None,
    ) -> Finding:
        """Return the finding, whose message starts with `stage` and ends with the drivers' names."""
        names = "; ".join(f"{driver.source}: {driver.library}".rstrip(": ") for driver in drivers)
        message = f"{f'{stage}: ' if stage else ''}{self.text}{f' [{names}]' if names else ''}"
        finding = (kind or self.finding_kind).finding(
            subject, message, *remedy, advice=advice, evidence=self.evidence, severity=severity
        )
        return replace(finding, stage=stage, fault=self.text)
