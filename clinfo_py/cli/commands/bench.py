from typing import Annotated

from typer import Option

from ...catalogue.benchmarks import BENCHMARKS, DEFAULT_TESTS, GROUPS, TEST_NAMES
from ...defaults import TIMEOUT
from ...errors import UsageError
from .. import options

EXAMPLES = """clinfo-py bench --device 0:1
clinfo-py bench --test compute,latency --time 1
clinfo-py bench --sweep --test read,h2d --plot sweep.svg
clinfo-py bench --together --test h2d,d2h
clinfo-py bench --output baseline.json"""


def _complete_test(incomplete: str) -> list[str]:
    return options.completions(TEST_NAMES, incomplete)


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    tests: Annotated[
        list[str] | None,
        Option(
            "--test",
            metavar="NAME",
            help=f"Tests ({', '.join(BENCHMARKS)}) or groups ({', '.join(GROUPS)}). "
            f"The default is {', '.join(DEFAULT_TESTS)}.",
            autocompletion=_complete_test,
        ),
    ] = None,
    size: Annotated[
        str | None,
        Option(
            "--size", metavar="SIZE", help="Buffer size, such as 512M or 2GB. By default it suits the device."
        ),
    ] = None,
    time: Annotated[
        str | None,
        Option(
            "--time", metavar="SECONDS", help="Time for each test. By default, until the median is stable."
        ),
    ] = None,
    sweep: Annotated[
        bool, Option("--sweep", help="Measure every size from 4 KiB up, and draw the curve.")
    ] = False,
    together: Annotated[
        bool,
        Option("--together", help="Run each test on all the devices at once, and add up the rates."),
    ] = False,
    plot: Annotated[
        str | None,
        Option("--plot", metavar="FILE", help="Save a sweep as .svg or .png. Needs the plot extra."),
    ] = None,
    csv: Annotated[str | None, Option("--csv", metavar="FILE", help="Save the figures as CSV.")] = None,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.ReportOptions,
) -> int:
    """Measure bandwidth and more, and verify every figure."""
    from ...api.arguments import need_extra
    from ...api.benchmarking import benchmark
    from ...render import figures
    from ..output import Output

    with Output(outputs, reads=[source]) as output:
        if csv is not None:
            from ...render.spreadsheet import spreadsheet

            output.also_write("--csv", csv, lambda report: spreadsheet(report, "bench"))
        if plot is not None:
            if (kind := plot.rpartition(".")[2].lower()) not in {"svg", "png"}:
                raise UsageError(f"--plot {plot!r} must end in .svg or .png.")
            need_extra("matplotlib", "plot", "--plot")
            from ...render.plot import plot as draw

            output.also_write("--plot", plot, lambda report: draw(report, kind))
        report = benchmark(
            devices or (),
            types or (),
            tests=tests or (),
            size=size,
            time=time,
            sweep=sweep or plot is not None,
            source=source,
            together=together,
            timeout=timeout,
            progress=output.progress,
        )
    return output.show_report(report, figures.view)
