from typing import Annotated

from typer import Option

from ...defaults import DEADLINE, SELFTEST_DEADLINE, TIMEOUT, TOLERANCE, default_deadline
from .. import options

EXAMPLES = """clinfo-py check
clinfo-py check --type gpu --min-devices 8 --require 'memory>=80GB' --require fp64
clinfo-py check --baseline baseline.json --junit opencl.xml
clinfo-py check --memory 50%"""


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    require: options.RequireOption = None,
    profile: options.ProfileOption = None,
    min_devices: Annotated[
        str, Option("--min-devices", metavar="N", help="Fail with fewer working physical devices.")
    ] = "0",
    baseline: Annotated[
        str | None,
        Option("--baseline", metavar="FILE", help="Fail if worse than this saved bench or check report."),
    ] = None,
    tolerance: options.ToleranceOption = TOLERANCE,
    strict: Annotated[bool, Option("--strict", help="Fail on warnings too.")] = False,
    allow_busy: Annotated[
        bool,
        Option(
            "--allow-busy",
            help="Count a card that another process holds exclusively as present, for checks beside jobs.",
        ),
    ] = False,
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
    selftest: Annotated[
        bool, Option("--selftest", help="Run all of selftest, and not only its core.")
    ] = False,
    deadline: Annotated[
        str | None,
        Option(
            "--deadline",
            metavar="SECONDS",
            help="Fail, and still report, if the run takes longer. "
            f"The default is {DEADLINE}, or {SELFTEST_DEADLINE} with --selftest.",
        ),
    ] = None,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.MonitoringOptions,
) -> int:
    """Decide whether this machine may run the job."""
    from ...api.checking import check
    from ...render import verdict
    from ...units import parse_seconds
    from ..output import Output

    seconds = parse_seconds(
        default_deadline(selftest=selftest) if deadline is None else deadline, "--deadline"
    )
    with Output(outputs, reads=[source, baseline, *(profile or ())], deadline=seconds) as output:
        saved, expected = output.await_input(source), output.await_input(baseline)
        report = check(
            devices or (),
            types or (),
            require=require or (),
            profile=profile or (),
            min_devices=min_devices,
            baseline=expected,
            tolerance=tolerance,
            strict=strict,
            allow_busy=allow_busy,
            memory=memory or memory is not None,
            gl_sharing=gl_sharing,
            selftest=selftest,
            source=saved,
            deadline=round(seconds - output.seconds_waited, 3),
            timeout=timeout,
            progress=output.progress,
        )
    return output.show_report(report, verdict.view, tells_findings=True)
