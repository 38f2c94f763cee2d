"""A report without the names that would identify a person or a machine."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from ..report import Report

UUID = r"(?i:[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})"
# NVIDIA's variables accept the start of one.
SHORT_UUID = r"(?<=GPU-|MIG-)(?i:[0-9a-f][-0-9a-f]{3,})"
# A Windows user's name may hold a space.
ANY_HOME = r"(?:/home/(?:users?/)?|[/\\]Users[/\\])([^/\\\s:'\"]+(?: [^/\\\s:'\"]+(?=[/\\]))?)"
# Fields that hold the product's own words. A host called "gpu" must not change them.
VOCABULARY = frozenset(
    {
        *("id", "types", "status", "vendor_family", "features", "unit", "flags", "clock", "outcome"),
        *(
            "code",
            "severity",
            "coverage",
            "tool",
            "state",
            "vendor",
            "access",
            "confinement",
            "kernel_driver",
            "pci_address",
        ),
    }
)


def redact(report: Report, users: set[str], home: str) -> Report:
    """Each UUID becomes a number of its own, so that devices stay distinct."""
    document = msgspec.to_builtins(report)
    hosts = {report.host.name, report.host.name.partition(".")[0]}
    people = _any_of({*users, *re.findall(ANY_HOME, repr(document))})
    # In a path, a user's name counts in any case and with digits after it.
    pattern = re.compile(
        rf"(?P<home>{_any_of({home})}(?![\w.-])|{ANY_HOME})|(?P<uuid>{UUID}|{SHORT_UUID})"
        rf"|(?<![^\W_])(?:(?P<host>{_any_of(hosts)})|{people})(?![^\W_])|(?<=/)(?i:{people})(?![^\W\d_])"
    )
    uuids: dict[str, int] = {}

    def substitute(found: re.Match[str]) -> str:
        if found["uuid"]:
            return f"<uuid-{uuids.setdefault(found['uuid'].lower().replace('-', ''), len(uuids) + 1)}>"
        return "~" if found["home"] else "<host>" if found["host"] else "<user>"

    def clean(text: str) -> str:
        return text if re.fullmatch(r"(cl|CL)_\w+", text) else pattern.sub(substitute, text)

    return msgspec.convert(_rewrite(document, clean), Report)


def _any_of(names: set[str]) -> str:
    return (
        f"(?:{'|'.join(re.escape(name) for name in sorted(names, key=len, reverse=True) if name) or '(?!)'})"
    )


def _rewrite(value: Any, clean: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {
            key: item if key in VOCABULARY else _rewrite(item, clean)
            for key, item in value.items()
            if key != "CL_DEVICE_LUID_KHR"
        }
    if isinstance(value, list | tuple):
        return [_rewrite(item, clean) for item in value]
    return clean(value) if isinstance(value, str) else value
