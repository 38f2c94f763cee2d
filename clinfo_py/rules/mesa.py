"""The rule about RUSTICL_ENABLE, without which Mesa's OpenCL driver offers no device."""

import shlex
from collections.abc import Iterator

from ..report import Finding, Report, kinds
from .missing import has_no_usable_device, missing_gpus, unexplained
from .rule import rule
from .serving import enable_in_mesa, enabled_in_mesa, mesa_driver


def rusticl_setting(report: Report) -> Finding | None:
    """Return the finding that rusticl is loaded, and that its variable leaves out a missing card or all."""
    if not any(platform.name == "rusticl" for platform in report.platforms):
        return None
    host, value = report.host, report.host.environment.get("RUSTICL_ENABLE")
    named = {each.partition(":")[0] for each in enabled_in_mesa(host)}
    needed = [name for each in unexplained(report) for name in map(mesa_driver, each.cards) if name]
    if not (wanted := [name for name in dict.fromkeys(needed or ["llvmpipe"]) if name not in named]):
        return None
    remedy, names = enable_in_mesa(host, *wanted), " and ".join(wanted)
    if value:
        message = f"RUSTICL_ENABLE={shlex.quote(value)} lacks {names}: it takes the names of Mesa drivers."
        return kinds.RUSTICL_MISCONFIGURED.finding("RUSTICL_ENABLE", message, remedy)
    message = f"Mesa's rusticl is installed, but offers no device until RUSTICL_ENABLE names {names}."
    return kinds.RUSTICL_DISABLED.finding("RUSTICL_ENABLE", message, remedy)


@rule(needs_every_device=True)
def rusticl_without_a_card(report: Report) -> Iterator[Finding]:
    value = report.host.environment.get("RUSTICL_ENABLE", "")
    is_switch = value.isdecimal() or value.lower() in {"true", "yes", "on", "all"}
    if (is_switch or (has_no_usable_device(report) and not missing_gpus(report))) and (
        finding := rusticl_setting(report)
    ):
        yield finding
