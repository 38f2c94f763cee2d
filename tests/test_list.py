import pytest

from . import icd, runtimes
from .machine import TYPE, address, cards


def test_list_has_the_layout_and_numbers_of_clinfo(machine):
    machine.env["POCL_DEVICES"] = "pthread basic"
    for name in runtimes.NAMES:
        machine.add_runtime(name)
    machine.add_driver("pair", devices=2)
    machine.add_driver("idle", devices=0)
    ours = machine.run()
    assert (ours.status, ours.stdout) == (0, machine.execute(runtimes.tool("clinfo"), "-l").stdout)


@pytest.mark.parametrize("runtime", runtimes.NAMES)
def test_a_real_runtime_gives_a_context_and_a_queue(machine, runtime):
    machine.add_runtime(runtime)
    result = machine.json("list")
    assert result.status == 0
    assert {device["status"] for device in result.devices} == {"ok"}


def test_the_table_shows_every_column(machine):
    machine.add_driver("one")
    rows = [row.split("  ") for row in machine.run("list", "--table").stdout.splitlines()]
    cells = [cell.strip() for cell in rows[1] if cell.strip()]
    assert cells == ["0:0", "one device 0", "GPU", "4", "1 GiB", "1.2", "1.0", "Test Vendor", "ok"]


def test_a_failed_device_keeps_its_number_and_tells_the_stage(machine):
    machine.add_driver("three", "error -6 at queue on 1", devices=3)
    result = machine.run("list", "--plain")
    assert result.status == 1
    assert result.stdout.splitlines()[1::2] == [
        " +-- Device #0: three device 0",
        " `-- Device #2: three device 2",
    ]
    assert (
        "Device #1: three device 1 [failed: queue: clCreateCommandQueue returned CL_OUT_OF_HOST_MEMORY ("
        in result.stdout
    )


def test_contexts_are_made_only_on_selected_devices(machine):
    log = machine.add_driver("three", "log-contexts", devices=3).with_suffix(".so.contexts")
    assert {device["status"] for device in machine.json("list", "--no-validate").devices} == {"unchecked"}
    assert not log.exists()
    assert [device["id"] for device in machine.json("bench", "-d", "0:1", "--test", "copy").devices] == [
        "0:1"
    ]
    assert log.read_text() == "1\n"


@pytest.mark.parametrize(
    ("arguments", "ids"),
    [
        (["-d", "0:1"], ["0:1"]),
        (["-d", "0:*"], ["0:0", "0:1", "0:2"]),
        (["-d", "3"], ["1:0"]),
        (["-d", " 1:0, 0 ", "-d", "0:0"], ["0:0", "1:0"]),
        (["-d", address(2)], ["0:1"]),
        (["-d", "00000000:03:00.0"], ["0:2"]),
        (["-d", "GPU-A1A1A1A1-A1A1-A1A1-A1A1-A1A1A1A1A1A1"], ["0:0"]),
        (["-d", "name:PROCESSOR"], ["1:0"]),
        (["-t", "CPU"], ["1:0"]),
        (["-t", "default"], ["0:0", "1:0"]),
        (["-t", "gpu", "-d", "2,3"], ["0:2"]),
    ],
)
def test_a_filter_selects_and_never_renumbers(machine, arguments, ids):
    machine.add_driver("gpus", **cards("amd", 1, 2, 3))
    machine.add_driver("processor", properties={TYPE: icd.ulong(2)})
    if machine.json("list", "--no-validate").devices[0]["types"] != ["gpu"]:
        pytest.skip("this loader does not put GPUs first")
    assert [device["id"] for device in machine.json("list", *arguments).devices] == ids


@pytest.mark.parametrize("selector", ["0:9", "9", "name:9", "0:0,0:9"])
def test_a_selector_that_matches_nothing_names_what_exists(machine, selector):
    machine.add_driver("one")
    result = machine.json("bench", "-d", selector)
    assert (result.status, result.devices, result.stderr.count("\n")) == (3, [], 1)
    assert "0:0 one device 0" in result.stderr


def test_no_device_is_status_3_with_the_likeliest_cause(machine):
    machine.register("gone", "/nowhere/libgone.so\n")
    result = machine.json("list")
    assert (result.status, result.codes("error"), result.stderr.count("\n")) == (3, set(), 1)
    assert "/nowhere/libgone.so does not exist" in result.stderr
    assert "clinfo-py doctor" in result.stderr


@pytest.mark.parametrize("command", ["list", "dump", "bench", "doctor", "check"])
@pytest.mark.parametrize("form", ["--plain", "--table"])
def test_the_embedded_runtime_is_labelled(machine, command, form):
    machine.add_embedded_runtime()
    assert "intelocl device 0 [embedded]" in machine.run(command, form).stdout


def test_the_embedded_runtime_does_not_hide_a_missing_gpu(machine):
    machine.add_embedded_runtime()
    machine.add_gpu("nvidia", 1)
    result = machine.json("list")
    assert [device["embedded"] for device in result.devices] == [True]
    assert "gpu-lost" in result.codes("warning")
    assert "NVIDIA GPU" in result.stderr


@pytest.mark.parametrize("faults", [[], ["crash at load"], ["error -6 at devices"]])
def test_the_embedded_runtime_stays_out_beside_a_working_or_broken_driver(machine, faults):
    machine.add_embedded_runtime()
    machine.add_driver("other", *faults)
    assert [device["embedded"] for device in machine.json("list").devices] == ([] if faults else [False])
