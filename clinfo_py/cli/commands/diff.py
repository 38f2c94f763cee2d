from typing import Annotated

from typer import Argument, Option

from ...defaults import TIMEOUT, TOLERANCE
from .. import options

EXAMPLES = """clinfo-py diff before.json
clinfo-py diff before.json after.json --ignore driver-version
clinfo --json | clinfo-py diff -"""


def command(
    old: Annotated[str, Argument(metavar="OLD", help="A saved report or clinfo's output. - is stdin.")],
    new: Annotated[
        str | None, Argument(metavar="[NEW]", help="Another. By default, this machine now.")
    ] = None,
    ignore: Annotated[
        list[str] | None,
        Option(
            "--ignore", metavar="PATTERN", help="Drop properties and tests whose name matches. Repeatable."
        ),
    ] = None,
    tolerance: options.ToleranceOption = TOLERANCE,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.OutputOptions,
) -> int:
    """Show what changed between two reports, or since one."""
    from ...api.diffing import diff
    from ...render.common import cause_blocks
    from ...render.differences import compare_hint, difference_view
    from ..output import Output

    with Output(outputs, reads=[old, new]) as output:
        difference = diff(
            old,
            new,
            tolerance=tolerance,
            ignore=ignore or (),
            timeout=timeout,
            progress=output.progress,
        )
    output.show(difference, difference_view)
    output.tell(cause_blocks((*difference.notes, *difference.findings)))
    if difference.unrelated:
        output.tell(compare_hint(old, new))
    return difference.exit_status
