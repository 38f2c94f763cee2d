import json

import pytest
from ClusterShell.NodeSet import NodeSet
from hypothesis import given
from hypothesis import strategies as st

from clinfo_py.hostnames import fold

from . import fleets
from .fleets import host
from .nodes import Node


def write_fleet(machine, saved_check, nodes):
    folder = machine.folder / "reports"
    folder.mkdir()
    fleets.write_fleet(folder, json.loads(saved_check.read_text()), nodes)
    return folder


def test_exactly_the_planted_faults_are_found_among_1000_nodes(machine, saved_check):
    result = machine.json("fleet", write_fleet(machine, saved_check, 1000))
    assert (result.status, result.report["nodes"]) == (1, 1000)
    assert [(group["folded"], group["differences"]) for group in result.report["groups"]] == [
        ("gpu[0001-0016,0018-0041,0043-1000]", []),
        (host(fleets.OLD_DRIVER), ["8 x one device 0: CL_DRIVER_VERSION 550.54, not 580.178"]),
        (host(fleets.MISSING_CARD), ["7 x one device 0, not 8"]),
    ]
    found = [(each["subject"], each["code"], each["message"][:3]) for each in result.report["findings"]]
    assert found == [
        (host(fleets.MISSING_CARD), "device-missing", "one"),
        (host(fleets.HALVED_LINK), "link-degraded", "0:5"),
        *[(host(fleets.SLOW_CARD), "outlier", "0:3")] * 4,
        *[(host(fleets.HALVED_LINK), "outlier", "0:5")] * 2,
        (host(fleets.SLOW_CARD), "slower-than-siblings", "0:3"),
    ]


def test_a_uniform_fleet_raises_no_alarm(machine, saved_check):
    result = machine.run("fleet", write_fleet(machine, saved_check, 12))
    assert (result.status, "12 nodes: gpu[0001-0012]" in result.stdout) == (0, True)


def test_a_tight_fleet_tolerates_a_small_step(machine, saved_check):
    report = json.loads(saved_check.read_text())
    for number in range(5):
        report["platforms"][0]["devices"][0]["measurements"]["copy"]["value"] = 0.95e9 if number == 2 else 1e9
        (machine.folder / f"node{number}.json").write_text(json.dumps(report))
    result = machine.shell("clinfo-py fleet node*.json")
    assert (result.status, "5 nodes: node[0-4]" in result.stdout) == (0, True)
    assert (
        "node2: 0:0: copy at 95% of the median"
        in machine.shell("clinfo-py fleet node*.json --tolerance 2%").stdout
    )


def test_a_broken_file_or_failed_device_is_a_finding_about_its_node(machine, saved_check):
    folder = write_fleet(machine, saved_check, 5)
    (folder / "gpu0002.json").write_text("")
    (folder / "gpu0003.json").write_text('{"format_version": 1, "plat')
    failed = folder / "gpu0004.json"
    failed.write_text(failed.read_text().replace('"status": "ok"', '"status": "failed"', 1))
    result = machine.json("fleet", folder)
    assert (result.status, result.report["nodes"]) == (1, 5)
    assert {(each["subject"], each["code"]) for each in result.report["findings"]} == {
        ("gpu0002", "unreadable-report"),
        ("gpu0003", "unreadable-report"),
        ("gpu0004", "device-failed"),
    }


@given(st.sets(st.from_regex(r"(gpu|r1n)0?[0-9]{1,2}(-ib|\.site2)?|login", fullmatch=True), min_size=1))
def test_clustershell_unfolds_the_names_that_were_folded(names):
    assert set(NodeSet(fold(names))) == names


def _never_tested(node):
    node.cards[0].update(trials={}, measurements={})


def _warned(node):
    node.report["findings"].append(
        {"code": "loader-missing", "severity": "warning", "subject": "loader", "message": "."}
    )


