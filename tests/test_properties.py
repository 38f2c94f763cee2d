"""The table of queries, its conditions, the error codes and the derived facts."""

from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinfo_py.properties import derived
from clinfo_py.properties.query import opencl_version
from clinfo_py.properties.status_codes import error_meaning, error_name
from clinfo_py.properties.table import (
    DEVICE_QUERIES,
    KERNEL_QUERIES,
    PLATFORM_QUERIES,
    QUERIES_BY_NAME,
    VOLATILE,
)

QUERIES = PLATFORM_QUERIES + DEVICE_QUERIES
CPU, GPU = ["CL_DEVICE_TYPE_CPU"], ["CL_DEVICE_TYPE_GPU"]
FACTS = (derived.device_types, derived.vendor_family, derived.pci_address, derived.uuid, derived.features)


class Spy(dict):
    def __init__(self, properties):
        super().__init__(properties)
        self.read = set()

    def get(self, name, default=None):
        self.read.add(name)
        return super().get(name, default)


class EveryExtension(list):
    def __contains__(self, name):
        return True


def names_read_by(function):
    """Conditions stop early, so they are watched on devices that take each branch."""
    extensions = {"CL_DEVICE_EXTENSIONS": EveryExtension(), "CL_DEVICE_TYPE": GPU}
    spies = [Spy({}), Spy(extensions), Spy({"CL_DEVICE_IMAGE_SUPPORT": True})]
    spies.append(Spy({"CL_DEVICE_PCI_BUS_ID_NV": 1, "CL_DEVICE_PCI_SLOT_ID_NV": 0}))
    for spy in spies:
        function(spy)
    return set().union(*(spy.read for spy in spies))


def applies(name, **properties):
    return QUERIES_BY_NAME[name].applies(properties)


def test_the_table_has_every_query_once_and_the_renamed_one_twice():
    assert len({query.id for query in PLATFORM_QUERIES}) == len(PLATFORM_QUERIES) == 17
    ids = Counter(query.id for query in DEVICE_QUERIES)
    assert len(ids) == 222
    assert [number for number, rows in ids.items() if rows > 1] == [0x102A]
    assert len(QUERIES_BY_NAME) == len(QUERIES) + len(KERNEL_QUERIES)


def test_sections_are_contiguous_and_in_order():
    sections = [query.section for query in QUERIES]
    positions = [sections.index(query.section) for query in QUERIES]
    assert positions == sorted(positions)


def test_units_are_the_documented_ones():
    for unit in {query.unit for query in QUERIES}:
        assert f'"{unit}"' in type(QUERIES[0]).__doc__


def test_named_sets_hold_only_real_queries():
    assert QUERIES_BY_NAME.keys() >= VOLATILE | derived.SUMMARY


def test_a_condition_reads_only_earlier_rows():
    earlier = set()
    for query in QUERIES:
        assert names_read_by(query.applies) <= earlier, query.name
        earlier.add(query.name)


def test_the_summary_holds_all_that_its_conditions_and_the_derived_facts_read():
    for function in (*FACTS, *(QUERIES_BY_NAME[name].applies for name in derived.SUMMARY)):
        assert names_read_by(function) <= derived.SUMMARY


@pytest.mark.parametrize(
    ("text", "version"),
    [("OpenCL 3.0 CUDA", (3, 0)), ("OpenCL 1.2", (1, 2)), ("3.0", None), ("", None), (3, None)],
)
def test_versions_are_parsed(text, version):
    assert opencl_version(text) == version


def test_a_version_that_does_not_parse_counts_as_1_2():
    assert applies("CL_DEVICE_PRINTF_BUFFER_SIZE", CL_DEVICE_VERSION="banana")
    assert not applies("CL_DEVICE_SVM_CAPABILITIES", CL_DEVICE_VERSION="banana")


@pytest.mark.parametrize(
    ("version", "name"),
    [("OpenCL 1.2", "CL_DEVICE_QUEUE_PROPERTIES"), ("OpenCL 2.0", "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES")],
)
def test_queue_properties_are_asked_under_one_name(version, name):
    rows = [query for query in DEVICE_QUERIES if query.id == 0x102A]
    assert [query.name for query in rows if query.applies({"CL_DEVICE_VERSION": version})] == [name]


@pytest.mark.parametrize("name", ["CL_DEVICE_LUID_KHR", "CL_DEVICE_NODE_MASK_KHR"])
def test_an_invalid_luid_is_not_asked(name):
    assert applies(name, CL_DEVICE_LUID_VALID_KHR=True)
    assert not applies(name, CL_DEVICE_LUID_VALID_KHR=False, CL_DEVICE_EXTENSIONS=["cl_khr_device_uuid"])


def test_a_device_extension_is_matched_whole():
    assert applies("CL_DEVICE_SPIR_VERSIONS", CL_DEVICE_EXTENSIONS=["cl_khr_spir"])
    assert not applies("CL_DEVICE_SPIR_VERSIONS", CL_DEVICE_EXTENSIONS=["cl_khr_spirv_queries"])


