"""The first screens of list, dump, check, pick, bench and fleet, at the usual widths."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from rich.cells import cell_len

import clinfo_py
from clinfo_py.cli.records import failed_report
from clinfo_py.hostnames import unfold
from clinfo_py.render import choice, dumping, figures, fleet, listing, verdict
from clinfo_py.render.blocks import Canvas, Field, Grid, line, plain_text
from clinfo_py.report import kinds
from clinfo_py.report.reasons import joined_by_cause

from . import icd
from .machine import EXTENSIONS, MEMORY, address, cards
from .screens import healthy_node, report_of, screen, words

LONG_NAME = "摩尔线程 MTT S4000 超级计算加速卡 Édition spéciale (radeonsi, gfx1150, LLVM 21.1.6, DRM 3.64)"
VIEWS = {
    "list": listing.view,
    "dump": dumping.view,
    "check": verdict.view,
    "bench": figures.view,
    "pick": lambda report, canvas: choice.view(clinfo_py.pick(source=report), canvas),
}
ORPHANED_UNIT = re.compile(r"\s*(GB/s|[KMG]iB|MHz|[GT]FLOP/s|W|C)\b(?!-)")


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize(("count", "name"), [(1, "NVIDIA H200"), (8, "NVIDIA H200"), (2, LONG_NAME)])
@pytest.mark.parametrize("command", VIEWS)
def test_a_screen_fits_and_keeps_names_whole_and_units_with_their_numbers(command, count, name, width):
    lines = screen(VIEWS[command], report_of(healthy_node(count=count, name=name)), width, unicode=False)
    assert max(map(cell_len, lines)) <= width
    assert "".join(name.split()) in "".join("".join(lines).split())
    assert not list(filter(ORPHANED_UNIT.match, lines))
    assert "".join(lines).isascii() == name.isascii()


@settings(max_examples=40)
@given(
    st.lists(st.sampled_from(["4306 GB/s", "(1.5 GiB,", "a", "copy;", "加速卡", "x-y_" * 12]), max_size=20),
    st.integers(24, 60),
)
def test_wrapping_loses_nothing_and_never_parts_a_number_from_its_unit(items, width):
    text = " ".join(items)
    for block in (line(text, indent=2), Field("", text, 4), Grid(["", ""], [["", text]])):
        lines = screen(lambda record, canvas: [record], block, width)
        assert "".join("".join(lines).split()) == "".join(text.split())
        assert max(map(cell_len, lines)) <= width
        assert not list(filter(ORPHANED_UNIT.match, lines))


def test_list_gives_a_line_to_each_device_with_addresses_only_where_names_repeat():
    lines = screen(listing.view, report_of(healthy_node()))
    assert [each.split()[:4] for each in lines[1:9]] == [
        [f"0:{index}", "NVIDIA", "H200", address(index + 1)] for index in range(8)
    ]
    assert {each.index("ok") for each in lines[1:9]} == {lines[0].index("Status")}
    assert address(1) not in "".join(screen(listing.view, report_of(healthy_node(count=1))))


def test_list_keeps_its_columns_aligned_beside_wide_characters():
    node = healthy_node(count=2)
    node.cards[0]["name"] = "摩尔线程 S80"
    _, *rows = screen(listing.view, report_of(node))[:3]
    assert len({cell_len(each[: each.index("GPU")]) for each in rows}) == 1


def test_what_list_has_no_room_for_stands_beside_the_platform():
    report = report_of(healthy_node(count=1, name="cpu-skylake-avx512-Intel(R) Xeon(R) Processor"))
    heading, device, _, *platform = screen(listing.view, report)
    assert (device.split()[0], device.split()[-1], "Driver" in heading) == ("0:0", "ok", False)
    assert ("Driver" in platform[0], "Test Vendor" in platform[1]) == (True, True)


def test_list_shows_the_board_name_and_marks_two_entries_for_one_card(machine):
    rocm = cards("amd", 1, 2)
    rocm["properties"] |= {
        EXTENSIONS: icd.text("cl_khr_pci_bus_info cl_amd_device_attribute_query"),
        0x4038: icd.text("Radeon RX 7900"),
    }
    machine.add_driver("rocm", **rocm)
    machine.add_driver("rusticl", **cards("amd", 2))
    rows = [each for each in machine.run("list", "--table").stdout.splitlines() if re.match(r"\d:\d", each)]
    marks = {each.split()[0]: re.findall(r"= (\d:\d)", each) for each in rows}
    twins = [each.split()[0] for each in rows if address(2) in each]
    assert sum("Radeon RX 7900 (amd card)" in each for each in rows) == 2
    assert {id: mark for id, mark in marks.items() if mark} == {twins[0]: twins[1:], twins[1]: twins[:1]}


def test_dump_opens_a_device_with_its_summary_and_ends_with_the_platform():
    lines = words(screen(dumping.view, report_of(healthy_node(count=1))))
    summary = lines[: lines.index("")]
    assert (summary[0], len(summary) <= 14) == ("0:0 NVIDIA H200", True)
    assert {"Status", "Type", "Driver", "Compute", "Memory", "Has", "Lacks"} <= {
        each.split()[0] for each in summary
    }
    assert lines.index("Platform 0: nv") > lines.index("Queues")


def test_dump_lists_no_extension_twice_and_loses_no_version():
    node = healthy_node()
    versions = ["cl_khr_fp64 1.0.0", "cl_khr_command_buffer 0.9.4"]
    names = [each.split()[0] for each in versions]
    for card in node.cards:
        card["properties"] |= {"CL_DEVICE_EXTENSIONS": names, "CL_DEVICE_EXTENSIONS_WITH_VERSION": versions}
    node.report["platforms"][0]["properties"]["CL_PLATFORM_EXTENSIONS"] = [*names, "cl_khr_icd"]
    text = "\n".join(screen(dumping.view, report_of(node)))
    assert re.findall(r"cl_khr[\w(.)]+", text) == [
        "cl_khr_fp64",
        "cl_khr_command_buffer(0.9.4)",
        "cl_khr_icd",
    ]


def test_the_summary_does_not_deny_a_feature_that_the_report_leaves_open():
    node = healthy_node(count=1)
    node.cards[0] |= {"features": [], "properties": {"CL_DEVICE_IMAGE_SUPPORT": False}}
    assert "Lacks images" in words(screen(dumping.view, report_of(node)))


def test_check_gives_a_table_and_names_the_sick_card_by_its_address():
    report = clinfo_py.check(source=report_of(healthy_node().scale(3, 0.6, ["copy"])))
    lines = words(screen(verdict.view, report))
    assert lines[3:5] == [
        f"PASS 0:2 NVIDIA H200 {address(3)} 3000 GB/s 55.00 GB/s 40 C",
        f"FAIL 0:3 NVIDIA H200 {address(4)} 1800 GB/s 55.00 GB/s 40 C",
    ]
    assert sum(each.startswith("Not tried") for each in lines) == 1
    assert lines[-1].startswith(f"Failed: 0:3 ({address(4)}): copy: expected at least 70%")
    assert lines[-1].endswith("7 of 8 devices passed).")


@pytest.mark.parametrize(
    ("fault", "words_of_cause", "named"),
    [
        ("flip-read on 1", "words are wrong", f"0:1 ({address(2)})"),
        ("crash at build", "crashed with SIGSEGV", f"0:0 ({address(1)}), 0:1 ({address(2)})"),
    ],
)
def test_one_cause_is_told_once_however_many_tests_and_cards_it_broke(machine, fault, words_of_cause, named):
    driver = cards("nvidia", 1, 2)
    driver["properties"][MEMORY] = icd.ulong(32 << 20)
    machine.add_driver("nv", fault, **driver)
    result = machine.run("check", "-o", "check.json")
    report = clinfo_py.load(machine.folder / "check.json")
    *body, last = plain_text(verdict.view(report, Canvas())).splitlines()
    assert len(report.errors) >= 2
    assert ("\n".join(body).count(words_of_cause), result.stderr.count(words_of_cause)) == (1, 1)
    assert all(each.stage in "\n".join(body[2:]) for each in report.errors)
    assert screen(verdict.view, report)[-1] == last
    assert last.startswith(f"Failed: {named}: ")
    assert (words_of_cause in last, ".icd" in last) == (True, False)


def test_requirements_that_fail_in_different_ways_are_all_told():
    report = clinfo_py.check(source=report_of(healthy_node()), require=["fp16", "memory>=1TiB"])
    failures = [
        each for each in plain_text(verdict.view(report, Canvas())).splitlines() if "Expected" in each
    ]
    assert [each.count("0000:") for each in failures] == [8, 8, 2]
    assert " and 6 more: Expected fp16" in failures[-1]


def test_pick_says_which_device_and_why_only_in_a_table(machine):
    node = healthy_node(count=3)
    node.cards[0]["health"] |= {"utilization": 99, "memory_used": 1 << 30}
    node.cards[2]["status"] = "failed"
    for card, units in zip(node.cards, (8, 4, 16), strict=True):
        card["properties"]["CL_DEVICE_MAX_COMPUTE_UNITS"] = units
    path = node.save(machine)
    lines = words(machine.run("pick", "--from", path, "--table").stdout.splitlines())
    assert lines[0] == f"Picked 0:1 NVIDIA H200 at {address(2)}."
    assert "has a drawback" in lines[1]
    assert lines[-3:] == [
        "0:1 NVIDIA H200 1 TFLOP/s picked",
        "0:0 NVIDIA H200 2 TFLOP/s other work is using it",
        "0:2 NVIDIA H200 4.1 TFLOP/s ruled out it does not work",
    ]
    assert machine.run("pick", "--from", path).stdout == "0:1\n"


def test_bench_spells_out_its_transfers_and_keeps_one_word_names_in_plain_text():
    report = report_of(healthy_node(count=1))
    assert {"h2d (host to device)", "d2h (device to host)"} <= {
        each.strip().split("  ")[0] for each in screen(figures.view, report)
    }
    (row,) = (each for each in plain_text(figures.view(report, Canvas())).splitlines() if "h2d" in each)
    assert (row.split()[:3], row.endswith("host to device")) == (["h2d", "55.00", "GB/s"], True)


def fleet_of(size, change, **options):
    nodes = [healthy_node(number) for number in range(1, size + 1)]
    change(nodes)
    return clinfo_py.fleet(map(report_of, nodes), **options)


def slow_down(node, factor, **changes):
    for index in range(len(node.cards)):
        node.scale(index, factor, ["fill", "copy", "read", "write"], **changes)


def test_one_slow_node_is_one_line_and_is_the_list_to_drain():
    result = fleet_of(6, lambda nodes: slow_down(nodes[2], 0.8))
    lines = words(screen(fleet.view, result))
    assert len(result.findings) == 32
    assert [each for each in lines if "gpu003" in each] == [
        "DRAIN gpu003: 8 devices: fill, copy, read, write at 80% of the median",
        "Drain: gpu003",
    ]
    assert {"copy 3000 GB/s 2400 3000 48", "OK gpu[001-002,004-006]: no finding"} <= set(lines)
    copy = result.models[0].figures["copy"]
    assert (copy.lowest_host, copy.histogram[0], copy.histogram[-1], sum(copy.histogram)) == (
        "gpu003",
        8,
        40,
        48,
    )


def slow_launches(nodes):
    for node in nodes:
        for card in node.cards:
            seconds = 2e-5 if node is nodes[2] else 1e-5
            card["measurements"]["latency"] = {"value": seconds, "unit": "s", "verified": True}


@pytest.mark.parametrize(
    ("change", "advice"),
    [
        (lambda nodes: nodes[2].cards.pop(), "drain"),
        (lambda nodes: nodes[2].cards[0]["health"].update(ecc_uncorrected=3), "drain"),
        (slow_launches, "drain"),
        (lambda nodes: slow_down(nodes[2], 1.15), "watch"),
        (lambda nodes: slow_down(nodes[2], 0.8, flags=["noisy"]), "watch"),
        (lambda nodes: nodes[2].cards[0]["health"].update(temperature=70), "watch"),
        (lambda nodes: nodes[2].report.update(created="2020-01-01T00:00:00Z"), "recheck"),
        (lambda nodes: nodes.pop(2), "recheck"),
    ],
)
def test_only_a_node_that_is_known_to_be_unfit_is_drained(change, advice):
    result = fleet_of(5, change, expect="gpu[001-005]")
    assert [(each.host, each.advice) for each in result.odd_nodes] == [("gpu003", advice)]
    assert (result.drain, result.recheck, result.healthy) == (
        "gpu003" * (advice == "drain"),
        "gpu003" * (advice == "recheck"),
        "gpu[001-002,004-005]",
    )


def keep_cards(node, slots):
    node.cards[:] = [node.cards[each] for each in slots]


@pytest.mark.parametrize(
    ("kept", "drain"),
    [
        ([range(4)] * 3, ""),
        ([range(4)] * 3 + [range(3)], "gpu004"),
        ([range(4)], "gpu001"),
        ([range(7)] * 3, "gpu[001-003]"),
        ([range(4), range(4, 8), range(0, 8, 2)], "gpu[001-003]"),
    ],
)
def test_nodes_that_are_built_smaller_are_not_drained_and_those_that_lost_cards_are(kept, drain):
    result = fleet_of(9, lambda nodes: list(map(keep_cards, nodes, kept)))
    assert (result.drain, len(result.odd_nodes)) == (drain, len(kept))


def test_one_smaller_node_is_known_by_its_slots_and_a_lost_card_is_never_excused():
    def change(nodes):
        for node in nodes[:4]:
            keep_cards(node, range(4))
        nodes[0].cards[0]["pci_address"] = "0000:f0:00.0"
        lost = {"code": "gpu-lost", "severity": "warning", "subject": "nvidia", "message": "Lost."}
        nodes[1].report["findings"] = [lost]

    assert fleet_of(8, change).drain == "gpu002"


def in_a_job(cards):
    node = healthy_node(3, cards)
    node.report["host"] |= {
        "confinement": "job",
        "gpus": [
            {
                "vendor": "nvidia",
                "address": address(index + 1),
                "kernel_driver": "nvidia",
                "nodes": [{"path": f"/dev/nvidia{index}", "access": "open" if index < cards else "withheld"}],
            }
            for index in range(8)
        ],
    }
    return report_of(node)


def past_its_deadline():
    late = report_of(healthy_node(3)).with_findings([kinds.DEADLINE_EXCEEDED.finding("0:7", "Late.")])
    return clinfo_py.check(source=late, min_devices=8)


def stopped():
    report = failed_report("check", "Stopped.", is_refusal=False)
    return replace(report, host=replace(report.host, name="gpu003"))


@pytest.mark.parametrize(
    "make",
    [
        stopped,
        past_its_deadline,
        lambda: in_a_job(3),
        lambda: in_a_job(0),
        lambda: clinfo_py.check("0:0", source=report_of(healthy_node(3))),
    ],
)
def test_a_run_that_did_not_reach_every_card_drains_no_node(make):
    created = healthy_node().report["created"]
    result = clinfo_py.fleet([*map(report_of, map(healthy_node, (1, 2))), replace(make(), created=created)])
    assert (result.drain, result.recheck) == ("", "gpu003"), result.odd_nodes


def test_a_stopped_run_is_not_said_to_have_found_no_device():
    assert "ended before" in clinfo_py.doctor(source=stopped()).failures[-1].message


@pytest.mark.parametrize(
    ("cases", "drain"), [([["sin"], ["sin"], ["sin", "cos"]], "gpu003"), ([["sin"]], "gpu001")]
)
def test_cases_of_the_selftest_that_like_devices_fail_too_drain_no_node(cases, drain):
    nodes = [healthy_node(number + 1, 1) for number in range(len(cases))]
    for node, failed in zip(nodes, cases, strict=True):
        failures = [{"case": each, "kind": "wrong-result", "again": "same"} for each in failed]
        node.cards[0]["selftest"] = {"math": {"passed": 9, "failed": len(failed), "failures": failures}}
    result = clinfo_py.fleet(map(report_of, nodes))
    assert (result.drain, len(result.odd_nodes)) == (drain, len(cases))


def test_a_test_that_broke_one_card_is_not_held_against_another():
    def crash(id, stage):
        return replace(kinds.DRIVER_CRASHED.finding(id, f"{stage}: crashed."), stage=stage, fault="crashed")

    causes = joined_by_cause([crash("0:0", "double"), crash("0:1", "double"), crash("0:1", "atomic")])
    assert [(each.subjects, len(each.repeats)) for each in causes] == [(("0:0",), 0), (("0:1",), 1)]


def test_nodes_that_were_never_tested_are_not_called_healthy():
    def change(nodes):
        for card in (card for node in nodes for card in node.cards):
            card.update(trials={}, measurements={})

    result = fleet_of(3, change)
    assert (result.healthy, any(each.startswith("OK") for each in screen(fleet.view, result))) == ("", False)


def test_many_odd_nodes_still_fit_a_screen_and_none_is_left_off_the_list():
    def change(nodes):
        for number, node in enumerate(nodes[::3]):
            slow_down(node, 0.55 + number / 100)

    result = fleet_of(90, change)
    lines = screen(fleet.view, result)
    assert (len(lines) <= 24, len(unfold(lines[-1].removeprefix("Drain: ")))) == (True, 30)
    assert plain_text(fleet.view(result, Canvas())).count("DRAIN") == 30
