"""Rules about drivers that the loader did not load, or that offer nothing."""

import shlex
from collections.abc import Iterator

from msgspec.structs import replace

from .. import remedies
from ..host.icd_files import LOADER_VARIABLES, NIXOS_FOLDER, SYSTEM_FOLDER
from ..host.libraries import POCL, vendor_of_library
from ..host.visibility import can_open
from ..report import Action, Driver, Finding, FindingKind, Gpu, Host, RemedyStep, Report, kinds
from ..report.host import COMPATIBILITY_PACK, VENDORS_KEY, is_dll, library_stem
from ..units import format_size
from .missing import has_no_usable_device, missing_gpus
from .rule import rule
from .serving import get_driver, label, serves

NAMED_FILES = {"nvidia": "nvidia", "amd": "amdocl64", "intel": "intel", "arm": "mali"}
READ_SYSTEM_FOLDER = Action.SET_VARIABLE.step("OCL_ICD_VENDORS", f"{SYSTEM_FOLDER}/")


@rule()
def skipped_drivers(report: Report) -> Iterator[Finding]:
    return filter(None, (why_skipped(report, driver) for driver in report.host.drivers))


def _shadowed(report: Report, driver: Driver) -> Finding:
    message = f"A library in {driver.shadowed_by} shadows the system's, and breaks {driver.library}."
    searched = report.host.environment.get("LD_LIBRARY_PATH", "").split(":")
    others = ":".join(folder for folder in searched if folder != driver.shadowed_by)
    step = Action.SET_VARIABLE.step("LD_LIBRARY_PATH", others)
    remedy = [step if others else Action.UNSET_VARIABLES.step("LD_LIBRARY_PATH")]
    crashes = [
        each for each in report.errors if each.subject == driver.name and each.kind is kinds.DRIVER_CRASHED
    ]
    return kinds.LIBRARY_SHADOWED.finding(
        driver.name,
        message,
        *(remedy if driver.shadowed_by in searched else []),
        evidence=[driver.detail],
        severity="error" if crashes else None,
    ).explaining(*crashes)


def _is_left_over(report: Report, driver: Driver) -> bool:
    """Return whether a value of Windows's Vendors key has outlived its driver, and costs no device."""
    host, vendor = report.host, vendor_of_library(driver.library)
    is_replaced = any(
        each.stem == driver.stem or (vendor and vendor_of_library(each.library) == vendor)
        for each in host.drivers
        if each.state == "loaded"
    )
    has_no_card = vendor is not None and all(gpu.vendor != vendor for gpu in host.gpus)
    return driver.source == VENDORS_KEY and (is_replaced or has_no_card) and not has_no_usable_device(report)


