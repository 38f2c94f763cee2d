"""A sweep as a picture."""

import io
import warnings

from matplotlib.figure import Figure

from ..report import Report
from ..units import format_size, sweep_scale
from .blocks import printable
from .common import device_name


def _literal(text: str) -> str:
    """Return text that matplotlib does not read as a formula."""
    return printable(text).replace("$", r"\$")


def plot(report: Report, kind: str) -> bytes:
    """Return a panel for each device, and a further one where it has sweeps in another unit."""
    panels = [
        (device, unit)
        for device in report.devices
        for unit in dict.fromkeys(points[0].unit for points in device.sweeps.values() if points)
    ]
    figure = Figure(figsize=(8, 4.5 * max(len(panels), 1)), layout="constrained")
    if not panels:
        figure.text(0.5, 0.5, "No verified figure", horizontalalignment="center")
    for number, (device, unit) in enumerate(panels, 1):
        axes, (factor, label) = figure.add_subplot(len(panels), 1, number), sweep_scale(unit)
        for test, points in device.sweeps.items():
            figures = [(each.size, each.figure * factor) for each in points if each.size and each.figure]
            if figures and points[0].unit == unit:
                axes.plot(*zip(*figures, strict=True), marker="o", markersize=3, label=_literal(test))
        axes.set_xscale("log", base=2)
        axes.set_yscale("log")
        axes.xaxis.set_major_formatter(lambda size, _: format_size(round(size)))
        axes.yaxis.set_major_formatter(lambda rate, _: f"{rate:g}")
        axes.set(xlabel="Buffer size", ylabel=_literal(label))
        axes.set_title(_literal(f"{device.id} {device_name(device)}"))
        axes.grid(alpha=0.3)
        axes.legend()
    picture = io.BytesIO()
    # A name may hold letters that the font lacks.
    with warnings.catch_warnings(action="ignore"):
        figure.savefig(picture, format=kind, dpi=120)
    return picture.getvalue()
