"""The basic operations in each floating-point type, compared with the host's."""

from typing import Any

import numpy as np

from ...properties.query import strings
from ...protocol import RunTrial
from ...report import Trial
from ..channel import step
from ..failures import WrongData
from ..runtime.patterns import Pattern
from ..runtime.session import Session

COUNT = 1024
# In the order of operations.cl: the host's function, and the ulp by which a device that rounds to nearest may
# differ from it. Those of division and square root are the embedded profile's, the widest that OpenCL allows.
OPERATIONS: dict[str, tuple[Any, int]] = {
    "{} + {}": (np.add, 0),
    "{} - {}": (np.subtract, 0),
    "{} * {}": (np.multiply, 0),
    "{} / {}": (np.divide, 3),
    "sqrt(fabs({}))": (lambda a, b: np.sqrt(np.abs(a)), 4),
}


def try_float(session: Session, task: RunTrial) -> Trial:
    return _try_type(session, "float", np.dtype(np.float32), "CL_DEVICE_SINGLE_FP_CONFIG")


def try_double(session: Session, task: RunTrial) -> Trial:
    return _try_type(session, "double", np.dtype(np.float64), "CL_DEVICE_DOUBLE_FP_CONFIG")


def try_half(session: Session, task: RunTrial) -> Trial:
    return _try_type(session, "half", np.dtype(np.float16), "CL_DEVICE_HALF_FP_CONFIG")


def _try_type(session: Session, scalar: str, dtype: np.dtype[Any], configuration: str) -> Trial:
    # Of either sign, from 1 to 8, and with every bit of the fraction in use. No result is then subnormal.
    high, low, signs = Pattern.random().words(0, 6 * COUNT * 4).reshape(3, 2, COUNT)
    magnitudes = 1 + 7 * (high + low / 2**32) / 2**32
    operands = np.where(signs >> 31, -magnitudes, magnitudes).astype(dtype)
    expected = np.array([operation(*operands) for operation, _ in OPERATIONS.values()], dtype)
    results = session.buffers.holding(np.full_like(expected, np.nan))
    arguments = (session.buffers.holding(operands), results)
    kernel = session.programs.kernel("operate", "precisions", "operations", SCALAR=scalar)
    kernel.group = min(kernel.group, 1 << kernel.largest_group(session.queue).bit_length() - 1)
    step("clEnqueueNDRangeKernel")
    kernel.launch(session.queue, (COUNT // kernel.group, 1), *arguments)
    found = session.buffers.read(results).view(dtype).reshape(expected.shape)

    rounds_to_nearest = "CL_FP_ROUND_TO_NEAREST" in strings(session.device.properties, configuration)
    allowed = np.array([[ulp + (not rounds_to_nearest)] for _, ulp in OPERATIONS.values()])
    with np.errstate(all="ignore"):
        is_right = abs(found.astype(float) - expected) <= allowed * np.spacing(abs(expected)).astype(float)
    if not is_right.all():
        row, item = np.argwhere(~is_right)[0]
        example = list(OPERATIONS)[row].format(*operands[:, item])
        raise WrongData(
            f"{(~is_right).sum()} of {is_right.size} results are wrong: "
            f"for {example} expected {expected[row, item]}, found {found[row, item]}"
        )
    return Trial("passed", f"{len(OPERATIONS)} operations on {COUNT} pairs")
