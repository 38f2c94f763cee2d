"""Runs the cases of one program on a device."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np
import pyopencl as cl

from ...report.selftest import CaseResult
from ..channel import step
from ..runtime.session import Session
from .case import Argument, Array, Buffer, Case, Comparison, HostCase, KernelCase, Local, Skip, program_source
from .expressions import KERNEL, ExpressionCase, FusedKernel
from .judging import judge_comparisons, judge_forms

# With these a driver says that a work-group is too large for a kernel.
TOO_LARGE = {cl.status_code.INVALID_WORK_GROUP_SIZE, cl.status_code.OUT_OF_RESOURCES}
# A runtime for processors then takes the code that it has vectorised across work-items.
GROUP = 16


class Program:
    """One build of `source`, made when it is first needed."""

    def __init__(self, session: Session, source: str, options: str) -> None:
        self.session, self.source, self.options = session, source, options

    @cached_property
    def kernels(self) -> Mapping[str, cl.Kernel]:
        if not self.source:
            return {}
        program = self.session.programs.build(self.source.encode(), self.options)
        step("clCreateKernel")
        return {kernel.function_name: kernel for kernel in program.all_kernels()}

    def largest_group(self, kernel: str) -> int:
        query, device = cl.kernel_work_group_info.WORK_GROUP_SIZE, self.session.queue.device
        return int(self.kernels[kernel].get_work_group_info(query, device))

    def launch(
        self,
        name: str,
        arguments: Sequence[Argument],
        global_size: tuple[int, ...],
        local_size: tuple[int, ...] | None,
        offset: tuple[int, ...] | None = None,
    ) -> list[tuple[Buffer, Array]]:
        """Launch a kernel, and return each buffer that has expected values with what it holds afterwards."""
        kernel, queue = self.kernels[name], self.session.queue
        values = [self._value(argument) for argument in arguments]
        step("clEnqueueNDRangeKernel")
        for index, value in enumerate(values):
            kernel.set_arg(index, value)
        try:
            cl.enqueue_nd_range_kernel(queue, kernel, global_size, local_size, offset)
        except cl.Error as error:
            if local_size and error.code in TOO_LARGE and np.prod(local_size) > self.largest_group(name):
                raise Skip("needs a larger work-group than its kernel is allowed") from None
            raise
        outputs = []
        for argument, value in zip(arguments, values, strict=True):
            if isinstance(argument, Buffer) and argument.expected is not None:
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
                    case.name, map(_comparison, outputs), describe_launch(case, arguments)
                )
            assert isinstance(case, HostCase)
            return judge_comparisons(case.name, self._comparisons(case))
        except Skip as skip:
            return CaseResult(case.name, skipped=str(skip))

    def _comparisons(self, case: HostCase) -> Iterator[Comparison]:
        kernels, queue = self.kernels, self.session.new_queue()
        step("a sequence of calls")
        for comparison in case.run(queue, kernels, **case.parameters):
            yield comparison
            step("a sequence of calls")
        queue.finish()


class FusedProgram(Program):
    """A program whose one kernel holds all forms of many expressions."""

    def __init__(self, session: Session, cases: Sequence[ExpressionCase], options: str) -> None:
        step("computing expected values", own=True)
        self.cases = cases
        self.forms = [list(case.forms()) for case in cases]
        self.fused = FusedKernel([form for forms in self.forms for form in forms])
        super().__init__(session, program_source(cases, self.fused.source), options)

    @cached_property
    def sizes(self) -> tuple[tuple[int], tuple[int]]:
        """The global and the local size of its launch."""
        group = min(GROUP, self.largest_group(KERNEL))
        return (self.fused.items + -self.fused.items % group,), (group,)

    def evaluate(self) -> list[list[Array]]:
        """Launch the kernel, and return the lanes that each form of each case stored."""
        operands, poisoned = self.fused.memory()
        arguments = [Buffer("in", operands), Buffer("out", poisoned, poisoned)]
        ((_, memory),) = self.launch(KERNEL, arguments, *self.sizes)
        results = iter(self.fused.results(memory))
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


def describe_launch(case: KernelCase, arguments: Sequence[Argument]) -> str:
    """Return the call of the kernel, with the values of its scalar arguments, and the sizes of its launch."""
    names = (
        each.name if isinstance(each, Buffer) else "local" if isinstance(each, Local) else str(each)
        for each in arguments
    )
    items, group = (" x ".join(map(str, size or ())) for size in (case.global_size, case.local_size))
    return f"{case.kernel}({', '.join(names)}) on {items} work-items" + (
        f" in groups of {group}" if group else ""
    )
