"""The page gives the true verdict, and in a real browser it needs no network, keeps text as text and fits."""

import json
import re
import signal

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys

import clinfo_py
from clinfo_py.render.page.cards import cards
from clinfo_py.render.page.charts import thinned
from clinfo_py.report import Health, Trial, kinds

from . import pages, runtimes
from .fleets import SLOW_CARD, host, write_fleet
from .test_lifecycle import wait_for

HOSTILE = (
    "\"'></title></style></script></svg><img src=evil.png onerror=evil()><evil>{{ 7 * 7 }}&lt;\u202e"
    + "W" * 60
)


def verdict(html):
    return re.search(r'class="verdict (\w+)".*?<h1>(.*?)</h1>', html, re.DOTALL).groups()


def hostile(value):
    """The record with that text after every string that a saved file is free to choose."""
    if isinstance(value, msgspec.Struct):
        changes = {}
        for field in msgspec.structs.fields(value):
            changed = hostile(getattr(value, field.name))
            try:
                msgspec.convert(msgspec.to_builtins(changed), field.type)
            except msgspec.ValidationError:
                continue
            changes[field.name] = changed
        return replace(value, **changes)
    if isinstance(value, dict):
        items = [(key, hostile(item)) for key, item in value.items()]
        return dict(items + [(HOSTILE, item) for _, item in items[:1]])
    if isinstance(value, list | tuple):
        return type(value)(map(hostile, value))
    return value + HOSTILE if isinstance(value, str) else value


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    write_fleet(folder, json.loads(pages.TEMPLATE.read_text()), 80)
    old, slow = (folder / f"{host(number)}.json" for number in (17, SLOW_CARD))
    return {
        "report": pages.everything(),
        "fleet": clinfo_py.fleet(folder),
        "diff": clinfo_py.diff(old, slow),
        "compare": clinfo_py.compare([f"{old}@0:3", f"{slow}@0:3"]),
    }


@pytest.fixture(scope="module")
def browser():
    with pages.chromium(runtimes.tool) as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    def show(record, width=1100, scheme="light"):
        file = tmp_path / "page.html"
        file.write_text(clinfo_py.to_html(record), encoding="utf-8")
        pages.emulate(browser, width, scheme=scheme)
        browser.get_log("performance")
        browser.get(file.as_uri())
        return file.as_uri()

    return show


@pytest.mark.parametrize("kind", ["report", "fleet", "diff", "compare"])
def test_hostile_text_stays_text_asks_for_nothing_and_fits_a_phone(browser, show, records, kind):
    address = show(hostile(records[kind]), width=320)
    browser.execute_script("document.querySelectorAll('details').forEach(each => each.open = true)")
    events = [json.loads(each["message"])["message"] for each in browser.get_log("performance")]
    asked = {
        each["params"]["request"]["url"] for each in events if each["method"] == "Network.requestWillBeSent"
    }
    assert (asked, browser.get_log("browser")) == ({address}, [])
    assert browser.find_elements(By.CSS_SELECTOR, "evil, img, [onerror]") == []
    assert HOSTILE.replace("\u202e", "\\u202e") in browser.execute_script("return document.body.innerText")
    assert (
        browser.execute_script(
            "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
        )
        == 0
    )


def test_the_search_shows_only_the_properties_that_match(browser, show, records):
    def shown():
        script = "return [...document.querySelectorAll('.properties th[scope=row]')]"
        return browser.execute_script(
            script + ".filter(each => each.checkVisibility()).map(each => each.innerText)"
        )

    show(records["report"])
    box = browser.find_element(By.CSS_SELECTOR, "input[type=search]")
    box.send_keys("Global-mem_size")
    assert shown() == ["CL_DEVICE_GLOBAL_MEM_SIZE"]
    assert browser.find_element(By.TAG_NAME, "output").text.startswith("1 of ")
    box.send_keys(Keys.BACKSPACE * 15)
    assert shown() == []


def test_of_many_cards_only_the_failed_starts_unfolded_and_a_link_unfolds_another(browser, show):
    show(pages.node(8).with_findings([kinds.WRONG_DATA.finding("0:5", "It is wrong.")]))
    browser.find_element(By.PARTIAL_LINK_TEXT, "0:2").click()
    unfolded = browser.find_elements(By.CSS_SELECTOR, ".device[open]")
    assert [each.get_attribute("id") for each in unfolded] == ["device-2", "device-5"]


def test_without_javascript_it_reads_and_offers_no_search(browser, show, records):
    browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": True})
    try:
        show(replace(records["report"], command="dump"))
        assert "CL_DEVICE_NAME" in browser.find_element(By.ID, "properties").text
        assert not browser.find_element(By.TAG_NAME, "input").is_displayed()
    finally:
        browser.execute_cdp_cmd("Emulation.setScriptExecutionDisabled", {"value": False})


# Each piece of text, with its colour and that of the nearest background.
COLOURS = """
const back = (node) => getComputedStyle(node).backgroundColor;
return [...new Set([...document.body.querySelectorAll('*')].filter(each => each.innerText).map(each => {
  let behind = each;
  while (back(behind) == 'rgba(0, 0, 0, 0)') behind = behind.parentElement;
  return getComputedStyle(each).color + '|' + back(behind);
}))]"""


