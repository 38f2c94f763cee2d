"""`build` on real runtimes, and on the test driver for what they never do."""

import json

import pytest
from junitparser import JUnitXml

from . import icd, runtimes, spirv
from .machine import COMPILER, EXTENSIONS, VERSION

# The simulator compiles twenty times as fast as PoCL.
QUICK = "oclgrind" if "oclgrind" in runtimes.LIBRARIES else "any"
IL_VERSION = 0x105B
GOOD = "kernel void good(global int *out) { out[0] = 1; }\n"


def write(machine, files):
    for name, content in files.items():
        path = machine.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(files)


def builds(device):
    return {each["file"]: each for each in device["builds"]}


def causes(device):
    return [each["cause"] or each["outcome"] for each in device["builds"]]


@pytest.fixture
def quick(machine):
    machine.add_runtime(QUICK)
    return machine


@pytest.fixture
def every_runtime(machine):
    for name in runtimes.NAMES:
        machine.add_runtime(name)
    return machine


def test_every_runtime_gives_an_error_once_under_the_users_names(every_runtime):
    folder = 'it\'s "é" here'
    files = {
        f"{folder}/main.cl": '#include "sub/outer.h"\nkernel void k(global int*a){\n  a[0] = lost + SUM; }',
        f"{folder}/macro.cl": "#include HEADER\n",
        f"{folder}/sub/outer.h": '#include "../inner.h"\n',
        f"{folder}/inner.h": "\nint f(void) { return left_out_; }\n",
        "sub/outer.h": "#error the current folder was searched first\n",
    }
    names = write(every_runtime, files)[:2]
    result = every_runtime.run("build", *names, "-D", "SUM=1 + 2", "-D", 'HEADER="inner.h"')
    errors = [line.partition(" [")[0] for line in result.stdout.splitlines() if ": error: " in line]
    assert errors == [
        f"{folder}/inner.h:2:22: error: use of undeclared identifier 'left_out_'",
        f"{folder}/main.cl:3:10: error: use of undeclared identifier 'lost'",
        f"{folder}/inner.h:2:22: error: use of undeclared identifier 'left_out_'",
    ], result
    assert (result.status, result.stdout.count("source-rejected"), result.stderr) == (1, 2, "")
    assert "driver" not in result.stdout.replace(str(every_runtime.folder), "")


@pytest.mark.slow
def test_a_bad_option_is_the_users_fault_even_where_it_crashes_the_compiler(every_runtime):
    # PoCL 3 sometimes spins, where it usually crashes.
    arguments = (*write(every_runtime, {"k.cl": GOOD}), "--options", "bogus", "--timeout", "8")
    result = every_runtime.json("build", *arguments)
    assert (result.status, result.codes("error")) == (1, {"options-rejected"})
    assert all(causes(device) == ["options"] for device in result.devices)


def test_figures_are_those_that_pyopencl_gets(quick):
    source = "kernel void k(global int *a) { local int t[64]; t[a[0]] = 1; barrier(1); a[1] = t[a[2]]; }"
    write(quick, {"k.cl": source})
    script = """
import clinfo_py, pyopencl as cl
(kernel,) = clinfo_py.build("k.cl").devices[0].builds[0].kernels
print(kernel.max_group_size, kernel.local_memory, kernel.preferred_multiple, kernel.private_memory)
device = cl.get_platforms()[0].get_devices()[0]
context = cl.Context([device])
theirs = cl.Program(context, open("k.cl").read()).build(cache_dir=False).k
print(*(theirs.get_work_group_info(query, device) for query in (0x11B0, 0x11B2, 0x11B3, 0x11B4)))
"""
    ours, theirs = quick.execute("python", "-c", script).stdout.splitlines()
    assert (ours, ours.split()[1]) == (theirs, "256")


def test_files_and_headers_build_as_editors_save_them(quick):
    names = []
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "latin-1"):
        main = f'// größe\r\n#include "{encoding}.h"\r\n#include <{encoding}.h>\r\nKERNEL\r\n'
        header = '#pragma once\r\n/* é */ #include "../my include/last.h"\r\nint once(void) { return 1; }'
        write(quick, {f"src/{encoding}.h": header.encode(encoding)})
        names += write(quick, {f"src/{encoding}.cl": main.encode(encoding)})
    write(quick, {"my include/last.h": "#include <far.h>", "far away/far.h": f"#define KERNEL {GOOD}"})
    result = quick.json(
        "build", *names, "./src/utf-8.cl", "-", "--options", '-I "far away"', stdin=GOOD.encode()
    )
    found = {
        name: ([entry for entry in each["log"] if not entry.get("is_routine")], each["kernels"][0]["name"])
        for name, each in builds(result.devices[0]).items()
    }
    assert (result.status, found) == (0, dict.fromkeys([*names, "<stdin>"], ([], "good")))


