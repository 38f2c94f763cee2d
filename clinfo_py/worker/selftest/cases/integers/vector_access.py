"""vload and vstore in each address space, at addresses that are aligned for a scalar only."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...case import Argument, Array, Buffer, Case, KernelCase
from ...scalars import FLOAT, FLOATS, INTEGERS, STORED_HALF, Scalar, suffix
from ...target import Target

ITEMS = 4
# The elements that one work-item has for one access: room for the second vector of 16, and some to spare.
ROW = 48


@dataclass(frozen=True)
class Access:
    """A pair of functions such as vload4 and vstore4, which count offsets in steps of `stride`."""

    load: str
    store: str
    width: int
    stride: int
    start: int = 1


def cases(target: Target) -> Iterator[Case]:
    for scalar in INTEGERS + FLOATS:
        accesses = [Access(f"vload{width}", f"vstore{width}", width, width) for width in target.widths[1:]]
        yield _case(target, scalar.name, scalar, scalar, accesses)


def half_storage_case(target: Target) -> Case:
    accesses = [
        Access(f"vload_half{suffix(width)}", f"vstore_half{suffix(width)}", width, width)
        for width in target.widths
    ]
    accesses += [
        Access(f"vloada_half{width}", f"vstorea_half{width}", width, 4 if width == 3 else width, start=0)
        for width in target.widths[1:]
    ]
    return _case(target, "stored_half", STORED_HALF, FLOAT, accesses)


def _case(target: Target, label: str, stored: Scalar, loaded: Scalar, accesses: list[Access]) -> Case:
    name = f"vload and vstore of {label.replace('_', ' ')} in each address space"
    return KernelCase(
        name=name,
        source=_source(f"access_{label}", stored, loaded, accesses),
        kernel=f"access_{label}",
        arguments=partial(_arguments, target, name, stored, accesses),
        global_size=(ITEMS,),
        local_size=(1,),
        needs=loaded.needs,
        cost=500,
    )


def _source(kernel: str, stored: Scalar, loaded: Scalar, accesses: list[Access]) -> str:
    """Return a kernel that copies the second vector of a row from one address space to the next."""
    element = "half" if stored is STORED_HALF else stored.name
    lines = []
    for number, each in enumerate(accesses):
        row = f"(i * {len(accesses)} + {number}) * {ROW}"
        lines += [f"{{\n        {loaded.vector(each.width)} v;"]
        for source, pointer, destination, target in (
            ("global const", f"in + {row}", "local", "shared"),
            ("constant", f"fixed + {row}", "private", "own"),
            ("local", "shared", "global", f"through_local + {row}"),
            ("private", "own", "global", f"through_private + {row}"),
        ):
            lines += [
                f"    v = {each.load}(offset, ({source} {element} *)({pointer}) + {each.start});",
                f"    {each.store}(v, offset, ({destination} {element} *)({target}) + {each.start});",
            ]
        lines += ["}"]
    body = "\n    ".join(lines)
    array = f"[{ROW}] __attribute__((aligned(32)))"
    return f"""kernel void {kernel}(global const {stored.name} *in, constant {stored.name} *fixed,
    global {stored.name} *through_local, global {stored.name} *through_private, uint offset)
{{
    local {stored.name} shared{array};
    {stored.name} own{array};
    const uint i = get_global_id(0);
    {body}
}}
"""


def _arguments(target: Target, name: str, stored: Scalar, accesses: list[Access]) -> list[Argument]:
    shape = (3, ITEMS, len(accesses), ROW)
    first, second, around = target.random(name).integers(1, 128, shape).astype(stored.dtype)
    copied, padding = np.zeros((2, *shape[1:]), bool)
    for number, each in enumerate(accesses):
        start = each.start + each.stride
        copied[:, number, start : start + each.width] = True
        padding[:, number, start + each.width : start + each.stride] = True
    clear = partial(without_padding, padding)
    return [
        Buffer("in", first),
        Buffer("fixed", second),
        Buffer("through_local", around, clear(np.choose(copied, [around, first])), clear),
        Buffer("through_private", around, clear(np.choose(copied, [around, second])), clear),
        np.uint32(1),
    ]


def without_padding(padding: Array, values: Array) -> Array:
    """Clear the element after each vstorea_half3, which the specification does not clearly protect."""
    values[padding] = 0
    return values
