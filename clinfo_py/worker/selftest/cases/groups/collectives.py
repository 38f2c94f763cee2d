"""The functions that a whole work-group or sub-group computes together.

A driver may divide a work-group into sub-groups as it likes. So each work-item reports its team and its
place there, and the host computes each function for the teams that it was told of.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from ...case import Array, HostCase
from ...scalars import DOUBLE, FLOAT, INT, LONG, UINT, ULONG, Scalar
from ...target import Target
from ..common import feature_needs, kernel_source, largest_group, modern_language, random_array
from ..transfers import Comparisons, Kernels, holding, launch, read

GROUPS = 4
# Leaves the last sub-group incomplete, whatever its size.
UNEVEN_GROUP = 75
TYPES = (INT, UINT, LONG, ULONG, FLOAT, DOUBLE)


def reduced(x: Array, operation: np.ufunc) -> Array:
    return np.full_like(x, operation.reduce(x))


def inclusive(x: Array, operation: np.ufunc) -> Array:
    return operation.accumulate(x).astype(x.dtype)


def exclusive(x: Array, operation: np.ufunc) -> Array:
    low, high = (-np.inf, np.inf) if x.dtype.kind == "f" else (np.iinfo(x.dtype).min, np.iinfo(x.dtype).max)
    identity = high if operation is np.minimum else low if operation is np.maximum else 0
    return np.append(np.array(identity, x.dtype), inclusive(x, operation)[:-1])


def voted(x: Array, operation: np.ufunc) -> Array:
    return np.full_like(x, operation.reduce(x > 0))


def counted(x: Array, scan: Callable[[Array, np.ufunc], Array]) -> Array:
    return scan((x > 0).astype(x.dtype), np.add)


def among_positive(x: Array, operation: np.ufunc) -> Array:
    found = np.zeros_like(x)
    found[x > 0] = inclusive(x[x > 0], operation)
    return found


def taken(x: Array, place: int) -> Array:
    return np.full_like(x, x[place])


def shifted(x: Array, distance: int) -> Array:
    return x[np.clip(np.arange(len(x)) + distance, 0, len(x) - 1)]


# A call on the value x, of the work-item at `place` among `size`; how the host computes it; a last argument.
Call = tuple[str, Callable[..., Array], object]

OPERATIONS = {"add": np.add, "min": np.minimum, "max": np.maximum}
SCANS = {"reduce": reduced, "scan_inclusive": inclusive, "scan_exclusive": exclusive}


def _core_calls(team: str) -> list[Call]:
    return [
        *(
            (f"{team}_{scan_name}_{name}(x)", scan, operation)
            for scan_name, scan in SCANS.items()
            for name, operation in OPERATIONS.items()
        ),
        (f"{team}_broadcast(x, size - 1)", taken, -1),
        (f"!!{team}_any(x > 0)", voted, np.logical_or),
        (f"!!{team}_all(x > 0)", voted, np.logical_and),
    ]


EXTENSION_CALLS: dict[str, Sequence[Call]] = {
    "cl_khr_subgroup_shuffle": [("sub_group_shuffle(x, size - 1 - place)", np.flip, 0)],
    "cl_intel_subgroups": [("intel_sub_group_shuffle(x, (place + 1) % size)", np.roll, -1)],
    "cl_khr_subgroup_shuffle_relative": [
        ("select(sub_group_shuffle_up(x, 1), x, -(place == 0))", shifted, -1),
        ("select(sub_group_shuffle_down(x, 1), x, -(place == size - 1))", shifted, 1),
    ],
    "cl_khr_subgroup_ballot": [
        ("sub_group_broadcast_first(x)", taken, 0),
        ("sub_group_ballot_bit_count(sub_group_ballot(x > 0))", counted, reduced),
        ("sub_group_ballot_exclusive_scan(sub_group_ballot(x > 0))", counted, exclusive),
    ],
    "cl_khr_subgroup_non_uniform_vote": [
        ("!!sub_group_non_uniform_any(x > 0)", voted, np.logical_or),
        ("!!sub_group_non_uniform_all(x > 0)", voted, np.logical_and),
    ],
    "cl_khr_subgroup_non_uniform_arithmetic": [
        ("sub_group_non_uniform_reduce_xor(x)", reduced, np.bitwise_xor),
        ("x > 0 ? sub_group_non_uniform_scan_inclusive_add(x) : 0", among_positive, np.add),
    ],
}


class Team(NamedTuple):
    """The OpenCL C for the number of a work-item's team, its place there, and the team's size."""

    number: str
    place: str
    size: str


WORK_GROUP = Team("get_group_id(0)", "get_local_id(0)", "get_local_size(0)")
SUB_GROUP = Team(
    "get_group_id(0) * get_num_sub_groups() + get_sub_group_id()",
    "get_sub_group_local_id()",
    "get_sub_group_size()",
)


def cases(target: Target) -> Iterator[HostCase]:
    work_groups = feature_needs(target, "__opencl_c_work_group_collective_functions")
    # OpenCL C 3.0 has sub-groups as a feature, and 2.0 as an extension.
    sub_groups = "__opencl_c_subgroups" if target.has_language((3, 0)) else "cl_khr_subgroups"
    for scalar in TYPES:
        yield _case(target, "work_group", WORK_GROUP, scalar, _core_calls("work_group"), work_groups)
        yield _case(target, "sub_group", SUB_GROUP, scalar, _core_calls("sub_group"), (sub_groups,))
    for extension, calls in EXTENSION_CALLS.items():
        yield _case(target, extension, SUB_GROUP, INT, calls, (sub_groups, extension))
    passing: Call = (
        "pass_on(x, shared + get_sub_group_id() * get_max_sub_group_size(), place, size)",
        np.roll,
        -1,
    )
    yield _case(target, "sub_group_barrier", SUB_GROUP, INT, [passing], (sub_groups,), PASS_ON)


PASS_ON = """\
int pass_on(int x, local int *shared, uint place, uint size)
{
    shared[place] = x;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    return shared[(place + 1) % size];
}
"""


def _case(
    target: Target,
    name: str,
    team: Team,
    scalar: Scalar,
    calls: Sequence[Call],
    needs: tuple[str, ...],
    *common: str,
) -> HostCase:
    size = min(UNEVEN_GROUP, largest_group(target))
    values = random_array(target.random(name), scalar, GROUPS, size)
    if scalar.is_signed and not scalar.is_float:
        values >>= 7  # Sums must not overflow.
    # In these two groups the votes are unanimous.
    values[0], values[1] = np.maximum(values[0], 1), np.minimum(values[1], 0)
    kernel = f"together_{name}_{scalar.name}"
    lines = (f"    results[{row} * get_global_size(0) + item] = {call[0]};" for row, call in enumerate(calls))
    return HostCase(
        name=f"{name} functions on {scalar.name}",
        source=kernel_source(
            "collectives", NAME=kernel, T=scalar.name, CALLS="\n".join(lines), **team._asdict()
        ),
        common=common,
        options=modern_language(target),
        needs=(*needs, *scalar.needs),
        run=compute_together,
        parameters={"name": kernel, "values": values, "calls": calls},
    )


def compute_together(
    queue: cl.CommandQueue, kernels: Kernels, name: str, values: Array, calls: Sequence[Call]
) -> Comparisons:
    x, size = values.ravel(), values.shape[1]
    reports, results = np.zeros((3, x.size), np.uint32), np.full((len(calls), x.size), 77, x.dtype)
    buffers = [holding(queue, each) for each in (x, reports, results)]
    launch(queue, kernels[name], (x.size,), (size,), *buffers, cl.LocalMemory(8 * size))
    (numbers, places, sizes), results = read(queue, buffers[1], reports), read(queue, buffers[2], results)
    for number in np.unique(numbers):
        members = np.flatnonzero(numbers == number)
        members = members[np.argsort(places[members])]
        yield f"the ids within team {number}", np.arange(len(members)), places[members]
        yield f"the size of team {number}", len(members), sizes[members]
        yield f"the work-group of each member of team {number}", members[0] // size, members // size
        for (call, function, argument), found in zip(calls, results, strict=True):
            yield f"{call} for x = {x[members].tolist()}", function(x[members], argument), found[members]
