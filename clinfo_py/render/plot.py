"""A sweep as a picture."""

import io
import warnings

from matplotlib.figure import Figure

from ..report import Report
from ..units import format_size
from .blocks import printable
from .common import device_name


def plot(report: Report, kind: str) -> bytes:
    devices = [device for device in report.devices if device.sweeps]
    figure = Figure(figsize=(8, 4.5 * max(len(devices), 1)), layout="constrained")
    if not devices:
        figure.text(0.5, 0.5, "No verified figure", horizontalalignment="center")
    for number, device in enumerate(devices, 1):
        axes = figure.add_subplot(len(devices), 1, number)
        for test, points in device.sweeps.items():
            figures = [(each.size, each.figure / 1e9) for each in points if each.size and each.figure]
            axes.plot(*zip(*figures, strict=True), marker="o", markersize=3, label=test)
        axes.set_xscale("log", base=2)
        axes.set_yscale("log")
        axes.xaxis.set_major_formatter(lambda size, _: format_size(round(size)))
        axes.yaxis.set_major_formatter(lambda rate, _: f"{rate:g}")
        axes.set(xlabel="Buffer size", ylabel="GB/s")
        axes.set_title(printable(f"{device.id} {device_name(device)}"), parse_math=False)
        axes.grid(alpha=0.3)
        axes.legend()
    picture = io.BytesIO()
    # A name may hold letters that the font lacks.
    with warnings.catch_warnings(action="ignore"):
        figure.savefig(picture, format=kind, dpi=120)
    return picture.getvalue()
