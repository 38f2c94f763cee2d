"""Writes a case as a script that needs only pyopencl and numpy, and fails while the fault lasts."""

import textwrap
from collections.abc import Sequence
from string import Template

import numpy as np

from ...report import Device
from .case import POISON, Argument, Buffer, Case, HostCase, KernelCase, Local, program_source
from .expected import error_in_ulp
from .expressions import KERNEL, NAMES, Form
from .judging import describe_form, describe_input, differences
from .launching import ExpressionProgram
from .script_text import ScriptText

# Without its first line, a device's name in the header could declare an encoding that turns it into code.
SCRIPT = Template("""\
# coding: utf-8
$header

from __future__ import annotations

import sys
$preamble


SOURCE = $source
OPTIONS = $options
PLATFORM, DEVICE = $platform, $device


def comparisons(queue, kernels):
$body


def main():
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    same = [each for each in devices if (each.platform.name.strip(), each.name.strip()) == (PLATFORM, DEVICE)]
    if not same:
        print(f"{DEVICE} is missing, so this tests another device. OCL_ICD_VENDORS can name its library.")
    context = cl.Context([same[min($ordinal, len(same) - 1)]]) if same else cl.create_some_context()
    queue, kernels = cl.CommandQueue(context), {}
    print(f"{queue.device.name}, driver {queue.device.driver_version}", flush=True)
    if SOURCE:
        program = cl.Program(context, SOURCE).build([*OPTIONS.split(), *sys.argv[1:]], cache_dir=False)
        kernels = {kernel.function_name: kernel for kernel in program.all_kernels()}
    np.seterr(all="ignore")
    for what, *pair in comparisons(queue, kernels):
        expected, found = (each.ravel() for each in np.broadcast_arrays(*pair))
        wrong = $differences(expected, found)
        for index in wrong[:8]:
            place = f"[{index}]" if len(found) > 1 else ""
            print(f"{what}{place}: expected {expected[index]!s}, found {found[index]!s}")
        if len(wrong):
            sys.exit(f"WRONG: {len(wrong)} of {len(found)} values")
    print("right")


$data
if __name__ == "__main__":
    main()
""")
USAGE = "It needs pyopencl and numpy. Arguments are added to the build's options: try -cl-opt-disable."


