"""Finds how much work one command may take."""

from collections.abc import Callable

from ...units import power_of_two_below
from .tuning import LARGEST_COMMAND, LONGEST_COMMAND

GROWTH = 8


def calibrate(
    seconds_for: Callable[[int], float], smallest: int, largest: int, longest: float = LONGEST_COMMAND
) -> tuple[int, float]:
    """Return the length of the longest command that ends within `longest` seconds, and its duration.

    The length is `largest`, or `smallest` times a power of two.
    """
    largest = min(largest, LARGEST_COMMAND)
    length = min(smallest, largest)
    # The first run may include compiling the kernel.
    seconds_for(length)
    while True:
        seconds = seconds_for(length)
        if length == largest:
            return length, seconds
        if seconds > longest / 2:
            # One interruption must not decide the length of every command.
            seconds = min(seconds, seconds_for(length))
        factor = min(power_of_two_below(longest / seconds), GROWTH)
        if factor == 1:
            return length, seconds
        length = min(length * factor, largest)
