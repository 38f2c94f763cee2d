import json
from functools import partial

import pytest
from rich.cells import cell_len

import clinfo_py
from clinfo_py.render import side_by_side
from clinfo_py.render.summary import device_summary

from . import icd, runtimes
from .machine import MEMORY, cards
from .screens import healthy_node, report_of, screen, words


def unlike_node():
    """Two cards that differ in every section."""
    node = healthy_node(count=2).scale(1, 0.5, ["copy"])
    for card, seconds in zip(node.cards, (1e-5, 4e-5), strict=True):
        card["measurements"]["latency"] = {"value": seconds, "unit": "s", "verified": True}
    small = node.cards[1]
    small["features"].remove("fp64")
    small["properties"] |= {
        "CL_DEVICE_EXTENSIONS": ["cl_khr_pci_bus_info", "cl_khr_device_uuid", "cl_new"],
        "CL_DEVICE_GLOBAL_MEM_SIZE": 512 << 20,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": 64,
        "CL_DEVICE_MAX_SAMPLERS": 99,
    }
    return node


def rows_by_name(comparison):
    return {row.item or row.name: row for row in comparison.rows}


def test_it_shows_what_differs_with_the_important_first_and_exits_0(machine):
    result = machine.json("compare", unlike_node().save(machine))
    assert (result.status, [each["label"] for each in result.report["columns"]]) == (0, ["0:0", "0:1"])
    assert [(row["section"], row.get("item", row["name"])) for row in result.report["rows"]] == [
        ("size", "CL_DEVICE_GLOBAL_MEM_SIZE"),
        ("limits", "CL_DEVICE_MAX_WORK_GROUP_SIZE"),
        ("features", "fp64"),
        ("figures", "copy"),
        ("figures", "latency"),
        ("extensions", "cl_khr_fp64"),
        ("extensions", "cl_new"),
        ("other", "CL_DEVICE_MAX_SAMPLERS"),
    ]


def test_figures_have_ratios_and_the_shortest_time_is_the_best():
    comparison = clinfo_py.compare(report_of(unlike_node()))
    rows = rows_by_name(comparison)
    assert [(each.ratio, each.is_best) for each in rows["latency"].cells] == [(1, True), (4, False)]
    assert {
        "Memory 1 GiB 512 MiB",
        "copy 3000 GB/s (1.00x) 1500 GB/s (0.50x)",
        "latency (lower is better) 10.00 us (1.00x) 40.00 us (4.00x)",
        "Only 0:1 (1): cl_new",
    } <= set(words(screen(side_by_side.view, comparison)))


def test_all_adds_the_rest_and_prop_keeps_only_what_it_names():
    report = report_of(unlike_node())
    some, everything = clinfo_py.compare(report), clinfo_py.compare(report, all_rows=True)
    assert (len(everything.rows), some.left_out > 40) == (len(some.rows) + some.left_out, True)
    named = clinfo_py.compare(report, properties=["mem-size", "copy"])
    assert list(rows_by_name(named)) == ["CL_DEVICE_GLOBAL_MEM_SIZE", "CL_DEVICE_LOCAL_MEM_SIZE", "copy"]


def test_cards_that_differ_only_in_address_and_uuid_have_no_difference():
    node = healthy_node(count=2)
    node.cards[1]["properties"] |= {
        "CL_DEVICE_UUID_KHR": "b" * 32,
        "CL_DEVICE_PCI_BUS_INFO_KHR": "0000:09:00.0",
    }
    comparison = clinfo_py.compare(report_of(node))
    assert (comparison.rows, "No difference." in screen(side_by_side.view, comparison)) == ((), True)


def test_what_a_report_merely_lacks_is_no_difference_and_a_failure_is_one():
    node = healthy_node(count=2)
    node.cards[1] |= {
        "properties": {},
        "features": [],
        "types": [],
        "status": "unchecked",
        "measurements": {},
    }
    comparison = clinfo_py.compare(report_of(node))
    assert (comparison.rows, comparison.incomplete > 40) == ((), True)
    assert "No difference in what is known." in screen(side_by_side.view, comparison)
    node.cards[1]["measurements"] = {"copy": {"value": None, "unit": "B/s", "failed": True}}
    assert [each.value for each in rows_by_name(clinfo_py.compare(report_of(node)))["copy"].cells] == [
        3e12,
        "failed",
    ]


