"""Where drivers are registered on Windows, and each reason for which the loader skips one."""

import struct

import pytest

from .. import icd
from ..machine import VENDOR_ID, address, cards
from .wine import COMPONENT, DISPLAY, WORK

NVIDIA, AMD = "nvopencl64", "amdocl64"


def vendors_driver(machine, name, *faults, **settings):
    """Make a driver with the file name that a vendor gives its own."""
    made = machine.make_driver(name, *faults, **settings)
    library = made.rename(made.with_name(f"{name}.dll"))
    made.with_suffix(".dll.settings").rename(f"{library}.settings")
    return library


def states(result):
    return {each["entry"].rpartition("\\")[2]: each["state"] for each in result.report["host"]["drivers"]}


def subjects(result, severity="warning"):
    return {
        (each["subject"], each["code"]) for each in result.report["findings"] if each["severity"] == severity
    }


def small_dll(machine, name, source, *libraries):
    (machine.folder / f"{name}.c").write_text(source)
    return icd.compile_dll(machine.folder / f"{name}.dll", machine.folder / f"{name}.c", *libraries)


def test_each_reason_to_skip_a_driver_is_named_and_its_remedy_works(machine):
    good = machine.add_driver("good")
    absent = small_dll(machine, "vcruntime140_9", "int f(void) { return 0; }")
    between = small_dll(machine, "between", "int f(void); int g(void) { return f(); }", absent)
    machine.register("", small_dll(machine, "needy", "int g(void); int h(void) { return g(); }", between))
    absent.unlink()
    machine.register("", small_dll(machine, "plain", "int f(void) { return 0; }"))
    machine.register("", small_dll(machine, "refusing", "int DllMain(void) { return 0; }"))
    machine.register("", machine.folder / "gone.dll")
    machine.register("", machine.make_driver("off"), 1)
    machine.register("", machine.make_driver("\N{CJK UNIFIED IDEOGRAPH-65E5}"))
    (machine.folder / "text.dll").write_text("no library")
    machine.register("", machine.folder / "text.dll")
    for name, processor in {"narrow": 0x14C, "arm": 0xAA64}.items():
        image = bytearray(good.read_bytes())
        struct.pack_into("<H", image, struct.unpack_from("<I", image, 0x3C)[0] + 4, processor)
        (machine.folder / f"{name}.dll").write_bytes(image)
        machine.register("", machine.folder / f"{name}.dll")
    result = machine.json("list")
    assert (result.status, [each["name"] for each in result.devices]) == (0, ["good device 0"])
    unloadable = ("refusing.dll", "text.dll", "arm.dll", "lib\N{CJK UNIFIED IDEOGRAPH-65E5}.dll")
    assert subjects(result) == {
        *(
            ("needy.dll", "dependency-missing"),
            ("plain.dll", "not-a-driver"),
            ("gone.dll", "library-missing"),
        ),
        *(("narrow.dll", "only-32-bit-driver"), *((name, "library-unloadable") for name in unloadable)),
    }
    needy = result.finding("dependency-missing")
    assert ("needs vcruntime140_9.dll" in needy["message"], "VCRedist" in needy["command"]) == (True, True)
    for code in ("library-missing", "driver-disabled"):
        assert machine.shell(result.finding(code)["command"]).status == 0
    mended = states(machine.json("list"))
    assert (mended["gone.dll"], mended["liboff.dll"]) == ("disabled", "loaded")


def test_a_value_that_is_no_dword_hides_those_after_it(machine):
    machine.add_driver("a")
    machine.register("", machine.make_driver("b"), "enabled")
    machine.add_driver("c")
    result = machine.json("list")
    assert [each["name"] for each in result.devices] == ["a device 0"]
    assert states(result) == {"liba.dll": "loaded", "libb.dll": "malformed", "libc.dll": "unread"}
    assert result.finding("registration-malformed")["evidence"] == [machine.path(machine.folder / "libc.dll")]


def test_without_any_driver_the_cause_is_named_and_the_cpu_extra_serves(machine):
    result = machine.run("doctor")
    assert (result.status, "No OpenCL driver is registered" in result.stdout) == (3, True), result
    assert "no cause is known" not in result.stdout
    machine.add_embedded_runtime()
    (device,) = machine.json("doctor").devices
    assert (device["embedded"], device["trials"]["kernel"]["outcome"]) == (True, "passed")


@pytest.mark.parametrize(
    ("loader", "code"),
    [(None, "loader-missing"), (WORK / "venv/pyvenv.cfg", "loader-broken")],
    ids=["none", "text"],
)
def test_pyopencls_loader_serves_where_the_systems_cannot(machine, loader, code):
    machine.system_files["opencl.dll"] = loader
    machine.add_driver("good")
    machine.add_driver("bad", "abort at load")
    result = machine.json("list")
    assert (result.codes("error"), code in result.codes("warning")) == ({"driver-crashed"}, True), result
    assert (result.report["host"]["loader"]["bundled"], result.device("good device 0")["status"]) == (
        True,
        "ok",
    )


def test_a_variable_that_an_administrators_loader_ignores_is_pointed_out(machine):
    machine.env["OCL_ICD_FILENAMES"] = machine.path(machine.make_driver("named"))
    result = machine.json("list")
    assert (result.status, "administrator" in result.finding("variable-ignored")["message"]) == (3, True)


