from typing import Annotated

from typer import Argument, Option

from ...defaults import BUILD_TIMEOUT
from ...errors import UsageError
from .. import options

EXAMPLES = """clinfo-py build blur.cl
clinfo-py build kernels/*.cl -I include -D TILE=16 --options '-cl-std=CL2.0 -Werror'
clinfo-py build blur.spv --type gpu --junit build.xml"""
# `--junit *.cl`, with the real name left out, would overwrite the first kernel.
SOURCE_SUFFIXES = (".cl", ".clh", ".clcpp", ".ocl", ".h", ".hpp", ".inc", ".spv")


def command(
    files: Annotated[
        list[str] | None,
        Argument(metavar="FILE...", help="OpenCL C or SPIR-V. - is stdin.", show_default=False),
    ] = None,
    includes: Annotated[
        list[str] | None,
        Option("-I", "--include", metavar="DIR", help="Also look for headers here. Repeatable."),
    ] = None,
    defines: Annotated[
        list[str] | None, Option("-D", "--define", metavar="NAME[=VALUE]", help="Define a macro. Repeatable.")
    ] = None,
    compiler_options: Annotated[
        list[str] | None,
        Option("--options", metavar="TEXT", help="Further options for the compiler, such as -cl-std=CL2.0."),
    ] = None,
    devices: options.DeviceOption = None,
    types: options.TypeOption = None,
    source: options.SourceOption = None,
    timeout: options.TimeoutOption = str(BUILD_TIMEOUT),
    *,
    outputs: options.JUnitOptions,
) -> int:
    """Build your kernels on each device, without running them."""
    from ...api.building import build, build_read, read_inputs
    from ...render.builds import view
    from ..output import Output

    for option, name in {"--output": outputs.file, **outputs.records()}.items():
        if name and name.lower().endswith(SOURCE_SUFFIXES):
            raise UsageError(f"{option} {name!r} cannot be written: that is a name for source; name another.")
    names, folders, macros, others = files or (), includes or (), defines or (), compiler_options or ()
    if source is not None:
        output = Output(outputs, reads=[source])
        report = build(
            names, devices or (), types or (), includes=folders, defines=macros, options=others, source=source
        )
    else:
        read, given = read_inputs(names, folders, macros, others)
        headers = {str(path) for file in read for path in file.headers}
        with Output(outputs, reads=[*names, *headers]) as output:
            report = build_read(read, given, devices or (), types or (), timeout, output.progress)
    return output.show_report(report, view, tells_findings=True)
