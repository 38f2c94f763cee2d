"""Which OpenCL driver serves a card, and how to get it."""

from ..host.generations import generation_of
from ..host.libraries import RUSTICL, has_library, known_libraries, vendor_of_library
from ..packages import package_for
from ..report import Action, Gpu, Host, RemedyStep, Report
from ..report.host import library_stem

VENDOR_NAMES = {
    "nvidia": "NVIDIA",
    "amd": "AMD",
    "intel": "Intel",
    "arm": "Arm",
    "qualcomm": "Qualcomm",
    "broadcom": "Broadcom",
    "apple": "Apple",
}
# What RUSTICL_ENABLE must name, by the kernel's driver.
MESA_DRIVERS = {
    **dict.fromkeys(("amdgpu", "radeon"), "radeonsi"),
    **dict.fromkeys(("i915", "xe"), "iris"),
    **dict.fromkeys(("panfrost", "panthor"), "panfrost"),
    **dict.fromkeys(("msm", "msm_dpu", "msm_mdp", "adreno"), "freedreno"),
    **{name: name for name in ("nouveau", "v3d", "asahi")},
}


def label(gpu: Gpu) -> str:
    return f"{VENDOR_NAMES.get(gpu.vendor, gpu.vendor)} GPU{f' at {gpu.address}' if gpu.address else ''}"


def mesa_driver(gpu: Gpu) -> str | None:
    """Return the name of the Mesa driver that can offer the card."""
    return None if generation_of(gpu).served_by == "" else MESA_DRIVERS.get(gpu.kernel_driver or "")


def has_mesa(report: Report) -> bool:
    stems = map(library_stem, known_libraries(report.host))
    return RUSTICL in stems or any(platform.name == "rusticl" for platform in report.platforms)


def enabled_in_mesa(host: Host) -> list[str]:
    return [name for name in host.environment.get("RUSTICL_ENABLE", "").split(",") if name]


def should_have_opencl(report: Report, gpu: Gpu) -> bool:
    """Return whether the card is meant to be offered. NVIDIA's always are."""
    if generation_of(gpu).served_by == "" and not gpu.integrated:
        # No driver could offer it, so it is there for the display.
        return False
    if report.host.family == "windows" and gpu.kernel_driver and not gpu.integrated:
        # Its display driver comes with OpenCL, and a card that has stopped may no longer register that.
        return True
    is_enabled = mesa_driver(gpu) in enabled_in_mesa(report.host) and has_mesa(report)
    # A registration whose library is gone still shows what the card is for.
    registered = (vendor_of_library(each.library) for each in report.host.drivers if each.state == "missing")
    had_driver = not gpu.integrated and gpu.vendor in registered
    return gpu.vendor == "nvidia" or has_library(report.host, gpu.vendor) or had_driver or is_enabled


def serves(host: Host, library: str, gpu: Gpu) -> bool:
    """Return whether a library is the driver from which the card is expected."""
    if has_library(host, gpu.vendor) or vendor_of_library(library):
        return vendor_of_library(library) == gpu.vendor
    return library_stem(library) == RUSTICL and mesa_driver(gpu) is not None


def enable_in_mesa(host: Host, *names: str) -> RemedyStep:
    """Return the step that adds these Mesa drivers to those that RUSTICL_ENABLE rightly names."""
    valid = {*MESA_DRIVERS.values(), "llvmpipe", "zink"}
    kept = [each for each in enabled_in_mesa(host) if each.partition(":")[0] in valid]
    return Action.SET_VARIABLE.step("RUSTICL_ENABLE", ",".join(dict.fromkeys((*kept, *names))))


def get_mesa(report: Report, gpu: Gpu) -> list[RemedyStep]:
    """Return the steps after which Mesa offers the card, if it can."""
    if not (name := mesa_driver(gpu)):
        return []
    return [*([] if has_mesa(report) else [Action.INSTALL.step("mesa")]), enable_in_mesa(report.host, name)]


def get_driver(report: Report, gpu: Gpu) -> list[RemedyStep]:
    """Return the steps that install the vendor's driver for the card, or Mesa's where there is no package."""
    host, served_by = report.host, generation_of(gpu).served_by
    if host.family == "windows":
        return [Action.INSTALL.step(gpu.vendor)]
    what = gpu.vendor if served_by is None else served_by
    package = package_for(host, what)
    # An older release has one package for all generations, and the installed driver is not from that.
    is_installed = has_library(host, gpu.vendor) and package == package_for(host, gpu.vendor)
    return (
        [Action.INSTALL.step(what)]
        if package and what != "mesa" and not is_installed
        else get_mesa(report, gpu)
    )