def why_skipped(report: Report, driver: Driver) -> Finding | None:
    if driver.shadowed_by:
        return _shadowed(report, driver)

    def skipped(kind: FindingKind, reason: str, remedy: RemedyStep, advice: str | None = None) -> Finding:
        message = f"The loader skips {place}: {reason}."
        return kind.finding(
            driver.name, message, remedy, advice=advice, evidence=filter(None, [driver.detail])
        )

    host, place = report.host, f"an entry of {driver.source}" if driver.is_in_registry else driver.source
    library, remove = driver.library, remedies.unregister(driver, host.drivers)
    match driver.state:
        case "unreadable":
            folder = driver.source.rpartition("/")[0]
            return skipped(kinds.ICD_UNREADABLE, "it cannot be read", Action.MAKE_READABLE.step(folder))
        case "disabled":
            is_missed = any(serves(host, library, gpu) for gpu in missing_gpus(report) if can_open(host, gpu))
            return kinds.DRIVER_DISABLED.finding(
                driver.name,
                f"{library} is disabled: its value in {driver.source} is not 0.",
                Action.REGISTER_DLL.step(library),
                severity="warning" if is_missed or has_no_usable_device(report) else None,
            )
        case "malformed":
            later = [each.library for each in host.drivers if each.is_in_registry and each.state == "unread"]
            message = f"The loader skips {place}: {library or 'its default value'} is no DWORD."
            return kinds.REGISTRATION_MALFORMED.finding(
                driver.name or "loader",
                message + " It reads none of the values after that one." * bool(later),
                *([Action.REGISTER_DLL.step(library)] if is_dll(library) else []),
                evidence=later,
            )
        case "32-bit" if driver.is_in_registry:
            # Those for 32-bit programs have keys and values of their own.
            return skipped(kinds.WRONG_WORD_SIZE, f"{library} is for 32-bit programs", remove)
        case "empty":
            return skipped(kinds.ICD_EMPTY, "it is empty", remove)
        case "missing" if _is_left_over(report, driver):
            finding = skipped(kinds.LIBRARY_MISSING, f"{library} does not exist", remove)
            return replace(finding, severity="info", advice="An earlier driver left it. It does no harm.")
        case "missing":
            remedy, advice = remove, None
            if any(each.stem == driver.stem and each.state == "loaded" for each in host.drivers):
                advice = "An upgrade left this behind: another file registers the driver. Remove it."
            elif moved := next(
                (path for path in host.installed_drivers if library_stem(path) == library_stem(library)), None
            ):
                remedy, advice = remedies.register(driver.source, moved), f"The driver is now at {moved}."
            elif host.confinement == "container" and vendor_of_library(library) == "nvidia":
                # The file is right, and works once the container is given the host's library.
                advice = "Start the container with a GPU, and NVIDIA_DRIVER_CAPABILITIES=compute,utility."
                remedy = Action.REQUEST_GPU.step("nvidia")
            elif card := next((gpu for gpu in host.gpus if gpu.vendor == vendor_of_library(library)), None):
                message = f"The loader skips {place}: {library} does not exist."
                advice = f"Install the driver, which the {label(card)} needs."
                return kinds.LIBRARY_MISSING.finding(
                    driver.name, message, *get_driver(report, card), advice=advice
                )
            return skipped(kinds.LIBRARY_MISSING, f"{library} does not exist", remedy, advice)
        case "missing-dependency":
            reason = f"{library} needs {driver.detail}, which is not installed"
            return skipped(kinds.DEPENDENCY_MISSING, reason, Action.FIND_PACKAGE.step(driver.detail))
        case "unloadable" if any(serves(host, library, gpu) for gpu in host.gpus):
            # It is a card's own driver, and it harms no other by failing to load.
            return kinds.LIBRARY_UNLOADABLE.finding(
                driver.name,
                f"The loader skips {place}: {library} cannot be loaded.",
                advice=kinds.REINSTALL
                if is_dll(library)
                else "Try without LD_PRELOAD or any environment. Else install a build for this system.",
                evidence=filter(None, [driver.detail]),
            )
        case "unloadable":
            return skipped(kinds.LIBRARY_UNLOADABLE, f"{library} cannot be loaded", remove)
        case "not-a-driver":
            return skipped(kinds.NOT_A_DRIVER, f"{library} is not an OpenCL driver", remove)
        case "passed-over" | "no-platform" | "broken" if driver.entry != library:
            reason = f"it holds {driver.entry!r}, and the stray characters count as part of the name"
            return skipped(kinds.ICD_WHITESPACE, reason, remedies.register(driver.source, library))
        case "passed-over" if driver.source == COMPATIBILITY_PACK:
            message = f"The loader leaves out {driver.source}, as older ones do."
            advice = "Only a GPU without an OpenCL driver of its own needs it."
            return kinds.DRIVER_SKIPPED.finding(driver.name, message, advice=advice, severity="info")
        case "passed-over" if driver.is_adapters:
            reason = f"{library} offers a platform, but not in a way that this loader accepts"
            advice = "An old OpenCL.dll reads only the Vendors key. Update your GPU's driver, or register it."
            return skipped(kinds.DRIVER_SKIPPED, reason, Action.REGISTER_DLL.step(library), advice)
        case "passed-over":
            reason = f"{library} offers a platform, but not in a way that this loader accepts"
            return skipped(kinds.DRIVER_SKIPPED, reason, Action.TRACE_LOADER.step())
    return None


