"""Splits the value of a requirement such as name!=a100,h100 into its alternatives.

A value that could never match would make `!=` pass on every device, so each such form is refused.
"""

import re
from collections.abc import Container

from ..errors import UsageError

# A comma is part of a name inside quotes or parentheses, and before a word such as "Inc.".
COMPANY = r"(?i:inc|ltd|llc|co|corp|gmbh)\b"
ITEM = re.compile(rf"""\s*(?:"([^"]*)"|'([^']*)')\s*(?=,|$)|((?:\([^()]*\)|,(?=\s*{COMPANY})|[^,])+)""")
OTHER_SEPARATOR = r"(?i)[|;&\n\N{FULLWIDTH COMMA}]|(?:^|\s)(?:or|and|nor|not|unless|except)\s"
# Some real names hold a slash or a plus, so these are refused only where a mistake would pass: after !=.
LIKELY_SEPARATOR = r"(?i)/|\w\s*\+\s*\w|^[a-z]\d+[a-z]?(?:\s+[a-z]\d+[a-z]?)+$"
SEVERAL = "Join requirements with `and`, or repeat --require."


def alternatives(sign: str, text: str, requirement_names: Container[str] = ()) -> list[str]:
    """Return the items of a comma list. One in quotes is taken as it is.

    A word after the first that is among `requirement_names` is taken for a second requirement, and refused.
    """
    if sign not in {"=", "!="}:
        raise UsageError(f"{sign} does not apply to it. Use = or !=.")
    if re.fullmatch(r"\[.*\]|\{.*\}|\([^()]*\)", text):
        raise UsageError(f"Write the list without brackets: {text[1:-1]}.")
    items: list[str] = []
    for double, single, bare in ITEM.findall(text):
        item = (double or single or bare).strip()
        if bare:
            _check_bare(sign, item)
            for word in item.split()[0 if items else 1 :]:
                if word.lower().replace("-", "_") in requirement_names:
                    raise UsageError(f"{word} is a requirement of its own. {SEVERAL}")
        items += [item] if item else []
    if not items:
        raise UsageError("The value is empty.")
    return items


def _check_bare(sign: str, item: str) -> None:
    outside = re.sub(r"\([^()]*\)", "()", item)
    if re.search(r"[<>=]", outside):
        raise UsageError(f"{item!r} holds a second comparison. {SEVERAL}")
    if re.search(r"[*?^$]", outside):
        raise UsageError(f"{item!r} is a pattern, and only whole words are matched. Write them alone.")
    if re.search(r"\s#(?!\d)", outside):
        raise UsageError(f"{item!r} holds a comment. Put that outside the requirement.")
    if '"' in item or item.startswith("'") or item.endswith("'"):
        raise UsageError(f"{item!r} has a stray quote. Quote each value whole, with commas between them.")
    if re.search(OTHER_SEPARATOR, outside) or (sign == "!=" and re.search(LIKELY_SEPARATOR, outside)):
        raise UsageError(f'Separate values with commas, as in a,b. If this is one name, write "{item}".')
