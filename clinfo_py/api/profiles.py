"""Reads profiles: TOML files of requirements, shipped with the package or written by a project."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec

from ..errors import UsageError, suggestion
from ..report.suitability import Profile
from ..rules.requirements import Requirement, parse_requirement
from ..rules.suitability import Needs
from ..units import expand_path, listed

SHIPPED = Path(__file__).parent.parent / "profiles"
LARGEST_FILE = 256 << 10
TEXT, TRUTH = (str, "text in quotes"), (bool, "true or false")
TEXTS = (str | list[str], "text in quotes, or a list of such")
# The keys of a file and of each [[requirement]], with the type of each and its name in messages.
FILE_KEYS: dict[str, tuple[Any, str]] = {
    "name": TEXT,
    "version": TEXT,
    "source": TEXT,
    "not_checked": TEXTS,
    "system_loader": TRUTH,
    "require": TEXTS,
    "requirement": (list[dict[str, Any]], "a table under [[requirement]], with double brackets"),
}
REQUIREMENT_KEYS: dict[str, tuple[Any, str]] = {
    "require": TEXTS,
    "reason": TEXT,
    "remedy": TEXT,
    "optional": TRUTH,
}


def shipped_names() -> list[str]:
    return sorted(file.stem for file in SHIPPED.glob("*.toml"))


def read_needs(require: Sequence[str], profiles: Sequence[str | os.PathLike[str]]) -> Needs:
    """Return the requirements of all the profiles, and then those of --require."""
    loaded = [_load(path) for path in dict.fromkeys(map(_locate, profiles))]
    return Needs(
        (*(each for needs in loaded for each in needs.requirements), *map(parse_requirement, require)),
        tuple(each for needs in loaded for each in needs.profiles),
    )


def _locate(profile: str | os.PathLike[str]) -> Path:
    """Return a profile's file. A shipped name wins over a file of that name, which ./NAME gives."""
    text = os.fspath(profile)
    path = Path(expand_path(text))
    if not isinstance(profile, str) or len(path.parts) > 1 or text.startswith("."):
        return path
    names = {_letters(name): name for name in shipped_names()}
    if shipped := names.get(_letters(text)):
        return SHIPPED / f"{shipped}.toml"
    if path.suffix.lower() == ".toml" or (text and os.path.lexists(path)):
        return path
    raise UsageError(
        f"--profile {text!r} is neither a file nor one of {', '.join(names.values())}."
        f"{suggestion(text.lower(), names.values())}"
    )


def _letters(name: str) -> str:
    return re.sub(r"[-_. ]", "", name.lower())


def _load(path: Path) -> Needs:
    import tomllib

    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
        if len(data) > LARGEST_FILE:
            raise UsageError("It is over the limit of 256 KiB for a profile.")
        text = data.decode(json.detect_encoding(data))
        return _needs_of(tomllib.loads(text), text, path.stem)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UsageError(f"{path}: line {line} is not text in UTF-8.") from None
    except RecursionError:
        raise UsageError(f"{path}: It is nested too deeply to be a profile.") from None
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    except ValueError as error:
        raise UsageError(f"{path}: It is not valid TOML. {error}.") from None


def _needs_of(document: dict[str, Any], text: str, default_name: str) -> Needs:
    _check_keys(document, FILE_KEYS)
    profile = Profile(
        _one_line(document.get("name", "")) or listed(default_name)[0] or "profile",
        _one_line(document.get("version", "")),
        _one_line(document.get("source", "")),
        tuple(map(_one_line, listed(document.get("not_checked", [])))),
        document.get("system_loader", False),
    )
    requirements = _requirements_of({"require": document.get("require", [])}, profile)
    tables = document.get("requirement", [])
    starts = [found.start() for found in re.finditer(r"(?m)^[ \t]*\[\[[ \t]*requirement[ \t]*\]\]", text)]
    for index, table in enumerate(tables):
        try:
            _check_keys(table, REQUIREMENT_KEYS)
            if not table.get("require"):
                raise UsageError("The key require is missing or empty.")
            requirements += _requirements_of(table, profile)
        except UsageError as error:
            line = text.count("\n", 0, starts[index]) + 1 if len(starts) == len(tables) else None
            place = f"the [[requirement]] at line {line}" if line else f"requirement {index + 1}"
            raise UsageError(f"{place}: {error}") from None
    if not requirements:
        raise UsageError('It holds no requirement. The shortest profile is: require = ["fp64"]')
    return Needs(tuple(requirements), (profile,))


def _check_keys(table: dict[str, Any], keys: dict[str, tuple[Any, str]]) -> None:
    for key, value in table.items():
        if key not in keys:
            hint = suggestion(key.lower(), keys)
            if key in FILE_KEYS:
                hint = " Put it above the first [[requirement]]."
            elif key in REQUIREMENT_KEYS:
                hint = " Put it under a line [[requirement]], with the require that it belongs to."
            elif key in {"if", "when", "condition"}:
                hint = ' Write a condition as: require = "if vendor=nvidia then fp64"'
            raise UsageError(f"The key {key!r} is not one of {', '.join(keys)}.{hint}")
        try:
            msgspec.convert(value, keys[key][0])
        except msgspec.ValidationError:
            raise UsageError(f"The key {key} must be {keys[key][1]}.") from None


def _requirements_of(table: dict[str, Any], profile: Profile) -> list[Requirement]:
    return [
        parse_requirement(text, "require")._replace(
            reason=_sentence(table.get("reason", "")),
            remedy=_one_line(table.get("remedy", "")),
            profile=profile.title,
            optional=table.get("optional", False),
        )
        for text in listed(table["require"])
    ]


def _one_line(text: str) -> str:
    return " ".join(text.split())


def _sentence(text: str) -> str:
    """Return the text with a full stop, since another sentence will follow it."""
    return re.sub(r"(?<=[^.!?:])$", ".", _one_line(text))
