"""The tables of causes for a missing card. A cause is a function that returns its finding, if it holds."""

from collections.abc import Callable, Sequence

from ...host.visibility import can_open
from ...report import Finding, Gpu, Report
from ..serving import should_have_opencl
from . import card, kernel, software
from .log_signs import sign_in_log

Cause = Callable[[Report, Gpu], Finding | None]

# In each table, what is certain stands before what is only likely. The first cause that holds is the one.
FOR_EVERY_CARD: tuple[Cause, ...] = (card.off_bus, software.access_revoked, kernel.held_by_other_driver)
# For a card that no kernel driver has started.
IF_NOT_STARTED: tuple[Cause, ...] = (
    kernel.wrong_module,
    sign_in_log,
    card.unassigned_bar,
    kernel.module_not_loaded,
)
IF_NODE_CLOSED: tuple[Cause, ...] = (software.sandboxed,)
IF_OPEN: tuple[Cause, ...] = (
    software.sandboxed,
    software.registration,
    software.only_32_bit,
    kernel.version_mismatch,
    card.told_by_nvml,
    kernel.mig_without_instance,
    # An old line in the log is not why a card without an OpenCL driver is missing.
    lambda report, gpu: sign_in_log(report, gpu) if should_have_opencl(report, gpu) else None,
    kernel.wrong_module,
    software.dropped_generation,
    software.mesa_not_enabled,
    card.refused_by_kfd,
    card.small_bar,
    kernel.uvm_unavailable,
    kernel.fabric_manager,
    kernel.broken_by_suspend,
    software.driver_gave_up,
)


def first_cause(report: Report, cards: Sequence[Gpu]) -> Finding | None:
    """Return the likeliest reason why one of these cards, which are in the same state, is missing."""
    first = cards[0]
    table = IF_OPEN if can_open(report.host, first) else IF_NODE_CLOSED if first.nodes else IF_NOT_STARTED
    found = (cause(report, gpu) for cause in (*FOR_EVERY_CARD, *table) for gpu in cards)
    return next(filter(None, found), None)
