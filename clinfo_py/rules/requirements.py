"""Parses and evaluates a requirement.

    requirement = "if" choice "then" requirement | choice
    choice      = all ("or" all)*
    all         = operand ("and" operand)*
    operand     = "not" operand | "(" requirement ")" | NAME | NAME SIGN VALUE

A part is true, false, or None where the report does not hold the value that it needs.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from ..errors import UsageError
from ..report import Device, Properties
from . import value_types
from .facts import Fact, find_fact
from .spelling import check_extension
from .value_lists import SEVERAL

LONGEST = 500
DEEPEST = 10
# Quoted values, parentheses, and the words that join requirements. An apostrophe within a word is no quote.
TOKEN = re.compile(r""""[^"]*"|(?<!\w)'[^']*'|[()]|(?<![^\s)])(?i:if|then|else|and|or)(?![^\s(])""")
CONDITION_FORM = "Write a condition as: if vendor=nvidia then compute_capability<7."
SINGLE_VALUED = (
    *(value_types.TEXT, value_types.PLATFORM, value_types.VENDOR, value_types.VENDOR_TEXT),
    *(value_types.VERSION, value_types.SHORT_VERSION),
)


class Result(NamedTuple):
    """Whether a requirement holds, with the name and the value, in words, of each fact that decided it."""

    holds: bool | None
    found: tuple[tuple[str, str], ...] = ()


class Comparison(NamedTuple):
    name: str
    sign: str
    wanted: str
    fact: Fact
    test: Callable[[object], bool]

    def evaluate(self, device: Device, platform: Properties) -> Result:
        value, is_certain = self.fact.look_up(device, platform)
        if value is not None and device.captured_as:
            from ..properties.clinfo_words import with_unprinted_flags

            # A flag that clinfo does not print may be set.
            most, _ = self.fact.look_up(with_unprinted_flags(device), platform)
            value, is_certain = (value, True) if self.test(most) == self.test(value) else (None, False)
        if value is None and device.captured_as and not is_certain:
            return Result(None, ((self.name, "nothing about it in the capture"),))
        if value is not None:
            return Result(self.test(value), ((self.name, self.fact.kind.show(value)),))
        measurement = device.measurements.get(self.fact.test or "")
        words = f"no figure ({measurement.reason})" if measurement and measurement.reason else "no such value"
        return Result(False if is_certain else None, ((self.name, words),))


class Combination(NamedTuple):
    """Parts that a word joins. Those of "if" are the condition and what it demands."""

    word: Literal["and", "or", "if", "not"]
    parts: tuple["Comparison | Combination", ...]

    def parts_with_negation(self, is_negated: bool) -> "Iterator[tuple[Expression, bool]]":
        """Yield each part, and whether the whole requirement is the easier to meet if that part is false."""
        for index, part in enumerate(self.parts):
            yield part, is_negated != (index == 0 and self.word in {"if", "not"})

    def evaluate(self, device: Device, platform: Properties) -> Result:
        results = [part.evaluate(device, platform) for part in self.parts]
        if self.word == "not":
            holds, found = results[0]
            return Result(None if holds is None else not holds, found)
        if self.word == "if":
            condition, demand = results
            if condition.holds is False or demand.holds:
                return Result(True, (demand if demand.holds else condition).found)
            return demand if condition.holds else condition
        # One true part decides an "or", and one false part an "and".
        deciding = self.word == "or"
        outcomes = {each.holds for each in results}
        holds = deciding if deciding in outcomes else None if None in outcomes else not deciding
        return Result(holds, tuple(found for each in results if each.holds is holds for found in each.found))


Expression = Comparison | Combination


class Requirement(NamedTuple):
    """One --require, or one entry of a profile, which then gives the remaining fields."""

    text: str
    expression: Expression
    reason: str = ""
    remedy: str = ""
    profile: str = ""
    optional: bool = False

    @property
    def expected(self) -> str:
        """Its text for a sentence, with any condition last."""
        condition, *demands = _split(self.text, "then")
        return f"{' then '.join(demands)} where {condition[len('if') :].strip()}" if demands else self.text

    @property
    def comparisons(self) -> list[Comparison]:
        return [each for each, _ in _comparisons_in(self.expression)]

    def judge(self, device: Device, platform: Properties) -> tuple[bool | None, str]:
        """Return whether the device meets it, or None if that is not known, and what was found."""
        holds, found = self.expression.evaluate(device, platform)
        if isinstance(self.expression, Comparison):
            return holds, found[0][1]
        return holds, "; ".join(f"{name}: {words.removeprefix('it ')}" for name, words in dict(found).items())

    def without_rates(self) -> "Requirement":
        """Return it with each comparison on a benchmark decided in the device's favour."""
        return self._replace(expression=_without_rates(self.expression))


def _comparisons_in(expression: Expression, is_negated: bool = False) -> Iterator[tuple[Comparison, bool]]:
    if isinstance(expression, Comparison):
        yield expression, is_negated
    else:
        for part in expression.parts_with_negation(is_negated):
            yield from _comparisons_in(*part)


