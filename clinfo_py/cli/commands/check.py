from typing import Annotated

from typer import Option

from ...defaults import DEADLINE, TIMEOUT, TOLERANCE
from .. import options

EXAMPLES = """clinfo-py check
clinfo-py check --type gpu --min-devices 8 --require 'memory>=80GB' --require fp64
clinfo-py check --baseline baseline.json --junit opencl.xml
clinfo-py check --memory 50%"""


def command(
    devices: options.Devices = None,
    types: options.Types = None,
    require: options.Require = None,
    min_devices: Annotated[
        str | None, Option("--min-devices", metavar="N", help="Fail with fewer working physical devices.")
    ] = None,
    baseline: Annotated[
        str | None,
        Option("--baseline", metavar="FILE", help="Fail if worse than this saved bench or check report."),
    ] = None,
    tolerance: options.Tolerance = TOLERANCE,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    memory: Annotated[
        str | None,
        Option(
            "--memory",
            metavar="[SIZE|PERCENT]",
            help="Test the device's memory. By default 90% of what is free on an idle card "
            "without a display, otherwise 25%.",
        ),
    ] = None,
    gl_sharing: Annotated[
        bool, Option("--gl-sharing", help="Pass a buffer between OpenGL and OpenCL. Needs the gl extra.")
    ] = False,
    deadline: Annotated[
        str, Option("--deadline", metavar="SECONDS", help="Fail, and still report, if the run takes longer.")
    ] = str(DEADLINE),
    junit: Annotated[str | None, Option("--junit", metavar="FILE", help="Also write JUnit XML.")] = None,
    prometheus: Annotated[
        str | None, Option("--prometheus", metavar="FILE", help="Also write Prometheus metrics.")
    ] = None,
    source: options.Source = None,
    json: options.Json = False,
    plain: options.Plain = False,
    table: options.Table = False,
    file: options.File = None,
    redact: options.Redact = False,
    timeout: options.Timeout = str(TIMEOUT),
) -> int:
    """Decide whether this machine may run the job."""
    from ...api.gating import check
    from ...render import verdict
    from ..output import Output

    with Output(json, plain, table, file, redact, reads=[source, baseline]) as output:
        if junit is not None:
            from ...render.junit import junit as as_junit

            output.also_write("--junit", junit, as_junit)
        if prometheus is not None:
            from ...render.prometheus import prometheus as as_metrics

            output.also_write("--prometheus", prometheus, as_metrics)
        report = check(
            devices or (),
            types or (),
            require=require or (),
            min_devices=0 if min_devices is None else min_devices,
            baseline=baseline,
            tolerance=tolerance,
            strict=strict,
            memory=memory or memory is not None,
            gl_sharing=gl_sharing,
            source=source,
            deadline=deadline,
            timeout=timeout,
            progress=output.progress,
        )
    return output.show_report(report, verdict.view, tells_findings=True)
