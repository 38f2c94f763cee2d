"""Findings about the loader, and about drivers that it did not load."""

import shlex
from collections.abc import Iterator

from ..host import commands
from ..host.icd_files import LOADER_VARIABLES, SYSTEM_FOLDER
from ..host.libraries import POCL, vendor_of_library
from ..report import Driver, Finding, Host, Report
from .gpus import is_empty, missing_gpus

NAMED_FILES = {"nvidia": "nvidia", "amd": "amdocl64", "intel": "intel", "arm": "mali"}


def skipped_drivers(report: Report) -> Iterator[Finding]:
    for driver in report.host.drivers:
        if cause := _why_skipped(report.host, driver):
            code, reason, advice, command = cause
            message = f"The loader skips {driver.source}: {reason}."
            yield Finding(
                code, "warning", driver.name, message, advice, command, tuple(filter(None, [driver.detail]))
            )


def _why_skipped(host: Host, driver: Driver) -> tuple[str, str, str, str] | None:
    library, remove = driver.library, commands.unregister(host, driver)
    match driver.state:
        case "unreadable":
            folder = driver.source.rpartition("/")[0]
            command = commands.as_root(host, "chmod", "-R", "a+rX", "--", folder)
            return "icd-unreadable", "it cannot be read", "Let every user read it.", command
        case "empty":
            return "icd-empty", "it is empty", "Reinstall its driver, or remove it.", remove
        case "missing":
            stem = _stem(library)
            if moved := next((path for path in host.installed_drivers if _stem(path) == stem), None):
                command = commands.register(host, driver.source, moved)
                return (
                    "library-missing",
                    f"{library} does not exist",
                    f"The driver is now at {moved}.",
                    command,
                )
            advice = "Install the driver, or remove this registration."
            if host.confinement == "container" and vendor_of_library(library) == "nvidia":
                advice = "Start the container with --gpus all and NVIDIA_DRIVER_CAPABILITIES=compute,utility."
            return "library-missing", f"{library} does not exist", advice, remove
        case "missing-dependency":
            reason = f"{library} needs {driver.detail}, which is not installed"
            advice = "Install the package that holds it."
            return "dependency-missing", reason, advice, commands.find_package(host, driver.detail)
        case "unloadable":
            advice = "Install a build of the driver for this system, or remove this registration."
            return "library-unloadable", f"{library} cannot be loaded", advice, remove
        case "not-a-driver":
            return "not-a-driver", f"{library} is not an OpenCL driver", "Remove this registration.", remove
        case "passed-over" | "no-platform" | "broken" if driver.entry != library:
            reason = f"it holds {driver.entry!r}, and the stray characters count as part of the name"
            command = commands.register(host, driver.source, library)
            return "icd-whitespace", reason, "Write the name alone, with a Unix line ending.", command
        case "passed-over":
            advice = (
                "Its platform may lack cl_khr_icd. CUDA's loader needs OCL_ICD_VENDORS to end in a slash."
            )
            reason = f"{library} offers a platform, but not in a way that this loader accepts"
            return "driver-skipped", reason, advice, "OCL_ICD_DEBUG=7 OCL_ICD_ENABLE_TRACE=1 clinfo -l"
    return None


def idle_drivers(report: Report) -> Iterator[Finding]:
    for driver in report.host.drivers:
        if driver.state == "no-platform" and driver.entry == driver.library:
            message = f"{driver.library} loads, but finds none of its hardware."
            advice = "That is normal without such a device. With one, the kernel's log may say why."
            yield Finding(
                "driver-idle", "warning" if is_empty(report) else "info", driver.name, message, advice
            )


def unregistered_drivers(report: Report) -> Iterator[Finding]:
    host = report.host
    registered = {_stem(driver.library) for driver in host.drivers}
    offered = {device.vendor_family for device in report.devices if "gpu" in device.types}
    for library in host.installed_drivers:
        vendor = vendor_of_library(library)
        is_wanted = vendor not in offered if vendor else is_empty(report)
        if is_wanted and _stem(library) not in registered:
            message = f"{library} is installed, but no .icd file names it, so the loader does not know of it."
            command = _registration(host, [library])
            yield Finding("driver-unregistered", "warning", _stem(library), message, "Register it.", command)


def _registration(host: Host, libraries: list[str]) -> str:
    """A command that writes an .icd file for each library where the loader looks."""
    read = (
        each.source.rpartition("/")[0] for each in host.drivers if each.is_file and each.state != "unread"
    )
    folder = next(read, None) or (host.loader and host.loader.folder) or SYSTEM_FOLDER
    taken = {each.source for each in host.drivers}
    steps = [commands.as_root(host, "mkdir", "-p", "--", folder)]
    for library in libraries:
        name = NAMED_FILES.get(vendor_of_library(library) or "") or _stem(library).removeprefix("lib").lower()
        files = (f"{folder}/{name}{suffix}.icd" for suffix in ("", *range(2, len(taken) + 2)))
        steps.append(commands.register(host, next(file for file in files if file not in taken), library))
    return " && ".join(steps)


