from typing import Annotated

from typer import Option

from ...defaults import TIMEOUT
from ...errors import UsageError
from .. import options

EXAMPLES = """clinfo-py doctor
clinfo-py doctor --profile darktable
clinfo-py doctor --report opencl.md"""


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    require: options.RequireOption = None,
    profile: options.ProfileOption = None,
    bug_report: Annotated[
        str | None,
        Option(
            "--report",
            metavar="[FILE]",
            help="Write redacted Markdown for a bug tracker: to FILE as well, or else as the only output.",
        ),
    ] = None,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.ReportOptions,
) -> int:
    """Explain why a device is missing or broken, and what to type. It changes nothing."""
    from ...api.diagnosing import doctor
    from ...api.reports import redact as redacted
    from ...render import diagnosis, markdown
    from ..output import Output

    is_only_output = bug_report in {"", "-"}
    with Output(outputs, reads=[source, *(profile or ())]) as output:
        if is_only_output and output.format in {"json", "html", "csv"}:
            form = output.format.upper()
            raise UsageError(f"--report is Markdown. To get {form} too, give it a file: --report opencl.md")
        if bug_report and not is_only_output:
            output.also_write("--report", bug_report, lambda report: markdown.bug_report(redacted(report)))
        report = doctor(
            devices or (),
            types or (),
            require=require or (),
            profile=profile or (),
            source=source,
            timeout=timeout,
            progress=output.progress,
        )
    if is_only_output:
        output.write(markdown.bug_report(redacted(report)))
        return report.exit_status
    return output.show_report(report, diagnosis.view, tells_findings=True)
