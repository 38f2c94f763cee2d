"""The host's arithmetic and the thinning of the time series, which no short run can show whole."""

from fractions import Fraction

import numpy as np
import pytest

from clinfo_py import to_json
from clinfo_py.probe.series import KEPT_READINGS, MOST_SAMPLES, Series
from clinfo_py.report import Device, Health, Platform, Report
from clinfo_py.report.stress import Sample, Stress
from clinfo_py.worker.stress.reference import square_plus


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_hosts_fused_multiply_add_is_the_exact_result_rounded_once(dtype):
    addend = dtype(np.float32(-1.9))
    random = np.random.default_rng(1)
    # Squares that nearly cancel the addend, and those that lie about halfway between two results.
    cancelling = np.sqrt(-addend) + np.arange(-200, 200) * np.finfo(dtype).eps
    halfway = np.sqrt((np.arange(600) + 0.5) * np.finfo(dtype).eps)
    values = np.concatenate([random.uniform(-1.9, 1.9, 1000), cancelling, halfway, [0]]).astype(dtype)
    found = square_plus(values, addend)
    for value, result in zip(values, found, strict=True):
        exact = Fraction(float(value)) ** 2 + Fraction(float(addend))
        neighbours = (result, np.nextafter(result, dtype(9)), np.nextafter(result, dtype(-9)))
        own, *others = (abs(Fraction(float(each)) - exact) for each in neighbours)
        assert own < min(others) or (own == min(others) and not result.view(f"u{result.itemsize}") % 2)
    assert (found != values * values + addend).any()


def test_a_long_series_stays_small_and_keeps_its_peaks_and_its_ends():
    # The fullest that a series gets, with every reading at a length that no card exceeds.
    seconds = 8 * MOST_SAMPLES - 9
    usual = dict.fromkeys(KEPT_READINGS, 123456) | {"temperature": 60, "throttling": ("power-cap",)}
    series = Series(seconds)
    for second in range(1, seconds):
        odd = {"temperature": 88, "throttling": ("thermal",)} if second == 4321 else {}
        series.add(Sample(second, 5e13 if second <= 60 else 4e13, second % 20 == 0, Health(**usual | odd)))
    device = Device("0:0", 0, "card", stress=Stress("completed", seconds, samples=series.samples))
    assert len(to_json(Report(format_version=1, platforms=(Platform(0, "", devices=(device,)),)))) < 1.8e6
    assert len(series.samples) == MOST_SAMPLES - 1
    (peak,) = (each for each in series.samples if each.health.temperature == 88)
    assert (0 <= peak.time - 4321 < 8, peak.health.throttling) == (True, ("power-cap", "thermal"))
    assert (series.first_rate, series.last_rate, series.throttled_seconds["thermal"]) == (5e13, 4e13, 0)
