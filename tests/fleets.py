"""A generated fleet with planted faults."""

import json
import random

NOISE = 0.02
RATES = {"fill": 3.6e12, "copy": 4.3e12, "read": 4.6e12, "write": 4.7e12, "h2d": 55e9, "d2h": 55e9}
OLD_DRIVER, MISSING_CARD, SLOW_CARD, HALVED_LINK = 17, 42, 77, 90


def host(number):
    return f"gpu{number:04}"


def write_fleet(folder, template, nodes, indent=None):
    """`template` is a report whose first device every card copies."""
    generator = random.Random(1)
    platform = template["platforms"][0]
    for number in range(1, nodes + 1):
        cards = [_card(platform["devices"][0], number, index, generator) for index in range(8)]
        if number == MISSING_CARD:
            del cards[7]
        report = template | {
            "host": {"name": host(number)},
            "platforms": [platform | {"devices": cards}],
            "findings": [],
        }
        (folder / f"{host(number)}.json").write_text(json.dumps(report, indent=indent))


def _card(template, number, index, generator):
    is_slow, is_halved = (number, index) == (SLOW_CARD, 3), (number, index) == (HALVED_LINK, 5)
    uuid = f"{generator.getrandbits(128):032x}"
    measurements = {}
    for test, rate in RATES.items():
        factor = (0.5 if is_halved else 1) if test in {"h2d", "d2h"} else (0.7 if is_slow else 1)
        value = rate * factor * generator.gauss(1, NOISE)
        measurements[test] = {"value": value, "unit": "B/s", "verified": True, "samples": [round(value)] * 8}
    link = {"pcie_generation": 5, "pcie_width": 8 if is_halved else 16, "pcie_under_load": True}
    own = {"CL_DEVICE_UUID_KHR": uuid, "CL_DRIVER_VERSION": "550.54" if number == OLD_DRIVER else "580.178"}
    return template | {
        "id": f"0:{index}",
        "number": index,
        "uuid": uuid,
        "pci_address": f"0000:{generator.randrange(32) * 8 + index:02x}:00.0",
        "health": {"temperature": generator.randrange(30, 60), **link},
        "properties": template["properties"] | own,
        "measurements": measurements,
    }
