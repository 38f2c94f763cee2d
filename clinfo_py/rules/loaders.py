"""Rules about the loader itself, and the other loaders beside it."""

from collections.abc import Iterator

from ..properties.query import opencl_version
from ..report import Action, Finding, Report, kinds
from ..report.host import OPENCL_ON_12
from .drivers import READ_SYSTEM_FOLDER, registration_steps
from .rule import rule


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
        # Older loaders do not know Microsoft's layer, which Windows installs unasked.
        if (set(other.platforms) ^ set(own.platforms)) - {OPENCL_ON_12}:
            evidence = (
                f"{each.path}: {', '.join(each.platforms) or 'no platforms'}" for each in (own, other)
            )
            user = "pyopencl" if other.bundled else f"A program that finds {other.path} first"
            message = f"{user} sees other platforms than programs that use the system's loader."
            # Not every loader reads OCL_ICD_FILENAMES, and all of them read .icd files.
            in_files = {each.stem for each in host.drivers if each.is_file}
            named = [each.library for each in host.drivers if not each.is_file and each.stem not in in_files]
            steps = registration_steps(host, named) if named else [READ_SYSTEM_FOLDER]
            steps = [] if host.family == "windows" else steps
            yield kinds.LOADERS_DISAGREE.finding("loader", message, *steps, evidence=evidence)


@rule()
def old_loader(report: Report) -> Iterator[Finding]:
    host, loader = report.host, report.host.loader
    versions = (
        opencl_version(each.properties.get("CL_PLATFORM_VERSION"))
        for each in report.platforms
        if each.devices
    )
    # What came after 3.0 added no function that a loader must have.
    newest = min(max(filter(None, versions), default=(0, 0)), (3, 0))
    if not loader or not loader.api_version or loader.api_version >= newest:
        return
    message = "The loader {} has the functions of OpenCL {}.{}, and a driver offers {}.{}.".format(
        loader.path, *loader.api_version, *newest
    )
    newer = (
        each for each in host.other_loaders if not each.bundled and (each.api_version or (0, 0)) >= newest
    )
    if other := next(newer, None):
        advice = f"Programs that are built for that version will not start. Let them find {other.path} first."
        yield kinds.LOADER_TOO_OLD.finding("loader", message, advice=advice)
    else:
        yield kinds.LOADER_TOO_OLD.finding("loader", message, Action.INSTALL.step("loader"))