def ignored_variables(report: Report) -> Iterator[Finding]:
    host, loader = report.host, report.host.loader
    for name in LOADER_VARIABLES:
        if loader is None or not loader.folder or not host.environment.get(name) or name in loader.variables:
            continue
        message = f"{name} is set, but the loader {loader.path} ignores it."
        if name != "OCL_ICD_FILENAMES":
            command = f"export OCL_ICD_VENDORS={shlex.quote(host.environment[name].rstrip('/') + '/')}"
            yield Finding("variable-ignored", "warning", name, message, "Use the one that it reads.", command)
        elif lost := [
            each.library for each in host.drivers if each.source == name and each.state == "unread"
        ]:
            command = _registration(host, lost)
            yield Finding(
                "variable-ignored", "warning", name, message, "Use .icd files.", command, tuple(lost)
            )


def overridden_folder(report: Report) -> Iterator[Finding]:
    host = report.host
    missed = {gpu.vendor for gpu in missing_gpus(report)}
    unread = [
        driver.source
        for driver in host.drivers
        if driver.state == "unread" and driver.is_file
        if is_empty(report) or vendor_of_library(driver.library) in missed
    ]
    if not unread or host.loader is None:
        return
    names = [name for name in ("OCL_ICD_VENDORS", "OPENCL_VENDOR_PATH") if host.environment.get(name)]
    if overriding := [name for name in names if name in host.loader.variables]:
        cause, command = f"{overriding[0]}={host.environment[overriding[0]]}", f"unset {' '.join(overriding)}"
    else:
        cause, command = f"The build of {host.loader.path}", f"export OCL_ICD_VENDORS={SYSTEM_FOLDER}/"
    message = f"{cause} keeps the loader from reading {SYSTEM_FOLDER}."
    yield Finding(
        "vendors-overridden", "warning", "loader", message, "Let it read there.", command, tuple(unread)
    )


def loaders(report: Report) -> Iterator[Finding]:
    host, own = report.host, report.host.loader
    if own is None:
        return
    if own.problem:
        message = f"The system's loader cannot be loaded, so pyopencl's own was used: {own.problem}."
        command = commands.install(host, "loader")
        yield Finding("loader-broken", "warning", "loader", message, "Remove or reinstall it.", command)
    elif own.bundled and own.platforms:
        message = "There is no system loader. pyopencl's own was used, which other applications do not have."
        yield Finding(
            "loader-missing", "warning", "loader", message, "Install one.", commands.install(host, "loader")
        )
    for other in host.other_loaders:
        if set(other.platforms) != set(own.platforms):
            evidence = tuple(
                f"{each.path}: {', '.join(each.platforms) or 'no platforms'}" for each in (own, other)
            )
            user = "pyopencl" if other.bundled else f"A program that finds {other.path} first"
            message = f"{user} sees other platforms than programs that use the system's loader."
            advice = f"Register every driver in {SYSTEM_FOLDER}, and point all loaders there."
            # Not every loader reads OCL_ICD_FILENAMES, and all of them read .icd files.
            in_files = {_stem(each.library) for each in host.drivers if each.is_file}
            named = [
                each.library
                for each in host.drivers
                if not each.is_file and _stem(each.library) not in in_files
            ]
            command = _registration(host, named) if named else f"export OCL_ICD_VENDORS={SYSTEM_FOLDER}/"
            yield Finding("loaders-disagree", "warning", "loader", message, advice, command, evidence)


def pocl_devices(report: Report) -> Iterator[Finding]:
    value = report.host.environment.get("POCL_DEVICES")
    if value is not None and any(each.name == POCL and not each.devices for each in report.platforms):
        message = f"POCL_DEVICES={shlex.quote(value)} names no device that this PoCL has."
        yield Finding(
            "pocl-misconfigured", "warning", "POCL_DEVICES", message, "Unset it.", "unset POCL_DEVICES"
        )


def no_driver(report: Report) -> Iterator[Finding]:
    host = report.host
    if (
        host.loader
        and host.loader.folder
        and is_empty(report)
        and not host.drivers
        and not host.installed_drivers
    ):
        message = f"No OpenCL driver is installed: {host.loader.folder} holds no .icd file."
        advice = "Install your GPU vendor's driver, or PoCL to run on the processor."
        command = commands.install(host, "cpu") or "pip install 'clinfo-py[cpu]'"
        yield Finding(
            "no-driver", "info" if report.devices else "warning", "loader", message, advice, command
        )


def _stem(library: str) -> str:
    return library.rpartition("/")[2].partition(".so")[0]
