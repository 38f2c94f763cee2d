"""The ways in which a task fails while the worker lives on."""

from ..properties.status_codes import error_meaning, error_name
from ..protocol import Failure, call_name

OUT_OF_MEMORY_CODES = {-4, -5, -6, -61}


class TaskError(Exception):
    failure: Failure


class Refused(TaskError):
    """An OpenCL call returned an error code."""

    def __init__(self, function: str, code: int, detail: str = "", evidence: tuple[str, ...] = ()) -> None:
        self.code = code
        text = f"{call_name(function, detail)} returned {error_name(code)} ({error_meaning(code)})"
        self.failure = Failure("refused", text, evidence, function, code in OUT_OF_MEMORY_CODES)


class WrongData(TaskError):
    """The device gave a wrong result."""

    def __init__(self, text: str) -> None:
        self.failure = Failure("wrong-data", text)
