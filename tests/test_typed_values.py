"""Host lists and times, as people type them."""

import pytest
from ClusterShell.NodeSet import NodeSet
from hypothesis import given
from hypothesis import strategies as st

from clinfo_py import UsageError
from clinfo_py.hostnames import fold, unfold
from clinfo_py.units import parse_seconds


@st.composite
def brackets(draw):
    width = draw(st.integers(1, 4))
    runs = draw(st.lists(st.tuples(st.integers(0, 120), st.integers(0, 4)), min_size=1, max_size=3))
    step = draw(st.sampled_from(["", "/2"]))
    ranges = (
        f"{first:0{width}}" + (f"-{first + more:0{width}}{step}" if more else "") for first, more in runs
    )
    return f"[{','.join(ranges)}]"


words = st.sampled_from(["gpu", "r", "login1a", "n-", "-ib.site"])
entries = st.lists(st.tuples(words, brackets() | st.just("")).map("".join), min_size=1, max_size=2)


@given(
    st.lists(entries.map(lambda parts: "x" + "".join(parts)), min_size=1, max_size=3),
    st.text(", \n", min_size=1),
)
def test_a_host_list_unfolds_as_in_clustershell(entries, separator):
    names = unfold(separator.join(entries))
    assert sorted(names) == sorted(NodeSet(",".join(entries)))
    assert sorted(unfold(fold(names))) == sorted(names)


def test_a_host_list_keeps_its_order():
    assert unfold("gpu[009-010,7],login1 gpu7") == ["gpu009", "gpu010", "gpu7", "login1"]


@pytest.mark.parametrize(
    "text",
    [
        "",
        " , ",
        "gpu[1-4",
        "gpu1]",
        "gpu[]",
        "gpu[4-1]",
        "gpu[a-c]",
        "gpu[[1]]",
        "gpu[001-4]",
        "gpu*",
        "g{1..4}",
    ],
)
def test_a_malformed_host_list_is_refused(text):
    with pytest.raises(UsageError, match="host list"):
        unfold(text)


@pytest.mark.parametrize("text", ["n[0-1000000]", "n[1-999999999999999999]", "a[1-1000]b[1-1000]c[1-1000]"])
def test_a_huge_host_list_is_refused(text):
    with pytest.raises(UsageError, match="over 1,000,000"):
        unfold(text)


@pytest.mark.parametrize(
    ("text", "seconds"),
    [
        ("90", 90),
        ("90s", 90),
        ("10m", 600),
        ("1h", 3600),
        ("1H 30min", 5400),
        ("1e2", 100),
        (".5 hours", 1800),
    ],
)
def test_a_time_is_read(text, seconds):
    assert parse_seconds(text, "--time") == seconds


@pytest.mark.parametrize("text", ["", "h", "1h30", "1:30", "-1m", "25h", "10x"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(UsageError, match="90s, 10m or 1h"):
        parse_seconds(text, "--time")


def test_the_command_takes_times_with_units(machine):
    machine.add_driver("one")
    assert machine.run("check", "--deadline", "1h", "--timeout", "10m", "--min-devices", "1").status == 0
