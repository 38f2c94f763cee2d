"""Removes from a report the names that would identify a person or a machine."""

import re
from collections.abc import Callable
from typing import Any

import msgspec

from ..report import Report
from .personal_paths import is_software_folder, redact_paths

# The id of a class of devices in Windows's registry is the same on every machine.
UUID = r"(?<!\\Class\\\{)(?i:[0-9a-f]{8}(?:-?[0-9a-f]{4}){3}-?[0-9a-f]{12})"
# NVIDIA's variables accept the start of one.
SHORT_UUID = r"(?<=GPU-|MIG-)(?i:[0-9a-f][-0-9a-f]{3,})"
EMAIL = r"(?<![\w.+-])[\w.+-]+@[a-zA-Z][\w-]*(?:\.[\w-]+)*\.(?!so\b|service\b)[a-zA-Z]{2,}\b"
# Fields that hold the product's own words. A host called "gpu" must not change them.
VOCABULARY = frozenset(
    {
        *("id", "types", "status", "vendor_family", "features", "unit", "flags", "clock", "outcome"),
        *("code", "severity", "raised_from", "action", "coverage", "tool", "family", "state", "vendor"),
        *("access", "confinement", "kernel_driver", "kernel_modules", "pci_address", "throttling"),
        *("container", "distribution_id", "package_manager", "recovery_action"),
        *("case", "kind", "computed", "input", "expected", "found", "again", "unoptimised", "accuracy"),
        "cause",
    }
)


def redact(report: Report, users: set[str], home: str) -> Report:
    """Return the report without its host's name, UUIDs, these users, this home, and anyone named in a path.

    Each UUID is replaced by a number of its own, so that devices stay distinct.
    """
    own_home = re.compile(rf"(?:(?<![\w.-])|(?<=-[ILl])){_any_of({home})}(?![\w.@+-])")
    owners, suspects = {part for user in users for part in (user, *_account_names(user))}, set[str]()

    def clean_paths(text: str) -> str:
        redacted = redact_paths(own_home.sub("~", text))
        owners.update(name for each in redacted.owners for name in _account_names(each))
        suspects.update(name for each in redacted.suspects for name in _account_names(each))
        return redacted.text

    document = _rewrite(msgspec.to_builtins(report), clean_paths)
    short = report.host.name.partition(".")[0]
    # Windows also knows a host by 15 capitals.
    hosts = _any_of(
        {report.host.name, short, *([short.upper()[:15]] if report.host.family == "windows" else [])}
    )
    # A user called nvidia or ubuntu identifies nobody, and removing the word would spoil the report.
    people, in_paths = (
        _any_of({name for name in names if not is_software_folder(name)})
        for names in (owners, owners | suspects)
    )
    # In a path, a user's name counts in any case and with digits after it.
    pattern = re.compile(
        rf"(?P<kept><user>|<private>)|(?P<uuid>{UUID}|{SHORT_UUID})|{EMAIL}"
        rf"|(?<![^\W_])(?:(?P<host>{hosts})|{people})(?![^\W_])|(?<=[/\\])(?i:{in_paths})(?![^\W\d_])"
    )
    uuids: dict[str, int] = {}

    def substitute(found: re.Match[str]) -> str:
        if found["uuid"]:
            return f"<uuid-{uuids.setdefault(found['uuid'].lower().replace('-', ''), len(uuids) + 1)}>"
        return found["kept"] or ("<host>" if found["host"] else "<user>")

    def clean(text: str) -> str:
        return text if re.fullmatch(r"(cl|CL)_\w+", text) else pattern.sub(substitute, text)

    return msgspec.convert(_rewrite(document, clean), Report)


def _account_names(account: str) -> list[str]:
    """Return the name in DOMAIN\\name, DOMAIN+name or name@domain, unless it is a letter or a number."""
    name = re.split(r"[\\+]", account.partition("@")[0])[-1]
    return [name] if len(name) > 1 and not name.isdigit() else []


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