@pytest.mark.slow
def test_a_second_run_has_the_warning_again_and_sees_a_changed_header(machine):
    machine.add_runtime()
    write(machine, {"k.cl": f'#include "h.h"\n{GOOD}', "h.h": "#warning mind this\n"})
    for _ in range(2):
        result = machine.run("build", "k.cl")
        assert (result.status, result.stdout.count("h.h:1:2: warning: mind this")) == (0, 1), result
    write(machine, {"h.h": "#error changed\n"})
    assert "h.h:1:2: error: changed" in machine.run("build", "k.cl").stdout


def test_double_precision_is_named_as_the_cause_on_a_device_without_it(machine):
    machine.add_runtime("rusticl")
    files = {
        "double.cl": "kernel void k(global double *a) { a[0] *= 2; }",
        "vector.cl": "kernel void k(global float *a) { double4 x = a[0]; a[1] = x.y; }",
        "typo.cl": "kernel void k(global float *a) { a[0] = 2.0 * b; }",
    }
    (device,) = (result := machine.json("build", *write(machine, files))).devices
    if "fp64" in device["features"]:
        pytest.skip("this rusticl has double precision")
    assert causes(device) == ["feature", "feature", "source"]
    assert "double precision (fp64)" in result.finding("feature-missing")["message"]


def test_a_kernel_beyond_the_device_is_an_error_and_a_file_without_one_a_warning(machine):
    machine.add_driver("one", "kernel-group-limit 128", backend=QUICK)
    sized = "__attribute__((reqd_work_group_size({}))) kernel void k() {{}}".format
    files = {
        "local.cl": "kernel void k(global int *a) { local int t[99999]; t[*a] = 1; barrier(1); *a = t[9]; }",
        "device.cl": sized("32, 32, 1"),
        "kernel.cl": sized("256, 1, 1"),
        "fits.cl": sized("128, 1, 1"),
        "library.cl": "int f(void) { return 1; }",
    }
    result = machine.json("build", *write(machine, files), "--junit", "out.xml")
    assert causes(result.devices[0]) == ["limit", "limit", "limit", "built", "built"]
    assert (result.codes("error"), result.codes("warning")) == ({"kernel-too-large"}, {"no-kernel"})
    (suite,) = JUnitXml.fromfile(machine.folder / "out.xml")
    assert [case.name.split()[-1] for case in suite if not case.is_passed] == list(files)[:3]


def test_a_compiler_that_crashes_or_hangs_is_at_fault_and_the_rest_still_reports(machine):
    faults = ["crash at source CRASH on 0", "hang at source HANG on 0", "chatter 100000 at build on 1"]
    faults += ["error -11 at build on 2", "error -6 at source CRASH on 1", "crash at binary on 3"]
    machine.add_driver("one", *faults, devices=5, backend=QUICK, properties={(4, COMPILER): icd.uint(0)})
    names = write(machine, {"a.cl": f"// CRASH\n{GOOD}", "b.cl": f"// HANG\n{GOOD}", "c.cl": GOOD})
    result = machine.json("build", *names, "--timeout", "4")
    assert [causes(device) for device in result.devices] == [
        ["driver", "driver", "built"],
        ["driver", "built", "built"],
        ["driver"] * 3,
        ["driver"] * 3,
        ["device"] * 3,
    ]
    errors = (each for each in result.report["findings"] if each["severity"] == "error")
    assert sorted((each["subject"], each["code"]) for each in errors) == [
        ("0:0", "driver-crashed"),
        ("0:0", "driver-hung"),
        ("0:1", "build-failed"),
        ("0:2", "build-failed"),
        ("0:3", "driver-crashed"),
        ("0:4", "not-built"),
    ]


def test_a_compiler_that_never_finishes_the_machine_code_is_no_pass(machine):
    machine.add_driver("one", "spin at binary on 0", "hang at binary on 1", devices=2, backend=QUICK)
    result = machine.json("build", *write(machine, {"k.cl": GOOD}), "--timeout", "4")
    assert [causes(device) for device in result.devices] == [["driver"], ["driver"]]
    assert (result.status, result.codes("error")) == (1, {"driver-hung"})


def test_pocls_machine_code_is_left_out_only_for_a_large_file_and_that_is_said(machine):
    machine.add_runtime("pocl")
    files = {"small.cl": GOOD, "large.cl": f'#include "long.h"\n{GOOD}'}
    write(machine, {"long.h": "/* A line. */\n" * 5000})
    result = machine.json("build", *write(machine, files))
    assert (result.status, [each["is_deferred"] for each in result.devices[0]["builds"]]) == (
        0,
        [False, True],
    )
    assert "large.cl: PoCL makes machine code" in machine.run("build", "large.cl").stdout


def test_a_crash_is_not_shown_with_what_was_printed_for_another_file(machine):
    machine.add_driver("one", "crash at source CRASH", backend=QUICK)
    names = write(machine, {"a.cl": "oops", "b.cl": f"// CRASH\n{GOOD}"})
    # Intel's runtime adds a line of its own after the crash.
    first, *_ = machine.json("build", *names).finding("driver-crashed")["evidence"]
    assert "about to crash" in first


