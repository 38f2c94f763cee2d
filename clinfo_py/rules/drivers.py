"""Rules about the loader, and about drivers that it did not load."""

import shlex
from collections.abc import Iterator

from .. import remedies
from ..host.icd_files import LOADER_VARIABLES, SYSTEM_FOLDER
from ..host.libraries import POCL, vendor_of_library
from ..report import Action, Driver, Finding, FindingKind, Host, RemedyStep, Report, kinds
from ..units import format_size
from .missing import has_no_usable_device, missing_gpus
from .rule import rule

NAMED_FILES = {"nvidia": "nvidia", "amd": "amdocl64", "intel": "intel", "arm": "mali"}
READ_SYSTEM_FOLDER = Action.SET_VARIABLE.step("OCL_ICD_VENDORS", f"{SYSTEM_FOLDER}/")


@rule()
def skipped_drivers(report: Report) -> Iterator[Finding]:
    skipped = (
        _why_skipped(report.host, driver) for driver in report.host.drivers if driver.state != "loaded"
    )
    return filter(None, skipped)


def _why_skipped(host: Host, driver: Driver) -> Finding | None:
    def skipped(kind: FindingKind, reason: str, remedy: RemedyStep, advice: str | None = None) -> Finding:
        message = f"The loader skips {driver.source}: {reason}."
        return kind.finding(
            driver.name, message, remedy, advice=advice, evidence=filter(None, [driver.detail])
        )

    library, remove = driver.library, remedies.unregister(driver, host.drivers)
    match driver.state:
        case "unreadable":
            folder = driver.source.rpartition("/")[0]
            return skipped(kinds.ICD_UNREADABLE, "it cannot be read", Action.MAKE_READABLE.step(folder))
        case "empty":
            return skipped(kinds.ICD_EMPTY, "it is empty", remove)
        case "missing":
            remedy, advice = remove, None
            if moved := next(
                (path for path in host.installed_drivers if _stem(path) == _stem(library)), None
            ):
                remedy, advice = remedies.register(driver.source, moved), f"The driver is now at {moved}."
            elif host.confinement == "container" and vendor_of_library(library) == "nvidia":
                advice = "Start the container with --gpus all and NVIDIA_DRIVER_CAPABILITIES=compute,utility."
            return skipped(kinds.LIBRARY_MISSING, f"{library} does not exist", remedy, advice)
        case "missing-dependency":
            reason = f"{library} needs {driver.detail}, which is not installed"
            return skipped(kinds.DEPENDENCY_MISSING, reason, Action.FIND_PACKAGE.step(driver.detail))
        case "unloadable":
            return skipped(kinds.LIBRARY_UNLOADABLE, f"{library} cannot be loaded", remove)
        case "not-a-driver":
            return skipped(kinds.NOT_A_DRIVER, f"{library} is not an OpenCL driver", remove)
        case "passed-over" | "no-platform" | "broken" if driver.entry != library:
            reason = f"it holds {driver.entry!r}, and the stray characters count as part of the name"
            return skipped(kinds.ICD_WHITESPACE, reason, remedies.register(driver.source, library))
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
    for driver in report.host.drivers:
        if driver.state == "no-platform" and driver.entry == driver.library:
            message = f"{driver.library} loads, but finds none of its hardware."
            is_empty = has_no_usable_device(report)
            yield kinds.DRIVER_IDLE.finding(driver.name, message, severity="warning" if is_empty else None)


@rule(needs_every_device=True)
def unregistered_drivers(report: Report) -> Iterator[Finding]:
    host = report.host
    registered = {_stem(driver.library) for driver in host.drivers}
    for library in (each for each in host.installed_drivers if _stem(each) not in registered):
        vendor = vendor_of_library(library)
        offered = {device.vendor_family for device in report.devices if "gpu" in device.types}
        if vendor not in offered if vendor else has_no_usable_device(report):
            message = f"{library} is installed, but no .icd file names it, so the loader does not know of it."
            yield kinds.DRIVER_UNREGISTERED.finding(_stem(library), message, *_registration(host, [library]))


