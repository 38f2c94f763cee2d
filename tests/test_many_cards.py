"""Several cards in one run: which commands overlap, and what becomes of the figures."""

import os
import re
import time
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from clinfo_py.api import check_rounds
from clinfo_py.report import Health, Measurement

from .icd import ulong
from .machine import TYPE, address, cards

READ, WRITE, COPY, FILL = 0x11F3, 0x11F4, 0x11F5, 0x1207
# Larger than the pieces of the trials, and than the ends of a buffer that the host looks at.
BULK = 512 << 10
LOGGED = ("log-commands", "throttle 120000000")


class Command(NamedTuple):
    device: tuple[Path, int]
    kind: int
    size: int
    start: int
    end: int


def commands(kinds, *libraries):
    found = []
    for library in libraries:
        for text in Path(f"{library}.commands").read_text().splitlines():
            index, *rest = map(int, text.split())
            found.append(Command((library, index), *rest))
    return [each for each in found if each.kind in kinds and each.size >= BULK]


def overlap(found):
    return any(
        one.device != other.device and one.start < other.end and other.start < one.end
        for one, other in combinations(found, 2)
    )


def test_check_takes_cards_side_by_side_and_their_sizing_and_transfers_in_turn(machine):
    library = machine.add_driver("three", *LOGGED, **cards("amd", 1, 2, 3))
    machine.env["CLINFO_PY_DEBUG"] = "1"
    result = machine.json("check")
    assert re.findall(r"<- \d+ (FindPace|Measure)", result.stderr)[:4] == [*["FindPace"] * 3, "Measure"]
    assert all(each["trials"]["bandwidth"]["outcome"] == "passed" for each in result.devices), result
    transfers = commands({READ, WRITE}, library)
    assert len({each.device for each in transfers}) == 3
    assert (overlap(commands({FILL, COPY}, library)), overlap(transfers)) == (True, False)


@pytest.mark.parametrize("sharing", ["one card under two drivers", "processors"])
def test_devices_that_share_their_memory_are_never_measured_at_once(machine, sharing):
    if sharing == "processors":
        libraries = [machine.add_driver("two", *LOGGED, devices=2, properties={TYPE: ulong(2)})]
    else:
        libraries = [machine.add_driver(name, *LOGGED, **cards("amd", 1)) for name in ("one", "other")]
    machine.json("check")
    copies = commands({COPY}, *libraries)
    assert (len({each.device for each in copies}), overlap(copies)) == (2, False)


@pytest.mark.parametrize(
    ("fault", "code"), [("idle-copy", "wrong-data"), ("crash from launch 1 of read_sum", "driver-crashed")]
)
def test_a_card_that_fails_beside_others_is_the_only_one_blamed(machine, fault, code):
    machine.add_driver("three", f"{fault} on 1", **cards("amd", 1, 2, 3))
    result = machine.json("check")
    errors = {(each["code"], each["subject"]) for each in result.report["findings"] if each["code"] == code}
    assert (result.status, errors) == (1, {(code, "0:1")}), result
    assert [each["trials"]["bandwidth"]["outcome"] for each in result.devices] == [
        "passed",
        "failed",
        "passed",
    ]


def test_a_card_that_hangs_only_once_fails_beside_others_as_it_does_alone(machine):
    library = machine.add_driver(
        "two", "log-contexts", "hang from launch 2 of read_sum on 1", **cards("amd", 1, 2)
    )
    healthy = machine.make_driver("healthy", **cards("amd", 1, 2))
    with machine.start("check", "--timeout", "3", "-o", "check.json") as process:
        while process.poll() is None and not Path(f"{library}.contexts").exists():
            time.sleep(0.01)
        # Every later worker gets the healthy driver.
        machine.register("two", f"{healthy}\n")
    assert process.returncode == 1
    assert machine.json("check", "--from", "check.json").codes("error") == {"driver-hung"}


