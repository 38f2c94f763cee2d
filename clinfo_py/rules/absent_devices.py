"""Finds the nodes of a fleet that have lost a device, and tells them from those that never had it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..host.visibility import settings_for
from ..report import Finding, Report, kinds
from ..units import count
from .missing import hidden_by, is_allotted
from .outliers import Model

# This many nodes with the same devices are a kind of their own, however many other nodes there are.
SMALLEST_KIND = 3


class Sight(NamedTuple):
    """What a node's run could see.

    `left_out` are the devices that --device or --type excluded, and `withheld` counts the cards that a
    scheduler, a container or a variable kept from it.
    """

    addresses: frozenset[str] = frozenset()
    left_out: tuple[Model, ...] = ()
    withheld: int = 0
    has_lost_card: bool = False


def sight_of(report: Report) -> Sight:
    host = report.host
    cards = [gpu for gpu in host.gpus if not gpu.integrated]
    settings = {vendor: settings_for(host, vendor) for vendor in {gpu.vendor for gpu in cards}}
    hidden = sum(hidden_by(host, vendor, names) for vendor, names in settings.items() if names)
    return Sight(
        frozenset(each.pci_address for each in report.devices if each.pci_address),
        tuple((each.platform, each.name) for each in report.unselected_devices),
        hidden + sum(not is_allotted(host, gpu) for gpu in cards),
        any(
            each.severity != "info" and each.kind is not kinds.GPU_HIDDEN
            for each in report.findings
            if each.cards or each.kind.concerns_missing_gpu
        ),
    )


def no_device(node: str, sight: Sight) -> Iterator[Finding]:
    """Yield the findings about a node whose report has no device."""
    is_excused = sight.withheld and not sight.has_lost_card
    yield kinds.NO_DEVICE.finding(node, "It has no OpenCL device.", severity=None if is_excused else "error")
    if is_excused:
        yield _unseen(node, sight.withheld)


def missing_devices(
    groups: Iterable[tuple[Counter[Model], list[str]]], sights: Mapping[str, Sight]
) -> Iterator[Finding]:
    """Name each node of which a commoner kind has all the devices, and more.

    That is an error, unless the node's run was kept from them, or the node seems to be built without them.
    """
    nodes_by_mix: dict[frozenset[tuple[Model, int]], list[str]] = defaultdict(list)
    for models, nodes in groups:
        nodes_by_mix[frozenset(models.items())] += nodes
    ranked = sorted(
        ((Counter(dict(mix)), nodes) for mix, nodes in nodes_by_mix.items()), key=lambda each: -len(each[1])
    )
    for own, nodes in ranked:
        commoner = [(mix, others) for mix, others in ranked if len(others) >= len(nodes) and mix > own]
        if not commoner:
            continue
        fuller, peers = commoner[0]
        slots = {address for _, others in commoner for each in others for address in sights[each].addresses}
        # Servers are built with all, half, a quarter or none of their cards, and never with 7 of 8.
        is_usual_size = all(not own[model] or fuller[model] % own[model] == 0 for model in fuller)
        # Nodes that are built alike have their cards in the same slots. Cards are lost from any slot.
        alike = Counter(sights[node].addresses for node in nodes)
        fewest = min(max(len(peers) / 2, 2), SMALLEST_KIND)
        for node in nodes:
            sight, absent = sights[node], fuller - own
            is_unseen = (absent - Counter(sight.left_out)).total() <= sight.withheld
            has_other_slots = bool(slots) and not sight.addresses <= slots
            is_smaller = is_usual_size and (alike[sight.addresses] >= fewest or has_other_slots)
            is_lost = sight.has_lost_card or not (is_unseen or is_smaller)
            for model in absent:
                found = f"{model[1]}: expected {fuller[model]}, found {own[model]}."
                doubt = "" if is_lost or is_unseen else " It may be built that way."
                yield kinds.DEVICE_MISSING.finding(
                    node, found + doubt, severity=None if is_lost else "warning"
                )
            if is_unseen and not is_lost and own:
                yield _unseen(node, absent.total())


def _unseen(node: str, devices: int) -> Finding:
    message = f"Its run left out, or was not given, {count(devices, 'device')}."
    return kinds.NOT_TESTED.finding(node, message, advice="Check it with all its devices.")