@pytest.mark.parametrize(
    ("code", "status"),
    [("wrong-data", "failed"), ("not-tested", "ok"), ("requirement-failed", "ok"), ("source-rejected", "ok")],
)
def test_only_a_fault_of_its_own_makes_a_device_failed(code, status):
    node = healthy_node(count=1)
    node.report["findings"] = [{"code": code, "severity": "error", "subject": "0:0", "message": "No."}]
    report = report_of(node)
    assert rows_by_name(clinfo_py.compare(report))["status"].cells[0].value == status
    assert device_summary(report, report.devices[0])[0][1].text.startswith(status)


def test_a_third_device_hides_no_difference_between_two():
    node = healthy_node(count=3)
    for card, version, more in zip(node.cards, ("1 2", "1  2", "1   2"), (0, 4096, 1 << 30), strict=True):
        card["properties"]["CL_DRIVER_VERSION"] = version
        card["properties"]["CL_DEVICE_GLOBAL_MEM_SIZE"] += more
    # Only a capture's spaces may have been lost.
    node.cards[0]["captured_as"] = "text"
    comparison = clinfo_py.compare(report_of(node))
    assert "CL_DRIVER_VERSION" in rows_by_name(comparison)
    assert "Memory 1073741824 B 1073745920 B 2147483648 B" in words(screen(side_by_side.view, comparison))


def test_a_difference_that_rounding_hides_is_shown_exactly():
    node = healthy_node(count=2)
    node.cards[1]["properties"]["CL_DEVICE_GLOBAL_MEM_SIZE"] += 4096
    lines = words(screen(side_by_side.view, clinfo_py.compare(report_of(node))))
    assert "Memory 1073741824 B 1073745920 B" in lines


def test_one_device_is_shown_whole():
    lines = words(screen(side_by_side.view, clinfo_py.compare(report_of(healthy_node(count=1)))))
    assert {"Memory 1 GiB", "copy 3000 GB/s"} <= set(lines)
    assert any(each.startswith("There is only one device") for each in lines)


@pytest.mark.parametrize("width", [80, 120])
@pytest.mark.parametrize("count", [8, 64])
def test_many_like_cards_share_a_column_and_their_figures_get_a_line_each(count, width):
    node = healthy_node(count=count).scale(5, 0.5, ["copy"])
    node.cards[-1]["properties"]["CL_DEVICE_GLOBAL_MEM_SIZE"] = 512 << 20
    lines = screen(side_by_side.view, clinfo_py.compare(report_of(node)), width)
    assert words(lines)[0] == f"0:[0-{count - 2}] 0:{count - 1}"
    assert {"Memory 1 GiB 512 MiB", "0:5 1500 GB/s (0.50x)"} <= set(words(lines))
    assert (max(map(len, lines)) <= width, len(lines) < count + 12) == (True, True)


@pytest.mark.parametrize("width", [40, 80, 120])
def test_many_unlike_cards_are_spread_over_tables_that_fit(width):
    node = healthy_node(count=64)
    for index, card in enumerate(node.cards):
        card["name"] = f"加速卡 model {index}"
        card["properties"]["CL_DEVICE_GLOBAL_MEM_SIZE"] = (index + 1) << 30
    lines = screen(partial(side_by_side.view, is_whole=True), clinfo_py.compare(report_of(node)), width)
    sizes = [each.split()[1::2] for each in lines if each.split()[:1] == ["Memory"]]
    assert [size for band in sizes for size in band] == [str(index + 1) for index in range(64)]
    assert max(map(cell_len, lines)) <= width


@pytest.fixture
def files(machine, monkeypatch):
    monkeypatch.chdir(machine.folder)
    (machine.folder / "sub").mkdir()
    for name in ("a.json", "sub/a.json", "me@host.json", "a.json@0:0", "0:1", r"C:\reports\b.json"):
        healthy_node(count=2).save(machine, name)
    return machine


