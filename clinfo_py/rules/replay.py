"""Shows a saved run again, as `--from` does for bench, build, doctor, selftest and stress."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec.structs import replace

from ..report import Device, Finding, Report, kinds
from .coverage import untested_selection
from .diagnosis import diagnose
from .selection import Selection, narrow


class Replay(NamedTuple):
    """A command that can show a saved report. `holds` tells whether a device has the `results` it shows."""

    command: str
    results: str
    holds: Callable[[Device], object]


BENCH = Replay("bench", "measurements", lambda device: device.measurements)
DOCTOR = Replay("doctor", "a transfer and a kernel", lambda device: device.trials or device.status == "busy")
SELFTEST = Replay("selftest", "a self-test", lambda device: device.selftest)
STRESS = Replay("stress", "a run under load", lambda device: device.stress)
BUILD = Replay("build", "a build", lambda device: device.builds)


def replayed(saved: Report, selection: Selection, replay: Replay) -> Report:
    """Return the selected part of a saved report, with an error for each device that lacks the results."""
    report = diagnose(replace(saved, command=replay.command))
    left_out = list(untested_selection(report, selection))
    report = narrow(report, selection, selection.choose(report))
    return marked_as_replayed(report.with_findings([*left_out, *_gaps(report, replay)]))


def marked_as_replayed(report: Report) -> Report:
    """Return the report with one note that says when and where it was made."""
    when = f" on {report.host.name} at {report.created}" if report.created else ""
    message = f"Judged only by what the file records{when}. Nothing was run now."
    earlier = (each for each in report.findings if each.kind is not kinds.REPLAYED)
    return replace(report, findings=(*earlier, kinds.REPLAYED.finding("host", message)))


def _gaps(report: Report, replay: Replay) -> Iterator[Finding]:
    explained = {error.subject for error in report.errors}
    for device in report.devices:
        if not replay.holds(device) and device.id not in explained:
            yield kinds.NOT_TESTED.finding(
                device.id,
                f"Expected the results of {replay.results}, found none in the file.",
                advice=f"Run `clinfo-py {replay.command} -o FILE.json` on the machine itself.",
            )
