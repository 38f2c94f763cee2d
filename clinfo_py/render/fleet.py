"""What `fleet` prints: the groups, each model's medians, a line for each odd node, and whom to drain."""

from collections.abc import Iterator, Sequence

from ..catalogue.benchmarks import title_of
from ..hostnames import fold
from ..report.fleet import Advice, Fleet, ModelFigures, OddNode
from ..units import count, figure_and_unit
from .blocks import BAD, CAUTION, GOOD, Block, Canvas, Grid, Line, RightAligned, Span, line

ADVICE_LABELS: dict[Advice, Span] = {
    "drain": Span("DRAIN  ", BAD),
    "recheck": Span("RECHECK", CAUTION),
    "watch": Span("WATCH  ", CAUTION),
}
HEALTHY = Span("OK     ", GOOD)
FIGURE_HEADINGS = ("Test", RightAligned("Median"), "", *map(RightAligned, ("Lowest", "Highest", "Devices")))
# What a terminal shows at most. Plain text has it all.
MOST_GROUPS, MOST_NODE_LINES, LONGEST_HOST_LIST = 8, 24, 160


def view(fleet: Fleet, canvas: Canvas) -> Iterator[Block]:
    yield headline(fleet)
    if fleet.groups and not fleet.tested:
        yield line("No report holds a test, so only the hardware and drivers were compared.")
    yield from _groups(fleet, canvas)
    for model in fleet.models:
        yield line()
        yield line(Span(model.name, "bold"), f" ({model.platform})")
        yield _medians(model)
    yield line()
    yield from _nodes(fleet.odd_nodes, canvas)
    if fleet.healthy:
        healthy = _hosts(fleet.healthy, fleet.healthy_count, canvas)
        yield line(HEALTHY, " ", Span(healthy, "bold"), ": no finding")
    yield line()
    if fleet.recheck:
        yield Line([Span("Check again", CAUTION), f": {fleet.recheck}"], verbatim=True)
    yield Line(
        [Span("Drain", BAD), f": {fleet.drain}"] if fleet.drain else ["No node to drain."], verbatim=True
    )


def headline(fleet: Fleet) -> Line:
    nodes, groups = count(fleet.nodes, "node"), count(len(fleet.groups), "group")
    text = f"{nodes} in {groups}; {len(fleet.odd_nodes)} with findings."
    return line(Span(text, GOOD if fleet.passed and fleet.tested else CAUTION))


def _hosts(folded: str, number: int, canvas: Canvas) -> str:
    return count(number, "node") if canvas.width and len(folded) > LONGEST_HOST_LIST else folded


def _groups(fleet: Fleet, canvas: Canvas) -> Iterator[Block]:
    shown = fleet.groups[: MOST_GROUPS if canvas.width else None]
    for group in shown:
        is_long = canvas.width and len(group.folded) > LONGEST_HOST_LIST
        yield line()
        yield line(Span(count(len(group.hosts), "node"), "bold"), "" if is_long else f": {group.folded}")
        yield from (line(text, indent=2) for text in group.devices or ["no devices"])
        yield from (line(Span(f"differs: {text}", CAUTION), indent=2) for text in group.differences)
    if rest := fleet.groups[len(shown) :]:
        nodes = count(sum(len(each.hosts) for each in rest), "node")
        yield line()
        yield line(Span(f"And {count(len(rest), 'more group')}, of {nodes}. --plain shows them all.", "dim"))


def _medians(model: ModelFigures) -> Grid:
    rows: list[list[Span | str]] = []
    for test, each in model.figures.items():
        (median, unit), (lowest, _), (highest, _) = (
            figure_and_unit(value, each.unit) for value in (each.median, each.lowest, each.highest)
        )
        rows.append([title_of(test), Span(median, "bold"), unit, lowest, highest, str(each.devices)])
    return Grid(FIGURE_HEADINGS, rows, indent=2, flowing=0)


def _nodes(nodes: Sequence[OddNode], canvas: Canvas) -> Iterator[Block]:
    """Yield a line for each node. Like lines are one, and where there are too many, so are like causes."""
    alike: dict[object, list[OddNode]] = {}
    for node in nodes:
        alike.setdefault((node.advice, node.reason, node.codes), []).append(node)
    is_too_long = bool(canvas.width) and len(alike) > MOST_NODE_LINES
    if is_too_long:
        alike = {}
        for node in nodes:
            alike.setdefault((node.advice, node.codes[0]), []).append(node)
    for first, *others in alike.values():
        hosts = _hosts(fold(each.host for each in (first, *others)), len(others) + 1, canvas)
        example = f", such as {first.host}" if any(each.reason != first.reason for each in others) else ""
        yield line(
            ADVICE_LABELS[first.advice],
            " ",
            Span(hosts, "bold"),
            f"{example}: {first.reason} ",
            Span(f"({', '.join(first.codes)})", "dim"),
        )
    if is_too_long:
        yield line(Span("--plain gives each of these nodes a line.", "dim"))
