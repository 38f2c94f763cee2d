import contextlib
import operator

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinfo_py import Device, Measurement, UsageError
from clinfo_py.report import Health
from clinfo_py.rules.facts import NAMES
from clinfo_py.rules.requirements import parse_requirement
from clinfo_py.rules.value_types import OPERATORS

PLATFORM = {"CL_PLATFORM_NAME": "NVIDIA CUDA"}
PROPERTIES = {
    "CL_DEVICE_NAME": "NVIDIA A100-SXM4",
    "CL_DEVICE_VENDOR": "NVIDIA Corporation",
    "CL_DEVICE_VENDOR_ID": 0x10DE,
    "CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"],
    "CL_DEVICE_VERSION": "OpenCL 3.0 CUDA",
    "CL_DRIVER_VERSION": "550.127.05",
    "CL_DEVICE_GLOBAL_MEM_SIZE": 8 << 30,
    "CL_DEVICE_MAX_COMPUTE_UNITS": 108,
    "CL_DEVICE_MAX_CLOCK_FREQUENCY": 1410,
    "CL_DEVICE_MAX_WORK_ITEM_SIZES": [1024, 1024, 64],
    "CL_DEVICE_IMAGE_SUPPORT": True,
    "CL_DEVICE_EXTENSIONS": ["cl_khr_fp64", "cl_khr_int64_base_atomics"],
}
MEASUREMENTS = {
    "copy": Measurement(600e9, "B/s", True),
    "read": Measurement(900e9, "B/s", False),
    "fp64": Measurement(9e12, "FLOP/s", True),
    "latency": Measurement(12e-6, "s", True),
}


def each_of(text):
    return text.split(";")[:-1]


def holds(text, **properties):
    device = Device(
        "0:0",
        0,
        "card",
        vendor_family="nvidia",
        pci_address="0000:c1:00.0",
        properties=PROPERTIES | properties,
        measurements=MEASUREMENTS,
        health=Health(temperature=60, throttling=()),
    )
    return parse_requirement(text).judge(device, PLATFORM)[0] is True


@pytest.mark.parametrize(
    "text",
    each_of("""
        fp64; IMAGES; CL_KHR_FP64; fp16=false; image_support; memory>=8GiB; memory >= 8 gb; Memory==8G;
        version>=3.0; version=3; version>2.1; max_compute_units>=16; CL_DEVICE_MAX_COMPUTE_UNITS<109;
        clock>1.4GHz; max-work-item-sizes>=64; vendor=nvidia; vendor="NVIDIA Corporation"; vendor!=amd;
        vendor_id=0x10de; driver>=550.54; driver=550; driver<551; type=gpu; name=a100; platform=cuda;
        extensions=cl_khr_fp64; copy>=500GB/s; copy≥0.5 TB/s; copy<600GiB/s; fp64>=8TFLOPS; latency<20µs;
        temperature<85; temperature<85°C; throttling!=thermal; throttling=none; pci_address=C1:00.0;
        name=h100,a100; name != h100, v100; name="h100","a100"; name=a100,; name=A100 SXM4; vendor=amd,nvidia;
        vendor!=Advanced Micro Devices, Inc.,intel; vendor=NVIDIA Corp.; type=cpu,gpu; type!=cpu,custom;
        driver=535,550; driver!=535.1,550.54; vendor_id=0x1002,0x10de; throttling!=thermal,power_brake;
        pci_address=01:00.0,c1:00.0; extensions!=cl_khr_fp16,cl_khr_icd; name!="RX 480/580"; fp64="true";
        fp16 or fp64; FP64 AND images; fp16 and ecc or fp64; fp64 or fp16 and ecc; (fp16 or fp64)and(images);
        name=h100,a100 and memory >= 8 gb; name!="this or that"; name!=card (this or that); ((fp64));
        if vendor=amd then fp16; if vendor=nvidia then fp64; if fp64 then if fp16 then ecc; work_items_x=1024;
        images and (if type=cpu then fp16); if fp16 or fp64 then images and version_text=cuda;
        name!=Bob's card and name!=Al's card; name='a or b' or fp64; not fp16;
        NOT(fp16 or cl_khr_icd); not not fp64;
        not fp16 and fp64; if not fp64 then fp16; name=a 100; name=a100 sxm 4; if cl_acme_magic then fp16;
        if extensions=cl_khr_fp46 then fp16; platform!=acme; platform_name!=cdua; name!=card #2; version<10;
    """),
)
def test_a_requirement_that_holds(text):
    assert holds(text)


