"""The geometry of a fleet's histograms. Those of a model share one axis, in percent of the median."""

import math
from itertools import pairwise
from typing import NamedTuple

from ...report.fleet import ModelFigures, Spread
from .charts import Axis

# The axis spans at least this much on either side, so that figures which agree look it.
LEAST_MARGIN = 10
# A figure beyond this is drawn at the axis's end, so that it does not squeeze all the others.
FARTHEST = 300
# Percentages of a histogram's height and width, below which a bar could not be seen.
LOWEST_BAR, NARROWEST_BAR = 12, 0.5


class Bar(NamedTuple):
    left: float
    width: float
    height: float


class Histograms(NamedTuple):
    axis: Axis
    bars: dict[str, list[Bar]]


def histograms(model: ModelFigures) -> Histograms:
    shares = [
        100 * value / each.median for each in model.figures.values() for value in (each.lowest, each.highest)
    ]
    shares += [100 - LEAST_MARGIN, 100 + LEAST_MARGIN]
    axis = Axis(10 * math.floor(min(shares) / 10), 10 * math.ceil(min(max(shares), FARTHEST) / 10))
    return Histograms(axis, {test: _bars(spread, axis) for test, spread in model.figures.items()})


def _bars(spread: Spread, axis: Axis) -> list[Bar]:
    step, tallest = (spread.highest - spread.lowest) / len(spread.histogram), max(spread.histogram)
    edges = [
        axis.place(100 * (spread.lowest + index * step) / spread.median)
        for index in range(len(spread.histogram) + 1)
    ]
    return [
        Bar(left, round(max(right - left, NARROWEST_BAR), 1), round(max(100 * devices / tallest, LOWEST_BAR)))
        for (left, right), devices in zip(pairwise(edges), spread.histogram, strict=True)
        if devices
    ]