def _with_health(**readings):
    return lambda node: node.cards[1]["health"].update(readings)


@pytest.mark.parametrize(
    ("change", "codes"),
    [
        (lambda node: node.report.update(created="2020-06-01T00:00:00Z"), {"stale-report"}),
        (lambda node: node.report.update(created="2999-06-01T00:00:00Z"), {"stale-report"}),
        (_never_tested, {"not-tested"}),
        (
            lambda node: node.cards[0].update(measurements={}, trials={"buffer": {"outcome": "passed"}}),
            {"not-tested"},
        ),
        (_warned, {"loader-missing"}),
        (_with_health(temperature=50), set()),
        (_with_health(temperature=88, throttling=["thermal"]), {"health-outlier", "throttled"}),
        (_with_health(power_limit=350), {"health-outlier"}),
        (_with_health(ecc_corrected=2), set()),
        (_with_health(ecc_corrected=500), {"health-outlier"}),
        (_with_health(memory_used=30 << 30), {"health-outlier"}),
        (_with_health(memory_used=30 << 30, utilization=99, temperature=70), set()),
        (lambda node: node.scale(0, 0.8, ["read"], size=64 << 20, flags=["cached"]), {"outlier"}),
    ],
)
def test_the_one_node_that_stands_out_is_named(machine, saved_check, change, codes):
    nodes = [Node(saved_check, number) for number in range(1, 6)]
    change(nodes[2])
    for node in nodes:
        node.save(machine)
    result = machine.json("fleet", "reports")
    found = {(each["subject"], each["code"]) for each in result.report["findings"]}
    assert (result.status, found) == (int(bool(codes)), {("gpu003", code) for code in codes})


def test_a_time_on_a_smaller_buffer_stands_out_only_if_it_is_longer(machine, saved_check):
    for number, seconds in enumerate([3e-7, 3e-7, 3e-7, 2e-8, 9e-7], 1):
        node = Node(saved_check, number)
        size = 512 << 20 if seconds == 3e-7 else 1 << 20
        figure = {"value": seconds, "unit": "s", "verified": True, "size": size}
        node.cards[0]["measurements"]["memory-latency"] = figure
        node.save(machine)
    found = machine.json("fleet", "reports").report["findings"]
    assert [(each["subject"], each["code"]) for each in found] == [("gpu005", "outlier")]


def test_half_of_a_small_fleet_can_be_the_odd_half(machine, saved_check):
    Node(saved_check, 1).save(machine)
    node = Node(saved_check, 2)
    for index, card in enumerate(node.cards):
        node.scale(index, 0.8, ["read"])
        card["health"] |= {"power_limit": 300, "ecc_corrected": 5000}
    node.save(machine)
    findings = machine.json("fleet", "reports").report["findings"]
    assert ({each["subject"] for each in findings}, len(findings)) == ({"gpu002"}, 12)


def test_what_all_nodes_share_names_none_and_an_inventory_says_that_it_is_one(machine, saved_check):
    for number in range(1, 4):
        _warned(node := Node(saved_check, number, count=1))
        _never_tested(node)
        node.save(machine)
    result = machine.run("fleet", "reports")
    assert (result.status, "No report holds a test" in result.stdout) == (0, True)


def test_an_expected_node_without_a_report_is_named(machine, saved_check):
    (machine.folder / "reports").mkdir()
    assert (
        "gpu[001-004]: It has no report" in machine.run("fleet", "reports", "--expect", "gpu[001-004]").stdout
    )
    for number in (1, 2, 4):
        node = Node(saved_check, number)
        node.report["host"]["name"] += ".cluster.example"
        node.save(machine)
    result = machine.json("fleet", "reports", "--expect", "gpu[001-004]")
    assert (result.status, [each["subject"] for each in result.report["findings"]]) == (1, ["gpu003"])
    assert machine.run("fleet", "reports", "--expect", "gpu[001-002],gpu004").status == 0