@pytest.mark.parametrize(
    "text",
    each_of("""
        fp16; cl_khr_fp16; cl_khr_int64; memory>8GiB; version>3.0; version<3; driver<550.54; driver=55;
        vendor=amd; name=a10; type=cpu; extensions=cl_khr_fp; max_work_item_sizes>=65; copy>=601GB/s;
        fp64>=10TFLOP/s; read>=1GB/s; write>=1GB/s; power<1000; power!=0; warp_size_nv!=1;
        ecc_uncorrected=0; pci_address!=c1:00.0;
        name!=a100,h100; name!=h100, A100; name!='h100','a100'; name=h100,v100; vendor!=amd,nvidia;
        vendor!=NVIDIA Corp; type!=cpu,gpu; driver!=535,550; vendor_id!=0x1002,0x10de; vendor=Acme Chips;
        pci_address!=01:00.0,c1:00.0; extensions!=cl_khr_fp16,cl_khr_fp64; name!=a100_sxm4;
        fp16 or cl_khr_icd; fp64 and fp16; (fp64 or fp16) and cl_khr_icd; if vendor=nvidia then fp16;
        if fp64 then if images then fp16; if power<100 then fp16; name="a100 or fp64"; version_text!=cuda;
        not fp64; not fp64 or fp16; not power<100; not (if fp16 then ecc); cl_khr_fp46;
        name!=a 100; name=a1 00;
    """),
)
def test_a_requirement_that_fails_or_is_unknown(text):
    assert not holds(text)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("memory", "needs a comparison"),
        ("memory>=8", "needs a unit"),
        ("copy>=500", "needs a unit"),
        ("memory=>8GiB", "neither a name"),
        ("memory>=8MHz", "8GiB"),
        ("vendor>nvidia", "does not apply"),
        ("version>=three", "not a version"),
        ("fp46", "Did you mean"),
        ("cl_device_max_computeunits>1", "max_compute_units"),
        ("__import__('os').system('true')", "neither a name"),
        ("vendor!=nvidai", "Did you mean nvidia"),
        ("vendor=amd,nvidai", "Did you mean nvidia"),
        ("vendor!=acme", "not a known vendor"),
        ("cl_device_vendor!=nvidai", "Did you mean nvidia"),
        ("type!=gpus", "Did you mean gpu"),
        ("type!=cpu gpu", "not one of"),
        ("throttling!=termal", "Did you mean thermal"),
        ("local_mem_type!=globl", "Did you mean global"),
        ("extensions!=fp64", "cl_khr_fp64"),
        ("uuid_khr!=1234", "usual form"),
        *((f"name!=a100{each}h100", "with commas") for each in ("|", ";", " or ", " AND ", "/", " ", "+")),
        ("name!={a100,h100}", "without brackets"),
        ("name!=*100", "pattern"),
        ("name!=,", "empty"),
        ("name!=v100,memory>=8GiB", "repeat --require"),
        ("name!=v100 memory>=8GiB", "repeat --require"),
        ("name!=v100,fp64", "repeat --require"),
        ("name!=v100,cl_khr_fp64", "repeat --require"),
        ("memory>=8GiB,fp64", "repeat --require"),
        ("driver>=535,550", "not a version"),
        ("fp64 or", "on each side"),
        ("fp64 and and fp16", "on each side"),
        ("(fp64 or fp16", "not closed"),
        ("fp64 or fp16)", "neither a name"),
        ("()", "neither a name"),
        ("fp64 or fp46", "Did you mean"),
        ("vendor=amd or nvidia", "with commas"),
        ("name!=a100 or name!=h100", "name!=a,b"),
        *((each, "Write a condition as") for each in ("if fp64", "fp64 then fp16", "name!=a100 if fp64")),
        ("fp64 and if fp16 then ecc", "in parentheses"),
        ("(" * 200 + "fp64" + ")" * 200, "nested"),
        *(
            (each, "Did you mean cl_khr_fp64")
            for each in ("if cl_khr_fp46 then ecc", "cl_khr_fp6=false", "not cl_khr_fp_64")
        ),
        ("if vendor=nv then fp16", "not a known vendor"),
        ("not (fp64 and vendor=adm)", "not a known vendor"),
        ("if platform=cdua then fp16", "Did you mean cuda"),
        ("platform!=rustcl", "Did you mean rusticl"),
        ("if name=a100/h100 then fp16", "with commas"),
        ("if extensions=fp64 then fp16", "cl_khr_fp64"),
        ("if name=a100 fp64 then fp16", "fp64 is a requirement of its own"),
        ("if name=a100 cl_khr_fp64 then fp16", "cl_khr_fp64 is a requirement of its own"),
        ("if fp64 then name!=a100 else fp16", "no `else`"),
        ("name!=a100 unless h100", "with commas"),
        ("name!=a100 # too old", "comment"),
        *((each, "lacks its point") for each in ("compute_capability<70", "if version>=200 then svm")),
        ("local_memory>=48", "needs a unit, as in 48KiB"),
        ("not", "neither a name"),
        ("x" * 501, "at most"),
    ],
)
def test_a_requirement_that_cannot_be_read_names_the_cause(text, words):
    with pytest.raises(UsageError, match=words):
        parse_requirement(text)


