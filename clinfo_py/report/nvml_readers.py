"""The health readings that take more than one plain call of NVML.

Each function takes the pynvml module and a card's handle, and runs in a worker.
"""

import contextlib
from ctypes import byref
from typing import Any

NO_POWER, NO_LIBRARY, GPU_LOST, RESET_REQUIRED, VERSION_MISMATCH = 8, 12, 15, 16, 18
# The errors of one call that tell of the card, and not of what it supports.
CARD_ERRORS = {NO_POWER, GPU_LOST, RESET_REQUIRED}
ERROR_TEXTS = {
    4: "no permission",
    NO_POWER: "the card's power cables are not connected",
    9: "the kernel driver is not loaded",
    NO_LIBRARY: "its library is not installed",
    GPU_LOST: "the card has fallen off the bus",
    RESET_REQUIRED: "the card needs a reset",
    17: "the system blocks access to the card",
    VERSION_MISMATCH: "its version is not the kernel module's",
}
# Being idle, or a clock that was asked for, is no throttling.
THROTTLE_BITS = {"hardware": 0x48, "power-brake": 0x80, "power-cap": 0x4, "thermal": 0x60}
RECOVERY_ACTIONS = {
    1: "reset",
    2: "reboot",
    3: "drain-peer-traffic",
    4: "drain-and-reset",
    5: "recover-imex-domain",
    6: "bus-reset",
    7: "system-reboot",
}


def error_text(code: int) -> str:
    return ERROR_TEXTS.get(code, f"error {code}")


def throttling(nv: Any, gpu: Any) -> tuple[str, ...]:
    reasons = nv.nvmlDeviceGetCurrentClocksEventReasons(gpu)
    return tuple(name for name, bits in THROTTLE_BITS.items() if reasons & bits)


def _field(nv: Any, gpu: Any, field: int) -> int:
    (answer,) = nv.nvmlDeviceGetFieldValues(gpu, [field])
    if answer.nvmlReturn:
        raise nv.NVMLError(answer.nvmlReturn)
    return int(answer.value.uiVal)


def memory_temperature(nv: Any, gpu: Any) -> int | None:
    return _field(nv, gpu, nv.NVML_FI_DEV_MEMORY_TEMP) or None


def recovery_action(nv: Any, gpu: Any) -> tuple[str, ...]:
    action = _field(nv, gpu, nv.NVML_FI_DEV_GET_GPU_RECOVERY_ACTION)
    return (RECOVERY_ACTIONS.get(action, f"action-{action}"),) if action else ()


def compute_mode(nv: Any, gpu: Any) -> tuple[bool, bool]:
    """Return whether the card is exclusive, and whether it is closed to all processes."""
    mode = nv.nvmlDeviceGetComputeMode(gpu)
    return mode == nv.NVML_COMPUTEMODE_EXCLUSIVE_PROCESS, mode == nv.NVML_COMPUTEMODE_PROHIBITED


def remapped_rows(nv: Any, gpu: Any) -> tuple[int, int, bool, bool]:
    """Return the rows remapped for corrected and for uncorrected errors, and whether one waits or failed."""
    corrected, uncorrected, is_pending, has_failed = nv.nvmlDeviceGetRemappedRows(gpu)
    return corrected, uncorrected, bool(is_pending), bool(has_failed)


def retired_pages(nv: Any, gpu: Any) -> int:
    causes = (
        nv.NVML_PAGE_RETIREMENT_CAUSE_MULTIPLE_SINGLE_BIT_ECC_ERRORS,
        nv.NVML_PAGE_RETIREMENT_CAUSE_DOUBLE_BIT_ECC_ERROR,
    )
    return sum(len(nv.nvmlDeviceGetRetiredPages(gpu, cause)) for cause in causes)


def sram_errors(nv: Any, gpu: Any) -> tuple[int, int, bool]:
    """Return the corrected and uncorrected errors since the driver loaded, and whether all are too many."""
    status = nv.c_nvmlEccSramErrorStatus_v1_t()
    nv.nvmlDeviceGetSramEccErrorStatus(gpu, byref(status))
    uncorrected = status.volatileUncParity + status.volatileUncSecDed
    return status.volatileCor, uncorrected, bool(status.bThresholdExceeded)


def is_inforom_corrupt(nv: Any, gpu: Any) -> bool:
    try:
        nv.nvmlDeviceValidateInforom(gpu)
    except nv.NVMLError_CorruptedInforom:
        return True
    return False


def nvlinks(nv: Any, gpu: Any) -> tuple[int, int] | None:
    """Return how many NVLinks are up, and how many the card has."""
    states = []
    # The first link that the card lacks gives an error.
    with contextlib.suppress(nv.NVMLError):
        for link in range(nv.NVML_NVLINK_MAX_LINKS):
            states.append(bool(nv.nvmlDeviceGetNvLinkState(gpu, link)))
    return (sum(states), len(states)) if states else None


def is_fabric_ready(nv: Any, gpu: Any) -> bool | None:
    fabric = nv.c_nvmlGpuFabricInfo_t()
    nv.nvmlDeviceGetGpuFabricInfo(gpu, byref(fabric))
    if fabric.state == nv.NVML_GPU_FABRIC_STATE_NOT_SUPPORTED:
        return None
    return bool(fabric.state == nv.NVML_GPU_FABRIC_STATE_COMPLETED and not fabric.status)
