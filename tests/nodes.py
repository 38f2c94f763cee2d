"""Saved checks of imitation nodes with like cards, for tests that change one thing in them."""

import copy
import json

from .machine import address

RATES = {"fill": 3.3e12, "copy": 3.0e12, "read": 3.2e12, "write": 3.3e12, "h2d": 55e9, "d2h": 55e9}
HEALTH = {"temperature": 40, "memory_used": 0, "memory_total": 80 << 30, "utilization": 0, "processes": 0}
HEALTH |= {"power_limit": 700, "throttling": [], "ecc_corrected": 0, "ecc_uncorrected": 0}


class Node:
    """A passed check of `count` cards, each a copy of the one device in the file `template`."""

    def __init__(self, template, number=1, count=4):
        self.report = json.loads(template.read_text())
        self.report["host"]["name"] = f"gpu{number:03}"
        platform = self.report["platforms"][0]
        self.cards = platform["devices"] = [
            _card(platform["devices"][0], number, index) for index in range(count)
        ]

    def scale(self, index, factor, tests=RATES, **changes):
        for test in tests:
            figure = self.cards[index]["measurements"][test]
            figure |= {"value": figure["value"] * factor, "samples": [figure["value"] * factor], **changes}
        return self

    def save(self, machine, name=None):
        path = machine.folder / (name or f"reports/{self.report['host']['name']}.json")
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps(self.report))
        return path


def _card(template, number, index):
    card = copy.deepcopy(template)
    card |= {"id": f"0:{index}", "number": index, "pci_address": address(index + 1), "health": dict(HEALTH)}
    card["uuid"] = f"{number:08x}-0000-0000-0000-{index:012x}"
    for test, rate in RATES.items():
        size, limit = (32 << 20, 63e9) if rate < 1e12 else (4 << 30, 3.35e12)
        card["measurements"][test] |= {
            "value": rate,
            "samples": [rate],
            "size": size,
            "limit": limit,
            "flags": [],
        }
    return card
