from ...defaults import TIMEOUT
from .. import options

EXAMPLES = """clinfo-py list
clinfo-py list --type gpu --json
clinfo-py list --from node17.json"""


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    no_validate: options.NoValidateOption = False,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.ReportOptions,
) -> int:
    """List the devices, and whether each gives a context and a queue."""
    from ...render import listing
    from ..output import Output

    selection = (devices or (), types or ())
    with Output(outputs, reads=[source]) as output:
        if source is not None:
            from ...api.reports import select

            report = select(source, *selection)
        else:
            from ...api.probing import inspect

            report = inspect(
                *selection, summary=True, validate=not no_validate, timeout=timeout, progress=output.progress
            )
    return output.show_report(report, listing.view, listing.plain_view)
