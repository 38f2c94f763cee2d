"""What `compare` finds: a table with a column for each device."""

from typing import Literal

from msgspec import Struct

from .device import Value
from .finding import Finding

Section = Literal["device", "size", "limits", "features", "figures", "extensions", "other"]


class Column(Struct, frozen=True):
    """One device. `label` tells it from the other columns. `source` is its file, or "" for this machine."""

    label: str
    source: str
    id: str
    name: str
    pci_address: str | None = None


class Cell(Struct, frozen=True, omit_defaults=True):
    """One device's value. It is null where the report lacks it or it does not apply, which is no difference.

    A figure's `ratio` is its value over the row's first figure. `notes` say why a figure needs care.
    """

    value: Value | None
    ratio: float | None = None
    is_best: bool = False
    notes: tuple[str, ...] = ()


class Row(Struct, frozen=True, omit_defaults=True):
    """One quantity, with a cell for each column.

    `name` is that of a property, feature or test. A property that is a list of names has a row for each
    `item`, whose cells say whether the device has it.
    """

    section: Section
    name: str
    label: str
    differs: bool
    cells: tuple[Cell, ...]
    item: str = ""
    unit: str = ""
    lower_is_better: bool = False


class Comparison(Struct, frozen=True):
    """Devices side by side, with the important rows first.

    `left_out` counts the rows that do not differ and were not asked for, and `incomplete` those of them that
    lack some device's value. `findings` are this machine's errors, the warnings about how a file was read,
    and why an item has no device.
    """

    columns: tuple[Column, ...]
    rows: tuple[Row, ...]
    left_out: int = 0
    incomplete: int = 0
    findings: tuple[Finding, ...] = ()

    @property
    def exit_status(self) -> int:
        return 1 if any(each.severity == "error" for each in self.findings) else 0 if self.columns else 3

    @property
    def passed(self) -> bool:
        return self.exit_status == 0
