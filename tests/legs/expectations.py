"""Prints a checksum of what each case of the self-test gives a device and expects of it.

Usage: python -m tests.legs.expectations DUMP [every]
"""

import dataclasses
import json
import sys
import zlib

import numpy as np

from clinfo_py import load
from clinfo_py.defaults import GROUPS
from clinfo_py.worker.selftest.case import HostCase, KernelCase
from clinfo_py.worker.selftest.expressions import ExpressionCase

from .kernel_runner import chosen_cases


def content(value):
    """Its bytes, with every NaN made alike: processors differ in the sign that they give one."""
    if isinstance(value, np.ndarray | np.generic):
        return (np.where(np.isnan(value), np.nan, value) if value.dtype.kind == "f" else value).tobytes()
    if dataclasses.is_dataclass(value):
        return content(list(vars(value).values()))
    if isinstance(value, list | tuple):
        return b"".join(map(content, value))
    return b"" if callable(value) else repr(value).encode()


def data_of(case):
    match case:
        case ExpressionCase():
            return list(case.forms())
        case KernelCase():
            return case.arguments()
        case HostCase():
            return list(case.parameters.values())


if __name__ == "__main__":
    report = load(sys.argv[1])
    with np.errstate(all="ignore"):
        sums = {
            f"{group}: {case.name}": zlib.crc32(content([case.source, data_of(case)]))
            for group in GROUPS
            for case in chosen_cases(report, group, "every" in sys.argv[2:])[1]
        }
    print(json.dumps(sums))
