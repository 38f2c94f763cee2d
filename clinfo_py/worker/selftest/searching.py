"""Runs the searches of --exhaustive, which take turns so that all cover the same share of the inputs."""

import math
import time
from collections.abc import Sequence

import numpy as np
import pyopencl as cl
from msgspec.structs import replace

from ...protocol import SearchProgress
from ...report.selftest_results import CaseResult
from ...units import power_of_two_below
from ..channel import emit, step
from ..runtime.session import Session
from . import precise
from .case import Array, program_source
from .cases.math.exhaustive import SearchCase
from .cases.transfers import allowed_group, launch
from .judging import judge_forms
from .launching import Program

INPUTS = 1 << 32
# A launch stays about this short, for the sake of display watchdogs and of --timeout.
LAUNCH_SECONDS = 0.05
# All functions have had a turn after about this long, so the search can end on time.
TURN_SECONDS = 5
# Some compilers end a loop after 65,535 rounds.
MOST_ROUNDS = 1 << 14
# How many of the worst inputs the host judges.
JUDGED = 48
GROUP = 128
# So few that no build nears --timeout.
PER_PROGRAM = 8
# As in kernels/search.cl.
WORST = np.dtype([("bits", np.uint32), ("error", np.float32), ("found", np.float64), ("truth", np.float64)])
UNTRIED = -1
NO_REFERENCE = "the device's double function is too wrong to search with"
NO_RESULTS = "the search gave back no results to judge"


class Search:
    """One function's search: how many inputs are done, and each work-item's worst."""

    def __init__(self, program: Program, case: SearchCase, items: int) -> None:
        self.session, self.case, self.items = program.session, case, items
        self.done, self._rounds = 0, 1
        self._kernel = program.build()[f"search_{case.number}"]
        self._group = power_of_two_below(min(GROUP, allowed_group(self.session.queue, self._kernel)))
        self._start = int(case.function.target.random(case.name).integers(INPUTS))
        self._kept = self._untried(np.zeros(items, np.uint32))

    def advance_to(self, goal: int) -> None:
        while self.done < goal:
            rounds, began = min(self._rounds, (goal - self.done) // self.items), time.monotonic()
            self._launch(self._kept, (self._start + self.done) % INPUTS, rounds)
            self.done += rounds * self.items
            if rounds == self._rounds and time.monotonic() - began < LAUNCH_SECONDS / 2:
                self._rounds = min(2 * rounds, MOST_ROUNDS)

    def has_sound_reference(self) -> bool:
        """Return whether the device's double function is right on the inputs of the ordinary case."""
        step("computing expected values", own=True)
        rows = self._try(self.case.function.inputs()[0].view(np.uint32))
        return len(rows) > 0 and self._is_truthful(rows)

    def result(self) -> CaseResult:
        kept = self._read(self._kept)
        # No two work-items try the same input. Zeros from a kernel that never ran would pass for sin(0) = 0.
        if not 0 < len(kept) == len(np.unique(kept["bits"])):
            return CaseResult(self.case.name, skipped=NO_RESULTS)
        worst = kept[np.argsort(-kept["error"], kind="stable")[:JUDGED]]
        result = self._judge(worst)
        if result.failure:
            result = result.after_second_run(self._judge(self._try(worst["bits"])))
        elif not self._is_truthful(worst):
            return CaseResult(self.case.name, skipped=NO_REFERENCE)
        assert result.accuracy
        accuracy = replace(result.accuracy, share=self.done / INPUTS)
        return replace(result, accuracy=accuracy, worst_inputs=tuple(worst["bits"].tolist()))

    def _judge(self, rows: Array) -> CaseResult:
        case = self.case.at(rows["bits"].tolist())
        (form,) = case.forms()
        return judge_forms(case, [form], [rows["found"].astype(form.result.dtype)])

    def _is_truthful(self, rows: Array) -> bool:
        """Return whether the double results are so near the true ones that an error in float shows."""
        typed, inputs, truth = self.case.function, rows["bits"].view(np.float32), rows["truth"]
        if not typed.limit:
            (form,) = typed.forms([inputs], [1])
            rounded = truth.astype(form.result.dtype)
            return bool(np.all(form.expected.accepts(rounded) | (rounded == form.expected.values)))
        results = [float(each) for each in precise.evaluate(typed.function.reference, [inputs])]
        theirs, ours = (np.clip(each, -(2.0**130), 2.0**130) for each in (truth, results))
        return bool(np.allclose(theirs, ours, rtol=2.0**-36, atol=2.0**-162, equal_nan=True))

    def _try(self, bits: Array) -> Array:
        kept = self._untried(bits)
        self._launch(kept, 0, 1, is_given=True)
        return self._read(kept)

    def _untried(self, bits: Array) -> cl.Buffer:
        """Return a buffer in which the work-items hold `bits`, and then zeros, with no result yet."""
        rows = np.zeros(max(self.items, len(bits) + -len(bits) % self.items), WORST)
        rows["bits"][: len(bits)], rows["error"] = bits, np.inf
        rows["error"][: len(bits)] = UNTRIED
        return self.session.buffers.holding(rows)

    def _read(self, kept: cl.Buffer) -> Array:
        rows: Array = self.session.buffers.read(kept).view(WORST)
        return rows[np.flatnonzero((rows["error"] != UNTRIED) & (rows["error"] != np.inf))]

    def _launch(self, kept: cl.Buffer, first: int, rounds: int, *, is_given: bool = False) -> None:
        step("clEnqueueNDRangeKernel")
        numbers = np.array([first, rounds, is_given], np.uint32)
        launch(
            self.session.queue, self._kernel, (kept.size // WORST.itemsize,), (self._group,), kept, *numbers
        ).wait()


def search_all(
    session: Session, cases: Sequence[SearchCase], options: str, seconds: float
) -> list[CaseResult]:
    """Search all inputs, or as many as take about `seconds`, and return a result for each case."""
    device = session.device
    units = min(max(device.integer("CL_DEVICE_MAX_COMPUTE_UNITS"), 4), 256)
    items = power_of_two_below(units * (256 if device.is_cpu else 2048))
    searches = []
    for start in range(0, len(cases), PER_PROGRAM):
        some = cases[start : start + PER_PROGRAM]
        program = Program(session, program_source(some), options)
        searches += [Search(program, case, items) for case in some]
    sound = [search for search in searches if search.has_sound_reference()]
    done, more, end = 0, items, time.monotonic() + seconds
    while more and sound:
        began = time.monotonic()
        for search in sound:
            search.advance_to(done + more)
        done, now = done + more, time.monotonic()
        emit(SearchProgress(done / INPUTS))
        affordable = more * min(end - now, TURN_SECONDS) / max(now - began, 1e-6)
        more = (
            min(3 * done, INPUTS - done, max(math.floor(affordable / items), 1) * items) if now < end else 0
        )
    return [
        each.result() if each in sound else CaseResult(each.case.name, skipped=NO_REFERENCE)
        for each in searches
    ]
