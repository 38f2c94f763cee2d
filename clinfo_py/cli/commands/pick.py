from typing import Annotated

from typer import Option

from ...defaults import TIMEOUT
from .. import options

EXAMPLES = """clinfo-py pick --type gpu --require fp64
clinfo-py pick --by memory
export "$(clinfo-py pick --env)\""""


def _complete_criterion(incomplete: str) -> list[str]:
    from ...rules.ranking import CRITERIA

    return options.completions(CRITERIA, incomplete)


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    require: options.RequireOption = None,
    profile: options.ProfileOption = None,
    by: Annotated[
        str,
        Option(
            "--by",
            metavar="CRITERION",
            help="flops (estimated), memory, or bandwidth (measured).",
            autocompletion=_complete_criterion,
        ),
    ] = "flops",
    env: Annotated[
        bool, Option("--env", help="Print a PYOPENCL_CTX assignment, in pyopencl's numbering.")
    ] = False,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.ReportOptions,
) -> int:
    """Print the P:D of the best working device."""
    from ...api.picking import pick
    from ...render import choice
    from ...render.blocks import line
    from ..output import Output

    with Output(outputs, reads=[source, *(profile or ())]) as output:
        report = pick(
            devices or (),
            types or (),
            require=require or (),
            profile=profile or (),
            by=by,
            for_pyopencl=env,
            source=source,
            timeout=timeout,
            progress=output.progress,
        )
    words = [
        f"PYOPENCL_CTX={device.pyopencl_id}" if env else device.id
        for device in report.devices
        if device.pyopencl_id or not env
    ]
    return output.show_report(report, choice.view, lambda report: map(line, words))
