"""What the groups that write their own kernels have in common."""

import math
from string import Template

import numpy as np

from ....units import power_of_two_below
from ..case import Array, read_kernel
from ..inputs import random_bits
from ..scalars import Scalar
from ..target import Target

USUAL_GROUP = 64


def kernel_source(name: str, **values: object) -> str:
    """Return the text of a kernel file, with each $NAME replaced by its value."""
    return Template(read_kernel(name)).substitute(values)


def largest_group(target: Target, dimension: int = 0) -> int:
    """Return the most work-items that the device allows a group to have along one dimension."""
    largest = target.device.integer("CL_DEVICE_MAX_WORK_GROUP_SIZE")
    sizes = target.device.properties.get("CL_DEVICE_MAX_WORK_ITEM_SIZES")
    along = sizes[dimension] if isinstance(sizes, list) and dimension < len(sizes) else largest
    return max(min(largest, int(along)), 1)


def group_size(target: Target, wanted: int = USUAL_GROUP) -> int:
    """Return the largest power of two that is at most `wanted` and that the device allows."""
    return power_of_two_below(min(wanted, largest_group(target)))


def random_array(numbers: np.random.Generator, scalar: Scalar, *shape: int) -> Array:
    """Return integers from their whole range, or floats that are whole numbers from -8 to 8."""
    if scalar.is_float:
        return numbers.integers(-8, 9, shape).astype(scalar.dtype)
    return random_bits(numbers, scalar, math.prod(shape)).reshape(shape)


def modern_language(target: Target) -> str:
    """Return the build option for OpenCL C 3.0, or else for 2.0, or nothing if the device has neither."""
    return target.language_option((3, 0)) or target.language_option((2, 0))


def feature_needs(target: Target, *features: str) -> tuple[str, ...]:
    """Return the needs of a case that uses features which OpenCL C 2.0 demands and 3.0 makes optional."""
    return () if target.has_language((2, 0)) and not target.has_language((3, 0)) else features
