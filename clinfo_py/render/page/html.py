"""Fills the page's templates. They escape every value, and are handed the terminal's own wording."""

import base64
import hashlib
from collections.abc import Callable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from ... import __version__
from ...catalogue.benchmarks import title_of
from ...report import Report
from ...report.differences import Difference
from ...report.fleet import Fleet
from ...report.reasons import joined_by_cause, named
from ...report.side_by_side import Comparison
from ...units import count, figure_and_unit, format_figure, format_size, parse_time
from .. import choice, suitability
from ..blocks import ACCENT, DOCUMENT, RightAligned, printable, text_of
from ..builds import by_file, kernel_tables, log_blocks
from ..common import consequence_blocks, embedded_mark, repeat_blocks
from ..diagnosis import chain_view
from ..differences import difference_view
from ..figures import clock_note, sweep_table, totals_table, unmeasured
from ..headline import TONES, Result, command_of, headline
from ..markdown import system_fields
from ..runs import runs
from ..selftest import accuracy_blocks, failure_blocks, group_table
from ..side_by_side import SECTION_TITLES, row_label, styled_cells
from ..stress import load_summary, unreached
from ..verdict import untried
from .cards import cards, glance_headings
from .charts import GRID
from .properties import property_tables
from .spreads import histograms

FOLDER = Path(__file__).with_name("templates")
TEMPLATES = {
    Report: "report.html",
    Difference: "difference.html",
    Comparison: "comparison.html",
    Fleet: "fleet.html",
}
# The functions that the templates call, each under its own name.
FUNCTIONS: tuple[Callable[..., object], ...] = (
    *(count, figure_and_unit, format_figure, format_size, text_of, title_of, embedded_mark),
    *(runs, joined_by_cause, consequence_blocks, system_fields, chain_view, property_tables),
    *(cards, glance_headings, untried, clock_note, sweep_table, totals_table, load_summary, unreached),
    *(group_table, accuracy_blocks, failure_blocks, by_file, log_blocks, kernel_tables),
    *(unmeasured, repeat_blocks, named, difference_view, row_label, styled_cells, histograms),
)
STYLE_CLASSES: dict[str, str] = {**TONES, ACCENT: "accent", "dim": "dim", "bold": "bold"}


def to_html(record: Result, command: str | None = None) -> str:
    """Return a report, or the result of diff, compare or fleet, as one page that needs no network.

    `command` is the one whose verdict the page gives. By default it is that which made the record.
    """
    command = command or command_of(record)
    template = _environment().get_template(TEMPLATES[type(record)])
    # Only a report knows when it was made. The others are dated, so that an old page is not taken for new.
    created = parse_time(record.created) if isinstance(record, Report) else datetime.now(UTC)
    return template.render(
        record=record, command=command, headline=headline(record, command), created=created
    )


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(FOLDER),
        autoescape=True,
        finalize=_printable,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    style, script = (Markup((FOLDER / name).read_text("utf-8")) for name in ("page.css", "page.js"))
    environment.globals |= {function.__name__: function for function in FUNCTIONS}
    environment.globals |= {
        "version": __version__,
        "style": style,
        "script": script,
        "script_hash": Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
        "suitability_view": suitability.view,
        "choice_view": choice.view,
        "GRID": GRID,
        "SECTION_TITLES": SECTION_TITLES,
        "DOCUMENT": DOCUMENT,
        "STYLE_CLASSES": STYLE_CLASSES,
    }
    environment.tests["right_aligned"] = lambda heading: isinstance(heading, RightAligned)
    return environment


def _printable(value: object) -> object:
    """Show control characters as escapes, as on a terminal, so that none can reorder or hide other text."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value
