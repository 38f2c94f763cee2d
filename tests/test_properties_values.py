"""Decoding a driver's replies, and reading the same values from clinfo's JSON."""

import json
import struct

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinfo_py.properties.clinfo_values import from_clinfo, keep_duplicates
from clinfo_py.properties.decode import (
    IMAGE_TYPES,
    IMAGE_TYPES_SINCE_1_2,
    MalformedReply,
    decode,
    image_format,
)
from clinfo_py.properties.table import QUERIES_BY_NAME

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
V1_2, V3_0 = 1 << 22 | 2 << 12, 3 << 22

# The query, the driver's reply, what clinfo writes for that reply, and the value of both.
EXAMPLES = [
    ("CL_DEVICE_NAME", b"  Card \0junk", '"  Card "', "Card"),
    ("CL_DEVICE_NAME", b"<Card>\0", '"<Card>"', "<Card>"),
    ("CL_DEVICE_AVAILABLE", struct.pack("I", 1), "true", True),
    ("CL_DEVICE_GLOBAL_MEM_SIZE", struct.pack("Q", 1 << 40), str(1 << 40), 1 << 40),
    ("CL_DEVICE_MAX_WORK_ITEM_SIZES", struct.pack("2N", 8, 4), "[8, 4]", [8, 4]),
    ("CL_DEVICE_EXTENSIONS", b"cl_b  cl_a \0", '"cl_b  cl_a "', ["cl_b", "cl_a"]),
    ("CL_DEVICE_BUILT_IN_KERNELS", b"a; b;\0", '"a; b;"', ["a", "b"]),
    ("CL_DEVICE_BUILT_IN_KERNELS", b"", '""', []),
    ("CL_DEVICE_TYPE", struct.pack("Q", 0x84), '{"raw": 132, "type": []}', ["CL_DEVICE_TYPE_GPU", "0x80"]),
    ("CL_DEVICE_LOCAL_MEM_TYPE", struct.pack("I", 2), '"CL_GLOBAL"', "CL_GLOBAL"),
    ("CL_DEVICE_NUMERIC_VERSION", struct.pack("I", V3_0), f'{{" raw ": {V3_0}}}', "3.0.0"),
    ("CL_PLATFORM_NUMERIC_VERSION", struct.pack("I", V1_2), f'{{"raw": {V1_2}}}', "1.2.0"),
    (
        "CL_DEVICE_OPENCL_C_ALL_VERSIONS",
        struct.pack("I64sI64s", V3_0, b"OpenCL C", V1_2, b"OpenCL C"),
        f'{{"OpenCL C": {{"raw": {V3_0}, "version": ""}}, "OpenCL C": {{"raw": {V1_2}, "version": ""}}}}',
        ["OpenCL C 1.2.0", "OpenCL C 3.0.0"],
    ),
    (
        "CL_DEVICE_UUID_KHR",
        bytes(range(16)),
        '"00010203-0405-0607-0809-0a0b0c0d0e0f"',
        "00010203-0405-0607-0809-0a0b0c0d0e0f",
    ),
    ("CL_DEVICE_PCI_BUS_INFO_KHR", struct.pack("4I", 1, 10, 2, 3), '"PCI-E, 0001:0a:02.3"', "0001:0a:02.3"),
    (
        "CL_DEVICE_TOPOLOGY_AMD",
        struct.pack("I17x3B", 1, 0xC1, 0, 0),
        '"PCI-E, 0000:ffffffc1:00.0"',
        "0000:c1:00.0",
    ),
    ("CL_DEVICE_TOPOLOGY_AMD", bytes(24), '""', ""),
    ("CL_DEVICE_PARTITION_PROPERTIES", struct.pack("N", 0), '["CL_NONE"]', []),
    (
        "CL_DEVICE_PARTITION_TYPES_EXT",
        struct.pack("2N", 0x4052, 0x99),
        '["CL_DEVICE_PARTITION_BY_NAMES_INTEL_EXT", "by <unknown> (0x99)"]',
        ["CL_DEVICE_PARTITION_BY_NAMES_EXT", "0x99"],
    ),
    (
        "CL_DEVICE_SEMAPHORE_IMPORT_HANDLE_TYPES_KHR",
        struct.pack("I", 0x2068),
        '["0x2068"]',
        ["CL_SEMAPHORE_HANDLE_OPAQUE_WIN32_NAME_KHR"],
    ),
    (
        "CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL",
        struct.pack("5I", 0x2008, 0x2009, 0, 0x4014, 0),
        '"CL_GL_CONTEXT_KHR CL_EGL_DISPALY_KHR | CL_CONTEXT_D3D10_DEVICE_KHR"',
        ["CL_GL_CONTEXT_KHR CL_EGL_DISPLAY_KHR", "CL_CONTEXT_D3D10_DEVICE_KHR"],
    ),
    (
        "CL_DEVICE_QUEUE_FAMILY_PROPERTIES_INTEL",
        struct.pack("QQI64s4x", 2, 0x100, 4, b"ccs"),
        '{"ccs": {"count": 4, "proprerties": {"raw": 2}, "capabilities": {"raw": 2}}}',
        ["ccs x4 CL_QUEUE_PROFILING_ENABLE"],
    ),
]


def decoded(name, raw):
    return decode(QUERIES_BY_NAME[name], raw)


@pytest.mark.parametrize(("name", "raw", "written", "value"), EXAMPLES, ids=[row[0] for row in EXAMPLES])
def test_a_reply_and_clinfos_account_of_it_give_one_value(name, raw, written, value):
    assert decoded(name, raw) == value
    saved = json.loads(written, object_pairs_hook=keep_duplicates)
    assert from_clinfo({name: saved}) == ({name: value}, {})


