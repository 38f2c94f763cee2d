from typing import Annotated

from typer import Argument, Option

from ...defaults import TIMEOUT
from .. import options

EXAMPLES = """clinfo-py compare
clinfo-py compare 0:0 1:0
clinfo-py compare laptop.json customer.txt
clinfo-py compare a.json@1:0 0:0 --all"""


def command(
    items: Annotated[
        list[str] | None,
        Argument(
            metavar="[ITEM]...",
            help="A selector of this machine's devices, a saved report or clinfo's output, or FILE@SELECTOR. "
            "- is stdin. By default, this machine's devices.",
        ),
    ] = None,
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    all_rows: Annotated[bool, Option("--all", help="Also show what does not differ.")] = False,
    properties: options.PropertyOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.ReportOptions,
) -> int:
    """Set devices side by side, and show how they differ."""
    from ...api.comparing import compare, parse_item
    from ...render import side_by_side
    from ...render.common import cause_blocks
    from ..output import Output

    words = [options.restored(each) for each in items or ()]
    files = [source for each in words if isinstance(source := parse_item(each).source, str)]
    with Output(outputs, reads=files) as output:
        comparison = compare(
            words,
            devices or (),
            types or (),
            all_rows=all_rows,
            properties=properties or (),
            redacted=outputs.redact,
            timeout=timeout,
            progress=output.progress,
        )
    is_whole = all_rows or bool(properties)
    output.show(comparison, lambda record, canvas: side_by_side.view(record, canvas, is_whole=is_whole))
    output.tell(cause_blocks(comparison.findings))
    return comparison.exit_status
