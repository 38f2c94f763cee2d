"""The table of trials: the functional tests that a device must pass. They run in the order of the rows."""

# ruff: noqa: E501

from collections.abc import Callable
from enum import Enum, auto
from typing import TYPE_CHECKING, Literal, NamedTuple

import clinfo_py

from ..report import FindingKind, Trial, kinds
from .needs import ATOMICS, COMPILER, FP16, FP64, IDLE_CARD, LOCAL_MEMORY, Need

if TYPE_CHECKING:
    import clinfo_py.worker.trials

    from ..protocol import RunTrial
    from ..worker.runtime.session import Session


class When(Enum):
    ALWAYS = auto()  # in check, doctor and pick
    IN_CHECK = auto()
    ON_REQUEST = auto()  # by the option of check that has the trial's name


class TrialRow(NamedTuple):
    name: str
    # Returns the function that a worker runs. The one row without it sums up the default benchmarks.
    code: "Callable[[], Callable[[Session, RunTrial], Trial]] | None"
    # From the general to the particular. If the trial fails, the device has lost the last of them.
    needs: tuple[Need, ...] = ()
    when: When = When.ALWAYS
    # The properties that its code reads, beyond those of the summary.
    properties: tuple[str, ...] = ()
    # Given for the trials without which a saved report cannot pass: the benchmarks that prove as much.
    implied_by: tuple[str, ...] = ()
    # The finding for a trial that returns "failed". One that raises gets the finding of its fault.
    failure: FindingKind = kinds.DEVICE_FAILED
    # The module that it imports, and the extra that installs it.
    extra: tuple[str, str] | None = None
    # How much memory it takes: the amount of --memory, or the largest buffer that the device advertises.
    size: Literal["--memory", "largest buffer"] | None = None
    # Whether cards must take turns at it.
    shares_host: bool = False


# fmt: off
TRIALS = {row.name: row for row in (
    TrialRow("buffer", lambda: clinfo_py.worker.trials.basics.try_buffer, implied_by=("h2d", "d2h")),
    TrialRow("kernel", lambda: clinfo_py.worker.trials.basics.try_kernel, (COMPILER,), implied_by=("write",)),
    TrialRow("float", lambda: clinfo_py.worker.trials.arithmetic.try_float, (COMPILER,), properties=("CL_DEVICE_SINGLE_FP_CONFIG",)),
    TrialRow("double", lambda: clinfo_py.worker.trials.arithmetic.try_double, (COMPILER, FP64)),
    TrialRow("half", lambda: clinfo_py.worker.trials.arithmetic.try_half, (COMPILER, FP16), properties=("CL_DEVICE_HALF_FP_CONFIG",)),
    TrialRow("local-memory", lambda: clinfo_py.worker.trials.work_groups.try_local_memory, (COMPILER, LOCAL_MEMORY)),
    TrialRow("atomic", lambda: clinfo_py.worker.trials.work_groups.try_atomic, (COMPILER, ATOMICS)),
    TrialRow("allocation", lambda: clinfo_py.worker.trials.allocation.try_allocation, (IDLE_CARD,), When.IN_CHECK, size="largest buffer"),
    TrialRow("repetition", lambda: clinfo_py.worker.trials.repetition.try_repetition, when=When.IN_CHECK),
    TrialRow("bandwidth", None, when=When.IN_CHECK, implied_by=("copy", "h2d", "d2h")),
    TrialRow("memory", lambda: clinfo_py.worker.trials.memory.try_memory, when=When.ON_REQUEST, failure=kinds.MEMORY_ERRORS, size="--memory"),
    TrialRow("gl-sharing", lambda: clinfo_py.worker.trials.sharing.try_sharing, when=When.ON_REQUEST, failure=kinds.GL_SHARING_FAILED, extra=("moderngl", "gl"), shares_host=True),
)}
# fmt: on
BANDWIDTH, MEMORY, GL_SHARING = TRIALS["bandwidth"], TRIALS["memory"], TRIALS["gl-sharing"]


def trials_for(*times: When) -> tuple[TrialRow, ...]:
    return tuple(row for row in TRIALS.values() if row.when in times)
