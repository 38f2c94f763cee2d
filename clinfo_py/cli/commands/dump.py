from typing import Annotated

from typer import Option

from ...defaults import TIMEOUT
from .. import options

EXAMPLES = """clinfo-py dump --device 0:0
clinfo-py dump --prop mem-size --prop extensions
clinfo-py dump --output node17.json"""


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    properties: options.PropertyOption = None,
    all_properties: Annotated[
        bool, Option("--all", help="Ask every query, whether or not it applies.")
    ] = False,
    image_formats: Annotated[
        bool, Option("--image-formats", help="List the image formats that can be read.")
    ] = False,
    no_validate: options.NoValidateOption = False,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.ReportOptions,
) -> int:
    """Show what each platform and device says about itself."""
    from ...render import dumping
    from ..output import Output

    selection = (devices or (), types or ())
    with Output(outputs, reads=[source]) as output:
        if source is not None:
            from ...api.reports import select

            report = select(source, *selection, properties=properties or ())
        else:
            from ...api.inspecting import inspect

            report = inspect(
                *selection,
                validate=not no_validate,
                all_properties=all_properties,
                properties=properties or (),
                image_formats=image_formats,
                timeout=timeout,
                progress=output.progress,
            )
    return output.show_report(report, dumping.view, dumping.plain_view)