@pytest.mark.parametrize("fault", ["overflow at load", "trap at load", "overflow at exit", "trap at exit"])
def test_every_kind_of_crash_that_windows_hides_is_an_error(machine, fault):
    machine.add_driver("bad", fault)
    result = machine.json("list")
    assert (result.status, subjects(result, "error")) == (1, {("libbad.dll", "driver-crashed")}), result
    assert getattr(machine, fault.split()[0].upper()) in result.finding("driver-crashed")["message"]


def test_a_crash_in_nvml_is_no_fault_of_clinfo_py(machine):
    machine.add_driver("nv", **cards("nvidia", 1))
    machine.add_nvml({"pci": address(1)}, fault="crash")
    result = machine.json("dump")
    assert "worker-failed" not in result.codes("error")
    assert f"nvmlInit crashed with {machine.CRASH}" in result.stderr


def test_a_healthy_laptop_raises_no_alarm(machine):
    """Two GPUs whose drivers only their adapters name, among everything else that Windows lists."""
    recovers = ("recover at load", "recover at context")
    machine.add_gpu("nvidia", 1, library=vendors_driver(machine, NVIDIA, *recovers, **cards("nvidia", 1)))
    intel = vendors_driver(machine, "igdrcl64", properties={VENDOR_ID: icd.uint(0x8086)})
    adapter = machine.add_gpu("intel", 0, model=0x46A6)
    machine.add_device("DISPLAY\\PANEL\\1", parent=adapter)
    machine.add_device(
        "SWD\\DRIVERENUM\\OPENCL", COMPONENT, [machine.path(intel), "other.dll"], parent=adapter
    )
    machine.register("", machine.path(intel).upper())
    machine.add_gpu("amd", 2, library="C:\\removed\\amdocl64.dll", absent=1)
    machine.register("", "C:\\Windows\\System32\\IntelOpenCL64.dll")
    machine.add_gpu("aspeed", 3)
    machine.add_device("PCI\\VEN_10DE&DEV_22BA\\AUDIO", _3=["PCI\\CC_0403"], _22=1, _29=1)
    for instance in (
        "ROOT\\BASICDISPLAY\\0000",
        "SWD\\REMOTEDISPLAYENUM\\RDPIDD",
        "PCI\\VEN_1414&DEV_008E\\1",
    ):
        machine.add_device(instance, DISPLAY, _5="BasicDisplay", _3=["PCI\\CC_0302"])
    machine.add_nvml({"pci": address(1), "temperature": 41, "processes": 14, "driver_model": 0})
    result = machine.json("check", "--min-devices", "2")
    assert (result.status, subjects(result) - {(each["id"], "noisy") for each in result.devices}) == (
        0,
        set(),
    ), result
    host, health = result.report["host"], result.device("nvidia card")["health"]
    assert [(gpu["vendor"], gpu["integrated"]) for gpu in host["gpus"]] == [
        ("nvidia", False),
        ("intel", True),
    ]
    assert states(result) == {
        f"{NVIDIA}.dll": "loaded",
        "igdrcl64.dll": "loaded",
        "IntelOpenCL64.dll": "missing",
    }
    assert [each["library"] for each in result.report["platforms"]] == [
        each["entry"] for each in host["drivers"][:2]
    ]
    assert (health["temperature"], health.get("processes")) == (41, None)


def test_each_gpu_without_opencl_is_explained(machine):
    machine.add_driver("good")
    machine.add_gpu("nvidia", 1, problem=43)
    machine.add_gpu("nvidia", 2, problem=22)
    machine.add_gpu("nvidia", 3, kernel_driver=None, problem=28)
    machine.add_gpu("nvidia", 4, kernel_driver="BasicDisplay")
    machine.add_gpu("nvidia", 5, library=vendors_driver(machine, NVIDIA), needs_restart=1)
    machine.add_gpu("amd", 6, library=f"C:\\gone\\{AMD}.dll")
    machine.add_gpu("intel", 0)
    result = machine.json("list")
    codes = [
        "gpu-stopped",
        "gpu-disabled",
        "kernel-driver-missing",
        "kernel-driver-missing",
        "restart-pending",
    ]
    expected = {*zip(map(address, range(1, 6)), codes, strict=True), (address(0), "gpu-without-driver")}
    assert subjects(result) | subjects(result, "info") == {*expected, (f"{AMD}.dll", "library-missing")}
    assert result.finding("library-missing")["consequences"][0]["subject"] == address(6)
    assert [each["name"] for each in result.devices] == ["good device 0"]


def test_an_adapters_driver_that_kills_the_loader_is_tried_alone(machine):
    machine.add_gpu("amd", 1, library=vendors_driver(machine, AMD, "abort at load"))
    machine.add_gpu("nvidia", 2, library=vendors_driver(machine, NVIDIA, **cards("nvidia", 2)))
    result = machine.json("doctor", "-o", "saved.json")
    report = machine.json("list", "--from", "saved.json")
    finding = report.finding("driver-crashed")
    assert (result.status, finding["subject"]) == (1, f"{AMD}.dll")
    assert f"{DISPLAY}\\0001' -Name OpenCLDriverName" in finding["command"]
    assert report.device("nvidia card")["trials"]["kernel"]["outcome"] == "passed"