@pytest.mark.parametrize(
    ("items", "columns"),
    [
        (["a.json@0:1"], [("a.json", "0:1")]),
        (["a.json@1", "a.json@0000:01:00.0"], [("a.json", "0:1"), ("a.json", "0:0")]),
        (["a.json@0:1", "sub/a.json@0:1"], [("a.json", "0:1"), ("sub/a.json", "0:1")]),
        (["me@host.json"], [("me@host.json", "0:0"), ("me@host.json", "0:1")]),
        (["me@host.json@name:h200"], [("me@host.json", "0:0"), ("me@host.json", "0:1")]),
        (["a.json@0:0"], [("a.json@0:0", "0:0"), ("a.json@0:0", "0:1")]),
        (["./0:1@0:0"], [("0:1", "0:0")]),
        ([r"C:\reports\b.json@0:1"], [(r"C:\reports\b.json", "0:1")]),
        ([("a.json", "0:0")], [("a.json", "0:0")]),
    ],
)
def test_an_item_is_taken_apart_by_the_files_that_exist(files, items, columns):
    assert [(each.source, each.id) for each in clinfo_py.compare(items).columns] == columns


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ({"items": "0:1"}, "both a file and a selector"),
        ({"items": "b.json@0:0"}, "'b.json': there is no such file"),
        ({"items": r"D:\x.json"}, "there is no such file"),
        ({"items": ""}, "there is no such file"),
        ({"items": "a.json@first"}, "not a selector"),
        ({"items": "sub"}, "directory"),
        ({"items": "a.json", "properties": "mem-sise"}, "matches no property"),
        ({"items": "a.json", "properties": "warp-size"}, "matches nothing that is known"),
        ({"items": ["a.json"] * 300}, "up to 512 devices"),
    ],
)
def test_a_bad_item_is_refused_with_its_cause(files, arguments, reason):
    with pytest.raises(clinfo_py.UsageError, match=reason):
        clinfo_py.compare(**arguments)


def test_a_selector_that_matches_nothing_gives_no_table_and_status_3(files):
    comparison = clinfo_py.compare(["me@host.json", "a.json@0:7"])
    assert (comparison.columns, comparison.exit_status) == ((), 3)
    assert comparison.findings[0].message.startswith("a.json: No device matches")


def test_standard_input_serves_several_items_and_an_input_is_not_overwritten(files):
    text = json.dumps(unlike_node().report).encode()
    result = files.run("compare", "-@0:1", "-@0:0", stdin=text)
    assert (result.status, "Memory 512 MiB 1 GiB" in words(result.stdout.splitlines())) == (0, True)
    files.run("compare", "a.json@0:1", "-o", "a.json").assert_refused("a.json")


def test_redaction_leaves_out_file_names_and_uuids(files):
    text = clinfo_py.to_json(clinfo_py.compare(["me@host.json", "a.json"], properties="uuid", redacted=True))
    assert ("report1@0:0" in text, "host.json" in text, "a1a1" in text) == (True, False, False)


def test_a_capture_by_clinfo_does_not_differ_from_its_own_machine(machine):
    machine.add_runtime()
    (machine.folder / "pasted.txt").write_text(machine.execute(runtimes.tool("clinfo")).stdout)
    result = machine.json("compare", "pasted.txt@0:0", "0:0")
    # PoCL works out its memory anew at each start.
    differing = [row["name"] for row in result.report["rows"] if not row["name"].endswith("_SIZE")]
    assert (result.status, len(result.report["columns"]), differing) == (0, 2, []), result


def test_a_driver_that_crashes_is_a_finding_and_the_devices_are_still_compared(machine):
    settings = cards("nvidia", 1, 2)
    settings["properties"][1, MEMORY] = icd.ulong(64 << 20)
    machine.add_driver("nv", "crash at context on 1", **settings)
    result = machine.run("compare")
    assert {"Status ok failed", "Memory 1 GiB 64 MiB"} <= set(words(result.stdout.splitlines()))
    assert (result.status, result.stderr.count("(driver-crashed)")) == (1, 1)


def test_diff_points_to_compare_only_when_no_device_is_shared(machine):
    healthy_node(count=2).save(machine, "old.json")
    other = healthy_node(count=1, name="Arc A380")
    other.report["platforms"][0]["name"] = "Intel"
    other.save(machine, "my laptop.json")
    assert (
        "clinfo-py compare old.json 'my laptop.json'"
        in machine.run("diff", "old.json", "my laptop.json").stderr
    )
    assert not clinfo_py.diff(machine.folder / "old.json", report_of(healthy_node(count=1))).unrelated
