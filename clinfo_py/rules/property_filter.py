"""Which properties a command is about: the patterns of --prop and --ignore."""

from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import TypeVar

from msgspec.structs import replace

from ..errors import UsageError, suggestion
from ..properties.query import short_name
from ..properties.table import QUERIES_BY_NAME
from ..report import Device, Platform, Report

Owner = TypeVar("Owner", Device, Platform)


def name_matches(pattern: str, name: str) -> bool:
    """Return whether the name holds the pattern, in any case, with - for _ and with the shell's wildcards."""
    return fnmatchcase(name.upper().replace("-", "_"), f"*{pattern.upper().replace('-', '_')}*")


def _word(name: str) -> str:
    return short_name(name).lower().replace("_", "-")


PROPERTY_WORDS = tuple(map(_word, QUERIES_BY_NAME))


def check_property_patterns(patterns: Sequence[str], names: Iterable[str] = QUERIES_BY_NAME) -> None:
    known = list(names)
    for pattern in patterns:
        if not any(name_matches(pattern, name) for name in known):
            if any(name_matches(pattern, name) for name in QUERIES_BY_NAME):
                raise UsageError(
                    f"--prop {pattern!r} matches no property that applies to these devices. "
                    "On the machine itself, --all asks regardless."
                )
            raise UsageError(
                f"--prop {pattern!r} matches no property.{suggestion(_word(pattern), PROPERTY_WORDS)}"
            )


def keep_properties(report: Report, patterns: Sequence[str]) -> Report:
    def trim(owner: Owner) -> Owner:
        def is_kept(name: str) -> bool:
            return any(name_matches(pattern, name) for pattern in patterns)

        return replace(
            owner,
            properties={name: value for name, value in owner.properties.items() if is_kept(name)},
            property_errors={name: error for name, error in owner.property_errors.items() if is_kept(name)},
        )

    if not patterns:
        return report
    if report.devices and not report.errors:
        owners: list[Platform | Device] = [*report.platforms, *report.devices]
        check_property_patterns(
            patterns, {name for each in owners for name in each.properties | each.property_errors}
        )
    trimmed = report.with_devices(trim)
    return replace(trimmed, platforms=tuple(map(trim, trimmed.platforms)), coverage="filtered")
