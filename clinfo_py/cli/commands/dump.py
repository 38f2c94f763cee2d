from typing import Annotated

from typer import Option

from ...defaults import TIMEOUT
from .. import options

EXAMPLES = """clinfo-py dump --device 0:0
clinfo-py dump --prop mem-size --prop extensions
clinfo-py dump --output node17.json"""


def command(
    devices: options.Devices = None,
    types: options.Types = None,
    properties: Annotated[
        list[str] | None,
        Option(
            "--prop",
            metavar="TEXT",
            help="Only properties whose name holds this text, in any case, with - for _. Repeatable.",
            autocompletion=options.completing("rules.selection", "PROPERTY_WORDS"),
        ),
    ] = None,
    all_properties: Annotated[
        bool, Option("--all", help="Ask every query, whether or not it applies.")
    ] = False,
    image_formats: Annotated[
        bool, Option("--image-formats", help="List the image formats that can be read.")
    ] = False,
    no_validate: options.NoValidate = False,
    source: options.Source = None,
    json: options.Json = False,
    plain: options.Plain = False,
    table: options.Table = False,
    file: options.File = None,
    redact: options.Redact = False,
    timeout: options.Timeout = str(TIMEOUT),
) -> int:
    """Show what each platform and device says about itself."""
    from ...render import dumping
    from ..output import Output

    selection = (devices or (), types or ())
    with Output(json, plain, table, file, redact, reads=[source]) as output:
        if source is not None:
            from ...api.reports import select

            report = select(source, *selection, properties=properties or ())
        else:
            from ...api.probing import inspect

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
