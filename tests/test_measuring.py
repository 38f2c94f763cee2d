"""The arithmetic behind the figures, at sizes and timings that a test machine cannot provide."""

import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinfo_py.worker.benchmarks import timing
from clinfo_py.worker.benchmarks.timing import Timing
from clinfo_py.worker.runtime.calibration import calibrate
from clinfo_py.worker.runtime.patterns import BLOCK_BYTES, RANDOM, Pattern

GIB = 1 << 30
seeds = st.integers(0, 2**32 - 1)


@given(seeds, st.integers(1, 5000))
def test_a_patterns_total_is_the_sum_of_its_words(seed, vectors):
    pattern = Pattern(RANDOM, seed)
    assert pattern.total(vectors * 64) == int(pattern.words(0, vectors * 64).sum()) % 2**32


@pytest.mark.parametrize("size", [4 * GIB, 16 * GIB, 60 * GIB])
def test_patterns_do_not_wrap_beyond_4_gib(size):
    pattern = Pattern(RANDOM, 7)
    beyond = pattern.words(size, size + BLOCK_BYTES)
    assert not np.array_equal(beyond, pattern.words(0, BLOCK_BYTES))
    assert (pattern.total(size) + int(beyond.sum())) % 2**32 == pattern.total(size + BLOCK_BYTES)


def test_test_data_does_not_compress():
    data = Pattern(RANDOM, 1).words(0, 1 << 20).tobytes()
    assert len(zlib.compress(data)) > 0.99 * len(data)


@given(st.floats(1e6, 1e13), st.integers(1, 63 * GIB))
def test_no_command_is_planned_to_last_over_100_ms(rate, size):
    lengths = []
    length, _ = calibrate(lambda length: lengths.append(length) or length / rate + 1e-5, 65536, size)
    assert max(lengths) / rate < 0.1
    assert length == min(size, 4 * GIB) or length / rate > 0.03


def test_samples_from_the_ramp_are_dropped():
    walls = iter([5, 4, 3, 2, *[1] * 100])
    assert {each.wall for each in timing.collect(lambda: Timing(next(walls)), 60, may_stop=True)} <= {1, 2}


@pytest.mark.parametrize(
    ("ratio", "clock"), [(0.97, "event"), (0, "wall"), (-1, "wall"), (0.5, "wall"), (1.5, "wall")]
)
def test_events_count_only_when_they_agree_with_the_wall(ratio, clock):
    assert timing.durations([Timing(1, ratio)] * 3) == ([ratio if clock == "event" else 1] * 3, clock)
