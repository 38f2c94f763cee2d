from ...defaults import TIMEOUT
from .. import options

EXAMPLES = """clinfo-py list
clinfo-py list --type gpu --json
clinfo-py list --profile darktable
clinfo-py list --from node17.json --require fp64"""


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    require: options.RequireOption = None,
    profile: options.ProfileOption = None,
    no_validate: options.NoValidateOption = False,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.ReportOptions,
) -> int:
    """List the devices, whether each gives a context and a queue, and whether it meets requirements."""
    from ...render import listing
    from ..output import Output

    selection = (devices or (), types or ())
    with Output(outputs, reads=[source, *(profile or ())]) as output:
        if source is None:
            from ...api.inspecting import inspect

            report = inspect(
                *selection,
                require=require or (),
                profile=profile or (),
                summary=True,
                validate=not no_validate,
                timeout=timeout,
                progress=output.progress,
            )
        elif require or profile:
            from ...api.assessing import assess

            report = assess(source, *selection, require=require or (), profile=profile or ())
        else:
            from ...api.reports import select

            report = select(source, *selection)
    if not report.wanted:
        return output.show_report(report, listing.view, listing.plain_view)
    from ...render import suitability

    return output.show_report(
        report,
        lambda report, canvas: [*listing.view(report, canvas), *suitability.view(report)],
        lambda report: [*listing.plain_view(report), *suitability.view(report)],
    )
