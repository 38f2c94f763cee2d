"""What a rule is, and the list of them. A function becomes a rule by the decorator `rule`."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from ..report import Finding, Report

Find = Callable[[Report], Iterable[Finding]]


class Rule(NamedTuple):
    find: Find
    # Every command asks for these, beside the properties of the summary.
    properties: tuple[str, ...]
    # Whether it would be misled by a saved report that does not say which devices it left out.
    needs_every_device: bool

    def applies_to(self, report: Report) -> bool:
        lacks_properties = bool(self.properties) and report.coverage == "filtered"
        has_every_device = report.scope is not None and report.scope.is_complete
        return not lacks_properties and (has_every_device or not self.needs_every_device)


RULES: list[Rule] = []


def rule(*properties: str, needs_every_device: bool = False) -> Callable[[Find], Find]:
    """Make a function from a report to findings a rule, which reads the named properties."""

    def register(find: Find) -> Find:
        RULES.append(Rule(find, properties, needs_every_device))
        return find

    return register
