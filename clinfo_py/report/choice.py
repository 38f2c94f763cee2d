"""Why `pick` chose as it did."""

from typing import Annotated

from msgspec import Meta, Struct


class Candidate(Struct, frozen=True):
    """A device that `pick` considered. `drawbacks` lower its rank, and an `objection` rules it out."""

    id: str
    name: str
    score: Annotated[float, Meta(ge=0, le=1e100)] | None
    objection: str | None = None
    drawbacks: tuple[str, ...] = ()


class Choice(Struct, frozen=True):
    """The candidates, the best first. `measure` says in words what their scores are."""

    measure: str
    unit: str
    candidates: tuple[Candidate, ...]