def test_text_that_is_not_utf8_is_escaped_and_control_characters_are_left():
    assert decoded("CL_DEVICE_NAME", b"\xff\x1b[0m\0") == "\\xff\x1b[0m"


def test_an_unknown_enum_is_hexadecimal():
    assert decoded("CL_DEVICE_LOCAL_MEM_TYPE", struct.pack("I", 0x2A)) == "0x2a"


@pytest.mark.parametrize("layout", ["I", "Q"])
def test_a_size_may_have_either_width(layout):
    assert decoded("CL_DEVICE_MAX_WORK_GROUP_SIZE", struct.pack(layout, 256)) == 256


def test_a_reply_of_the_wrong_size_says_so():
    with pytest.raises(MalformedReply, match=r"^3 bytes where 4 were expected$"):
        decoded("CL_DEVICE_MAX_COMPUTE_UNITS", bytes(3))


@pytest.mark.parametrize("name", ["CL_DEVICE_PLATFORM", "CL_DEVICE_P2P_DEVICES_AMD"])
def test_addresses_do_not_show(name):
    assert decoded(name, struct.pack("P", 0x1000)) == decoded(name, struct.pack("P", 0x2000))


def test_image_formats_are_named():
    assert image_format(0x10B5, 0x10D2) == "CL_RGBA CL_UNORM_INT8"
    assert image_format(1, 2) == "0x1 0x2"
    assert IMAGE_TYPES.keys() - IMAGE_TYPES_SINCE_1_2 == {"CL_MEM_OBJECT_IMAGE2D", "CL_MEM_OBJECT_IMAGE3D"}


@seeded
@given(st.sampled_from([0, 1, 3, 4, 8, 16, 24, 68, 88]).flatmap(lambda n: st.binary(min_size=n, max_size=n)))
def test_any_bytes_give_a_json_value_or_a_malformed_reply(raw):
    for query in QUERIES_BY_NAME.values():
        try:
            value = decode(query, raw)
        except MalformedReply:
            continue
        assert json.loads(json.dumps(value, ensure_ascii=False).encode()) == value


@pytest.mark.parametrize(
    ("written", "error"),
    [
        ("<printDeviceInfo:7: get CL_X : error -30>", "CL_INVALID_VALUE"),
        ("<f:7: CL_X : size mismatch (requested 8, we offer 4)>", "8 bytes where 4 were expected"),
    ],
)
@pytest.mark.parametrize("name", ["CL_DEVICE_NAME", "CL_DEVICE_MAX_COMPUTE_UNITS", "CL_DEVICE_NEW"])
def test_clinfos_error_text_never_stands_as_a_value(name, written, error):
    assert from_clinfo({name: written}) == ({}, {name: error})


@pytest.mark.parametrize("written", ["many", True, -1, 1.5, None, [4]])
def test_a_value_of_the_wrong_type_is_an_error(written):
    properties, errors = from_clinfo({"CL_DEVICE_MAX_COMPUTE_UNITS": written})
    assert (properties, list(errors)) == ({}, ["CL_DEVICE_MAX_COMPUTE_UNITS"])


def test_a_luid_is_kept_only_when_valid():
    luid = {"CL_DEVICE_LUID_KHR": "0102-030405060708", "CL_DEVICE_NODE_MASK_KHR": 1}
    valid, invalid = {"CL_DEVICE_LUID_VALID_KHR": True}, {"CL_DEVICE_LUID_VALID_KHR": False}
    assert from_clinfo(luid | valid) == (luid | valid, {})
    assert from_clinfo(luid | invalid) == (invalid, {})


def test_unknown_keys_are_kept():
    unknown = {"CL_DEVICE_NEW": {"raw": 1}}
    assert from_clinfo(unknown) == (unknown, {})


def test_key_order_does_not_matter():
    versions = {"cl_b": {"raw": V1_2}, "cl_a": {"raw": V3_0}}
    entries = {"Z": 1, "CL_DEVICE_NAME": "Card", "CL_DEVICE_EXTENSIONS_WITH_VERSION": versions, "A": 2}
    resaved = json.loads(json.dumps(entries, sort_keys=True))
    assert json.dumps(from_clinfo(resaved)) == json.dumps(from_clinfo(entries))


def test_the_hook_leaves_other_repeated_keys_as_json_does():
    assert json.loads('{"a": 1, "a": 2}', object_pairs_hook=keep_duplicates) == {"a": 2}


KEYS = st.sampled_from(["raw", " raw ", "version", "count", "proprerties", "\ud800"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | KEYS
JSON = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6)


@settings(seeded, max_examples=150)
@given(JSON)
def test_any_json_under_any_key_is_a_value_or_an_error(saved):
    properties, errors = from_clinfo(dict.fromkeys(QUERIES_BY_NAME, saved))
    assert not properties.keys() & errors.keys()
    assert len(properties) + len(errors) >= len(QUERIES_BY_NAME) - 2
    json.dumps(properties, ensure_ascii=False, allow_nan=False).encode()


def test_intels_ip_version_has_a_packing_of_its_own():
    name, packed = "CL_DEVICE_IP_VERSION_INTEL", 12 << 22 | 55 << 14 | 8
    assert decode(QUERIES_BY_NAME[name], packed.to_bytes(4, "little")) == "12.55.8"
    assert from_clinfo({name: {"raw": packed, "version": "12.220.8"}})[0] == {name: "12.55.8"}
