"""A task that went wrong, and the finding that says so."""

from collections.abc import Sequence
from typing import Literal

from ..protocol import Answer
from ..report import Driver, Finding

Kind = Literal["crashed", "hung", "deadline", "refused", "wrong-data", "internal"]

EVIDENCE_LINES, EVIDENCE_WIDTH = 8, 300
CODES = {
    "crashed": "driver-crashed",
    "hung": "driver-hung",
    "deadline": "deadline-exceeded",
    "wrong-data": "wrong-data",
    "internal": "worker-failed",
}
CODES_BY_REFUSED_CALL = {
    "clGetPlatformIDs": "driver-failed",
    "clIcdGetPlatformIDsKHR": "driver-failed",
    "clGetDeviceIDs": "enumeration-failed",
    "clCreateContext": "context-failed",
    "clCreateCommandQueue": "queue-failed",
    "clBuildProgram": "build-failed",
}
REINSTALL = "Update or reinstall the driver. For its bug tracker, run `clinfo-py doctor --report`."
ADVICE = {
    "driver-hung": f"If the driver is only slow, raise --timeout. Else see the kernel's log. {REINSTALL}",
    "deadline-exceeded": "Raise --deadline, or select fewer devices.",
    "wrong-data": "Do not trust this device's results. `clinfo-py check --memory` tests its memory.",
    "worker-failed": "The fault may lie in clinfo-py or its installation. Reinstall it, or report this.",
    "context-failed": f"Check that no other program holds the device or all of its memory. {REINSTALL}",
}


class Fault(Exception):
    """`step` is the call that was under way, and `answers` are those that arrived before it."""

    def __init__(
        self, kind: Kind, step: str, text: str, evidence: Sequence[str] = (), answers: Sequence[Answer] = ()
    ) -> None:
        super().__init__(text)
        self.kind, self.step, self.text, self.answers = kind, step, text, answers
        self.evidence = tuple(line[-EVIDENCE_WIDTH:] for line in evidence if line.strip())[-EVIDENCE_LINES:]

    @property
    def code(self) -> str:
        return CODES.get(self.kind) or CODES_BY_REFUSED_CALL.get(self.text.partition(" ")[0], "call-failed")

    def finding(self, subject: str, drivers: Sequence[Driver], stage: str = "") -> Finding:
        names = "; ".join(f"{driver.source}: {driver.library}".rstrip(": ") for driver in drivers)
        message = f"{f'{stage}: ' if stage else ''}{self.text}{f' [{names}]' if names else ''}"
        return Finding(
            self.code, "error", subject, message, ADVICE.get(self.code, REINSTALL), "", self.evidence
        )
