import os
import time

import pytest
from hypothesis import settings

from . import icd
from .machine import Machine

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def test_driver(tmp_path_factory):
    return icd.build(tmp_path_factory.mktemp("driver"))


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    """One for all the test processes, so that each kernel is compiled once."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "cache"
    folder.mkdir(exist_ok=True)
    return folder


@pytest.fixture
def machine(tmp_path, test_driver, cache):
    """Whatever a test does, no process or temporary file may be left."""
    machine = Machine(tmp_path, test_driver, cache)
    yield machine
    give_up = time.monotonic() + 20
    while machine.processes() and time.monotonic() < give_up:
        time.sleep(0.05)
    assert machine.processes() == []
    assert list(machine.temporary.glob("clinfo-py-*")) == []


@pytest.fixture(scope="session")
def saved_check(tmp_path_factory, test_driver, cache):
    """A report of one device that passed."""
    machine = Machine(tmp_path_factory.mktemp("saved"), test_driver, cache)
    machine.add_driver("one")
    assert machine.run("check", "-o", "check.json").status == 0
    return machine.folder / "check.json"