def luminance(colour):
    parts = [int(each) / 255 for each in re.findall(r"\d+", colour)]
    linear = [each / 12.92 if each <= 0.04045 else ((each + 0.055) / 1.055) ** 2.4 for each in parts]
    return sum(weight * each for weight, each in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(browser, show, records, scheme):
    show(records["report"], scheme=scheme)
    pairs = [list(map(luminance, each.split("|"))) for each in browser.execute_script(COLOURS)]
    assert len(pairs) > 8
    assert all((text > back) == (scheme == "dark") for text, back in pairs)
    assert min((max(pair) + 0.05) / (min(pair) + 0.05) for pair in pairs) >= 4.5


def test_a_report_shows_its_bars_curves_failures_builds_and_requirements(browser, show, records):
    show(records["report"])
    card = browser.find_element(By.ID, "device-0")
    bar, filled = (card.find_element(By.CSS_SELECTOR, each).size["width"] for each in (".bar", ".bar i"))
    assert filled / bar == pytest.approx(0.75, abs=0.01)
    assert (
        len([each for each in card.find_elements(By.CSS_SELECTOR, ".plot path") if each.size["width"] > 200])
        == 8
    )
    text = browser.find_element(By.TAG_NAME, "main").text
    assert all(words in text for words in ("mad_sat on long", "a.cl:3:7: error", "does not suit", "limit 89"))


def test_only_a_tested_pass_is_green():
    checked = pages.node(2, lambda device: replace(device, health=Health()))
    listed = checked.with_devices(lambda device: replace(device, trials={}, measurements={}))
    skipped = listed.with_devices(lambda device: replace(device, trials={"kernel": Trial("skipped")}))
    cases = [
        (checked, "good", "Passed"),
        (clinfo_py.doctor(source=checked), "good", "All clear"),
        (listed, "caution", "Not tested"),
        (skipped, "caution", "Not tested"),
        (replace(checked, command="dump"), "neutral", "2 devices"),
        (clinfo_py.pick(source=checked), "neutral", "Picked 0:0"),
        (clinfo_py.check(source=checked, min_devices=3), "bad", "Failed"),
        (clinfo_py.stress(source=checked), "bad", "Not tested"),
        (clinfo_py.doctor("9:9", source=checked), "bad", "No device"),
        (checked.with_findings([kinds.INTERRUPTED.finding("host", "Stopped.")]), "bad", "Not finished"),
        (checked.with_findings([kinds.DEADLINE_EXCEEDED.finding("0:0", "Late.")]), "bad", "Not finished"),
        (clinfo_py.diff(listed, listed), "neutral", "No difference"),
        (clinfo_py.fleet([listed]), "neutral", "Alike, but 1 node not tested"),
    ]
    assert [verdict(clinfo_py.to_html(record)) for record, *_ in cases] == [each[1:] for each in cases]


def test_a_card_with_a_warning_is_neither_green_nor_folded():
    hot = replace(pages.node(8), findings=(kinds.THROTTLED.finding("0:5", "Hot."),))
    odd = [(each.device.id, each.state.tone) for each in cards(hot, "doctor") if each.is_open]
    assert odd == [("0:5", "caution")]


def test_a_fleet_opens_with_the_nodes_to_drain_and_draws_each_figure(records):
    html = clinfo_py.to_html(records["fleet"])
    assert verdict(html) == ("bad", "2 nodes to drain")
    assert (html.count('class="histogram"'), "gpu[0042,0077]" in html) == (6, True)


def test_a_fleet_of_odd_nodes_stays_small_and_says_what_it_leaves_out():
    html = clinfo_py.to_html(clinfo_py.fleet([pages.node(1)], expect="gpu[0001-5000]"))
    assert (len(html) < 300_000, "1000 gravest of 500" in html, "gpu[0001-5000]" in html) == (
        True,
        True,
        True,
    )


@pytest.mark.parametrize("command", ["check", "doctor"])
def test_a_stopped_run_leaves_no_passing_page(machine, saved_check, command):
    machine.run("check", "--from", saved_check, "-o", "node.HTM")
    page = machine.folder / "node.HTM"
    assert verdict(page.read_text("utf-8")) == ("good", "Passed")
    log = machine.add_driver("stuck", "stubborn at context").with_suffix(".so.pids")
    with machine.start(command, "-o", "node.HTM") as process:
        wait_for(log)
        process.send_signal(signal.SIGTERM)
    assert verdict(page.read_text("utf-8")) == ("bad", "Not finished")


def test_redaction_applies(machine):
    report = pages.node(1)
    named = replace(report, host=replace(report.host, name="secret7", environment={"X": "/home/ann/lib"}))
    machine.run("dump", "--from", "-", "--redact", "-o", "a.html", stdin=clinfo_py.to_json(named).encode())
    secrets = ("secret7", "/home/ann", report.devices[0].uuid)
    assert all(each in clinfo_py.to_html(named) for each in secrets)
    assert [each for each in secrets if each in (machine.folder / "a.html").read_text("utf-8")] == []


def test_no_other_output_imports_jinja(machine, saved_check):
    machine.env["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = machine.run("check", "--from", saved_check, "-o", "a.md").stderr.split()
    assert ("clinfo_py.render.markdown" in imported, "jinja2" in imported) == (True, False)


def test_a_day_of_stress_on_64_cards_fits_a_mail():
    card = pages.burnt_in(pages.node(1).devices[0])
    report = pages.node(64, lambda device: replace(device, stress=card.stress))
    assert len(clinfo_py.to_html(report).encode()) < 1_000_000


@given(st.lists(st.floats(0, 1e6), min_size=1, max_size=60), st.integers(4, 20))
def test_a_thinned_curve_keeps_its_ends_and_extremes(values, most):
    points = list(enumerate(values))
    kept = thinned(points, most)
    assert (len(kept) <= most, kept[0], kept[-1]) == (True, points[0], points[-1])
    assert {min(values), max(values)} <= {value for _, value in kept}
