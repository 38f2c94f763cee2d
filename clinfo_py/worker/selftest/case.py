"""The kinds of case that a group yields.

Every worker lists a group's cases, so listing must be quick and must give the same cases each time. Inputs
and expected values are made later, by `KernelCase.arguments` or `HostCase.run`.

A reproducer holds a copy of the source of each function that a case refers to, and of the functions and plain
constants of its module that it uses. Such a function may use `np`, `cl`, `Skip` and the standard library.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
# What was computed, in words; what was expected; what was found. Equal values pass, and NaN equals NaN.
Comparison = tuple[str, ArrayLike, ArrayLike]
# The byte that fills an output before a kernel runs.
POISON = 0xA5
TYPE_EXTENSIONS = {"fp16": "cl_khr_fp16", "fp64": "cl_khr_fp64"}


class Skip(Exception):
    """Raised by a running case that finds that the device does not offer what it needs."""


@dataclass(frozen=True)
class Buffer:
    """A global or constant buffer. With `expected` it is read back after the launch and compared.

    Without `initial` it has the size of `expected`, and starts as a pattern that no case expects. `arrange`
    is applied to what was read, before comparing: `np.sort` suits results that come in any order. A value
    passes if it is within `tolerance` of the expected one.
    """

    name: str
    initial: Array | None = None
    expected: Array | None = None
    arrange: Callable[[Array], Array] | None = None
    tolerance: float = 0

    def start(self) -> Array:
        """Return what the buffer holds before the launch."""
        if self.initial is not None:
            return np.ascontiguousarray(self.initial)
        assert self.expected is not None
        return (
            np.full(self.expected.nbytes, POISON, np.uint8)
            .view(self.expected.dtype)
            .reshape(self.expected.shape)
        )


@dataclass(frozen=True)
class Local:
    """A pointer to `size` bytes of local memory."""

    size: int


Argument = Buffer | Local | np.generic


@dataclass(frozen=True, kw_only=True)
class Case:
    """`name` is unique in its group and says what is tested, such as "atomic_add on local uint".

    Cases with equal `options` share a program, unless they are `alone`. Equal sources are built once, so
    cases may share a kernel; different sources must not define the same name. `common` holds definitions
    that several sources share, and goes once before them. A case is skipped and counted unless the device
    advertises all that it `needs` (see `Target.advertised`). Extensions among those are enabled for it.
    `cost` is roughly the milliseconds that its source takes to compile, by which programs are sized.
    """

    name: str
    source: str = ""
    common: tuple[str, ...] = ()
    options: str = ""
    needs: tuple[str, ...] = ()
    alone: bool = False
    cost: float = 300


@dataclass(frozen=True, kw_only=True)
class KernelCase(Case):
    """One launch of one kernel. It is skipped if the built kernel allows no group of `local_size`."""

    kernel: str
    arguments: Callable[[], Sequence[Argument]]
    global_size: tuple[int, ...]
    local_size: tuple[int, ...] | None = None
    offset: tuple[int, ...] | None = None


@dataclass(frozen=True, kw_only=True)
class HostCase(Case):
    """A sequence of API calls. An OpenCL error that it lets out fails it.

    It is called as `run(queue, kernels, **parameters)`, with an in-order `cl.CommandQueue` and the
    `cl.Kernel`s of `source` by name. `parameters` are arrays, numpy scalars, dtypes or literals.
    """

    run: Callable[..., Iterator[Comparison]]
    parameters: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Skipped:
    """A case that does not apply to the device, for a reason that `needs` cannot express."""

    name: str
    reason: str

    @staticmethod
    def before_language(name: str, version: tuple[int, int]) -> "Skipped":
        return Skipped(name, "needs OpenCL C {}.{}".format(*version))


def read_kernel(name: str) -> str:
    """Return the text of `kernels/<name>.cl`."""
    return (Path(__file__).parent / "kernels" / f"{name}.cl").read_text(encoding="utf-8")


def program_source(cases: Sequence[Case], *more: str) -> str:
    """Return the source of one program for `cases`, followed by `more`. It is empty if they have none."""
    parts = [*(text for case in cases for text in case.common), *(case.source for case in cases), *more]
    if not any(parts):
        return ""
    needs = {TYPE_EXTENSIONS.get(need, need) for case in cases for need in case.needs}
    pragmas = [
        f"#pragma OPENCL EXTENSION {need} : enable" for need in sorted(needs) if need.startswith("cl_")
    ]
    return "\n".join(dict.fromkeys(filter(None, (*pragmas, *parts))))