@pytest.mark.parametrize(
    ("name", "value", "other"),
    [
        ("vendor", "Advanced Micro Devices, Inc.", "Acme, Inc."),
        ("vendor", "Acme Chips Co., Ltd.", "Other Co., Ltd."),
        ("name", "llvmpipe (LLVM 15.0.6, 256 bits)", "softpipe (LLVM 15.0.6, 256 bits)"),
    ],
)
def test_a_real_name_with_a_comma_is_one_name(name, value, other):
    key = f"CL_DEVICE_{name.upper()}"
    assert [holds(f"{name}={value}", **{key: each}) for each in (value, other)] == [True, False]


def test_an_h100_does_not_meet_a_list_that_excludes_it(machine, saved_check):
    text = saved_check.read_text().replace("one device 0", "NVIDIA H100 80GB HBM3").encode()
    statuses = [
        machine.run("check", "--from", "-", "--require", each, stdin=text).status
        for each in ("name=a100,h100", "name!=a100,h100", "vendor!=nvidai")
    ]
    assert statuses == [0, 1, 2]


values = st.text(max_size=12) | st.from_regex(r"[0-9.e]{1,6} ?[kKmMgG]?i?[bB]?(/s)?", fullmatch=True)
expressions = st.tuples(st.sampled_from(NAMES), st.sampled_from(list(OPERATORS)), values).map("".join)
words = st.sampled_from(
    ["if", "then", "and", "or", "not", "(", ")", "'", '"', "fp64", "name=a", "opencl_c>2"]
)
expressions |= st.lists(words, max_size=12).map(" ".join)
odd_values = st.booleans() | st.integers() | st.text() | st.lists(st.integers() | st.text())


@given(st.text() | expressions, odd_values)
def test_any_text_gives_a_verdict_or_a_usage_error_on_any_device(text, value):
    with contextlib.suppress(UsageError):
        assert holds(text, **dict.fromkeys(PROPERTIES, value)) in {True, False}


formulas = st.recursive(
    st.sampled_from([("fp64", True), ("fp16", False)]),
    lambda parts: st.builds(
        lambda form, a, b: (form[0].format(a[0], b[0]), form[1](a[1], b[1])),
        st.sampled_from(
            [("({} and {})", operator.and_), ("({} or {})", operator.or_), ("(if {} then {})", operator.le)]
        ),
        parts,
        parts,
    ),
    max_leaves=8,
)


@given(formulas)
def test_joined_requirements_follow_the_rules_of_logic(formula):
    assert holds(formula[0]) == formula[1]


def test_waiving_rates_demands_nothing_of_a_condition_on_a_rate():
    device = Device("0:0", 0, "card", properties=PROPERTIES)
    for text in ("if copy<1GB/s then fp16", "not copy<1GB/s"):
        assert parse_requirement(text).without_rates().judge(device, PLATFORM)[0] is True


def test_waiving_rates_leaves_the_rest_of_a_requirement():
    device = Device("0:0", 0, "card", properties=PROPERTIES)
    waived = (parse_requirement(f"copy>=9TB/s and {each}").without_rates() for each in ("fp64", "fp16"))
    assert [each.judge(device, {})[0] for each in waived] == [True, False]


@given(st.integers(0, 999), st.sampled_from(list(OPERATORS)), st.integers(0, 999))
def test_sizes_compare_as_numbers(found, sign, wanted):
    assert holds(f"memory{sign}{wanted}GiB", CL_DEVICE_GLOBAL_MEM_SIZE=found << 30) == OPERATORS[sign](
        found, wanted
    )


versions = st.tuples(*[st.integers(0, 200)] * 3)


@given(versions, st.sampled_from(list(OPERATORS)), versions)
def test_versions_compare_as_versions(found, sign, wanted):
    text, driver = (".".join(map(str, each)) for each in (wanted, found))
    assert holds(f"driver{sign}{text}", CL_DRIVER_VERSION=f"{driver} (build)") == OPERATORS[sign](
        found, wanted
    )
