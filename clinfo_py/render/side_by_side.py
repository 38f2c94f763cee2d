"""What `compare` prints."""

from ..report.side_by_side import Row, Section
from ..units import format_figure
from .common import human_value, raw_value
from .summary import rough_flops

SECTION_TITLES: dict[Section, str] = {
    "device": "Device",
    "size": "Size",
    "limits": "Limits",
    "features": "Features",
    "figures": "Figures",
    "extensions": "Extensions",
    "other": "Other properties",
}
UNKNOWN = "-"


def row_label(row: Row) -> str:
    if row.item:
        return row.item if row.section == "extensions" else f"{row.label}: {row.item}"
    return f"{row.label} (lower is better)" if row.lower_is_better else row.label


def cell_texts(row: Row) -> list[str]:
    """Return each cell's value as people read it, a figure with its ratio and notes."""
    texts = []
    for cell in row.cells:
        if cell.value is None:
            text = UNKNOWN
        elif not isinstance(cell.value, float) or row.section not in {"size", "figures"} or not row.unit:
            text = human_value(row.name, cell.value)
        else:
            text = (
                format_figure(cell.value, row.unit) if row.section == "figures" else rough_flops(cell.value)
            )
        remarks = ", ".join([*([_ratio(cell.ratio)] if cell.ratio else []), *cell.notes])
        texts.append(f"{text} ({remarks})" if remarks else text)
    # Rounding may hide the very difference.
    is_hidden = row.differs and len(set(texts) - {UNKNOWN}) == 1
    if is_hidden and row.name.startswith("CL_"):
        return [
            UNKNOWN if each.value is None else f"{raw_value(each.value)} {row.unit}".strip()
            for each in row.cells
        ]
    return texts


def _ratio(ratio: float) -> str:
    return f"{ratio:.0f}x" if ratio >= 100 else f"{ratio:.2f}x" if ratio >= 0.1 else f"{ratio:.2g}x"
