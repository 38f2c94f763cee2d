"""How `build` reads its arguments, and what it makes of the logs of drivers that the tests cannot run."""

import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import clinfo_py
from clinfo_py.report import Device
from clinfo_py.report.builds import BuiltKernel, LogEntry
from clinfo_py.sources import causes
from clinfo_py.sources.files import read_files
from clinfo_py.sources.logs import parse_log
from clinfo_py.sources.options import parse_options
from clinfo_py.sources.spirv import read_module
from clinfo_py.sources.staging import StagedFile
from clinfo_py.worker.drivers import ptxas

from . import spirv


@pytest.fixture
def staged(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "k.cl").write_text("kernel void k() {}")
    return StagedFile(read_files(["k.cl"], ())[0], parse_options((), (), ()), lambda: tmp_path)


def shown(log, staged):
    return [each.text("k.cl") for each in parse_log(log, staged.locate) if not each.is_routine]


@pytest.mark.parametrize(
    "log",
    [
        "<kernel>:3:5: error: wrong\nerror: return;\n    ^\n1 error generated.\n",
        "Compilation started\r\n12:3:5: fatal error: wrong\r\n    3 | x\r\n      | ^\r\nDone.\r\n\0",
        "input.cl:3:5: error: wrong\nError executing LLVM compilation action.",
        "error: /a b/pocl/tempfile_x1.cl:3:5 <Spelling=<command line>:5:12>: wrong\n",
        "/tmp/comgr-1f/input/CompileSource:3:5: error: wrong",
        "C:\\Temp\\OCL123T1.cl:3:5: error: wrong",
        "program_source:3:5: error: wrong",
    ],
)
def test_each_drivers_wording_gives_the_same_line(staged, log):
    assert shown(log, staged) == ["k.cl:3:5: error: wrong"]


def test_a_warning_that_quotes_an_error_stays_a_warning(staged):
    log = "warning: /cache/tempfile_a.cl:1:2: error: quoted"
    assert shown(log, staged) == ["k.cl:1:2: warning: error: quoted"]


def test_a_compilers_own_failure_is_told_from_a_users_error(staged):
    logs = ("IGC: Internal Compiler Error: Segmentation violation", "1:1:2: error: internal error")
    assert [causes.has_internal_error(parse_log(log, staged.locate)) for log in logs] == [True, False]


def test_pocls_word_on_recursion_is_an_error(staged):
    log = "Recursion detected in function: 'f'"
    assert shown(log, staged) == [f"k.cl: error: {log}"]


def test_names_that_are_not_the_files_stay(staged):
    log = "gen.py:7:1: warning: mine\nopencl-c.h:9:2: note: candidate\nsomething new"
    assert shown(log, staged) == [*log.split("\n")[:2], "k.cl: info: something new"]


@given(st.text("k.cl:1 ^|\n\rerror<>", max_size=60))
def test_no_text_breaks_the_reading_of_a_log(log):
    entries = parse_log(log, lambda name, line: (name, line))
    assert bool(entries) == bool(log.strip())


PTXAS = """(): Warning: Function a is a kernel, so overriding noinline attribute. The function may be inlined.
ptxas info    : Compiling entry function 'a' for 'sm_90a'
ptxas info    : Function properties for a
ptxas         .     200 bytes stack frame, 308 bytes spill stores, 312 bytes spill loads
ptxas info    : Used 32 registers, used 0 barriers
ptxas info    : Function properties for helper
ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Compiling entry function 'b' for 'sm_90a'
ptxas info    : Function properties for b
ptxas         .     0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads
ptxas info    : Used 128 registers
"""


def test_nvidias_log_gives_right_figures_or_none_wherever_it_is_cut(staged):
    whole = ptxas.figures_in(PTXAS)
    assert whole == {"a": (32, 308), "b": (128, 0)}
    for end in range(PTXAS.index("ptxas"), len(PTXAS)):
        assert ptxas.figures_in(PTXAS[:end]).items() <= whole.items()
        assert shown(PTXAS[:end], staged) == []


def test_ptx_is_cut_down_to_the_wanted_kernels():
    helper, entry = b".func f()\n{\n\tret;\n}\n", b".entry %s(\n\t.param .u64 p\n)\n{\n\t{\n\t}\n\tret;\n}"
    assert (
        ptxas.with_entries(helper + entry % b"a" + b"\n" + entry % b"ab", ["ab"])
        == helper + b"\n" + entry % b"ab"
    )


