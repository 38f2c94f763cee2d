"""What the self-test found on one device."""

from typing import Literal, get_args

from msgspec import Struct

Group = Literal["integers", "conversions", "math", "groups", "atomics", "memory", "claims", "programs"]
GROUPS: tuple[Group, ...] = get_args(Group)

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

    The `untested` ones apply to the device, but were given up after too many crashes or hangs.
    """

    passed: int = 0
    failed: int = 0
    skipped: int = 0
    untested: int = 0
    seed: int = 0
    failures: tuple[CaseFailure, ...] = ()
    skips: dict[str, int] = {}
    accuracy: tuple[Accuracy, ...] = ()


class CaseResult(Struct, frozen=True, omit_defaults=True):
    """How one case ended. It passed unless it has a `failure`, or a reason why it was `skipped`.

    An exhaustive search gives the bits of its `worst_inputs`, so that they can be tried again without it.
    """

    case: str
    failure: CaseFailure | None = None
    skipped: str | None = None
    accuracy: Accuracy | None = None
    worst_inputs: tuple[int, ...] = ()
