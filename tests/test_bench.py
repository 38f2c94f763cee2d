import csv
from xml.etree import ElementTree

import pytest

from clinfo_py.catalogue.benchmarks import BENCHMARKS, DEFAULT_TESTS

from . import icd, runtimes
from .machine import (
    CLOCK,
    COMPILER,
    COMPUTE_UNITS,
    EXTENSIONS,
    MAX_ALLOCATION,
    MEMORY,
    NAME,
    QUEUE_PROPERTIES,
    TYPE,
    VERSION,
    address,
    cards,
)

QUICK = ("--time", "0.01")
CPU = {TYPE: icd.ulong(2)}


def figures(result):
    return {test: each for test, each in result.devices[0]["measurements"].items() if each["value"]}


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_every_test_gives_a_verified_figure_or_a_reason(machine, runtime):
    machine.add_runtime(runtime)
    result = machine.json("bench", "--test", "all", "--size", "256K", *QUICK)
    assert result.status == 0, result
    measurements = result.devices[0]["measurements"]
    assert list(measurements) == list(BENCHMARKS)
    assert measurements.keys() - figures(result).keys() <= {"fp16", "mixed", "dot8", "fp64", "map", "unmap"}
    for each in measurements.values():
        assert each["verified"] if each["value"] else each["reason"].startswith(("skipped", "zero-copy"))
    if runtime == "rusticl":
        assert all(each["value"] < 2e12 for each in figures(result).values())


def test_the_default_set_reports_median_spread_size_and_counting(machine):
    machine.add_driver("one")
    result = machine.json("bench")
    assert tuple(figures(result)) == DEFAULT_TESTS
    copy = figures(result)["copy"]
    assert (copy["size"], copy["counted"], copy["unit"]) == (2 << 20, "bytes read + written", "B/s")
    assert min(copy["samples"]) <= copy["value"] * 1.00001 and copy["value"] <= max(copy["samples"]) * 1.00001
    assert copy["spread"] >= 0


@pytest.mark.parametrize("kind", [{}, CPU], ids=["gpu", "cpu"])
@pytest.mark.slow
def test_kernels_run_clean_under_oclgrind(machine, kind):
    log = machine.folder / "oclgrind.log"
    machine.env |= {"OCLGRIND_DATA_RACES": "1", "OCLGRIND_CHECK_API": "1", "OCLGRIND_LOG": str(log)}
    small = {0x1002: icd.uint(1), 0x1004: icd.size(16), MAX_ALLOCATION: icd.ulong(64 << 10)}
    machine.add_driver("ground", backend="oclgrind", properties=kind | small)
    result = machine.json(
        "bench",
        "--test",
        "read,write,local,image,fp32,int32,int24,int8,latency,memory-latency",
        "--size",
        "40000",
        *QUICK,
    )
    assert (result.status, len(figures(result))) == (0, 10), result
    assert log.read_text() == ""


@pytest.mark.parametrize(
    ("fault", "tests"),
    [
        ("idle-fill", "fill"),
        ("idle-copy", "copy"),
        ("idle-kernel read_sum", "read"),
        ("idle-kernel count_intact", "fill,copy,write,h2d"),
        ("idle-kernel", "default,local,image,fp32,int32,int8,latencies,map,unmap"),
        ("short-kernel", "read,write,local,image,fp32,fp64,int32"),
        ("idle-kernel write_links", "memory-latency"),
        ("idle-kernel follow_links", "memory-latency"),
        ("flip-read", "d2h,d2h-pageable,bidirectional"),
        ("stuck-bit 70001 3", "fill,copy,write,h2d"),
        ("alias 1048576 4096", "copy,read,write,h2d,d2h"),
        ("alias-buffers 2097152", "copy"),
    ],
)
def test_wrong_data_gives_no_figure(machine, fault, tests):
    machine.add_driver("liar", fault)
    result = machine.json("bench", "--test", tests, *QUICK)
    assert (result.status, result.codes("error"), figures(result)) == (1, {"wrong-data"}, {})
    assert all(each["reason"].startswith("failed") for each in result.devices[0]["measurements"].values())


