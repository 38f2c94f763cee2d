"""Cases that apply one statement to many inputs, and the kernels that hold them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from .case import POISON, Array, Case
from .expected import Expected
from .scalars import Scalar

KERNEL = "evaluate"
NAMES = "abcd"
# The alignment of the largest vector, long16.
ALIGNMENT = 128


@dataclass(frozen=True)
class Vectors:
    """One vector of `width` for each work-item. `values` lists their lanes, without padding."""

    scalar: Scalar
    width: int
    values: Array

    @property
    def type(self) -> str:
        return self.scalar.vector(self.width)

    @property
    def rows(self) -> Array:
        return self.values.reshape(-1, self.width)

    @property
    def stride(self) -> int:
        return 4 if self.width == 3 else self.width

    @property
    def size(self) -> int:
        return len(self.rows) * self.stride * self.scalar.dtype.itemsize

    def stored(self) -> Array:
        """Return the values as they lie in memory, where a vector of three takes the room of four."""
        padded = np.zeros((len(self.rows), self.stride), self.scalar.dtype)
        padded[:, : self.width] = self.rows
        return padded.ravel()

    def read(self, memory: Array, start: int) -> Array:
        """Return the lanes of as many such vectors, from the bytes of `memory`."""
        lanes = memory[start : start + self.size].view(self.scalar.dtype)
        return lanes.reshape(-1, self.stride)[:, : self.width].ravel()


@dataclass(frozen=True)
class Form:
    """A case at one vector width.

    `code` reads its operands from a, b, c and d, or through the pointers pa, pb, pc and pd, and stores its
    result through the pointer r. `result` gives that one's type.
    """

    code: str
    operands: Sequence[Vectors]
    result: Scalar
    result_width: int
    expected: Expected
    is_lanewise: bool = False

    @property
    def results(self) -> Vectors:
        return Vectors(self.result, self.result_width, self.expected.values)

    @property
    def items(self) -> int:
        return len(self.expected.values) // self.result_width

    @property
    def width(self) -> int:
        return max(self.result_width, *(each.width for each in self.operands))

    def item(self, number: int) -> "Form":
        """Return the form for one of its work-items alone."""
        lanes = slice(number * self.result_width, (number + 1) * self.result_width)
        operands = [replace(each, values=each.rows[number]) for each in self.operands]
        return replace(self, operands=operands, expected=self.expected.part(lanes))


@dataclass(frozen=True)
class Measured:
    """Marks a case whose worst error is reported. `limit` is None where the specification sets none."""

    function: str
    scalar: Scalar
    limit: float | None


@dataclass(frozen=True, kw_only=True)
class ExpressionCase(Case):
    forms: Callable[[], Iterable[Form]]
    measured: Measured | None = None


def lanewise(
    code: str,
    operands: Sequence[tuple[Scalar, Array]],
    result: Scalar,
    expected: Expected,
    width: int,
    scalars: Sequence[int] = (),
) -> Form:
    """Return the form that treats each lane alike. The operands numbered in `scalars` stay scalars."""
    vectors = [
        Vectors(scalar, 1, values[::width]) if index in scalars else Vectors(scalar, width, values)
        for index, (scalar, values) in enumerate(operands)
    ]
    return Form(code, vectors, result, width, expected, is_lanewise=True)


def statement(text: str, **names: object) -> str:
    """Return `text` with `names` filled in. A bare expression becomes the statement that stores it."""
    code = text.format(**names)
    return code if code.endswith((";", "}")) else f"*r = {code};"


def share_kernels(costs: Sequence[float], forms: Sequence[Sequence[Form]], most: float) -> list[list[Form]]:
    """Return the forms of cases with these costs, in order, in lists that each cost at most about `most`."""
    kernels: list[list[Form]] = [[]]
    total = 0.0
    for cost, own in zip(costs, forms, strict=True):
        for form in own:
            share = cost * form.width / sum(each.width for each in own)
            if kernels[-1] and total + share > most:
                kernels.append([])
                total = 0
            kernels[-1].append(form)
            total += share
    return kernels


class FormKernels:
    """A kernel for each list of forms, with one buffer for all their operands and one for all their results.

    `items` gives the work-items that each kernel needs, and `starts` where each form's results begin.
    """

    def __init__(self, kernels: Sequence[Sequence[Form]]) -> None:
        self.forms = [form for forms in kernels for form in forms]
        self.items: dict[str, int] = {}
        self.starts: list[int] = []
        self.source = ""
        self._operands: list[tuple[int, Vectors]] = []
        self._input_size = self._output_size = 0
        for number, forms in enumerate(kernels):
            name = f"{KERNEL}_{number}"
            self.items[name] = max(form.items for form in forms)
            self.source += (
                f"kernel void {name}(global const uchar *in, global uchar *out)\n"
                f"{{\n    const uint i = get_global_id(0);\n{''.join(map(self._add, forms))}}}\n"
            )

    def _add(self, form: Form) -> str:
        lines = []
        for name, operand in zip(NAMES, form.operands, strict=False):
            pointer = f"global const {operand.type} *"
            lines.append(f"{pointer}p{name} = ({pointer})(in + {self._input_size}) + i;")
            lines.append(f"{operand.type} {name} = *p{name};")
            self._operands.append((self._input_size, operand))
            self._input_size += _aligned(operand.size)
        results = form.results
        pointer = f"global {results.type} *"
        lines += [f"{pointer}r = ({pointer})(out + {self._output_size}) + i;", form.code]
        self.starts.append(self._output_size)
        self._output_size += _aligned(results.size)
        body = "".join(f"        {line}\n" for line in lines)
        return f"    if (i < {form.items}) {{\n{body}    }}\n"

    def memory(self) -> list[Array]:
        """Return the first contents of the two buffers."""
        operands = np.zeros(self._input_size, np.uint8)
        for start, operand in self._operands:
            operands[start : start + operand.size] = operand.stored().view(np.uint8)
        return [operands, np.full(self._output_size, POISON, np.uint8)]

    def results(self, memory: Array) -> list[Array]:
        """Return the lanes that each form stored in the second buffer."""
        return [form.results.read(memory, start) for form, start in zip(self.forms, self.starts, strict=True)]


def _aligned(size: int) -> int:
    return size + -size % ALIGNMENT
