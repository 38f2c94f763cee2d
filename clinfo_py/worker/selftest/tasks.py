"""The worker's side of the self-test's tasks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from ...defaults import Group
from ...protocol import CaseList, CaseStarted, ListCases, RunCases, SelftestSettings, WriteReproducer
from ...report import Device
from ...report.selftest_results import CaseResult
from ..channel import emit, step
from ..runtime.session import Session
from .case import Case, Skipped, program_source
from .cases.math.exhaustive import SearchCase
from .expressions import KERNEL, ExpressionCase, Form
from .groups import list_cases, pack
from .judging import worst_wrong_lane
from .launching import ExpressionProgram, Program
from .reproducers import Reproducer, plain_buffers, plain_kernel
from .searching import search_all
from .target import Target

UNOPTIMISED = "-cl-opt-disable"

SomeCase = TypeVar("SomeCase", bound=Case)

_listed: dict[tuple[str, SelftestSettings, Group], list[Case | Skipped]] = {}


def _cases_of(device: Device, settings: SelftestSettings, group: Group) -> list[Case | Skipped]:
    key = (device.id, settings, group)
    if key not in _listed:
        step("listing cases", own=True)
        target = Target(device, settings.seed, settings.free_memory, settings.platform_version)
        _listed[key] = list_cases(target, group, exhaustive=settings.search_seconds > 0)
    return _listed[key]


def _named(task: RunCases | WriteReproducer) -> list[Case]:
    """Return the cases of a task's set. A search whose worst inputs are known tries only those."""
    listed = _cases_of(task.device, task.settings, task.cases.group)
    by_name = {case.name: case for case in listed if isinstance(case, Case)}
    cases = [by_name[name] for name in task.cases.names]
    worst = {name: result.worst_inputs for name, result in task.earlier.items() if result.worst_inputs}
    return [
        case.at(worst[case.name]) if isinstance(case, SearchCase) and case.name in worst else case
        for case in cases
    ]


def _narrowed(case: ExpressionCase, earlier: CaseResult | None) -> ExpressionCase:
    """Return the case at only the first width at which it failed, which is much quicker to build."""
    if not earlier or not earlier.failure:
        return case
    width = earlier.failure.widths[0]
    return replace(case, forms=lambda: [form for form in case.forms() if form.width == width])


def _of_type(cases: Sequence[Case | Skipped], kind: type[SomeCase]) -> list[SomeCase]:
    return [case for case in cases if isinstance(case, kind)]


@np.errstate(all="ignore")
def list_sets(task: ListCases) -> CaseList:
    cases = _cases_of(task.device, task.settings, task.group)
    skipped = [CaseResult(case.name, skipped=case.reason) for case in cases if isinstance(case, Skipped)]
    return CaseList(pack(task.group, _of_type(cases, Case)), skipped)


@np.errstate(all="ignore")
def run_cases(session: Session, task: RunCases) -> None:
    """Build a set of cases, and stream the result of each that is wanted. A wrong one is run twice."""
    for result in _results(session, task):
        if result.case in task.wanted:
            emit(result)


def _results(session: Session, task: RunCases) -> Iterator[CaseResult]:
    cases = _named(task)
    options = f"{cases[0].options} {UNOPTIMISED}" if task.unoptimised else cases[0].options
    if searches := _of_type(cases, SearchCase):
        everything = _of_type(_cases_of(task.device, task.settings, task.cases.group), SearchCase)
        yield from search_all(
            session, searches, options, task.settings.search_seconds * len(searches) / len(everything)
        )
    if expressions := _of_type(cases, ExpressionCase):
        fused = ExpressionProgram(
            session, [_narrowed(each, task.earlier.get(each.name)) for each in expressions], options
        )
        results = fused.run_all()
        is_wrong = any(result.failure for result in results)
        yield from map(CaseResult.after_second_run, results, fused.run_all()) if is_wrong else results
    if not searches and not expressions:
        yield from _one_by_one(Program(session, program_source(cases), options), cases, task)


def _one_by_one(program: Program, cases: Sequence[Case], task: RunCases) -> Iterator[CaseResult]:
    program.build()
    for case in cases:
        if task.unoptimised and not case.source:
            yield CaseResult(case.name, skipped="builds nothing")
        elif case.name in task.wanted:
            emit(CaseStarted(case.name))
            result = program.run(case)
            yield result.after_second_run(program.run(case)) if result.failure else result


@np.errstate(all="ignore")
def write_reproducer(session: Session, task: WriteReproducer) -> str:
    """Return the smallest script that shows the failure. With `may_run` false, nothing is tried first."""
    cases = _named(task)
    case = next(each for each in cases if each.name == task.failure.case)
    script = Reproducer(task.device, f"{task.failure.summary}. {task.failure.diagnosis}")
    if isinstance(case, SearchCase):
        return script.of_build(case)
    if not isinstance(case, ExpressionCase):
        alone = Program(session, program_source([case]), case.options)
        is_enough = len(task.cases.units) == 1 or (task.may_run and alone.run(case).failure)
        return script.of_case(case, [case] if is_enough else cases)
    expressions = _of_type(cases, ExpressionCase)
    for together in ([case], expressions) if task.may_run else ():
        program = ExpressionProgram(session, together, case.options)
        if wrong := _first_wrong_lane(program, case):
            form, lane = wrong
            item, position = divmod(lane, form.result_width)
            # What goes wrong only by chance needs all its inputs to show.
            tries = (
                [(form, lane)] if task.failure.is_unstable else [(form.item(item), position), (form, lane)]
            )
            plain = next((each for each in tries if _fails_plainly(session, case, *each)), None)
            return script.of_form(case, *plain) if plain else script.of_program(program, form, lane)
    program = ExpressionProgram(session, expressions, case.options)
    return script.of_program(program, program.forms[expressions.index(case)][0], 0)


def _first_wrong_lane(program: ExpressionProgram, case: ExpressionCase) -> tuple[Form, int] | None:
    index = program.cases.index(case)
    for form, found in zip(program.forms[index], program.evaluate()[index], strict=True):
        if not form.expected.accepts(found).all():
            return form, worst_wrong_lane(form, found)
    return None


def _fails_plainly(session: Session, case: Case, form: Form, lane: int) -> bool:
    """Return whether a lane is still wrong in a kernel that holds nothing but its form."""
    program = Program(session, program_source([case], plain_kernel(form)), case.options)
    ((_, memory),) = program.launch(KERNEL, plain_buffers(form), (form.items,), None)
    return not form.expected.accepts(form.results.read(memory.view(np.uint8), 0))[lane]
