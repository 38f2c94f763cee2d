"""The options that several commands share, each declared once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated

from typer import Option

from ..defaults import DEVICE_TYPES

# Options whose value may be left out. They then arrive as "".
OPTIONAL_VALUES = {"--memory", "--report"}
# How an item of `compare` starts that selects from standard input. typer would take it for an option, so it
# arrives after a space.
STDIN_ITEM = "-@"


def completions(words: Iterable[str], incomplete: str) -> list[str]:
    """Return the ways to complete the last item of a comma list."""
    earlier, comma, last = incomplete.rpartition(",")
    return [earlier + comma + word for word in words if word.startswith(last)]


def _complete_type(incomplete: str) -> list[str]:
    return completions(DEVICE_TYPES, incomplete)


def _complete_requirement(incomplete: str) -> list[str]:
    from ..rules.facts import NAMES

    return completions(NAMES, incomplete)


def _complete_profile(incomplete: str) -> list[str]:
    from ..api.profiles import shipped_names

    return [name for name in shipped_names() if name.startswith(incomplete.lower())]


def _complete_property(incomplete: str) -> list[str]:
    from ..rules.property_filter import PROPERTY_WORDS

    return completions(PROPERTY_WORDS, incomplete)


def restored(word: str) -> str:
    """Return an argument as it was typed, if it was disguised to pass typer."""
    return word[1:] if word.startswith(f" {STDIN_ITEM}") else word


DeviceOption = Annotated[
    list[str] | None,
    Option(
        "--device",
        "-d",
        metavar="SELECTOR",
        help="Only these devices: P:D, P:*, a number, a UUID, a PCI address or name:TEXT. "
        "Repeat it, or separate with commas.",
    ),
]
TypeOption = Annotated[
    list[str] | None,
    Option(
        "--type",
        "-t",
        metavar="TYPE",
        help="Only devices of this type: cpu, gpu, accelerator, custom, default or all.",
        autocompletion=_complete_type,
    ),
]
RequireOption = Annotated[
    list[str] | None,
    Option(
        "--require",
        metavar="EXPR",
        help="A feature, an extension or a comparison that must hold: fp64, 'memory>=8GiB', 'copy>=500GB/s'. "
        "Join them with and, or, and if ... then. Repeatable.",
        autocompletion=_complete_requirement,
    ),
]
ProfileOption = Annotated[
    list[str] | None,
    Option(
        "--profile",
        metavar="NAME|FILE",
        help="An application's requirements: darktable, gromacs, hashcat, llama.cpp, openmm, or a TOML file. "
        "Repeatable.",
        autocompletion=_complete_profile,
    ),
]
PropertyOption = Annotated[
    list[str] | None,
    Option(
        "--prop",
        metavar="TEXT",
        help="Only properties whose name holds this text, in any case, with - for _. Repeatable.",
        autocompletion=_complete_property,
    ),
]
NoValidateOption = Annotated[bool, Option("--no-validate", help="Make no context or queue.")]
SourceOption = Annotated[
    str | None,
    Option(
        "--from", metavar="FILE", help="Use a saved report or clinfo's output, not this machine. - is stdin."
    ),
]
ToleranceOption = Annotated[
    str, Option("--tolerance", metavar="PERCENT", help="How far a measurement may move.")
]
TimeoutOption = Annotated[
    str, Option("--timeout", metavar="SECONDS", help="The longest that one driver call may stall.")
]


@dataclass(frozen=True)
class OutputOptions:
    """The output options of every command.

    A command takes this class, or one of those below, as its parameter `outputs`, and hands it to `Output`.
    Each field with a default becomes an option.
    """

    command: str
    json: Annotated[bool, Option("--json", help="Print JSON.")] = False
    plain: Annotated[bool, Option("--plain", help="Print plain text, as into a pipe.")] = False
    table: Annotated[bool, Option("--table", help="Print tables, as on a terminal.")] = False
    file: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write to this file, whole or not at all. "
            "A name that ends in .json, .html, .md or .csv chooses that form. {host} is the host's name.",
        ),
    ] = None

    def records(self) -> dict[str, str | None]:
        """Return the file that was given for each option of RECORD_FORMATS that the command has."""
        return {}


@dataclass(frozen=True)
class ReportOptions(OutputOptions):
    """The output options of a command whose result is a Report."""

    redact: Annotated[
        bool, Option("--redact", help="Remove the host name, user names, home paths and UUIDs.")
    ] = False


@dataclass(frozen=True)
class JUnitOptions(ReportOptions):
    """Those of a report, and --junit."""

    junit: Annotated[str | None, Option("--junit", metavar="FILE", help="Also write JUnit XML.")] = None

    def records(self) -> dict[str, str | None]:
        return {"--junit": self.junit}


@dataclass(frozen=True)
class MonitoringOptions(JUnitOptions):
    """Those of a report, --junit and --prometheus."""

    prometheus: Annotated[
        str | None, Option("--prometheus", metavar="FILE", help="Also write Prometheus metrics.")
    ] = None

    def records(self) -> dict[str, str | None]:
        return {**super().records(), "--prometheus": self.prometheus}
