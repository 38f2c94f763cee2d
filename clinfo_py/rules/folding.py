"""Folds the findings that merely follow from a cause into the finding of that cause."""

from collections.abc import Iterable

from msgspec.structs import replace

from ..report import Finding

Key = tuple[str, str]


def keys_of(findings: Iterable[Finding]) -> set[Key]:
    return {(each.code, each.subject) for each in findings}


def folded(old: Iterable[Finding], found: Iterable[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Return which of a report's findings stay, and which of those that rules found are new.

    Findings that differ only in their consequences become one. An old finding is folded only into an error,
    so that a saved report never loses its verdict.
    """
    kept = {replace(each, consequences=()): each for each in old}
    known = keys_of(kept) | keys_of(part for each in kept.values() for part in each.consequences)
    new: dict[Finding, Finding] = {}
    for finding in found:
        bare = replace(finding, consequences=())
        if bare in kept and bare.severity == "error":
            kept[bare] = kept[bare].explaining(*finding.consequences)
        elif (finding.code, finding.subject) not in known:
            new[bare] = new.get(bare, bare).explaining(*finding.consequences)
    causes = (*kept.values(), *new.values())
    explained = keys_of(
        part for each in causes for part in each.consequences if keys_of([part]) != keys_of([each])
    )
    of_errors = {part for each in new.values() if each.severity == "error" for part in each.consequences}
    return (
        [each for each in kept.values() if each not in of_errors],
        [each for each in new.values() if (each.code, each.subject) not in explained],
    )
