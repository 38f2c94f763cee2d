"""The work-item functions, over ranges of each shape."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ...case import Argument, Array, Buffer, KernelCase, Skipped, read_kernel
from ...target import Target
from ..common import modern_language


class Range(NamedTuple):
    """Without `group`, the driver chooses the size of the groups."""

    name: str
    size: tuple[int, ...]
    group: tuple[int, ...] = ()
    offset: tuple[int, ...] = ()

    @property
    def items(self) -> int:
        return math.prod(self.size)

    @property
    def positions(self) -> Array:
        """The global ids without their offsets: a row of three for each work-item."""
        return np.indices(_in_three(self.size, 1)[::-1].tolist()).reshape(3, -1)[::-1].T


RANGES = (
    Range("ids in one dimension", (96,), (32,)),
    Range("ids in one dimension with an offset", (96,), (32,), (7,)),
    Range("ids in one dimension with a large offset", (96,), (32,), (0x7000_0003,)),
    Range("ids in two dimensions with offsets", (20, 14), (5, 7), (70_001, 2)),
    Range("ids in three dimensions", (8, 10, 10), (4, 5, 2)),
    Range("ids in three dimensions with offsets", (8, 10, 10), (4, 5, 2), (3, 70_001, 11)),
)
# For these the kernel only checks that the ids agree with one another, and counts the work-items.
COUNTED_RANGES = (
    Range("groups that the driver chooses for a prime range", (1009,)),
    Range("groups that the driver chooses in three dimensions", (12, 35, 6), (), (1, 2, 3)),
    Range("more than 65,535 groups along the first dimension", (66_000, 1), (1, 1)),
    Range("more than 65,535 groups along the second dimension", (1, 66_000), (1, 1)),
)
LINEAR = Range("linear ids", (15, 14), (5, 7), (3, 2))
NON_UNIFORM = Range("groups that do not divide the range", (17, 16), (5, 7), (3, 2))


def cases(target: Target) -> Iterator[KernelCase | Skipped]:
    yield from (_case(each, "ids", "ids", _all_ids) for each in RANGES)
    yield from (_case(each, "ids", "ids_agree", _visits) for each in COUNTED_RANGES)
    for each in (LINEAR, NON_UNIFORM):
        if not modern_language(target):
            yield Skipped.before_language(each.name, (2, 0))
        elif (
            each is NON_UNIFORM
            and target.device.properties.get("CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT") is False
        ):
            yield Skipped(each.name, "needs non-uniform work-groups")
        else:
            yield replace(
                _case(each, "linear_ids", "linear_ids", _linear_ids), options=modern_language(target)
            )


def _case(shape: Range, file: str, kernel: str, outputs: Callable[[Range], list[Buffer]]) -> KernelCase:
    def arguments() -> list[Argument]:
        return [np.uint32(shape.items), *outputs(shape)]

    return KernelCase(
        name=shape.name,
        source=read_kernel(file),
        needs=("OpenCL 1.1",),
        kernel=kernel,
        arguments=arguments,
        global_size=shape.size,
        local_size=shape.group or None,
        offset=shape.offset or None,
    )


def _in_three(values: tuple[int, ...], unused: int) -> Array:
    return np.array([*values, unused, unused, unused][:3])


def _output(name: str, shape: Range, values: ArrayLike, columns: list[int]) -> Buffer:
    """Return a buffer that expects, from each work-item, these columns of its row of three values."""
    rows = np.broadcast_to(values, (shape.items, 3))
    return Buffer(name, expected=np.ascontiguousarray(rows[:, columns], np.uint32))


def _all_ids(shape: Range) -> list[Buffer]:
    size, group, offset = _in_three(shape.size, 1), _in_three(shape.group, 1), _in_three(shape.offset, 0)
    by_function = {
        "get_global_id": shape.positions + offset,
        "get_global_size": size,
        "get_global_offset": offset,
        "get_local_id": shape.positions % group,
        "get_local_size": group,
        "get_group_id": shape.positions // group,
        "get_num_groups": size // group,
    }
    # The kernel asks for a fourth value, with a dimension that it learns only when it runs.
    dimensions = [0, 1, 2, shape.items % 3]
    return [
        _output("get_work_dim", shape, len(shape.size), [0]),
        *(_output(name, shape, values, dimensions) for name, values in by_function.items()),
    ]


def _visits(shape: Range) -> list[Buffer]:
    visits = np.zeros(shape.items, np.uint32)
    return [Buffer("the count of work-items whose ids agree", visits, visits + 1)]


def _linear_ids(shape: Range) -> list[Buffer]:
    group = _in_three(shape.group, 1)
    inside = shape.positions % group
    sizes = np.minimum(group, _in_three(shape.size, 1) - (shape.positions - inside))
    return [
        _output("get_global_linear_id", shape, np.arange(shape.items)[:, None], [0]),
        _output("get_local_linear_id", shape, inside[:, 1:2] * sizes[:, :1] + inside[:, :1], [0]),
        _output("get_local_size", shape, sizes, [0, 1]),
        _output("get_enqueued_local_size", shape, group, [0, 1]),
    ]
