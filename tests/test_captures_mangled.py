"""What people and programs do to a paste changes no value, and a cut gives no wrong one."""

import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import clinfo_py
from clinfo_py import UsageError, saved
from clinfo_py.rules.diagnosis import diagnose

from .captures import codes, read

FULL_FORMS = ["", "--raw", "--json", "amd"]
CHATTER = [
    "libEGL warning: failed to open /dev/dri/renderD128: Permission denied",
    "=== CL_PROGRAM_BUILD_LOG ===",
    "1 warning generated.",
    "[ocl] Version: 3 {beta",
    "Xlib:  extension NV-GLX missing on display :0",
]


def each_line(pattern):
    return lambda text: "".join(
        pattern.format(line, number) + "\n" for number, line in enumerate(text.splitlines(), 1)
    )


WRAPPINGS = {
    "prompt": lambda text: f"me@box:~$ clinfo\n{text}\nme@box:~$ ",
    "fence": lambda text: f"It prints:\n\n```console\n{text.strip()}\n```\nAny idea?",
    "tight fence": lambda text: f"```{text.strip()}```",
    "html": lambda text: f"<pre>{text.replace('<', '&lt;').replace('>', '&gt;')}</pre>",
    "quoted": each_line("> > {}"),
    "indented": each_line("\t    {}"),
    "commented": each_line("# {}"),
    "numbered": each_line("{1:4}. {0}"),
    "pdsh": each_line("node07: {}"),
    "log": each_line("2026-03-01T10:00:00.{1:04}Z {0}"),
    "coloured": each_line("\x1b[01;32m{}\x1b[0m\x1b[K"),
    "double-spaced": each_line("{}\n"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "trimmed": lambda text: re.sub(r"[ \t]+$", "", text, flags=re.MULTILINE),
    "no-break spaces": lambda text: text.replace(" ", "\N{NO-BREAK SPACE}"),
    "collapsed": lambda text: re.sub(r"[ \t]+", " ", text),
    "beside rocminfo": lambda text: "\n".join(
        ["  Name: gfx90a\n  Profile: BASE_PROFILE\n  Device Type: GPU\n", text] * 2
    )[: -len(text)],
}


def values(report):
    """The properties, without the runs of spaces that a web page loses."""
    return [
        {
            name: " ".join(value.split()) if isinstance(value, str) else value
            for name, value in each.properties.items()
        }
        for each in (*report.platforms, *report.devices)
    ]


def assert_nothing_is_wrong(report, whole):
    for found in values(report):
        assert any(found.items() <= each.items() for each in values(whole)), found
    assert clinfo_py.diff(whole, report).changes == clinfo_py.diff(report, whole).changes == ()
    assert all(each.kind.is_about_capture for each in diagnose(report).findings)


@pytest.mark.parametrize("wrapping", WRAPPINGS)
def test_a_wrapping_changes_no_value(pastes, wrapping):
    for form in [*FULL_FORMS, "-l", "-d 0:1"]:
        report, whole = read(WRAPPINGS[wrapping](pastes[form])), read(pastes[form])
        assert values(report) == values(whole), form
        assert [each.message for each in report.findings if each.severity != "info"] == [], form
        assert clinfo_py.diff(whole, report).passed, form


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "utf-8-sig"])
def test_powershells_encodings_change_nothing(pastes, encoding):
    for form in FULL_FORMS:
        assert saved.parse(pastes[form].replace("\n", "\r\n").encode(encoding)) == read(pastes[form])


@settings(max_examples=40)
@given(form=st.sampled_from(["", "--raw", "amd", "rich"]), random=st.randoms(use_true_random=True))
def test_chatter_between_lines_is_counted_and_changes_no_value(pastes, form, random):
    lines, chatter = pastes[form].strip().splitlines(), random.sample(CHATTER, 3)
    for line in chatter:
        lines.insert(random.randrange(1, len(lines)), line)
    report = read("\n".join(lines) + "\n\n")
    assert values(report) == values(read(pastes[form]))
    (finding,) = report.findings
    assert finding.message == "3 lines in it were not understood."
    assert {quote.partition(": ")[2] for quote in finding.evidence} == {
        " ".join(line.split()) for line in chatter
    }


@settings(max_examples=40)
@given(random=st.randoms(use_true_random=True))
def test_chatter_between_the_entries_of_json_loses_at_most_one(pastes, random):
    text = pastes["--json"]
    place = random.choice([found.start() for found in re.finditer(r', "CL_|, \{| \]', text)])
    report = read(f"{text[:place]}{random.choice(CHATTER)}\n{text[place:]}")
    assert "capture-not-understood" in codes(report)
    assert_nothing_is_wrong(report, read(text))
    assert sum(map(len, values(report))) >= sum(map(len, values(read(text)))) - 1


@settings(max_examples=250)
@given(
    form=st.sampled_from([*FULL_FORMS, "rich"]),
    ends=st.sampled_from(["start", "end", "end", "both"]),
    random=st.randoms(use_true_random=True),
)
@pytest.mark.slow
def test_a_cut_paste_warns_and_has_no_wrong_value_difference_or_finding(pastes, form, ends, random):
    text, whole = pastes[form], read(pastes[form])
    # Most of a line is padding, so half of the cuts go into a value.
    digits = [found.start() for found in re.finditer(r"\d", text)]
    start, end = sorted(random.choice([random.choice(digits), random.randrange(len(text))]) for _ in range(2))
    cut = text[start if ends != "end" else 0 : end if ends != "start" else None]
    try:
        report = read(cut)
    except UsageError:
        assert len(cut) < 600 or not re.search("compute.units", cut, re.IGNORECASE)
        return
    assert_nothing_is_wrong(report, whole)
    assert values(report) == values(whole) or "capture-incomplete" in codes(report)
    if ends == "end":
        assert len(report.devices) >= len(re.findall(r"Max compute units.*\n|MAX_COMPUTE_UNITS", cut))


