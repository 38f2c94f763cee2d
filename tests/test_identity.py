"""Which card is which: PCI domains, partitions, tiles, and each vendor's visibility variables."""

import pytest

from clinfo_py.host.visibility import left_visible, settings_for
from clinfo_py.report import Gpu, Host
from clinfo_py.report.identity import count_physical
from clinfo_py.saved import parse

from .hardware import add_instinct, failures, problems, serve, serve_rocm
from .machine import address


def physical(result):
    return count_physical(parse(result.stdout.encode()).devices)


def test_cards_at_one_bus_of_four_domains_are_four_each_with_its_own_health(machine):
    for domain in range(4):
        machine.write(f"{add_instinct(machine, domain, 2)}/hwmon/hwmon0/temp1_input", 40000 + 1000 * domain)
    serve_rocm(machine, *[(2, 0)] * 4)
    result = machine.json("dump")
    assert [(each["pci_address"], each["health"]["temperature"]) for each in result.devices] == [
        (f"000{domain}:02:00.0", 40 + domain) for domain in range(4)
    ]
    assert (problems(result), physical(result)) == ([], 4)
    serve_rocm(machine, *[(2, 0)] * 3)
    assert failures(machine, machine.json("list")) == {"gpu-lost"}
    machine.env["ROCR_VISIBLE_DEVICES"] = "2"
    serve_rocm(machine, (2, 0))
    assert machine.json("list").devices[0]["pci_address"] == "0002:02:00.0"


def test_partitions_are_one_card_and_cover_for_no_other(machine):
    add_instinct(machine, 0, 5, partitions=4)
    serve_rocm(machine, *[(5, part) for part in range(4)])
    result = machine.json("list")
    assert (problems(result), physical(result)) == ([], 1)
    add_instinct(machine, 0, 6)
    assert [(each["code"], each["subject"]) for each in problems(machine.json("list"))] == [
        ("gpu-lost", address(6))
    ]


def test_an_empty_ordinal_excuses_no_lost_card(machine):
    machine.env["GPU_DEVICE_ORDINAL"] = ""
    for bus in (1, 2):
        machine.add_gpu("amd", bus)
    serve(machine, "amd", 1, 2)
    assert problems(machine.json("list")) == []
    serve(machine, "amd", 1)
    assert failures(machine, machine.json("list")) == {"gpu-lost"}


@pytest.mark.parametrize(
    ("vendor", "parts", "environment", "visible"),
    [
        ("nvidia", 1, {"CUDA_VISIBLE_DEVICES": ""}, 0),
        ("nvidia", 1, {"CUDA_VISIBLE_DEVICES": "0,-1,2"}, 1),
        ("nvidia", 1, {"CUDA_VISIBLE_DEVICES": "MIG-a,MIG-b"}, 1),
        ("nvidia", 1, {"CUDA_VISIBLE_DEVICES": "GPU-a,GPU-b"}, 2),
        ("amd", 1, {"ROCR_VISIBLE_DEVICES": ""}, 0),
        ("amd", 1, {"CUDA_VISIBLE_DEVICES": "0", "HIP_VISIBLE_DEVICES": "0"}, 4),
        ("amd", 1, {"ROCR_VISIBLE_DEVICES": "2,3", "GPU_DEVICE_ORDINAL": "2,3"}, 0),
        ("amd", 1, {"ROCR_VISIBLE_DEVICES": "2,3", "GPU_DEVICE_ORDINAL": "1"}, 1),
        ("amd", 8, {"ROCR_VISIBLE_DEVICES": "0,1,2,9"}, 2),
        ("intel", 1, {"ZE_AFFINITY_MASK": ""}, 4),
        ("intel", 1, {"ZE_AFFINITY_MASK": "9,1"}, 1),
        ("intel", 2, {"ZE_AFFINITY_MASK": "0,1"}, 1),
        ("intel", 2, {"ZE_AFFINITY_MASK": "6,7"}, 1),
        ("intel", 2, {"ZE_AFFINITY_MASK": "0,1", "ZE_FLAT_DEVICE_HIERARCHY": "COMPOSITE"}, 2),
    ],
)
def test_each_variable_follows_its_own_vendors_rules(vendor, parts, environment, visible):
    host, four = Host(environment=environment), [Gpu(vendor, address(bus), parts=parts) for bus in range(4)]
    assert len(left_visible(host, four, settings_for(host, vendor))) == visible