@pytest.mark.parametrize(
    ("log", "features", "words"),
    [
        ("ptxas error   : Entry function 'k' uses too much shared data (0x186a04 bytes)", (), "local memory"),
        ("ptxas error   : File uses too much global constant data (0x27104 bytes)", (), "constant memory"),
        ("1:1:1: error: unknown type name 'double4'; did you mean 'double'?", (), "double precision"),
        ("1:1:1: error: declaring variable of type 'half' is not allowed", (), "half precision"),
        ("1:1:1: error: declaring variable of type 'half' is not allowed", ("fp16",), None),
        ("1:1:1: error: use of type 'T' requires cl_khr_subgroups support", (), "cl_khr_subgroups"),
        ("1:1:1: error: use of undeclared identifier 'is_double'", (), None),
        ("1:1:1: error: use of undeclared identifier 'fp64_sum'", (), None),
        (
            "1:1:1: warning: double precision constant requires cl_khr_fp64\n1:2:1: error: expected ';'",
            (),
            None,
        ),
    ],
)
def test_a_lack_is_named_only_where_the_errors_show_it(staged, log, features, words):
    lack = causes.lack_in_log(Device("0:0", 0, "", features=features), parse_log(log, staged.locate))
    assert words in lack[1] if words else lack is None


@pytest.mark.parametrize(
    ("platform", "local", "group", "is_refused"),
    [
        ("NVIDIA CUDA", 49156, (1024, 1, 1), False),
        ("NVIDIA CUDA", 50000, (), True),
        ("NVIDIA CUDA", 0, (2048, 1, 1), True),
        ("NVIDIA CUDA", 0, (1, 1, 128), True),
        ("rusticl", 2 * 49152, (512, 1, 1), False),
        ("rusticl", 2 * 49156, (), True),
        ("other", 49152, (256, 1, 1), False),
        ("other", 49156, (), True),
        ("other", 0, (512, 1, 1), True),
    ],
)
def test_a_kernel_is_too_large_only_where_it_cannot_be_launched(platform, local, group, is_refused):
    properties = {
        "CL_DRIVER_VERSION": "22.3.6",
        "CL_DEVICE_LOCAL_MEM_SIZE": 49152,
        "CL_DEVICE_MAX_WORK_GROUP_SIZE": 1024,
        "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 1024, 64],
    }
    device = Device("0:0", 0, "", platform=platform, properties=properties)
    assert any(causes.excesses(device, BuiltKernel("k", 256, 32, group, local))) == is_refused


def test_spirv_that_no_driver_can_take_is_told_from_a_sound_module():
    whole = spirv.module()
    assert read_module(spirv.module(order=">")) == read_module(whole)
    assert not read_module(whole).defect
    assert all(read_module(whole[:end]).defect for end in (4, 20, 22, len(whole) - 4))
    assert "Vulkan" in read_module(spirv.module(spirv.SHADER)).defect
    double = read_module(spirv.module(spirv.KERNEL, spirv.FLOAT64))
    assert "fp64" in causes.lack_for_module(Device("0:0", 0, ""), double)


@pytest.mark.parametrize(
    ("content", "arguments", "words"),
    [
        (b"\x7fELF\2\1\1" + bytes(40), {}, "binary"),
        (random.Random(1).randbytes(300).replace(b"\0", b""), {}, "binary"),
        (b"\xef\xbb\xbf \n", {}, "empty"),
        (b"x", {"files": "."}, "folder"),
        (b"x", {"files": []}, "at least one"),
        (b"x", {"includes": "absent"}, "-I 'absent'"),
        (b"x", {"options": "-w -I"}, "names no folder"),
        (b"x", {"defines": "1X=2"}, "-D '1X=2'"),
        (b"x", {"defines": "A B"}, "NAME=VALUE"),
        (b"x", {"source": "saved.json"}, "--from"),
    ],
)
def test_bad_input_is_refused_before_a_driver_is_loaded(tmp_path, content, arguments, words):
    (file := tmp_path / "k.cl").write_bytes(content)
    with pytest.raises(clinfo_py.UsageError, match=words):
        clinfo_py.build(**{"files": file} | arguments)


@pytest.mark.parametrize("typed", ['-I"a b"', "-I 'a b'", '"-Ia b"', "'-I a b'", r"-Ia\ b", '"-I" "a b"'])
def test_a_folder_in_the_options_is_found_however_it_is_quoted(tmp_path, monkeypatch, typed):
    monkeypatch.chdir(tmp_path)
    Path("a b").mkdir()
    options = parse_options((), (), [f'-w {typed} -DX="1 -I."'])
    assert (options.folders, options.others) == ((Path("a b"),), '-w -DX="1 -I."')


def test_an_entry_without_a_column_names_only_the_line():
    assert LogEntry("error", "wrong", "h.h", 3).text("k.cl") == "h.h:3: error: wrong"
