import pytest

from . import icd
from .machine import CLOCK, COMPUTE_UNITS, MEMORY, TYPE, cards
from .nodes import Node

CHOSEN = "import pyopencl; print(pyopencl.create_some_context(interactive=False).devices[0].name)"


def picked(machine, *arguments):
    result = machine.run("pick", *arguments)
    assert result.status == 0, result
    return machine.json("list", "-d", result.stdout.strip(), "--no-validate").devices[0]["name"]


@pytest.fixture
def mixed(machine):
    many_cores = {COMPUTE_UNITS: icd.uint(128), CLOCK: icd.uint(3000), 0x103A: icd.uint(16)}
    machine.add_driver("cpu", properties={TYPE: icd.ulong(2), MEMORY: icd.ulong(1 << 40), **many_cores})
    settings = cards("nvidia", 1)
    settings["properties"] |= {COMPUTE_UNITS: icd.uint(20), CLOCK: icd.uint(1500)}
    machine.add_driver("nv", "throttle 50000000", **settings)


@pytest.mark.parametrize(
    ("arguments", "name"),
    [
        ([], "nvidia card"),
        (["--by", "memory"], "cpu device 0"),
        (["--type", "cpu"], "cpu device 0"),
        (["--require", "memory>2GiB"], "cpu device 0"),
        (["--require", "copy>0.11GB/s"], "cpu device 0"),
    ],
)
def test_the_best_device_that_suits(machine, mixed, arguments, name):
    assert picked(machine, *arguments) == name


def test_bandwidth_is_measured(machine):
    machine.add_driver("pair", devices=2)
    assert machine.json("pick", "--by", "bandwidth").devices[0]["measurements"]["read"]["verified"]


@pytest.mark.parametrize("fault", ["crash at context", "error -11 at build", "idle-kernel"])
def test_a_favourite_that_does_not_work_is_passed_over(machine, fault):
    machine.add_driver("pair", f"{fault} on 0", devices=2, properties={(0, COMPUTE_UNITS): icd.uint(99)})
    result = machine.run("pick")
    assert (result.status, result.stdout, "warning: 0:0" in result.stderr) == (0, "0:1\n", True)


def test_nothing_is_printed_when_no_device_suits(machine):
    machine.add_embedded_runtime()
    result = machine.run("pick")
    assert (result.status, result.stdout, "embedded" in result.stderr) == (3, "", True)


def test_env_makes_pyopencl_choose_the_same_device_under_its_own_numbers(machine):
    machine.add_driver("best", devices=2, properties={(1, COMPUTE_UNITS): icd.uint(99)})
    # Debian's loader ignores this variable, and pyopencl's puts the driver first.
    machine.env["OCL_ICD_FILENAMES"] = str(machine.make_driver("first", devices=3))
    result = machine.shell(f'export "$(clinfo-py pick --env)" && echo $PYOPENCL_CTX && python -c "{CHOSEN}"')
    assert result.stdout == "1:1\nbest device 1\n"


@pytest.mark.parametrize(
    "sickness",
    [
        {"throttling": ["hardware"]},
        {"throttling": ["thermal"]},
        {"temperature": 95, "temperature_limit": 89},
        {"memory_used": 79 << 30},
        {"memory_used": 8 << 30},
        {"processes": 1},
        {"processes": 1, "utilization": 99, "memory_used": 1 << 30},
    ],
    ids=str,
)
def test_a_healthy_free_card_is_preferred_to_its_twin(machine, saved_check, sickness):
    node = Node(saved_check, count=2)
    node.cards[0]["health"] |= sickness
    assert machine.run("pick", "--from", node.save(machine)).stdout == "0:1\n"


@pytest.mark.parametrize(
    ("units", "choice", "why"),
    [(20, "0:1", "would be better, but other work"), (40, "0:0", "although other work")],
)
def test_a_shared_card_ranks_before_a_device_ten_times_slower_and_stderr_says_why(
    machine, saved_check, units, choice, why
):
    node = Node(saved_check, count=2)
    node.cards[0]["health"] |= {"processes": 1, "utilization": 99, "memory_used": 1 << 30}
    node.cards[0]["properties"]["CL_DEVICE_MAX_COMPUTE_UNITS"] = units
    result = machine.run("pick", "--from", node.save(machine))
    assert (result.status, result.stdout, why in result.stderr) == (0, f"{choice}\n", True)