class Reproducer:
    """The script for one failure. `summary` says what was seen."""

    def __init__(self, device: Device, summary: str) -> None:
        self._device, self._summary = device, summary
        self._text = ScriptText()
        self._variables: dict[str, str] = {}

    def of_case(self, case: Case, program: Sequence[Case]) -> str:
        """Return the script that builds `program`, and runs its `case`."""
        if isinstance(case, KernelCase):
            arguments = case.arguments()
            lines = self._launch(case.kernel, arguments, case.global_size, case.local_size, case.offset)
            lines += [line for each in arguments if isinstance(each, Buffer) for line in self._compare(each)]
        else:
            assert isinstance(case, HostCase)
            keywords = "".join(f", {key}={self._text.literal(each)}" for key, each in case.parameters.items())
            lines = [f"yield from {self._text.literal(case.run)}(queue, kernels{keywords})"]
        return self._script(program_source(program), case.options, lines)

    def of_build(self, case: Case) -> str:
        """Return the script that only builds a case."""
        return self._script(program_source([case]), case.options, ["return []"])

    def of_form(self, case: Case, form: Form, lane: int) -> str:
        """Return the script whose kernel is this one form, and that checks its results."""
        buffers = plain_buffers(form)
        lines = self._launch(KERNEL, buffers, (form.items,), None)
        lines += self._read(buffers[-1]) + self._judge(form, lane, "results")
        return self._script(program_source([case], plain_kernel(form)), case.options, lines)

    def of_program(self, program: ExpressionProgram, form: Form, lane: int) -> str:
        """Return the script that runs all kernels of a program, and checks one of its forms."""
        layout = program.layout
        start = next(start for each, start in zip(layout.forms, layout.starts, strict=True) if each is form)
        operands, results = (
            Buffer("operands", layout.memory()[0]),
            Buffer("results", expected=layout.memory()[1]),
        )
        lines = [
            *self._allocate(operands),
            *self._allocate(results),
            f"for name, sizes in {program.sizes}.items():",
            "    kernels[name].set_args(operands_buffer, results_buffer)",
            "    cl.enqueue_nd_range_kernel(queue, kernels[name], *sizes)",
            *self._read(results),
        ]
        lanes = f"results[{start}:{start + form.results.size}].view(np.{form.result.dtype.name})"
        return self._script(program.source, program.options, lines + self._judge(form, lane, lanes))

    def _variable(self, buffer: Buffer) -> str:
        """Return a name for a buffer's contents that is no keyword, and none of the script's own."""
        if buffer.name in {*NAMES, "results", "operands"}:
            return buffer.name
        is_plain = buffer.name.isidentifier()
        return self._variables.setdefault(
            buffer.name, f"the_{buffer.name if is_plain else len(self._variables)}"
        )

    def _allocate(self, buffer: Buffer) -> list[str]:
        name, start = self._variable(buffer), buffer.start()
        poisoned = f"np.full({start.nbytes}, {POISON:#x}, np.uint8).view(np.{start.dtype.name})"
        poisoned += f".reshape({start.shape})" if start.ndim > 1 else ""
        return [
            f"{name} = {poisoned if buffer.initial is None else self._text.literal(start)}",
            f"{name}_buffer = cl.Buffer(queue.context, cl.mem_flags.COPY_HOST_PTR, hostbuf={name})",
        ]

    def _launch(
        self, kernel: str, arguments: Sequence[Argument], *sizes: tuple[int, ...] | None
    ) -> list[str]:
        lines, values, launch = [], [], ", ".join(map(self._text.literal, sizes))
        for each in arguments:
            if isinstance(each, Buffer):
                lines += self._allocate(each)
                values.append(f"{self._variable(each)}_buffer")
            else:
                values.append(
                    f"cl.LocalMemory({each.size})" if isinstance(each, Local) else self._text.literal(each)
                )
        return [
            *lines,
            f"kernels[{kernel!r}].set_args({', '.join(values)})",
            f"cl.enqueue_nd_range_kernel(queue, kernels[{kernel!r}], {launch})",
        ]

    def _read(self, buffer: Buffer) -> list[str]:
        return [f"cl.enqueue_copy(queue, {self._variable(buffer)}, {self._variable(buffer)}_buffer)"]

    def _compare(self, buffer: Buffer) -> list[str]:
        if buffer.expected is None:
            return []
        name = self._variable(buffer)
        lines = [*self._read(buffer), f"expected = {self._text.literal(buffer.expected)}"]
        if buffer.arrange:
            lines += [f"{name} = {self._text.literal(buffer.arrange)}({name})"]
        if buffer.tolerance:
            lines += [
                f"{name} = np.where(abs({name} - expected) <= {float(buffer.tolerance)}, expected, {name})"
            ]
        return [*lines, f"yield {buffer.name!r}, expected, {name}"]

    def _judge(self, form: Form, lane: int, lanes: str) -> list[str]:
        """Return the lines that compare one lane, and then all if only one result is right for each."""
        lines, expected = self._judge_lane(form, lane, lanes), form.expected
        if form.items > 1 and not expected.tolerance and not expected.alternatives and expected.open is None:
            found = f"{lanes}.reshape(-1, {form.results.stride})[:, :{form.result_width}].ravel()"
            lines += [f"yield 'lane', {self._text.literal(expected.values)}, {found}"]
        return lines

    def _judge_lane(self, form: Form, lane: int, lanes: str) -> list[str]:
        """Return the lines that compare one lane, by its text so that the sign of a zero counts."""
        item, position = divmod(lane, form.result_width)
        index, literal, tolerance = (
            item * form.results.stride + position,
            self._text.literal,
            form.expected.tolerance,
        )
        lines = [
            f"what = {f'{describe_form(form, lane)}, with {describe_input(form, lane)}'!r}",
            f"expected, found = {literal(form.expected.values[lane])}, {lanes}[{index}]",
        ]
        if tolerance and not np.isnan(limit := float(tolerance.limit[lane])):
            ulp, rest = (literal(float(each[lane])) for each in (tolerance.ulp, tolerance.rest))
            lines += [
                f"error = {literal(error_in_ulp)}(found, expected, ulp={ulp}, rest={rest})",
                f'print(f"The error is {{error:.4g}} ulp, and the limit {limit:g}.")',
                f"if error <= {literal(limit)}:",
                "    return",
            ]
        return [*lines, "yield what, str(expected), str(found)"]

    def _script(self, source: str, options: str, body: Sequence[str]) -> str:
        device = self._device
        version = device.text("CL_DRIVER_VERSION")
        seen = f"Seen by clinfo-py selftest on {device.name} ({device.platform}), driver {version}."
        # A driver's text must stay a comment, whatever it holds.
        paragraphs = (
            "".join(c if c.isprintable() else " " for c in text) for text in (seen, self._summary, USAGE)
        )
        header = "\n#\n".join(
            textwrap.fill(each, 110, initial_indent="# ", subsequent_indent="# ") for each in paragraphs
        )
        return SCRIPT.substitute(
            header=header,
            differences=self._text.literal(differences),
            preamble=self._text.preamble(),
            source=f'r"""\n{source.strip()}\n"""' if source else '""',
            options=repr(options),
            platform=ascii(device.platform),
            device=ascii(device.name),
            ordinal=device.ordinal,
            body=textwrap.indent("\n".join(body), "    "),
            data=self._text.data(),
        )


def plain_kernel(form: Form) -> str:
    """Return a kernel that holds nothing but this form."""
    named = list(zip(NAMES, form.operands, strict=False))
    parameters = "".join(f"global const {each.type} *p{name}, " for name, each in named)
    loads = "".join(
        f"    p{name} += get_global_id(0);\n    {each.type} {name} = *p{name};\n" for name, each in named
    )
    head = f"kernel void {KERNEL}({parameters}global {form.results.type} *r)"
    return f"{head}\n{{\n{loads}    r += get_global_id(0);\n    {form.code}\n}}\n"


def plain_buffers(form: Form) -> list[Buffer]:
    """Return the arguments of `plain_kernel`."""
    operands = [Buffer(name, each.stored()) for name, each in zip(NAMES, form.operands, strict=False)]
    return [*operands, Buffer("results", expected=form.results.stored())]
