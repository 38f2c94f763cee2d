"""Each advertised extension and feature of OpenCL C, in its smallest use."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyopencl as cl

from ...case import Argument, Array, Buffer, Case, HostCase, KernelCase, Skipped
from ...target import Target
from ..common import feature_needs, modern_language
from ..transfers import Comparisons, Kernels, holding, launch, read
from . import feature_objects

X = 7
CELL_RESULTS = {"add": 13, "max": 10}
SPACES = ("global", "local")


class Feature(NamedTuple):
    """`body` runs in one work-item, with the int x = 7, and must set v[0] to `result`. v holds 0 to 15.

    A modern one is built as OpenCL C 2.0 or later. One that is in 2.0 is there without being advertised.
    """

    name: str
    body: str
    result: int
    declarations: str = ""
    is_modern: bool = False
    is_in_2_0: bool = False


def _ordered_atomic(name: str, order: str, scope: str) -> Feature:
    call = (
        f"atomic_fetch_add_explicit((global atomic_int *)cell, x, memory_order_{order}, memory_scope_{scope})"
    )
    return Feature(name, _on_cell("global", "int", call), CELL_RESULTS["add"], is_modern=True, is_in_2_0=True)


def _old_atomic(name: str, space: str, kind: str, function: str) -> Feature:
    return Feature(name, _on_cell(space, kind, f"atom_{function}(cell, ({kind})x)"), CELL_RESULTS[function])


def _float_atomic(name: str, space: str, kind: str, function: str) -> Feature:
    arguments = f"({space} atomic_{kind} *)cell, ({kind})x, memory_order_relaxed, memory_scope_work_group"
    body = _on_cell(space, kind, f"atomic_fetch_{function}_explicit({arguments})")
    return Feature(name, body, CELL_RESULTS[function], is_modern=True)


def _on_cell(space: str, kind: str, call: str) -> str:
    """Return a body that calls an atomic function on a cell that holds 3, and adds its old and new values."""
    address = "&own" if space == "local" else f"(global {kind} *)v + 2"
    return f"local {kind} own; {space} {kind} *cell = {address}; *cell = 3; v[0] = {call}; v[0] += *cell;"


DOUBLES = "v[0] = ((double)x + 0x1p40) - 0x1p40;"
FEATURES = (
    Feature("cl_khr_fp64", DOUBLES, X),
    Feature(
        "cl_khr_fp16",
        "global half *h = (global half *)v + 4; h[x] = x; h[0] = h[7] * (half)1.5f; v[0] = 2 * h[0];",
        21,
    ),
    Feature(
        "cl_khr_byte_addressable_store",
        "((global char *)v)[x - 7] = x; v[0] = ((global char *)v)[v[1] - 1];",
        X,
    ),
    *(_old_atomic(f"cl_khr_{space}_int32_base_atomics", space, "int", "add") for space in SPACES),
    *(_old_atomic(f"cl_khr_{space}_int32_extended_atomics", space, "int", "max") for space in SPACES),
    _old_atomic("cl_khr_int64_base_atomics", "global", "long", "add"),
    _old_atomic("cl_khr_int64_extended_atomics", "global", "long", "max"),
    Feature("cl_khr_extended_bit_ops", "v[0] = bitfield_extract_unsigned(bit_reverse(x), 28, 4);", 14),
    Feature("cl_khr_subgroups", "v[0] = sub_group_reduce_add(x);", X, is_modern=True),
    Feature("__opencl_c_fp64", DOUBLES, X, is_modern=True),
    Feature("__opencl_c_int64", "v[0] = ((long)x << 40) / (1l << 39);", 14, is_modern=True),
    Feature("__opencl_c_subgroups", "v[0] = sub_group_reduce_add(x);", X, is_modern=True),
    Feature(
        "__opencl_c_work_group_collective_functions",
        "v[0] = work_group_reduce_add(x);",
        X,
        is_modern=True,
        is_in_2_0=True,
    ),
    Feature(
        "__opencl_c_generic_address_space",
        "local int shared; int own = 100; shared = 20; int *any[] = {v + x, &shared, &own}; v[0] = 0;\n"
        "    for (int i = 0; i < v[3]; i++) v[0] += *any[i];",
        127,
        is_modern=True,
        is_in_2_0=True,
    ),
    Feature(
        "__opencl_c_program_scope_global_variables",
        "kept[x - 7] = x; v[0] = kept[v[1] - 1] + kept[v[1]];",
        47,
        "global int kept[2] = {30, 40};",
        is_modern=True,
        is_in_2_0=True,
    ),
    _ordered_atomic("__opencl_c_atomic_order_acq_rel", "acq_rel", "work_group"),
    _ordered_atomic("__opencl_c_atomic_order_seq_cst", "seq_cst", "work_group"),
    _ordered_atomic("__opencl_c_atomic_scope_device", "relaxed", "device"),
    _ordered_atomic("__opencl_c_atomic_scope_all_devices", "relaxed", "all_svm_devices"),
    *(
        _float_atomic(f"__opencl_c_ext_fp{bits}_{space}_atomic_{part}", space, kind, function)
        for bits, kind in ((32, "float"), (64, "double"))
        for space in SPACES
        for part, function in (("add", "add"), ("min_max", "max"))
    ),
    Feature(
        "__opencl_c_integer_dot_product_input_4x8bit",
        "v[0] = dot((char4)((char)x, 2, -3, 4), (char4)(10, 20, 30, 1));",
        24,
        is_modern=True,
    ),
    Feature(
        "__opencl_c_integer_dot_product_input_4x8bit_packed",
        "v[0] = dot_4x8packed_uu_uint(0x01020300u + x, 0x0a0a0a0au);",
        130,
        is_modern=True,
    ),
)
USED_BY_OTHER_CASES = {"__opencl_c_images", "__opencl_c_3d_image_writes"}

KERNEL = """\
{declarations}
kernel void use_{name}(int x, global int *v)
{{
    {body}
}}
"""


def cases(target: Target) -> Iterator[Case | Skipped]:
    yield from (_use(target, feature) for feature in FEATURES)
    with_objects = list(feature_objects.cases(target))
    yield from with_objects
    used = {each.name for each in FEATURES} | {each.name for each in with_objects} | USED_BY_OTHER_CASES
    yield from _macros(target, used)


def _use(target: Target, feature: Feature) -> KernelCase:
    def arguments() -> list[Argument]:
        return [
            np.int32(X),
            Buffer("v", np.arange(16, dtype=np.int32), np.array([feature.result], np.int32), first),
        ]

    return KernelCase(
        name=feature.name,
        source=KERNEL.format(
            name=feature.name.strip("_"), body=feature.body, declarations=feature.declarations
        ),
        options=modern_language(target) if feature.is_modern else "",
        needs=feature_needs(target, feature.name) if feature.is_in_2_0 else (feature.name,),
        cost=120,
        kernel=f"use_{feature.name.strip('_')}",
        arguments=arguments,
        global_size=(1,),
    )


def first(values: Array) -> Array:
    return values[:1]


def _macros(target: Target, used: set[str]) -> Iterator[Case | Skipped]:
    """Yield a case that each listed feature is also a macro, and a skip for each that no case uses."""
    name = "a macro for each feature"
    if not target.has_language((3, 0)):
        yield Skipped.before_language(name, (3, 0))
        return
    listed = sorted(each for each in target.advertised if re.fullmatch(r"__opencl_c_\w+", each, re.ASCII))
    yield from (Skipped(each, "is a feature that no case uses") for each in listed if each not in used)
    lines = (f"#ifdef {each}\n    defined[{index}] = 1;\n#endif\n" for index, each in enumerate(listed))
    yield HostCase(
        name=name,
        source=f"kernel void macros(global int *defined)\n{{\n{''.join(lines)}}}\n",
        options=modern_language(target),
        run=find_macros,
        parameters={"names": listed},
    )


def find_macros(queue: cl.CommandQueue, kernels: Kernels, names: list[str]) -> Comparisons:
    defined = np.zeros(len(names) + 1, np.int32)
    buffer = holding(queue, defined)
    launch(queue, kernels["macros"], (1,), None, buffer)
    for name, found in zip(names, read(queue, buffer, defined), strict=False):
        yield f"whether {name} is defined", 1, found
