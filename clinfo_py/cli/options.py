"""The options that several commands share, each declared once."""

from collections.abc import Callable, Iterable
from importlib import import_module
from typing import Annotated

from typer import Option


def completing(module: str, name: str) -> Callable[[str], list[str]]:
    """Complete from a table that is imported only when Tab is pressed."""

    def complete(incomplete: str) -> list[str]:
        words: Iterable[str] = getattr(import_module(f"clinfo_py.{module}"), name)
        earlier, comma, last = incomplete.rpartition(",")
        return [earlier + comma + word for word in words if word.startswith(last)]

    return complete


Devices = Annotated[
    list[str] | None,
    Option(
        "--device",
        "-d",
        metavar="SELECTOR",
        help="Only these devices: P:D, P:*, a number, a UUID, a PCI address or name:TEXT. "
        "Repeat it, or separate with commas.",
    ),
]
Types = Annotated[
    list[str] | None,
    Option(
        "--type",
        "-t",
        metavar="TYPE",
        help="Only devices of this type: cpu, gpu, accelerator, custom, default or all.",
        autocompletion=completing("defaults", "DEVICE_TYPES"),
    ),
]
Require = Annotated[
    list[str] | None,
    Option(
        "--require",
        metavar="EXPR",
        help="A feature, an extension or a comparison that must hold: fp64, 'memory>=8GiB', 'copy>=500GB/s'. "
        "Repeatable.",
        autocompletion=completing("rules.requirements", "NAMES"),
    ),
]
NoValidate = Annotated[bool, Option("--no-validate", help="Make no context or queue.")]
Source = Annotated[
    str | None,
    Option(
        "--from", metavar="FILE", help="Use a saved report or clinfo's JSON, not this machine. - is stdin."
    ),
]
Tolerance = Annotated[str, Option("--tolerance", metavar="PERCENT", help="How far a measurement may move.")]
Timeout = Annotated[
    str, Option("--timeout", metavar="SECONDS", help="The longest that one driver call may stall.")
]
Json = Annotated[bool, Option("--json", help="Print JSON.")]
Plain = Annotated[bool, Option("--plain", help="Print plain text, as into a pipe.")]
Table = Annotated[bool, Option("--table", help="Print tables, as on a terminal.")]
File = Annotated[
    str | None,
    Option(
        "--output",
        "-o",
        metavar="FILE",
        help="Write to this file, whole or not at all. .json implies --json, and {host} is the host's name.",
    ),
]
Redact = Annotated[bool, Option("--redact", help="Remove the host name, user name, home path and UUIDs.")]
