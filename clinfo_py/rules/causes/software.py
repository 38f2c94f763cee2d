"""Causes in a card's OpenCL driver, its settings, or the container in which it runs."""

from ...host.generations import generation_of
from ...host.libraries import has_library, vendor_of_library
from ...report import Action, Finding, Gpu, Report, kinds
from .. import drivers
from ..mesa import rusticl_setting
from ..missing import is_revoked
from ..serving import get_driver, has_mesa, label, mesa_driver, serves
from .card import drivers_words

SANDBOX_ADVICE = {
    "flatpak": "Give the application the devices, and add its runtime's extension for this GPU's driver. "
    "Or run outside Flatpak.",
    "snap": "Connect the snap's opengl interface. It must also hold the driver itself. Or run outside Snap.",
}
# By the package that serves a generation which its vendor's driver has dropped.
SUCCESSORS = {
    "mesa": "Mesa's rusticl serves it, from Mesa 23.1 on.",
    "intel-legacy": "Intel's legacy package, intel-opencl-icd-legacy1, serves it. So does Mesa's rusticl.",
    "": "No driver that is still kept up serves it.",
}


def access_revoked(report: Report, gpu: Gpu) -> Finding | None:
    message = "This container has the GPUs' device nodes, but its cgroup no longer lets it open them."
    return kinds.ACCESS_REVOKED.finding("container", message) if is_revoked(report.host, gpu) else None


def sandboxed(report: Report, gpu: Gpu) -> Finding | None:
    host, name = report.host, report.host.container or ""
    has_nodes = all(node.access == "open" for node in gpu.nodes)
    if name not in SANDBOX_ADVICE or (has_library(host, gpu.vendor) and has_nodes):
        return None
    mesa = mesa_driver(gpu) if has_mesa(report) else None
    advice = SANDBOX_ADVICE[name] + (f" The Mesa inside it needs RUSTICL_ENABLE={mesa}." if mesa else "")
    message = f"This runs inside {name.capitalize()}, where the host's OpenCL drivers are out of sight."
    return kinds.SANDBOXED.finding(name, message, Action.REQUEST_GPU.step(gpu.vendor), advice=advice)


def registration(report: Report, gpu: Gpu) -> Finding | None:
    """Return why the loader has not loaded the card's driver."""
    host = report.host
    own = [each for each in host.drivers if serves(host, each.library, gpu)]
    if any(each.state in {"loaded", "no-platform"} and each.entry == each.library for each in own):
        return None
    found = [drivers.why_skipped(report, each) for each in own]
    for driver in own:
        found += (each for each in report.errors if driver.state == "broken" and each.subject == driver.name)
    if any(each.state == "unread" for each in own):
        found += drivers.overridden_folder(report) if any(each.is_file for each in own) else ()
        found += drivers.ignored_variables(report)
    libraries = (each for each in drivers.unregistered(host) if serves(host, each, gpu))
    found += (drivers.not_registered(host, library) for library in libraries)
    return next(filter(None, found), None)


def only_32_bit(report: Report, gpu: Gpu) -> Finding | None:
    for driver in () if has_library(report.host, gpu.vendor) else report.host.drivers:
        if driver.state == "32-bit" and vendor_of_library(driver.library) == gpu.vendor:
            message = f"{driver.library} is for 32-bit programs, and its 64-bit build is not installed."
            return kinds.ONLY_32_BIT_DRIVER.finding(driver.name, message, *get_driver(report, gpu))
    return None


def dropped_generation(report: Report, gpu: Gpu) -> Finding | None:
    generation, host = generation_of(gpu), report.host
    has_legacy = any("legacy" in each.stem and each.state != "missing" for each in host.drivers)
    if generation.served_by is None or (gpu.vendor == "intel" and has_legacy and generation.served_by):
        return None
    if generation.served_by and not has_library(host, gpu.vendor):
        return None
    driver = "ROCm" if gpu.vendor == "amd" else "Intel's current driver"
    message = f"{driver} leaves out {generation.name}, the generation of the {label(gpu)}."
    return kinds.GENERATION_UNSUPPORTED.finding(
        gpu.subject, message, *get_driver(report, gpu), advice=SUCCESSORS[generation.served_by]
    )


def mesa_not_enabled(report: Report, gpu: Gpu) -> Finding | None:
    return rusticl_setting(report) if mesa_driver(gpu) and not has_library(report.host, gpu.vendor) else None


def driver_gave_up(report: Report, gpu: Gpu) -> Finding | None:
    if not (words := drivers_words(report, gpu)):
        return None
    message = f"The driver left out the {label(gpu)}, and printed this."
    return kinds.DRIVER_GAVE_UP.finding(gpu.subject, message, evidence=[*words, *gpu.log_evidence])
