"""Why `pick` chose as it did."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta, Struct


class Candidate(Struct, frozen=True):
    """A device that `pick` considered. `drawbacks` lower its rank, and an `objection` rules it out."""

    id: str
    name: str
    score: Annotated[float, Meta(ge=0, le=1e100)] | None
    objection: str | None = None
    drawbacks: tuple[str, ...] = ()

    @property
    def remark(self) -> str:
        return self.objection or " and ".join(self.drawbacks)


class Choice(Struct, frozen=True):
    """The candidates, the best first. `measure` says in words what their scores are."""

    measure: str
    unit: str
    candidates: tuple[Candidate, ...]


def remarks(candidates: Iterable[Candidate]) -> list[str]:
    """Return each remark once, after the devices of which it is made."""
    ids: dict[str, list[str]] = {}
    for each in candidates:
        ids.setdefault(each.remark, []).append(each.id)
    return [f"{', '.join(own)}: {remark}" for remark, own in ids.items() if remark]
