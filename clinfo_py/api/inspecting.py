"""The function behind `list` and `dump`."""

from typing import TYPE_CHECKING

from ..defaults import TIMEOUT
from ..errors import UsageError
from ..probe.device import DeviceProbe
from ..report import Report
from ..rules.property_filter import check_property_patterns, keep_properties
from ..rules.selection import parse_selection
from ..units import split_words
from .arguments import DeviceSelectors, Profiles, Progress, Seconds, Strings
from .probing import final_report, start_probe

if TYPE_CHECKING:
    from ..rules.suitability import Needs


def inspect(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    require: Strings = (),
    profile: Profiles = (),
    validate: bool = True,
    summary: bool = False,
    all_properties: bool = False,
    properties: Strings = (),
    image_formats: bool = False,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Return the platforms and devices with their properties and health, as `dump` gives them.

    With `summary`, only the main properties and no health, as `list` gives them. With `require` or
    `profile`, each device has its `suitability`.
    """
    selection, patterns = parse_selection(devices, types), split_words(properties)
    check_property_patterns(patterns)
    if image_formats and not validate:
        raise UsageError("--image-formats needs a context, and --no-validate makes none.")
    wanted = {
        DeviceProbe.validate: validate,
        DeviceProbe.list_image_formats: image_formats,
        DeviceProbe.ask_kernel_multiple: all_properties and validate,
    }
    command, needs = "list" if summary else "dump", _needs(require, profile)
    with start_probe(
        command,
        "all" if all_properties else "summary" if summary and not needs else "applicable",
        timeout,
        progress,
        runs_kernels=False,
    ) as machine:
        reads_health = bool(needs and needs.reads_health)
        probes = machine.discover(
            selection.choose, health=not summary or reads_health, slow_health=reads_health
        )
        machine.examine(probes, *(step for step, is_wanted in wanted.items() if is_wanted))
        if needs and needs.tests and validate:
            from .candidates import measure_candidates

            measure_candidates(machine, probes, needs.tests)
        report = final_report(machine, selection, probes)
    return keep_properties(needs.survey(report) if needs else report, patterns)


def _needs(require: Strings, profile: Profiles) -> "Needs | None":
    """Return the needs, if there are any. A run without them imports nothing for them."""
    if require == profile == ():
        return None
    from .needs import parse_needs

    needs = parse_needs(require, profile)
    return needs if needs.requirements else None