@rule(needs_every_device=True)
def address_space_limit(report: Report) -> Iterator[Finding]:
    """Name `ulimit -v` where a driver or a worker failed under it, since their own errors do not."""
    if not (limit := report.host.address_space_limit):
        return
    has_failed = any(each.kind.quotes_driver or each.kind is kinds.CONTEXT_FAILED for each in report.findings)
    if has_failed or any(each.state in {"unloadable", "no-platform"} for each in report.host.drivers):
        message = f"`ulimit -v` allows {format_size(limit)}, and drivers map far more memory than they use."
        yield kinds.RESOURCE_LIMIT.finding("host", message, severity="warning")


@rule(needs_every_device=True)
def idle_drivers(report: Report) -> Iterator[Finding]:
    # ROCm gives a platform even on a machine without a card. With a card, other rules say why it is missing.
    is_bare = not (report.devices or report.errors or report.host.gpus)
    for driver in report.host.drivers:
        is_cardless = is_bare and driver.state == "loaded" and vendor_of_library(driver.library) is not None
        if is_cardless or (driver.state == "no-platform" and driver.entry == driver.library):
            message = f"{driver.library} loads, but finds none of its hardware."
            is_empty = has_no_usable_device(report)
            yield kinds.DRIVER_IDLE.finding(
                driver.name, message, evidence=driver.printed, severity="warning" if is_empty else None
            )


def idle_drivers_of(report: Report, gpu: Gpu) -> Iterator[Finding]:
    """Yield what is said of the card's driver only because the card is missing, or the driver is."""
    host = report.host
    own = {each.name for each in host.drivers if serves(host, each.library, gpu)}
    yield from (each for each in idle_drivers(report) if each.subject in own)
    if can_open(host, gpu):
        yield from no_driver(report)


@rule(needs_every_device=True)
def unregistered_drivers(report: Report) -> Iterator[Finding]:
    offered = {device.vendor_family for device in report.devices if "gpu" in device.types}
    for library in unregistered(report.host):
        vendor = vendor_of_library(library)
        if vendor not in offered if vendor else has_no_usable_device(report):
            yield not_registered(report.host, library)


def unregistered(host: Host) -> list[str]:
    registered = {driver.stem for driver in host.drivers if driver.state != "32-bit"}
    return [library for library in host.installed_drivers if library_stem(library) not in registered]


def not_registered(host: Host, library: str) -> Finding:
    message = f"{library} is installed, but no .icd file names it, so the loader does not know of it."
    return kinds.DRIVER_UNREGISTERED.finding(
        library_stem(library), message, *registration_steps(host, [library])
    )


def registration_steps(host: Host, libraries: list[str]) -> list[RemedyStep]:
    """Return the steps that register each library where the loader looks."""
    if host.family == "windows":
        return [Action.REGISTER_DLL.step(library) for library in libraries]
    read = (
        each.source.rpartition("/")[0] for each in host.drivers if each.is_file and each.state != "unread"
    )
    folder = next(read, None) or (host.loader and host.loader.folder) or SYSTEM_FOLDER
    taken = {each.source for each in host.drivers}
    steps = [Action.MAKE_FOLDER.step(folder)]
    for library in libraries:
        name = (
            NAMED_FILES.get(vendor_of_library(library) or "")
            or library_stem(library).removeprefix("lib").lower()
        )
        files = (f"{folder}/{name}{suffix}.icd" for suffix in ("", *range(2, len(taken) + 2)))
        steps.append(Action.WRITE_FILE.step(next(file for file in files if file not in taken), library))
    return steps


