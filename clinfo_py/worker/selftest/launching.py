"""Runs the cases of one program on a device."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pyopencl as cl

from ...host.libraries import POCL
from ...report.selftest_results import CaseResult
from ..channel import step
from ..runtime.session import Session
from .case import Argument, Array, Buffer, Case, Comparison, HostCase, KernelCase, Local, Skip, program_source
from .cases.transfers import allowed_group, launch
from .expected import text_of_value
from .expressions import ExpressionCase, FormKernels, share_kernels
from .judging import judge_comparisons, judge_forms

# The cost of one kernel of expressions, and the size of its work-groups. Most compilers slow down more than
# in proportion as a kernel grows. PoCL runs a linker for each kernel, and is quickest on groups of one.
USUAL_SHAPE = (60.0, 16)
SHAPES = {POCL: (math.inf, 1)}
# Some compilers print their warnings, which would then be quoted as the evidence of a later crash.
NO_WARNINGS = "-w"


class Kernels(dict[str, cl.Kernel]):
    """Makes each kernel at its first use. Some drivers compile it only then, which takes long."""

    def __init__(self, program: Any) -> None:
        self._program = program

    def __missing__(self, name: str) -> cl.Kernel:
        step("clCreateKernel")
        self[name] = cl.Kernel(self._program, name)
        step("a sequence of calls")
        return self[name]


class Program:
    """One build of `source`, made when it is first needed."""

    def __init__(self, session: Session, source: str, options: str) -> None:
        self.session, self.source, self.options = session, source, options
        self._built: Any = None

    def build(self) -> Mapping[str, cl.Kernel]:
        """Return its kernels by name. They are new objects, on which no earlier case has set arguments."""
        if self.source and not self._built:
            options = f"{self.options} {NO_WARNINGS}".strip()
            self._built = self.session.programs.build(self.source.encode(), options)
        return Kernels(self._built)

    def launch(
        self,
        name: str,
        arguments: Sequence[Argument],
        global_size: tuple[int, ...],
        local_size: tuple[int, ...] | None,
        offset: tuple[int, ...] | None = None,
    ) -> list[tuple[Buffer, Array]]:
        """Launch a kernel, and return each buffer that has expected values with what it holds afterwards."""
        kernel, queue = self.build()[name], self.session.queue
        values = [self._value(argument) for argument in arguments]
        step("clEnqueueNDRangeKernel")
        launch(queue, kernel, global_size, local_size, *values, offset=offset)
        outputs = []
        for argument, value in zip(arguments, values, strict=True):
            if (
                isinstance(argument, Buffer)
                and isinstance(value, cl.Buffer)
                and argument.expected is not None
            ):
                # The host's copy starts as the buffer did, so a read that does nothing cannot pass.
                outputs.append((argument, argument.start().copy()))
                cl.enqueue_copy(queue, outputs[-1][1], value)
        return outputs

    def _value(self, argument: Argument) -> cl.Buffer | cl.LocalMemory | np.generic:
        if isinstance(argument, Buffer):
            return self.session.buffers.holding(argument.start())
        return cl.LocalMemory(argument.size) if isinstance(argument, Local) else argument

    def run(self, case: Case) -> CaseResult:
        """Run a `KernelCase` or a `HostCase`."""
        try:
            if isinstance(case, KernelCase):
                arguments = case.arguments()
                outputs = self.launch(case.kernel, arguments, case.global_size, case.local_size, case.offset)
                return judge_comparisons(
                    case.name, map(_comparison, outputs), partial(_describe_launch, case, arguments)
                )
            assert isinstance(case, HostCase)
            return judge_comparisons(case.name, self._comparisons(case), partial(_describe_parameters, case))
        except Skip as skip:
            return CaseResult(case.name, skipped=str(skip))

    def _comparisons(self, case: HostCase) -> Iterator[Comparison]:
        kernels, queue = self.build(), self.session.new_queue()
        step("a sequence of calls")
        for comparison in case.run(queue, kernels, **case.parameters):
            yield comparison
            step("a sequence of calls")
        queue.finish()


class ExpressionProgram(Program):
    """A program whose kernels hold all forms of many expressions."""

    def __init__(self, session: Session, cases: Sequence[ExpressionCase], options: str) -> None:
        step("computing expected values", own=True)
        self.cases = cases
        self.forms = [list(case.forms()) for case in cases]
        self._kernel_cost, self._group = SHAPES.get(session.device.platform, USUAL_SHAPE)
        self.layout = FormKernels(share_kernels([case.cost for case in cases], self.forms, self._kernel_cost))
        # The global and the local size of each kernel's launch. The latter is chosen when the kernel exists.
        self.sizes: dict[str, tuple[tuple[int], tuple[int] | None]] = {
            name: ((items,), None) for name, items in self.layout.items.items()
        }
        super().__init__(session, program_source(cases, self.layout.source), options)

    @cached_property
    def _kernels(self) -> Mapping[str, cl.Kernel]:
        return self.build()

    def evaluate(self) -> list[list[Array]]:
        """Launch the kernels, and return the lanes that each form of each case stored."""
        kernels, queue, memory = self._kernels, self.session.queue, self.layout.memory()
        buffers = [self.session.buffers.holding(each) for each in memory]
        for name, items in self.layout.items.items():
            group = min(self._group, allowed_group(queue, kernels[name]))
            self.sizes[name] = (items + -items % group,), (group,)
            step("clEnqueueNDRangeKernel")
            launch(queue, kernels[name], *self.sizes[name], *buffers).wait()
        results = iter(self.layout.results(self.session.buffers.read(buffers[1]).view(np.uint8)))
        return [[next(results) for _ in forms] for forms in self.forms]

    def run_all(self) -> list[CaseResult]:
        return list(map(judge_forms, self.cases, self.forms, self.evaluate()))


def _comparison(output: tuple[Buffer, Array]) -> Comparison:
    buffer, found = output
    assert buffer.expected is not None
    found = buffer.arrange(found) if buffer.arrange else found
    if buffer.tolerance:
        found = np.where(abs(found - buffer.expected) <= buffer.tolerance, buffer.expected, found)
    return buffer.name, buffer.expected, found


def _describe_launch(case: KernelCase, arguments: Sequence[Argument], position: int, size: int) -> str:
    """Return the kernel's scalars, what its inputs of `size` values hold at `position`, and its sizes."""
    parts = [
        f"{each.name}[{position}] = {text_of_value(each.initial.flat[position])}"
        for each in arguments
        if isinstance(each, Buffer) and each.initial is not None and each.initial.size == size
    ]
    parts += [
        f"argument {number} = {each}" for number, each in enumerate(arguments) if isinstance(each, np.generic)
    ]
    items, group = (" x ".join(map(str, each or ())) for each in (case.global_size, case.local_size))
    return ", ".join(
        [*parts, f"kernel {case.kernel} on {items} work-items" + (f" in groups of {group}" if group else "")]
    )


def _describe_parameters(case: HostCase, position: int, size: int) -> str:
    plain = {
        name: each
        for name, each in case.parameters.items()
        if isinstance(each, int | float | str | np.generic)
    }
    inputs = [
        f"{name}[{position}] = {text_of_value(each.flat[position])}"
        for name, each in case.parameters.items()
        if isinstance(each, np.ndarray) and each.size == size
    ]
    return ", ".join([*inputs, *(f"{name} = {each}" for name, each in plain.items())])
