"""The function behind `build`."""

import os
from collections.abc import Iterable
from functools import cache, partial

from ..defaults import BUILD_TIMEOUT, WITHOUT_CACHES
from ..errors import UsageError
from ..probe.building import build_files, separate_siblings
from ..probe.device import DeviceProbe
from ..report import Report
from ..rules import replay
from ..rules.builds import build_findings
from ..rules.selection import parse_selection
from ..sources.files import KernelFile, read_files
from ..sources.options import BuildOptions, parse_options
from ..sources.staging import StagedFile
from .arguments import DeviceSelectors, Progress, Seconds, Source, Strings, opened, refuse_live_options
from .probing import final_report, start_probe

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


def build(
    files: Paths = (),
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    includes: Paths = (),
    defines: Strings = (),
    options: Strings = (),
    source: Source | None = None,
    timeout: Seconds = BUILD_TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Build files of OpenCL C or SPIR-V on each selected device. The results are in each device's `builds`.

    `includes` are the folders of -I, and `defines` the macros of -D, each as NAME or NAME=VALUE. With
    `source`, return the builds of that saved report.
    """
    if source is not None:
        if _listed(files):
            raise UsageError("--from shows the builds of a saved report, and takes no file to build.")
        refuse_live_options(include=_listed(includes), define=_listed(defines), options=_listed(options))
        return replay.replayed(opened(source), parse_selection(devices, types), replay.BUILD)
    return build_read(*read_inputs(files, includes, defines, options), devices, types, timeout, progress)


def read_inputs(
    files: Paths, includes: Paths, defines: Strings, options: Strings
) -> tuple[list[KernelFile], BuildOptions]:
    """Return the files with their headers, and the options. No driver is needed for that."""
    given = parse_options(_listed(includes), _listed(defines), _listed(options))
    return read_files(_listed(files), given.folders), given


def _listed(values: Paths) -> list[str]:
    return [os.fspath(each) for each in ([values] if isinstance(values, str | os.PathLike) else values)]


def build_read(
    files: list[KernelFile],
    given: BuildOptions,
    devices: DeviceSelectors,
    types: Strings,
    timeout: Seconds,
    progress: Progress,
) -> Report:
    """Do as `build` does, with what `read_inputs` returned."""
    selection = parse_selection(devices, types)
    with start_probe("build", "summary", timeout, progress, runs_kernels=False) as machine:
        machine.supervisor.environment = WITHOUT_CACHES
        folder = cache(machine.supervisor.temporary_folder)
        staged = [StagedFile(file, given, folder) for file in files]
        probes = machine.discover(selection.choose, health=False)
        separate_siblings(probes)
        machine.examine(
            probes, DeviceProbe.validate, partial(build_files, files=staged, device_count=len(probes))
        )
        report = final_report(machine, selection, probes)
    return report.with_findings(build_findings(report))
