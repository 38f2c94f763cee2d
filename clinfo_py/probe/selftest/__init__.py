"""Runs the self-test on one device, in as many workers as there are processors to build with."""

from .device import SelftestOptions, repeat_selftest, run_selftest

__all__ = ["SelftestOptions", "repeat_selftest", "run_selftest"]
