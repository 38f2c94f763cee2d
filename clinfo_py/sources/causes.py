"""Tells what a device lacks for a file: a feature that it uses, or room for one of its kernels."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..properties.query import strings
from ..report import Device
from ..report.builds import BuiltKernel, Cause, LogEntry
from ..units import format_size
from . import spirv

WIDTHS = r"(?:2|3|4|8|16)?"
# NVIDIA's driver adds one aligned byte to a kernel's local memory, and launches it all the same.
NVIDIA_PADDINGS = {1 << power for power in range(8)}


class Feature(NamedTuple):
    """`sign` is in an error that comes of its absence. A SPIR-V module that uses it has `capability`."""

    name: str
    words: str
    sign: str
    capability: int


def _float_sign(name: str, bits: int) -> str:
    """Return a pattern for the errors about an absent type. The names of a user's variables do not match."""
    return (
        rf"(?:_khr_|_amd_|__opencl_c_|__|(?<![\w']))fp{bits}\b|\bFloat{bits}\b|(?i:{name}.precision)"
        rf"|(?:unknown type name|undeclared identifier|function) '(?:as_|convert_)?{name}{WIDTHS}(?:_rt.)?'"
        rf"|type '(?:__private |const )*{name}{WIDTHS}'.* (?:requires|is not allowed|is not supported)"
    )


FEATURES = (
    Feature("fp64", "double precision (fp64)", _float_sign("double", 64), spirv.FLOAT64),
    Feature("fp16", "half precision (fp16)", _float_sign("half", 16), spirv.FLOAT16),
    Feature(
        "images", "images", r"__opencl_c_images|(?i:images? (?:are|is) not supported)", spirv.IMAGE_BASIC
    ),
)
EXTENSION = re.compile(r"\bcl_(?:khr|ext|amd|nv|intel|arm|qcom|img)_\w+")
# Limits that a compiler enforces itself, as NVIDIA's and AMD's do.
LIMIT_SIGNS = {
    "local memory": r"too much shared data|local memory (?:limit exceeded|\([0-9]+\) exceeds limit)",
    "constant memory": r"too much (?:global )?constant data",
    "private memory": r"too much local data|stack (?:frame )?size .*exceed",
    "room for arguments": r"too much parameter space|[Ff]ormal parameter space overflowed",
}
INTERNAL_ERROR = re.compile(r"(?i:internal (?:compiler )?error)|LLVM ERROR|Cannot select|error in backend")


def has_internal_error(log: Sequence[LogEntry]) -> bool:
    """Return whether the compiler says that it has failed itself."""
    return any(INTERNAL_ERROR.search(each.message) for each in log if not each.file)


def lack_in_log(device: Device, log: Sequence[LogEntry]) -> tuple[Cause, str] | None:
    """Return the cause of a failed build and its words, if the log shows something that the device lacks."""
    errors = "\n".join(each.message for each in log if each.severity == "error")
    for feature in FEATURES:
        if feature.name not in device.features and re.search(feature.sign, errors):
            return "feature", f"it uses {feature.words}, which the device lacks"
    offered = strings(device.properties, "CL_DEVICE_EXTENSIONS")
    if missing := [name for name in EXTENSION.findall(errors) if name not in offered]:
        return "feature", f"it uses {missing[0]}, which the device lacks"
    for what, sign in LIMIT_SIGNS.items():
        if re.search(sign, errors):
            return "limit", f"it needs more {what} than the device has"
    return None


def lack_for_module(device: Device, module: spirv.Module) -> str | None:
    """Return, in words, a feature that a SPIR-V module declares and the device lacks."""
    lacking = (
        each
        for each in FEATURES
        if each.capability in module.capabilities and each.name not in device.features
    )
    return next((f"it uses {each.words}, which the device lacks" for each in lacking), None)


def excesses(device: Device, kernel: BuiltKernel) -> Iterator[str]:
    """Yield, in words, each thing of which a kernel needs more than the device has."""
    local = device.integer("CL_DEVICE_LOCAL_MEM_SIZE")
    is_nvidia = device.platform == "NVIDIA CUDA"
    is_rusticl = device.platform == "rusticl"
    counts_twice = is_rusticl and device.text("CL_DRIVER_VERSION").startswith("22.")
    needed = (kernel.local_memory or 0) // (2 if counts_twice else 1)
    excess = needed - local
    if local and excess > 0 and not (is_nvidia and excess in NVIDIA_PADDINGS):
        yield f"needs {_size(needed)} of local memory, and the device has {_size(local)}"
    if not kernel.required_group_size:
        return
    required = f"requires work-groups of {' x '.join(map(str, kernel.required_group_size))}"
    items, most = math.prod(kernel.required_group_size), device.integer("CL_DEVICE_MAX_WORK_GROUP_SIZE")
    told = device.properties.get("CL_DEVICE_MAX_WORK_ITEM_SIZES")
    sides = [each for each in told if isinstance(each, int)] if isinstance(told, list) else []
    # These two tell a kernel's best size as its largest, and launch larger groups.
    understates = is_nvidia or is_rusticl
    if most and items > most:
        yield f"{required}, and the device allows {most} work-items"
    elif any(wanted > side for wanted, side in zip(kernel.required_group_size, sides, strict=False)):
        yield f"{required}, and the device allows {' x '.join(map(str, sides))}"
    elif kernel.max_group_size and items > kernel.max_group_size and not understates:
        yield f"{required}, and the device allows this kernel {kernel.max_group_size} work-items"


def _size(size: int) -> str:
    """Return a size that is never rounded to the limit which it exceeds."""
    return f"{size} B" if size % 1024 else format_size(size)