@rule()
def ignored_variables(report: Report) -> Iterator[Finding]:
    host, loader = report.host, report.host.loader
    for name in LOADER_VARIABLES:
        if loader is None or not loader.folder or not host.environment.get(name) or name in loader.variables:
            continue
        message = f"{name} is set, but the loader {loader.path} ignores it."
        if host.family == "windows":
            lost = [each.library for each in host.drivers if each.source == name]
            message += " It ignores every variable for an administrator." * (bool(lost) and host.superuser)
            advice = "Register the drivers." if lost else "On Windows, drivers are in the registry. Unset it."
            steps = registration_steps(host, lost) or [Action.UNSET_VARIABLES.step(name)]
            if lost or name != "OCL_ICD_FILENAMES":
                yield kinds.VARIABLE_IGNORED.finding(name, message, *steps, advice=advice, evidence=lost)
        elif name != "OCL_ICD_FILENAMES":
            remedy = Action.SET_VARIABLE.step("OCL_ICD_VENDORS", host.environment[name].rstrip("/") + "/")
            yield kinds.VARIABLE_IGNORED.finding(name, message, remedy)
        elif lost := [
            each.library for each in host.drivers if each.source == name and each.state == "unread"
        ]:
            steps = registration_steps(host, lost)
            yield kinds.VARIABLE_IGNORED.finding(
                name, message, *steps, advice="Use .icd files.", evidence=lost
            )


@rule(needs_every_device=True)
def overridden_folder(report: Report) -> Iterator[Finding]:
    host = report.host
    unread = [
        driver.source
        for driver in host.drivers
        if driver.state == "unread" and driver.is_file
        if has_no_usable_device(report)
        or any(serves(host, driver.library, gpu) for gpu in missing_gpus(report))
    ]
    if not unread or host.loader is None or host.loader.preloaded:
        return
    names = [name for name in ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH") if host.environment.get(name)]
    is_khronos = "OPENCL_VENDOR_PATH" not in host.loader.variables
    if is_khronos and host.environment.get("OCL_ICD_VENDORS") == "":
        names.append("OCL_ICD_VENDORS")
    folder = NIXOS_FOLDER if all(NIXOS_FOLDER in source for source in unread) else SYSTEM_FOLDER
    if overriding := [name for name in names if name in host.loader.variables]:
        cause = f"{overriding[0]}={shlex.quote(host.environment[overriding[0]])}"
    else:
        cause = f"The build of {host.loader.path}"
    remedy = Action.SET_VARIABLE.step("OCL_ICD_VENDORS", f"{folder}/")
    if overriding and host.loader.folder == folder:
        remedy = Action.UNSET_VARIABLES.step(*overriding)
    message = f"{cause} keeps the loader from reading {folder}."
    yield kinds.VENDORS_OVERRIDDEN.finding("loader", message, remedy, evidence=unread)


@rule(needs_every_device=True)
def pocl_devices(report: Report) -> Iterator[Finding]:
    value = report.host.environment.get("POCL_DEVICES")
    if value is not None and any(each.name == POCL and not each.devices for each in report.platforms):
        message = f"POCL_DEVICES={shlex.quote(value)} names no device that this PoCL has."
        yield kinds.POCL_MISCONFIGURED.finding(
            "POCL_DEVICES", message, Action.UNSET_VARIABLES.step("POCL_DEVICES")
        )


@rule(needs_every_device=True)
def no_driver(report: Report) -> Iterator[Finding]:
    host = report.host
    if (
        host.loader
        and host.loader.folder
        and all(driver.state == "32-bit" and not driver.is_in_registry for driver in host.drivers)
        and not host.installed_drivers
        and has_no_usable_device(report)
    ):
        message = f"No OpenCL driver is installed: {host.loader.folder} holds no .icd file."
        if host.family == "windows":
            message = f"No OpenCL driver is registered, by a display adapter or in {host.loader.folder}."
        remedy = Action.INSTALL.step("cpu")
        yield kinds.NO_DRIVER.finding("loader", message, remedy, severity="info" if report.devices else None)