@pytest.mark.parametrize(("version", "asked"), [("0.9.0", False), ("0.9.6", True), ("0.10.0", True)])
def test_a_query_added_to_an_extension_waits_for_that_revision(version, asked):
    versions = [f"cl_khr_command_buffer {version}"]
    name = "CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR"
    assert applies(name, CL_DEVICE_EXTENSIONS_WITH_VERSION=versions) is asked


def test_errors_have_a_name_and_a_meaning_even_when_unknown():
    assert error_name(-30) == "CL_INVALID_VALUE"
    assert error_name(-1001) == "CL_PLATFORM_NOT_FOUND_KHR"
    assert error_name(-1234) == "error -1234"
    assert "NVIDIA" in error_meaning(-9999)
    assert error_meaning(-1234)


def test_every_core_error_is_named():
    assert all(error_name(-code).startswith("CL_") for code in (*range(20), *range(30, 73)))


def test_default_is_not_a_type():
    flags = ["CL_DEVICE_TYPE_DEFAULT", *CPU, *GPU, "0x80"]
    assert derived.device_types({"CL_DEVICE_TYPE": flags}) == ("cpu", "gpu")


@pytest.mark.parametrize(
    ("types", "vendor_id", "vendor", "family"),
    [
        (GPU, 0x10DE, "Mesa", "nvidia"),
        (CPU, 0x8086, "AuthenticAMD", "amd"),
        (CPU, 0x8086, "Mesa/X.org", None),
        (CPU, 0, "Intel(R) Corporation", "intel"),
        (GPU, 0x72120000, "ARM", "arm"),
        (GPU, 0x7E57, "Farm Intelligence", None),
    ],
)
def test_the_vendor_family_never_comes_from_the_product_name(types, vendor_id, vendor, family):
    device = {
        "CL_DEVICE_NAME": "Qualcomm Adreno",
        "CL_DEVICE_TYPE": types,
        "CL_DEVICE_VENDOR_ID": vendor_id,
        "CL_DEVICE_VENDOR": vendor,
    }
    assert derived.vendor_family(device) == family


@pytest.mark.parametrize("text", ["00000000:C1:00.0", "0000:ffffffc1:00.0", "c1:00.0", " 0000:c1:00.0\n"])
def test_spellings_of_a_pci_address_agree(text):
    assert derived.normalise_pci_address(text) == "0000:c1:00.0"


@pytest.mark.parametrize("text", ["", "0:1", "c1:00", "c1:00.8", "c1:20.0", "0000:1c1:00.0", "name:rtx"])
def test_other_text_is_no_pci_address(text):
    assert derived.normalise_pci_address(text) is None


@pytest.mark.parametrize(
    ("device", "address"),
    [
        ({"CL_DEVICE_PCI_BUS_INFO_KHR": "0001:0a:00.0"}, "0001:0a:00.0"),
        ({"CL_DEVICE_PCI_BUS_ID_NV": 0, "CL_DEVICE_PCI_SLOT_ID_NV": 6}, "0000:00:06.0"),
        ({"CL_DEVICE_TOPOLOGY_AMD": "0000:c1:00.0"}, "0000:c1:00.0"),
        ({"CL_DEVICE_TOPOLOGY_AMD": ""}, None),
        ({"CL_DEVICE_PCI_BUS_INFO_KHR": "0000:00:00.0"}, None),
    ],
)
def test_the_pci_address_comes_from_any_vendors_form(device, address):
    assert derived.pci_address(device) == address


def test_a_uuid_of_zeros_is_none():
    assert derived.uuid({"CL_DEVICE_UUID_KHR": "00000000-0000-0000-0000-000000000000"}) is None
    assert derived.uuid({"CL_DEVICE_UUID_KHR": "00000000-c100-0000-0000-000000000000"})


def test_features_follow_from_properties():
    device = {
        "CL_DEVICE_EXTENSIONS": ["cl_khr_fp16"],
        "CL_DEVICE_DOUBLE_FP_CONFIG": [],
        "CL_DEVICE_IMAGE_SUPPORT": False,
        "CL_DEVICE_QUEUE_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"],
        "CL_DEVICE_IL_VERSION": ["SPIR-V_1.2"],
    }
    assert derived.features(device) == ("fp16", "profiling", "spirv")


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8)
ODD_VALUES = SCALARS | st.lists(SCALARS | st.just([]), max_size=3) | st.just({"raw": 1})
NAMES_READ = sorted(set().union(*map(names_read_by, (*FACTS, *(query.applies for query in QUERIES)))))


@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(st.fixed_dictionaries({}, optional=dict.fromkeys(NAMES_READ, ODD_VALUES)))
def test_conditions_and_facts_bear_any_values(properties):
    assert all(type(query.applies(properties)) is bool for query in QUERIES)
    for fact in FACTS:
        fact(properties)
