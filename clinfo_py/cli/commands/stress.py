from typing import Annotated

from typer import Option

from ...defaults import STRESS_TIME, TIMEOUT
from .. import options

EXAMPLES = """clinfo-py stress
clinfo-py stress --time 10m --max-temperature 85
clinfo-py stress --device 0:1 --time 8h --keep-going -o burn-in.json
clinfo-py stress --from burn-in.json"""


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    time: Annotated[
        str | None,
        Option(
            "--time",
            metavar="SECONDS",
            help=f"How long to load the devices: 90s, 10m, 1h or 2d. The default is {STRESS_TIME}.",
        ),
    ] = None,
    memory: Annotated[
        str | None,
        Option(
            "--memory",
            metavar="[SIZE|PERCENT]",
            help="How much of each device's memory to test. By default as much as check --memory.",
        ),
    ] = None,
    max_temperature: Annotated[
        str | None,
        Option(
            "--max-temperature",
            metavar="CELSIUS",
            help="Stop a card at this temperature, if that is below its own slowdown temperature.",
        ),
    ] = None,
    keep_going: Annotated[
        bool, Option("--keep-going", help="Go on loading a device after it has given wrong data.")
    ] = False,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.MonitoringOptions,
) -> int:
    """Load the devices at full power, and check every result."""
    from ...api.stressing import stress
    from ...render.stress import view
    from ..output import Output
    from ..records import failed_report
    from ..signals import Stopped
    from ..watching import Watcher

    with Output(outputs, reads=[source]) as output:
        try:
            with Watcher(output, plain=outputs.plain) as watcher:
                report = stress(
                    devices or (),
                    types or (),
                    time=time,
                    memory=memory or None,
                    max_temperature=max_temperature,
                    keep_going=keep_going,
                    source=source,
                    timeout=timeout,
                    progress=watcher.notify,
                    watch=watcher.show,
                )
        except Stopped as stopped:
            if not watcher.report:
                raise
            report = failed_report("stress", stopped.reason, watcher.report, is_refusal=False)
            output.show_report(report, view, tells_findings=True)
            return stopped.status
    return output.show_report(report, view, tells_findings=True)