def test_one_lie_costs_only_its_own_figure(machine):
    machine.add_driver("liar", "idle-copy")
    assert set(DEFAULT_TESTS) - figures(machine.json("bench", *QUICK)).keys() == {"copy"}


def test_a_gpu_never_gets_a_one_byte_fill(machine):
    machine.add_driver("gpu", "idle-byte-fill")
    assert machine.run("bench", "--test", "fill", *QUICK).status == 0


@pytest.mark.parametrize("timer", ["zero", "negative", "fast", "slow"])
def test_a_lying_timer_is_set_aside(machine, timer):
    rate = 50e6
    machine.add_driver("liar", f"timer {timer}", f"throttle {rate:.0f}")
    upload = figures(machine.json("bench", "--test", "h2d", "--size", "1M", *QUICK))["h2d"]
    assert upload["clock"] == "wall"
    # The driver cannot beat its throttle, and its lies are off by a factor of 40.
    assert rate / 10 < upload["value"] <= rate


def test_an_honest_timer_is_used_and_a_copy_counts_twice(machine):
    machine.add_driver("honest", "throttle 10000000")
    copy = figures(machine.json("bench", "--test", "copy", "--size", "512K", *QUICK))["copy"]
    assert copy["clock"] == "event"
    assert 10e6 < copy["value"] <= 20e6


@pytest.mark.parametrize("fault", ["allocation-limit 600000", "lazy-allocation-limit 600000"])
def test_a_failed_allocation_is_retried_smaller_unless_the_size_was_given(machine, fault):
    machine.add_driver("tight", fault)
    result = machine.json("bench", *QUICK)
    assert (result.status, {each["size"] for each in figures(result).values()}) == (0, {512 << 10})
    refused = machine.json("bench", "--size", "1M", "--test", "copy")
    assert (refused.status, figures(refused)) == (1, {})
    assert "CL_MEM_OBJECT_ALLOCATION_FAILURE" in refused.finding("call-failed")["message"]


@pytest.mark.parametrize(
    ("faults", "properties", "skipped"),
    [
        ([], {COMPILER: icd.uint(0)}, {"read", "write"}),
        ([], {VERSION: icd.text("OpenCL 1.1 old")}, {"fill"}),
        ([], {VERSION: icd.text("banana")}, set()),
        ([], {QUEUE_PROPERTIES: icd.ulong(0)}, set()),
        (["error -35 at profiling-queue"], {}, set()),
    ],
)
def test_a_limited_device_runs_what_it_can(machine, faults, properties, skipped):
    machine.add_driver("limited", *faults, properties=properties)
    result = machine.json("bench", *QUICK)
    assert (result.status, set(DEFAULT_TESTS) - figures(result).keys()) == (0, skipped), result


@pytest.mark.parametrize(
    ("text", "size"), [("1M", 1 << 20), ("1 mb", 10**6), ("0.5MiB", 1 << 19), ("64kB", 64000)]
)
def test_sizes_are_binary_or_decimal(machine, text, size):
    machine.add_driver("one")
    assert figures(machine.json("bench", "--test", "read", "--size", text, *QUICK))["read"]["size"] == size


def test_buffers_fit_in_a_quarter_of_a_containers_memory(machine):
    machine.add_driver(
        "cpu", properties=CPU | {MAX_ALLOCATION: icd.ulong(1 << 30), MEMORY: icd.ulong(8 << 30)}
    )
    machine.write("/proc/self/cgroup", "0::/job/step")
    machine.write("/sys/fs/cgroup/job/memory.max", 48 << 20)
    machine.write("/sys/fs/cgroup/job/memory.current", 16 << 20)
    assert figures(machine.json("bench", "--test", "copy", *QUICK))["copy"]["size"] == 2 << 20


