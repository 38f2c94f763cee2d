"""The table of lines in the kernel's log that say why a card is missing."""

import re
from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from ...report import Action, Finding, FindingKind, Gpu, RemedyStep, Report, kinds
from ..serving import get_mesa, label


class Sign(NamedTuple):
    """`verdict` ends a sentence about the card."""

    pattern: str
    kind: FindingKind
    verdict: str
    # Whether the line is harmless once a driver has taken the card.
    only_if_unbound: bool = False
    remedy: Callable[[Report, Gpu], list[RemedyStep]] = lambda report, gpu: []


def _install_firmware(report: Report, gpu: Gpu) -> list[RemedyStep]:
    return [Action.INSTALL.step(f"{gpu.vendor}-firmware")]


# A failure to start follows from most of the others, so it comes last.
# fmt: off
SIGNS = (
    Sign(r"fallen off the bus|Xid .*\): 79\b|device lost from bus|device inaccessible",
         kinds.GPU_OFF_BUS, "has fallen off the bus"),
    Sign(r"power cables", kinds.GPU_UNPOWERED, "does not have its power cables connected"),
    Sign(r"I/O region assigned .* is invalid", kinds.BAR_UNASSIGNED, "has a BAR without an address"),
    Sign(r"PCI rejects atomics", kinds.SLOT_REFUSED, "is in a slot without PCIe atomics, which ROCm needs",
         remedy=get_mesa),
    Sign(r"not supported by open", kinds.WRONG_KERNEL_MODULE, "needs NVIDIA's proprietary kernel module"),
    Sign(r"requires use of the NVIDIA open", kinds.WRONG_KERNEL_MODULE, "needs NVIDIA's open kernel module"),
    Sign(r"Legacy drivers|ignoring the legacy GPU", kinds.WRONG_KERNEL_MODULE,
         "needs one of NVIDIA's legacy drivers", True),
    Sign(r"not supported by the.* NVIDIA .*driver release", kinds.WRONG_KERNEL_MODULE,
         "is not supported by this release of NVIDIA's driver", True),
    Sign(r"force_probe|not (properly|officially) supported", kinds.WRONG_KERNEL_MODULE,
         "is newer than this kernel's driver", True),
    Sign(r"unsigned module|key is rejected", kinds.MODULE_REJECTED,
         "has a module that is not signed with a trusted key", True,
         lambda report, gpu: [Action.ENROL_KEY.step()]),
    Sign(r"disagrees about version|Unknown symbol|version magic", kinds.MODULE_NOT_BUILT,
         "has a module that was built for another kernel", True,
         lambda report, gpu: [Action.BUILD_MODULES.step()]),
    Sign(r"firmware load for (nvidia/\S*gsp|(i915|xe)/\S*guc)|GuC firmware .*fetch failed",
         kinds.FIRMWARE_MISSING, "lacks its firmware", remedy=_install_firmware),
    Sign(r"(firmware load for|failed to load) amdgpu/", kinds.FIRMWARE_MISSING, "lacks its firmware", True,
         _install_firmware),
    Sign(r"Xid .*\): (48|62|64|95|119|120|140|143|154)\b|GPU reset.* failed|GPU Recovery Failed|wedged",
         kinds.GPU_NEEDS_RESET, "had a fault from which its driver did not recover"),
    Sign(r"RmInitAdapter failed|rm_init_adapter failed|Fatal error during GPU init|survivability mode",
         kinds.GPU_DID_NOT_START, "did not start"),
    Sign(r"probe .*failed with error|Device initialization failed",
         kinds.GPU_DID_NOT_START, "did not start", True),
)
# fmt: on


def sign_in_log(report: Report, gpu: Gpu) -> Finding | None:
    for sign in SIGNS:
        lines = tuple(line for line in gpu.kernel_log if re.search(sign.pattern, line, re.IGNORECASE))
        if lines and not (sign.only_if_unbound and gpu.kernel_driver):
            message = f"The {label(gpu)} {sign.verdict}."
            return sign.kind.finding(
                gpu.subject,
                message,
                *sign.remedy(report, gpu),
                evidence=replace(gpu, kernel_log=lines).log_evidence,
            )
    return None
