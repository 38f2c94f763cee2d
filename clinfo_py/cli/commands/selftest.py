from typing import Annotated

from typer import Option

from ...defaults import GROUPS, TIMEOUT
from .. import options

EXAMPLES = """clinfo-py selftest
clinfo-py selftest --test programs,atomics --seed 7
clinfo-py selftest --device 0:0 --reproducers faults
clinfo-py selftest --type gpu --test math --exhaustive
clinfo-py selftest --from selftest.json"""


def _complete_group(incomplete: str) -> list[str]:
    return options.completions(GROUPS, incomplete)


def command(
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    tests: Annotated[
        list[str] | None,
        Option(
            "--test",
            metavar="GROUP",
            help=f"Only these groups: {', '.join(GROUPS)}.",
            autocompletion=_complete_group,
        ),
    ] = None,
    exhaustive: Annotated[
        bool,
        Option(
            "--exhaustive",
            help="Try all 2^32 inputs of each one-argument float function, or as many as take ten minutes.",
        ),
    ] = False,
    seed: Annotated[
        str | None,
        Option("--seed", metavar="N", help="Choose other random inputs and programs. The default is 0."),
    ] = None,
    reproducers: Annotated[
        str | None,
        Option("--reproducers", metavar="DIR", help="Save a standalone pyopencl script for each failure."),
    ] = None,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(TIMEOUT),
    *,
    outputs: options.JUnitOptions,
) -> int:
    """Test whether the driver computes correctly."""
    from ...api.selftesting import selftest
    from ...render.selftest import view
    from ..output import Output

    with Output(outputs, reads=[source]) as output:
        report = selftest(
            devices or (),
            types or (),
            tests=tests or (),
            exhaustive=exhaustive,
            seed=seed,
            reproducers=reproducers,
            source=source,
            timeout=timeout,
            progress=output.progress,
        )
    return output.show_report(report, view, tells_findings=True)
