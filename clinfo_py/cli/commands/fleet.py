from typing import Annotated

from typer import Argument, Option

from ...defaults import TOLERANCE
from .. import options

EXAMPLES = """srun --nodes 200 clinfo-py check --output 'reports/{host}.json'
clinfo-py fleet reports/"""


def command(
    paths: Annotated[
        list[str], Argument(metavar="PATH...", help="Reports, or folders of .json reports and clinfo's .txt.")
    ],
    expect: Annotated[
        list[str] | None,
        Option(
            "--expect",
            metavar="HOSTLIST",
            help="The nodes that must have a report, such as 'gpu[001-200],login1'. Repeatable.",
        ),
    ] = None,
    tolerance: options.ToleranceOption = TOLERANCE,
    *,
    outputs: options.OutputOptions,
) -> int:
    """Group many nodes' reports, and name the odd nodes."""
    from ...api.fleets import fleet
    from ...render.fleet import view
    from ..output import Output

    output = Output(outputs, reads=paths)
    result = fleet(paths, expect=expect or [], tolerance=tolerance)
    output.show(result, view)
    return result.exit_status