def _without_rates(expression: Expression, is_negated: bool = False) -> Expression:
    if isinstance(expression, Comparison):
        # Without parts, an "or" is false and an "and" is true.
        return Combination("or" if is_negated else "and", ()) if expression.fact.test else expression
    parts = expression.parts_with_negation(is_negated)
    return Combination(expression.word, tuple(_without_rates(*part) for part in parts))


def _refuse_silent_mistakes(comparison: Comparison, is_negated: bool) -> None:
    """Refuse a value that can never match where that would let every device pass, as in a condition."""
    if is_negated and comparison.sign == "=":
        comparison.fact.kind.compare("!=", comparison.wanted)
    if comparison.fact.is_extension and comparison.test(False) != is_negated:
        check_extension(comparison.name)


def parse_requirement(text: str, label: str = "--require") -> Requirement:
    """Return the requirement, or raise a UsageError whose message starts with `label`."""
    if len(text) > LONGEST:
        raise UsageError(f"{label} takes at most {LONGEST} characters.")
    spelt = text.replace("\N{GREATER-THAN OR EQUAL TO}", ">=").replace("\N{LESS-THAN OR EQUAL TO}", "<=")
    try:
        expression = _requirement(spelt.strip(), 0)
        for each in _comparisons_in(expression):
            _refuse_silent_mistakes(*each)
    except UsageError as error:
        raise UsageError(f"{label} {text!r}: {error}") from None
    return Requirement(re.sub(r"\s*\n\s*", " ", text.strip()), expression)


def _split(text: str, word: str) -> list[str]:
    """Return the parts of a text between those uses of a word that are outside quotes and parentheses."""
    parts, start, depth = [], 0, 0
    for token in TOKEN.finditer(text):
        depth = max(depth + (token[0] == "(") - (token[0] == ")"), 0)
        if not depth and token[0].lower() == word:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [*parts, text[start:].strip()]


def _requirement(text: str, depth: int) -> Expression:
    if depth > DEEPEST:
        raise UsageError(f"It is nested more than {DEEPEST} deep.")
    if len(_split(text, "else")) > 1:
        raise UsageError("There is no `else`. Write a second requirement, which starts with `if not`.")
    before, *conditions = _split(text, "if")
    if not conditions and len(_split(text, "then")) == 1:
        return _joined("or", text, depth)
    condition, *demands = _split(text[len("if") :], "then")
    if before or not conditions or not demands:
        raise UsageError(f"{CONDITION_FORM} After `and`, `or` or `not`, put it in parentheses.")
    return Combination(
        "if", (_requirement(condition, depth + 1), _requirement(" then ".join(demands), depth + 1))
    )


def _joined(word: Literal["and", "or"], text: str, depth: int) -> Expression:
    texts, parts = _split(text, word), list[Expression]()
    for each in texts:
        if not each and len(texts) > 1:
            raise UsageError(f"`{word}` needs a requirement on each side.")
        try:
            parts.append(_joined("and", each, depth) if word == "or" else _operand(each, depth))
        except UsageError as error:
            # As in name=a100 or h100.
            if (
                parts
                and isinstance(parts[-1], Comparison)
                and parts[-1].sign in {"=", "!="}
                and "=" not in each
            ):
                raise UsageError(f"{error} Separate values with commas, as in a,b.") from None
            raise
    if word == "or":
        _refuse_exclusions_that_cancel(parts)
    return Combination(word, tuple(parts)) if len(parts) > 1 else parts[0]


def _refuse_exclusions_that_cancel(parts: list[Expression]) -> None:
    names = [
        each.name
        for each in parts
        if isinstance(each, Comparison) and each.sign == "!=" and each.fact.kind in SINGLE_VALUED
    ]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise UsageError(f"Every device differs from one of two values. To exclude both, write {twice}!=a,b.")


def _operand(text: str, depth: int) -> Expression:
    if negation := re.match(r"(?i)not(?![^\s(])", text):
        return Combination("not", (_operand(text[negation.end() :].strip(), depth),))
    if not text.startswith("("):
        return _comparison(text)
    if not text.endswith(")"):
        raise UsageError("A parenthesis is not closed, or what follows it lacks an `and` or an `or`.")
    return _requirement(text[1:-1].strip(), depth + 1)


def _comparison(text: str) -> Comparison:
    found = re.fullmatch(r"([\w-]+)\s*(?:(>=|<=|==|!=|=|>|<)\s*([^\s<>=].*))?", text, re.ASCII | re.DOTALL)
    if not found:
        raise UsageError(
            f"{text!r} is neither a name (fp64) nor a comparison (memory>=8GiB) "
            f"with >=, <=, >, <, = or !=. {SEVERAL}"
        )
    name, sign, wanted = found[1].lower().replace("-", "_"), (found[2] or "").replace("==", "="), found[3]
    fact = find_fact(name, is_quantity=bool(sign) and wanted.strip("'\"").lower() not in value_types.TRUTHS)
    if not sign and fact.kind.compare is not value_types.TRUTH.compare:
        raise UsageError(
            f"{name} needs a comparison, as in '{name}{fact.kind.example}'. Quote it for the shell."
        )
    wanted = wanted or "true"
    return Comparison(name, sign, wanted, fact, fact.kind.compare(sign or "=", wanted))