def test_figures_stand_beside_the_limits_that_the_card_reports(machine):
    machine.add_driver("nv", **cards("nvidia", 1))
    link = {"pcie_generation": 3, "pcie_max_generation": 3, "pcie_width": 8, "pcie_max_width": 8}
    machine.add_nvml({"pci": address(1), "bus_width": 8, "memory_clock_mhz": 1, "processes": 1, **link})
    result = machine.json("bench", "--test", "copy,h2d", *QUICK)
    assert figures(result)["copy"]["limit"] == 2e6
    assert figures(result)["h2d"]["limit"] == pytest.approx(7.877e9, rel=1e-3)
    assert {"above-limit", "cached", "busy"} <= set(figures(result)["copy"]["flags"])
    assert result.finding("measured-while-busy")["advice"]


@pytest.mark.parametrize(
    ("readings", "peak"),
    [({}, 2 * 128 * 1000e6 * 2), ({"cores": 300, "highest_core_clock_mhz": 1500}, 300 * 1500e6 * 2)],
)
@pytest.mark.slow
def test_arithmetic_stands_beside_the_peak_where_the_cores_are_known(machine, readings, peak):
    card = cards("nvidia", 1)
    card["properties"] |= {
        EXTENSIONS: icd.text("cl_khr_fp64 cl_khr_pci_bus_info cl_nv_device_attribute_query"),
        0x4000: icd.uint(8),
        0x4001: icd.uint(6),
        COMPUTE_UNITS: icd.uint(2),
        CLOCK: icd.uint(1000),
        0x1004: icd.size(16),
    }
    machine.add_driver("nv", **card)
    machine.add_driver("other", properties={0x1004: icd.size(16), COMPUTE_UNITS: icd.uint(2)})
    machine.add_nvml({"pci": address(1), **readings})
    result = machine.json("bench", "--test", "fp32", *QUICK)
    assert {each["measurements"]["fp32"]["limit"] for each in result.devices} == {peak, None}


def test_the_latency_of_memory_is_swept_in_nanoseconds(machine):
    machine.add_driver("one")
    result = machine.run(
        "bench", "--sweep", "--test", "memory-latency", "--size", "20000", "--csv", "out.csv"
    )
    assert (result.status, "ns at" in result.stdout) == (0, True), result
    rows = list(csv.DictReader((machine.folder / "out.csv").read_text().splitlines()))
    assert [(int(row["size"]), row["unit"]) for row in rows] == [
        (size, "s") for size in (4096, 8192, 16384, 19968)
    ]


def test_a_sweep_is_drawn_and_saved(machine):
    machine.add_driver("one", properties={NAME: icd.text("=cmd|$\\frac$")})
    arguments = ("--sweep", "--test", "read,h2d", "--size", "64K", "--csv", "out.csv", "--plot", "out.svg")
    result = machine.run("bench", *arguments, *QUICK)
    assert result.status == 0
    assert "|#" in result.stdout or "# " in result.stdout
    rows = list(csv.DictReader((machine.folder / "out.csv").read_text().splitlines()))
    assert [int(row["size"]) >> 10 for row in rows] == [4, 8, 16, 32, 64] * 2
    assert all(float(row["value"]) > 0 and row["name"].startswith("'=") for row in rows)
    assert ElementTree.parse(machine.folder / "out.svg").getroot().tag.endswith("svg")


def test_the_cost_of_a_launch_is_not_taken_for_the_latency_of_memory(machine):
    machine.add_driver("sluggish", "sleep 5 at wait")
    result = machine.json("bench", "--test", "memory-latency", "--size", "4K", "--time", "0.01")
    # Spread over the 64 loads of the shortest launch, the wait would be 78 microseconds for each.
    assert result.devices[0]["measurements"]["memory-latency"]["value"] < 5e-6