@pytest.mark.parametrize("ending", ["", "\n", "\n```\n", "\n\nRegards\n"])
def test_a_number_that_is_cut_short_is_no_value(pastes, ending):
    for form in FULL_FORMS:
        number = "17163091968" if form == "amd" else "1073741824"
        report = read(pastes[form][: pastes[form].index(number) + 5] + ending)
        (device,) = report.devices
        assert ("CL_DEVICE_GLOBAL_MEM_SIZE" in device.properties, "capture-incomplete" in codes(report)) == (
            False,
            True,
        )
        assert device.integer("CL_DEVICE_MAX_COMPUTE_UNITS")
        assert device.has_feature("fp16") is None


def test_a_list_of_extensions_that_is_cut_short_shows_features_and_denies_none(pastes):
    (device,) = read(pastes["amd"].partition("cl_khr_fp16")[0]).devices
    assert "CL_DEVICE_EXTENSIONS" not in device.properties
    assert (device.has_feature("fp64"), device.has_feature("fp16")) == (True, None)


@pytest.mark.parametrize("form", ["-l", "-l --raw"])
def test_a_list_that_ends_inside_a_line_hides_no_device(pastes, form):
    text = pastes[form]
    for end in (
        end for end in range(text.index("nvidia") + 1, len(text)) if text[:end].rpartition("\n")[2].strip()
    ):
        report = read(text[:end])
        assert "capture-incomplete" in codes(report), text[:end]
        assert_nothing_is_wrong(report, read(text))


@settings(max_examples=60)
@given(form=st.sampled_from(["", "--raw", "amd", "rich"]), random=st.randoms(use_true_random=True))
def test_lines_that_were_snipped_from_a_device_give_no_wrong_value(pastes, form, random):
    lines = pastes[form].splitlines()
    first = next(index for index, line in enumerate(lines) if re.search("compute.units", line, re.IGNORECASE))
    start = first + random.randrange(25 if form == "amd" else 50)
    lines[start : start + random.randrange(1, 6)] = [random.choice(["...", "[snip]", "  (...)"])]
    report = read("\n".join(lines) + "\n")
    assert "capture-incomplete" in codes(report)
    assert_nothing_is_wrong(report, read(pastes[form]))


@pytest.mark.parametrize(
    "pattern", ["device", "version|name", "Device Name|Driver Version|compute units", "platform|vendor"]
)
def test_the_lines_that_grep_kept_give_no_wrong_value_or_device(pastes, pattern):
    for form in ("", "rich"):
        kept = (
            line for line in pastes[form].splitlines(keepends=True) if re.search(pattern, line, re.IGNORECASE)
        )
        report = read("".join(kept))
        assert "capture-incomplete" in codes(report)
        assert len(report.devices) <= len(read(pastes[form]).devices)
        assert_nothing_is_wrong(report, read(pastes[form]))


@pytest.mark.parametrize(("form", "mark"), [("", ""), ("", "[...]\n"), ("amd", "[...]\n")])
def test_a_gap_from_one_device_into_another_does_not_mix_them(pastes, form, mark):
    text = pastes[form]
    report = read(text[: text.index("  Max clock")] + mark + text[text.rindex("  Local memory type") :])
    assert (report.may_lack_devices, report.devices[0].integer("CL_DEVICE_MAX_COMPUTE_UNITS") > 0) == (
        True,
        True,
    )
    assert_nothing_is_wrong(report, read(text))


@pytest.mark.parametrize("width", [72, 80, 100])
def test_lines_that_a_mail_program_wrapped_give_no_wrong_value(pastes, width):
    lines = pastes["rich"].splitlines()
    report = read("".join(textwrap.fill(line, width, break_on_hyphens=False) + "\n" for line in lines))
    assert_nothing_is_wrong(report, read(pastes["rich"]))
    assert (
        report.devices[0].properties["CL_DEVICE_EXTENSIONS"]
        == read(pastes["rich"]).devices[0].properties["CL_DEVICE_EXTENSIONS"]
    )


@settings(max_examples=80)
@given(form=st.sampled_from([*FULL_FORMS, "-l", "rich"]), random=st.randoms(use_true_random=True))
def test_any_damage_gives_a_report_that_can_be_saved_or_one_error(pastes, form, random):
    pieces = re.split(r"(?<=[\n,])", pastes[form])
    for _ in range(random.randrange(1, 12)):
        at, other = random.randrange(len(pieces)), random.choice(pieces)
        junk = random.choice(["", other, other[::-1], "\0", "9" * 5000, '"\\ud800"', "[", "}", "-1\n"])
        pieces[at] = pieces[at][: random.choice([0, random.randrange(80)])] + junk
    try:
        report = read("".join(pieces))
    except UsageError as error:
        assert "\n" not in str(error)
        return
    assert read(saved.to_json(report)) == report
    assert not clinfo_py.check(source=report).passed
