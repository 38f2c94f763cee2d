"""What the self-test found on one device."""

from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

FailureKind = Literal["wrong-result", "build-error", "error", "crash", "hang"]


class CaseFailure(Struct, frozen=True, omit_defaults=True):
    """One case that failed.

    A wrong result has `computed`, `input`, `expected` and `found` for the first of its `wrong` values, and
    the vector `widths` that are affected. Other kinds have a `detail`. `again` tells how a second run
    compared, and `unoptimised` how a build with -cl-opt-disable did. `reproducer` is the path of its script.
    """

    case: str
    kind: FailureKind
    computed: str = ""
    input: str = ""
    expected: str = ""
    found: str = ""
    wrong: int = 0
    compared: int = 0
    widths: tuple[int, ...] = ()
    detail: str = ""
    evidence: tuple[str, ...] = ()
    again: Literal["same", "different", "passed"] | None = None
    unoptimised: Literal["passed", "failed"] | None = None
    reproducer: str | None = None

    @property
    def is_unstable(self) -> bool:
        return self.again in {"different", "passed"}

    @property
    def summary(self) -> str:
        """What was computed, on which input, and what was expected and found; or else what went wrong."""
        if self.kind != "wrong-result":
            return f"{self.case}: {self.detail}"
        given = f" with {self.input}" if self.input else ""
        what = self.computed if self.case in self.computed else f"{self.case}: {self.computed}"
        return f"{what}{given}: expected {self.expected}, found {self.found}"

    @property
    def extent(self) -> str:
        """How many values were wrong, or else the kind of failure."""
        return f"{self.wrong} of {self.compared} wrong" if self.kind == "wrong-result" else self.kind

    def is_worse_than(self, other: "CaseFailure") -> bool:
        """Return whether two steady failures of a case differ by more than a race in the driver explains."""
        is_steady = not self.is_unstable and not other.is_unstable
        return is_steady and (self.kind != other.kind or self.wrong > 2 * other.wrong)

    @property
    def diagnosis(self) -> str:
        """What the second run, and the one without optimisation, say of the cause."""
        if self.is_unstable:
            second = "passed" if self.again == "passed" else "went wrong in another way"
            return f"A second run {second}: suspect unstable hardware, or a race in the driver."
        if self.kind == "hang":
            return "It timed out twice. If the machine is only slow or busy, raise --timeout."
        repeats = "The same in a second run" if self.again else "Not run again"
        if self.unoptimised == "passed":
            return f"{repeats}, and right without optimisation: the compiler's optimiser is at fault."
        also = ", and it fails without optimisation too" if self.unoptimised else ""
        return f"{repeats}{also}" + (
            ": the fault is in the driver's code, not in unstable hardware." if self.again else "."
        )


class Accuracy(Struct, frozen=True):
    """The worst finite error of a function, in ulp. `limit` is null where the specification sets none.

    `share` is the part of all 2^32 inputs that an exhaustive search covered, and null without one.
    """

    function: str
    type: str
    ulp: float
    limit: float | None
    input: str
    share: float | None = None


class GroupResult(Struct, frozen=True):
    """Counts of cases. `skips` gives the number skipped for each reason.

    A group that was not run to its end has a reason why it `stopped`, and the cases left are `untested`.
    `retried` tells of each timeout or refusal that failed no case, because another try succeeded.
    """

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    untested: int = 0
    stopped: str | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    exhaustive: bool = False
    failures: tuple[CaseFailure, ...] = ()
    skips: dict[str, int] = {}
    accuracy: tuple[Accuracy, ...] = ()
    retried: tuple[str, ...] = ()

    @property
    def outcome(self) -> Literal["passed", "failed", "unfinished", "skipped"]:
        if self.failed or self.failures:
            return "failed"
        if self.stopped is not None or self.untested:
            return "unfinished"
        return "passed" if self.passed else "skipped"

    @property
    def failed_cases(self) -> frozenset[str]:
        return frozenset(failure.case for failure in self.failures)

    def compares_with(self, other: "GroupResult") -> bool:
        """Return whether both ran the same cases to the end, on the same inputs."""
        is_whole = self.stopped is None and other.stopped is None
        return is_whole and (self.seed, self.exhaustive) == (other.seed, other.exhaustive)


class CaseResult(Struct, frozen=True, tag=True, omit_defaults=True):
    """How one case ended. It passed unless it has a `failure`, or a reason why it was `skipped`.

    An exhaustive search gives the bits of its `worst_inputs`, so that they can be tried again without it.
    """

    case: str
    failure: CaseFailure | None = None
    skipped: str | None = None
    accuracy: Accuracy | None = None
    worst_inputs: tuple[int, ...] = ()

    def after_second_run(self, second: "CaseResult") -> "CaseResult":
        """Return this failure with how a second run compared."""
        if not self.failure:
            return self
        first, other = (each and replace(each, evidence=()) for each in (self.failure, second.failure))
        again = "same" if first == other else "different" if other else "passed"
        return replace(self, failure=replace(self.failure, again=again))

    def after_unoptimised_run(self, plain: "CaseResult") -> "CaseResult":
        """Return this failure with how a build without optimisation did, unless the case builds nothing."""
        if not self.failure or plain.skipped:
            return self
        return replace(
            self, failure=replace(self.failure, unoptimised="failed" if plain.failure else "passed")
        )
