"""Prints two checksums for each case of the self-test: of its inputs, and of those with what it expects.

Usage: python -m tests.legs.expectations DUMP [every]
"""

import dataclasses
import json
import sys
import zlib

import numpy as np

from clinfo_py import load
from clinfo_py.defaults import GROUPS
from clinfo_py.worker.selftest.case import Buffer, HostCase, KernelCase
from clinfo_py.worker.selftest.expressions import ExpressionCase

from .kernel_runner import chosen_cases


def content(value, left_out):
    """Its bytes, with every NaN made alike: processors differ in the sign that they give one."""
    if isinstance(value, np.ndarray | np.generic):
        return (np.where(np.isnan(value), np.nan, value) if value.dtype.kind == "f" else value).tobytes()
    if dataclasses.is_dataclass(value):
        # What a buffer expects within a tolerance may differ in its last bits.
        left_out = "expected" if isinstance(value, Buffer) and value.tolerance else left_out
        return content([each for name, each in vars(value).items() if name != left_out], left_out)
    if isinstance(value, list | tuple):
        return b"".join(content(each, left_out) for each in value)
    return b"" if callable(value) else repr(value).encode()


def data_of(case):
    match case:
        case ExpressionCase():
            return list(case.forms())
        case KernelCase():
            return case.arguments()
        case HostCase():
            return list(case.parameters.values())


def checksums(case):
    data = [case.source, data_of(case)]
    return [zlib.crc32(content(data, left_out)) for left_out in ("expected", None)]


if __name__ == "__main__":
    report = load(sys.argv[1])
    with np.errstate(all="ignore"):
        sums = {
            f"{group}: {case.name}": checksums(case)
            for group in GROUPS
            for case in chosen_cases(report, group, "every" in sys.argv[2:])[1]
        }
    print(json.dumps(sums))
