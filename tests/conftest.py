import os
import time
from collections import Counter

import pytest
from hypothesis import settings

from . import captures, icd
from .machine import Machine
from .windows.selection import pytest_collection_modifyitems, pytest_ignore_collect  # noqa: F401
from .windows.wine import WineMachine, running_wine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")
CASES = pytest.StashKey[Counter]()


def pytest_itemcollected(item):
    """Of a test that runs the command on many cases, leave two in three to `make test-slow`."""
    if "machine" in item.fixturenames and hasattr(item, "callspec"):
        cases = item.parent.stash.setdefault(CASES, Counter())
        if cases[item.originalname] % 3:
            item.add_marker("slow")
        cases[item.originalname] += 1


@pytest.fixture(scope="session")
def test_driver(tmp_path_factory):
    return icd.build(tmp_path_factory.mktemp("driver"))


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """One for all the test processes and all runs, so that each kernel is compiled once."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base).with_name("clinfo-py-cache")
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture(scope="session")
def new_machine(tmp_path_factory, test_driver, cache):
    """A function that makes a machine in a folder: one with Linux, or in the Wine leg one with Windows."""
    if not icd.FOR_WINDOWS:
        yield lambda folder: Machine(folder, test_driver, cache)
        return
    with running_wine(tmp_path_factory.mktemp("wine")) as prefix:
        yield lambda folder: WineMachine(folder, test_driver, cache, prefix)


@pytest.fixture
def machine(tmp_path, new_machine):
    """Whatever a test does, no process or temporary file may be left."""
    machine = new_machine(tmp_path)
    yield machine
    give_up = time.monotonic() + 20
    while machine.processes() and time.monotonic() < give_up:
        time.sleep(0.05)
    assert machine.processes() == []
    assert list(machine.temporary.glob("clinfo-py-*")) == []


@pytest.fixture(scope="session")
def saved_check(tmp_path_factory, new_machine):
    """A report of one device that passed."""
    machine = new_machine(tmp_path_factory.mktemp("saved"))
    machine.add_driver("one")
    assert machine.run("check", "-o", "check.json").status == 0
    return machine.folder / "check.json"


@pytest.fixture(scope="session")
def pastes(tmp_path_factory, test_driver, cache):
    """What clinfo prints under each set of options on one machine, and some other samples."""
    ordinary, rich = (Machine(tmp_path_factory.mktemp("pastes"), test_driver, cache) for _ in range(2))
    return captures.samples(ordinary, rich)