def test_spirv_builds_through_the_core_call_and_the_extension_and_is_no_pass_elsewhere(machine):
    properties = {
        (0, VERSION): icd.text("OpenCL 2.1 test"),
        (1, EXTENSIONS): icd.text("cl_khr_il_program"),
        **{(device, IL_VERSION): icd.text("SPIR-V_1.0 SPIR-V_1.2") for device in (0, 1)},
    }
    machine.add_driver("one", devices=3, backend=QUICK, properties=properties)
    files = {
        "k.spv": spirv.module(),
        "swapped.spv": spirv.module(order=">"),
        "cut.spv": spirv.module()[:-4],
        "new.spv": spirv.module(minor=4),
    }
    result = machine.json("build", *write(machine, files))
    taken = ["built", "built", "source", "feature"]
    assert [causes(device) for device in result.devices] == [taken, taken, ["device"] * 4]
    assert [device["builds"][1]["kernels"][0]["name"] for device in result.devices[:2]] == ["nop", "nop"]
    assert "SPIR-V 1.4, and the device takes up to 1.2" in result.finding("feature-missing")["message"]
    assert "the device takes no SPIR-V" in result.finding("not-built")["message"]


def test_no_message_shows_the_copies_that_the_driver_was_given(machine):
    machine.add_runtime("oclgrind")
    files = {
        "k.cl": '#include "h.h" junk\n#include "h.h"\nkernel void k() { struct {int y;} u; int a=u, b=s; }',
        "h.h": "constant struct { int x; } s = {1};\nconstant int twice = 1;\n",
    }
    result = machine.run("build", write(machine, files)[0])
    for words in ("k.cl:1: warning: extra", " at k.cl:3:19)", " at h.h:1:10)", "'h.h' included multiple"):
        assert words in result.stdout, result
    assert str(machine.temporary) not in result.stdout


def test_a_header_that_an_option_includes_is_found_and_an_undefined_function_is_the_files_fault(machine):
    machine.add_runtime("oclgrind")
    write(machine, {"my headers/first.h": "int nowhere(void);\n#define ONE 1\n"})
    kernel = "kernel void k(global int *a) {{ *a = {}; }}".format
    names = write(machine, {"good.cl": kernel("ONE"), "bad.cl": kernel("nowhere()")})
    result = machine.json("build", *names, "-I", "my headers", "--options", "-include first.h")
    assert causes(result.devices[0]) == ["built", "source"]
    assert "defined nowhere" in result.finding("source-rejected")["message"]


def test_a_compilers_option_given_bare_is_pointed_to_its_place(machine):
    machine.run("build", "k.cl", "-cl-std=CL2.0").assert_refused("--options")


def test_a_log_of_megabytes_arrives_whole(quick):
    lines = (f"#warning number {number} {'.' * 80}\n" for number in range(12_000))
    result = quick.run("build", *write(quick, {"k.cl": "".join(lines) + GOOD}))
    assert (result.status, result.stdout.count(": warning: number")) == (0, 12_000)
    assert "k.cl:12000:2: warning: number 11999 " in result.stdout


def test_no_output_overwrites_a_file_a_header_or_a_name_for_source(quick):
    files = {"k": f'#include "table.txt"\n{GOOD}', "table.txt": "// kept\n", "first.cl": GOOD}
    write(quick, files)
    for option, name in (("-o", "k"), ("--junit", "table.txt"), ("--junit", "first.cl")):
        quick.run("build", option, name, "k").assert_refused(option, name)
    quick.run("build", "absent.cl").assert_refused("absent.cl", "No such file")
    assert {name: (quick.folder / name).read_text() for name in files} == files


def test_a_saved_build_is_redacted_shown_again_and_no_check_of_the_hardware(quick):
    quick.env["USER"] = "annika"
    write(quick, {"k.cl": f'#include "h.h"\n{GOOD}', "inc/h.h": f"#warning from {quick.folder} by annika\n"})
    arguments = (quick.folder / "k.cl", "-I", quick.folder / "inc")
    assert quick.run("build", *arguments, "--redact", "-o", "saved.json").status == 0
    saved = (quick.folder / "saved.json").read_text()
    assert (str(quick.folder) in saved, "annika" in saved) == (False, False)
    assert "~/inc/h.h:1:2: warning: from ~ by <user>" in quick.run("build", "--from", "saved.json").stdout
    for command in (("check", "--from"), ("fleet",)):
        result = quick.json(*command, "saved.json")
        assert (result.status, result.codes("error")) == (1, {"not-tested"})


def test_a_syntax_error_drains_no_node_and_imports_no_pyopencl(quick):
    quick.env["CLINFO_PY_DEBUG"] = quick.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = quick.run("build", *write(quick, {"k.cl": "oops"}), "-o", "saved.json")
    assert "clinfo_py.worker.drivers.building" in result.stderr
    assert ("| pyopencl" in result.stderr, " numpy" in result.stderr) == (False, False)
    fleet = json.loads(quick.run("fleet", "saved.json", "--json").stdout)
    assert (result.status, fleet["drain"], fleet["healthy"]) == (1, "", "")
