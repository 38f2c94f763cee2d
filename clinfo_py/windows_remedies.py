"""Advice and commands for a Windows host. The commands are PowerShell's; those of reg.exe suit cmd too."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from .report import Action, Finding, Host, kinds
from .report.host import ADAPTER_VALUE, COMPATIBILITY_PACK, VENDORS_KEY

SEE_LOG = "Look in Event Viewer's System log"
# It replaces the advice of these kinds, which speaks of Linux.
ADVICE = {
    kinds.DRIVER_HUNG: f"If the driver is only slow, raise --timeout. Else see Event Viewer's System log. {kinds.REINSTALL}",  # noqa: E501
    kinds.RESOURCE_LIMIT: "Close other programs, or enlarge the paging file.",
    kinds.DEPENDENCY_MISSING: "Install what holds it, or reinstall the driver.",
    kinds.ICD_WHITESPACE: "Register it under the name alone.",
    kinds.DRIVER_SKIPPED: "Its platform may lack cl_khr_icd. The loader's trace says why.",
    kinds.GPU_LOST: f"No cause is known. {SEE_LOG}; a restart often brings the card back.",
    kinds.DRIVER_IDLE: "That is normal without such a device. With one, Device Manager may say why.",
    kinds.NO_DRIVER: "Install your GPU vendor's driver, or the cpu extra to run on the processor.",
    kinds.LOADER_BROKEN: "Reinstall your GPU's driver, which brings the loader.",
    kinds.LOADER_MISSING: "Install your GPU vendor's driver, which brings one.",
    kinds.LOADER_TOO_OLD: "Programs built for that version will not start. Update your GPU's driver.",
    kinds.LOADERS_DISAGREE: "Update your GPU's driver, which brings the system's loader, and pyopencl.",
    kinds.NVML_FAILED: "Reinstall NVIDIA's driver, which holds NVML.",
    kinds.STRESS_HUNG: f"{SEE_LOG}, and check the card's power supply. Restart before further use.",
    kinds.STRESS_DEVICE_LOST: f"{SEE_LOG}, and check the card's power cables and its seat in the slot.",
    kinds.STRESS_UNGUARDED: f"{SEE_LOG}.",
    kinds.STRESS_STALLED: f"{SEE_LOG}.",
}
INSTALL = {
    "cpu": 'pip install "clinfo-py[cpu]"',
    "nvidia": "start https://www.nvidia.com/drivers",
    "amd": "start https://www.amd.com/en/support",
    "intel": "start https://www.intel.com/content/www/us/en/support/detect.html",
}
VISUAL_CPP = re.compile(r"(vcruntime|msvcp|concrt|vcomp)140(_\w+)?\.dll", re.IGNORECASE)
NEED_ADMINISTRATOR = {Action.REGISTER_DLL, Action.UNREGISTER_DLL, Action.ENABLE_DEVICE, Action.RUN_NVIDIA_SMI}


def _literal(text: str) -> str:
    # PowerShell takes curly quotes for straight ones.
    return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", text) + "'"


def _argument(text: str) -> str:
    """Quote text for both shells where that can be done, and otherwise for PowerShell."""
    return f'"{text}"' if re.fullmatch(r"[\w\\/:.,&(){}+~ -]*\w", text) else _literal(text)


def _set_in_vendors(library: str, value: int) -> str:
    return f"reg add {_argument(VENDORS_KEY)} /v {_argument(library)} /t REG_DWORD /d {value} /f"


def _unregister_from(source: str, library: str) -> str:
    if source == VENDORS_KEY:
        return _set_in_vendors(library, 1)
    if source == COMPATIBILITY_PACK:
        return "Get-AppxPackage Microsoft.D3DMappingLayers | Remove-AppxPackage"
    if not source.startswith("HKLM"):
        return f"Remove-Item {_literal(f'Env:{source}')}"
    key = _literal(f"Registry::{source}")
    return f"Rename-ItemProperty -LiteralPath {key} -Name {ADAPTER_VALUE} -NewName {ADAPTER_VALUE}.disabled"


WINDOWS: dict[str, Callable[..., str]] = {
    Action.SET_VARIABLE: lambda host, name, value: f"$env:{name} = {_literal(value)}",
    Action.SET_TO_TEMPORARY_FOLDER: lambda host, name: f"$env:{name} = $env:TEMP",
    Action.UNSET_VARIABLES: lambda host, *names: "Remove-Item " + ", ".join(f"Env:{name}" for name in names),
    Action.INSTALL: lambda host, what: INSTALL.get(what, ""),
    Action.FIND_PACKAGE: lambda host, library: (
        "winget install Microsoft.VCRedist.2015+.x64" if VISUAL_CPP.fullmatch(library) else ""
    ),
    Action.TRACE_LOADER: lambda host: "$env:OCL_ICD_ENABLE_TRACE = $env:CLINFO_PY_DEBUG = 1; clinfo-py list",
    Action.READ_KERNEL_LOG: lambda host: "eventvwr /c:System",
    Action.REBOOT: lambda host: "shutdown /r /t 0",
    Action.RUN_NVIDIA_SMI: lambda host, *options: " ".join(["nvidia-smi", *map(_argument, options)]),
    Action.REGISTER_DLL: lambda host, library: _set_in_vendors(library, 0),
    Action.UNREGISTER_DLL: lambda host, library, *sources: "; ".join(
        _unregister_from(source, library) for source in sources
    ),
    Action.ENABLE_DEVICE: lambda host, instance: f"pnputil /enable-device {_argument(instance)}",
}


def with_windows_advice(finding: Finding, host: Host) -> Finding:
    """Return the finding and its consequences with advice that suits Windows. A second call adds nothing."""
    advice, usual = finding.advice, finding.kind.advice
    if finding.kind in ADVICE and advice.startswith(usual):
        advice = ADVICE[finding.kind] + advice.removeprefix(usual)
    needs_rights = not host.superuser and any(step.action in NEED_ADMINISTRATOR for step in finding.remedy)
    if needs_rights and not finding.command:
        advice = f"{advice} The command needs an administrator's PowerShell.".lstrip()
    parts = tuple(with_windows_advice(each, replace(host, superuser=True)) for each in finding.consequences)
    return replace(finding, advice=advice, consequences=parts)
