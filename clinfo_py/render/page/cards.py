"""What the page shows of each device, and the table that sets many devices side by side."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from ...catalogue.benchmarks import title_of
from ...report import Device, Report
from ...report.health import READINGS
from ...units import format_figure
from ..blocks import Span
from ..headline import Headline, device_headline
from ..summary import device_summary
from ..verdict import headline_figures
from .charts import Chart, load_charts, sweep_charts

# The points that one kind of a burn-in's curves may have on a page, and the bounds for one curve.
POINTS, FEWEST_POINTS, MOST_POINTS = 2400, 80, 300
# The failures of one group of the self-test that a page describes, and the least for one device.
FAILURES, FEWEST_FAILURES = 200, 3
# With more devices than this, the card of one that is well starts folded.
MOST_OPEN = 4


class Card(NamedTuple):
    """`glance` holds the device's cells in the overview, by their headings."""

    device: Device
    state: Headline
    is_open: bool
    facts: Sequence[tuple[str, Span]]
    glance: dict[str, str]
    sweep_charts: Sequence[Chart]
    load_charts: Sequence[Chart]
    most_failures: int

    @property
    def outruns_memory(self) -> bool:
        """Whether a cache lifts a sweep above its limit."""
        points = (each for sweep in self.device.sweeps.values() for each in sweep)
        return any({"cached", "above-limit"} <= set(each.flags) for each in points)


def cards(report: Report, command: str) -> list[Card]:
    return [_card(report, device, command) for device in report.devices]


def glance_headings(shown: Sequence[Card]) -> list[str]:
    """Return the overview's columns for which some device has a value."""
    return list(dict.fromkeys(name for card in shown for name, text in card.glance.items() if text))


def _card(report: Report, device: Device, command: str) -> Card:
    state, devices = device_headline(report, device, command), len(report.devices)
    points = min(max(POINTS // devices, FEWEST_POINTS), MOST_POINTS)
    return Card(
        device,
        state,
        devices <= MOST_OPEN or state.tone in {"bad", "caution"},
        # The figures have bars of their own.
        device_summary(report, replace(device, measurements={})),
        _glance(device),
        list(sweep_charts(device)),
        list(load_charts(device, device.stress, points)) if device.stress else [],
        max(FAILURES // devices, FEWEST_FAILURES),
    )


def _glance(device: Device) -> dict[str, str]:
    figures = {title_of(test): text for test, text in headline_figures(device).items()}
    if not (stress := device.stress):
        return figures | {"Temperature": device.health.text("temperature")}
    return figures | {
        "Rate": format_figure(stress.rate, "FLOP/s") if stress.rate else "",
        "Hottest": READINGS["temperature"].text(stress.highest_temperature),
        "Power": READINGS["power"].text(stress.mean_power),
    }
