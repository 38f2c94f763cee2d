"""Comparing what a device computed with what was expected, and describing the difference."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from ...report.selftest_results import Accuracy, CaseFailure, CaseResult
from .case import Array, Comparison
from .expected import text_of_value
from .expressions import NAMES, ExpressionCase, Form, Measured


def differences(expected: Array, found: Array) -> Array:
    """Return the positions at which two flat arrays differ. NaN equals NaN."""
    return np.flatnonzero((expected != found) & ((expected == expected) | (found == found)))


def judge_comparisons(
    name: str, comparisons: Iterable[Comparison], inputs: Callable[[int, int], str]
) -> CaseResult:
    """Return the result of a case, which fails at the first comparison that differs.

    `inputs` describes the input, given the position of the wrong value and the number of values.
    """
    for what, *pair in comparisons:
        expected, found = (each.ravel() for each in np.broadcast_arrays(*pair))
        if len(wrong := differences(expected, found)):
            failure = CaseFailure(
                name,
                "wrong-result",
                computed=f"{what}[{wrong[0]}]" if len(expected) > 1 else what,
                input=inputs(int(wrong[0]), len(expected)),
                expected=text_of_value(expected[wrong[0]]),
                found=text_of_value(found[wrong[0]]),
                wrong=len(wrong),
                compared=len(expected),
            )
            return CaseResult(name, failure)
    return CaseResult(name)


def judge_forms(case: ExpressionCase, forms: Sequence[Form], results: Sequence[Array]) -> CaseResult:
    """Return the result of an expression from the lanes that each of its forms stored."""
    accuracy = _accuracy(case.measured, forms, results) if case.measured else None
    wrong = [
        np.flatnonzero(~form.expected.accepts(found)) for form, found in zip(forms, results, strict=True)
    ]
    failing = [index for index, lanes in enumerate(wrong) if len(lanes)]
    if not failing:
        return CaseResult(case.name, _unmoved(case, forms, results), accuracy=accuracy)
    form, found = forms[failing[0]], results[failing[0]]
    lane = worst_wrong_lane(form, found)
    failure = CaseFailure(
        case.name,
        "wrong-result",
        computed=describe_form(form, lane),
        input=describe_input(form, lane),
        expected=_describe_expected(form, lane),
        found=_describe_found(form, found, lane),
        wrong=sum(map(len, wrong)),
        compared=sum(map(len, results)),
        widths=tuple(sorted({forms[index].width for index in failing})),
    )
    return CaseResult(case.name, failure, accuracy=accuracy)


def _unmoved(case: ExpressionCase, forms: Sequence[Form], results: Sequence[Array]) -> CaseFailure | None:
    """Return a failure if a function with no limit on its error gave the same results whatever the input.

    Any result passes there, and so would those of a kernel that never ran.
    """
    for form, found in zip(forms, results, strict=True):
        is_unbounded = form.expected.tolerance and np.isinf(form.expected.tolerance.limit).any()
        # The word that a read starts from is two values of half.
        if is_unbounded and len(values := np.unique(found)) <= 2 < len(np.unique(form.expected.values)):
            return CaseFailure(
                case.name,
                "wrong-result",
                computed=describe_form(form, 0),
                expected="results that depend on the input",
                found=f"{' or '.join(map(text_of_value, values))} for every input",
                wrong=len(found),
                compared=sum(map(len, results)),
                widths=(form.width,),
            )
    return None


def worst_wrong_lane(form: Form, found: Array) -> int:
    """Return the lane that is furthest from its true result. A zero of the wrong sign is the least wrong."""
    expected = form.expected
    errors = np.where(expected.values == found, 0, np.nan_to_num(expected.errors(found), nan=np.inf))
    return int(np.argmax(np.where(expected.accepts(found), -1, errors)))


def describe_form(form: Form, lane: int) -> str:
    code = form.code.removeprefix("*r = ").removesuffix(";")
    position = f", lane {lane % form.result_width}" if form.result_width > 1 else ""
    return f"{code} on {', '.join(dict.fromkeys(each.type for each in form.operands))}{position}"


def describe_input(form: Form, lane: int) -> str:
    item, position = divmod(lane, form.result_width)
    texts = []
    for name, operand in zip(NAMES, form.operands, strict=False):
        row = operand.rows[item]
        if form.is_lanewise or operand.width == 1:
            texts.append(f"{name} = {text_of_value(row[position % operand.width])}")
        else:
            texts.append(f"{name} = ({', '.join(map(str, row))})")
    return ", ".join(texts)


def _limit_at(form: Form, lane: int) -> float | None:
    tolerance = form.expected.tolerance
    return None if tolerance is None or np.isnan(tolerance.limit[lane]) else float(tolerance.limit[lane])


def _describe_expected(form: Form, lane: int) -> str:
    text, limit = text_of_value(form.expected.values[lane]), _limit_at(form, lane)
    return f"{text} within {limit:g} ulp" if limit else text


def _describe_found(form: Form, found: Array, lane: int) -> str:
    text, error = text_of_value(found[lane]), form.expected.errors(found)[lane]
    return f"{text}, off by {error:.3g} ulp" if np.isfinite(found[lane]) and np.isfinite(error) else text


def _accuracy(measured: Measured, forms: Sequence[Form], results: Sequence[Array]) -> Accuracy:
    worst, text = -1.0, ""
    for form, found in zip(forms, results, strict=True):
        errors = form.expected.errors(found)
        # A lane that passes only because something was flushed to zero tells nothing of accuracy.
        is_excused = form.expected.accepts(found) & ~form.expected.matches(found)
        errors = np.where(np.isfinite(errors) & ~is_excused, errors, 0)
        lane = int(np.argmax(errors))
        if errors[lane] > worst:
            worst, text = float(errors[lane]), describe_input(form, lane)
    return Accuracy(measured.function, measured.scalar.name, float(f"{worst:.4g}"), measured.limit, text)
