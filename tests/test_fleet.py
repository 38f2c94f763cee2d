import json

from ClusterShell.NodeSet import NodeSet
from hypothesis import given
from hypothesis import strategies as st

from clinfo_py.hostnames import fold

from . import fleets
from .fleets import host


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
    assert "warning: node2: 0:0" in machine.shell("clinfo-py fleet node*.json --tolerance 2%").stdout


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