class Card:
    def __init__(self, model, beside, alone):
        self.alone = alone
        self.device = SimpleNamespace(name=model, status="ok", health=Health())
        self.record(beside)

    def record(self, rate):
        figures = {"copy": Measurement(rate, "B/s", verified=True, clock="event")}
        self.device.figures = self.device.measurements = figures


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ([("a", 98, 100), ("a", 99, 100)], [98, 99]),
        ([("a", 40, 40), ("a", 75, 100), ("a", 99, 100)], [40, 100, 99]),
        ([("small", 40, 40), ("a", 75, 100), ("a", 76, 100)], [40, 100, 100]),
        ([("a", 40, 100), ("a", 95, 100), ("a", 99, 100)], [100, 100, 99]),
        ([("a", 30, 60), ("a", 80, 100), ("a", 81, 100)], [60, 100, 100]),
    ],
    ids=[
        "none if they agree",
        "beside a sick card",
        "beside a slower model",
        "none that a like card confirms",
        "beside a sick card that was disturbed too",
    ],
)
def test_a_figure_that_a_neighbour_lowered_is_taken_again(monkeypatch, rates, expected):
    monkeypatch.setattr(check_rounds, "_measure", lambda card, *rest: card.record(card.alone))
    found = [Card(*each) for each in rates]
    check_rounds._measure_disturbed_again(found, None, "copy", None)
    assert [each.device.figures["copy"].value for each in found] == expected


def test_a_host_that_pauses_is_not_taken_for_a_slow_link(machine):
    machine.add_driver("two", "sleep 6 at wait on 1", **cards("amd", 1, 2))
    assert machine.json("check").devices[1]["measurements"]["h2d"]["size"] > 64 << 10


def test_together_refuses_more_devices_than_can_wait_for_each_other(machine):
    machine.add_driver("many", devices=129)
    machine.run("bench", "--together").assert_refused("at most 128")


def test_together_keeps_every_device_loaded_and_adds_up_their_rates(machine):
    faults = ("log-commands", "throttle 400000000 on 0", "throttle 100000000 on 1")
    library = machine.add_driver("two", *faults, **cards("amd", 1, 2))
    run = machine.run("bench", "--together", "--test", "h2d,latency", "--time", "0.01", "-o", "both.json")
    result = machine.json("bench", "--from", "both.json")
    # A slower card is the very thing that this shows, and no fault.
    assert (run.status, result.status, overlap(commands({WRITE}, library))) == (0, 0, True), result
    uploads = [each["measurements"]["h2d"] for each in result.devices]
    assert all("together" in each["flags"] for each in uploads)
    total = {"value": sum(each["value"] for each in uploads), "unit": "B/s", "devices": ["0:0", "0:1"]}
    assert result.report["totals"] == {"h2d": total}
    assert "All devices together" in machine.run("bench", "--from", "both.json").stdout
    machine.run("check", "--baseline", "both.json").assert_refused("no measurement")
    assert "figures-not-compared" in machine.run("diff", "both.json").stderr


def test_a_device_that_dies_in_together_holds_up_no_other(machine):
    machine.add_driver("three", "crash from launch 3 of read_sum on 1", **cards("amd", 1, 2, 3))
    result = machine.json("bench", "--together", "--test", "read,write", "--time", "0.01")
    assert (result.status, result.finding("driver-crashed")["subject"]) == (1, "0:1")
    assert [each["devices"] for each in result.report["totals"].values()] == [["0:0", "0:2"]] * 2


@pytest.mark.parametrize("near", ["the first", "none that is allowed"])
def test_memory_is_pinned_from_the_processors_near_the_card(machine, near):
    allowed = sorted(number for number in os.sched_getaffinity(0) if number < 31)
    if len(allowed) < 2:
        pytest.skip("it takes two processors to tell")
    library = machine.add_driver("one", "log-pinning", **cards("amd", 1))
    listing = f"{allowed[0]},9000-9003" if near == "the first" else "9000-9003"
    machine.write(f"/sys/bus/pci/devices/{address(1)}/local_cpulist", listing)
    assert machine.run("bench", "--test", "h2d", "--time", "0.01").status == 0
    expected = sum(1 << number for number in (allowed[:1] if near == "the first" else allowed))
    assert set(Path(f"{library}.pinning").read_text().split()) == {str(expected)}