def _registration(host: Host, libraries: list[str]) -> list[RemedyStep]:
    """Return the steps that write an .icd file for each library where the loader looks."""
    read = (
        each.source.rpartition("/")[0] for each in host.drivers if each.is_file and each.state != "unread"
    )
    folder = next(read, None) or (host.loader and host.loader.folder) or SYSTEM_FOLDER
    taken = {each.source for each in host.drivers}
    steps = [Action.MAKE_FOLDER.step(folder)]
    for library in libraries:
        name = NAMED_FILES.get(vendor_of_library(library) or "") or _stem(library).removeprefix("lib").lower()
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
        if name != "OCL_ICD_FILENAMES":
            remedy = Action.SET_VARIABLE.step("OCL_ICD_VENDORS", host.environment[name].rstrip("/") + "/")
            yield kinds.VARIABLE_IGNORED.finding(name, message, remedy)
        elif lost := [
            each.library for each in host.drivers if each.source == name and each.state == "unread"
        ]:
            steps = _registration(host, lost)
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
        or any(gpu.vendor == vendor_of_library(driver.library) for gpu in missing_gpus(report))
    ]
    if not unread or host.loader is None or host.loader.preloaded:
        return
    names = [name for name in ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH") if host.environment.get(name)]
    if overriding := [name for name in names if name in host.loader.variables]:
        cause, remedy = (
            f"{overriding[0]}={host.environment[overriding[0]]}",
            Action.UNSET_VARIABLES.step(*overriding),
        )
    else:
        cause, remedy = f"The build of {host.loader.path}", READ_SYSTEM_FOLDER
    message = f"{cause} keeps the loader from reading {SYSTEM_FOLDER}."
    yield kinds.VENDORS_OVERRIDDEN.finding("loader", message, remedy, evidence=unread)


@rule()
def loaders(report: Report) -> Iterator[Finding]:
    host, own = report.host, report.host.loader
    if own is None:
        return
    if own.preloaded:
        message = f"{own.preloaded} is preloaded, and answers OpenCL's calls ahead of the loader."
        yield kinds.LIBRARY_PRELOADED.finding("loader", message)
    if own.problem:
        message = f"The system's loader cannot be loaded, so pyopencl's own was used: {own.problem}."
        yield kinds.LOADER_BROKEN.finding("loader", message, Action.INSTALL.step("loader"))
    elif own.bundled and own.platforms:
        message = "There is no system loader. pyopencl's own was used, which other applications do not have."
        yield kinds.LOADER_MISSING.finding("loader", message, Action.INSTALL.step("loader"))
    for other in host.other_loaders:
        if set(other.platforms) != set(own.platforms):
            evidence = (
                f"{each.path}: {', '.join(each.platforms) or 'no platforms'}" for each in (own, other)
            )
            user = "pyopencl" if other.bundled else f"A program that finds {other.path} first"
            message = f"{user} sees other platforms than programs that use the system's loader."
            # Not every loader reads OCL_ICD_FILENAMES, and all of them read .icd files.
            in_files = {_stem(each.library) for each in host.drivers if each.is_file}
            named = [
                each.library
                for each in host.drivers
                if not each.is_file and _stem(each.library) not in in_files
            ]
            steps = _registration(host, named) if named else [READ_SYSTEM_FOLDER]
            yield kinds.LOADERS_DISAGREE.finding("loader", message, *steps, evidence=evidence)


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
        and not host.drivers
        and not host.installed_drivers
        and has_no_usable_device(report)
    ):
        message = f"No OpenCL driver is installed: {host.loader.folder} holds no .icd file."
        remedy = Action.INSTALL.step("cpu")
        yield kinds.NO_DRIVER.finding("loader", message, remedy, severity="info" if report.devices else None)


def _stem(library: str) -> str:
    return library.rpartition("/")[2].partition(".so")[0]
