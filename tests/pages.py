"""Generated reports that fill every part of a page, and the browser that opens it."""

import contextlib
import math
import os
import random
import shutil
from pathlib import Path

from msgspec.structs import replace

import clinfo_py
from clinfo_py.report import Health, Measurement, kinds
from clinfo_py.report.builds import Build, BuiltKernel, LogEntry
from clinfo_py.report.selftest_results import Accuracy, CaseFailure, GroupResult
from clinfo_py.report.stress import Mix, Sample, Stress, Totals

TEMPLATE = Path(__file__).parent / "reports/version-1-check.json"
BROWSER_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage"),
)


def with_cards(report, number, change=lambda device: device):
    """The report with that many copies of its first device, each in a slot of its own."""
    platform = next(each for each in report.platforms if each.devices)
    copies = (
        replace(
            platform.devices[0],
            id=f"{platform.index}:{index}",
            number=index,
            pci_address=f"0000:{index + 16:02x}:00.0",
            uuid=f"{index:032x}",
        )
        for index in range(number)
    )
    return replace(report, platforms=(replace(platform, devices=tuple(map(change, copies))),))


def swept(device):
    def curve(peak):
        sizes = (1 << power for power in range(12, 33))
        return tuple(
            Measurement(peak * size / (size + 2e7), "B/s", True, size=size, limit=peak * 1.1)
            for size in sizes
        )

    return replace(device, sweeps={"copy": curve(4e12), "read": curve(4.4e12), "h2d": curve(55e9)})


def burnt_in(device, seconds=86400, samples=999):
    noise = random.Random(device.number).gauss

    def sample(time):
        heat = 70 - 30 * math.exp(-time / seconds * 20) + noise(0, 0.5)
        health = Health(
            temperature=round(heat),
            memory_temperature=round(heat - 5),
            power=round(noise(690, 4), 1),
            core_clock=round(noise(1800, 20)),
        )
        return Sample(time, noise(42e12, 3e11), health=health)

    stress = Stress(
        "completed",
        seconds,
        mix=Mix(8, 2, local_memory=True, is_fused=True),
        memory=1 << 36,
        temperature_limit=89,
        totals=Totals(seconds, seconds, launches=seconds * 200, operations=42e12 * seconds),
        mean_power=690,
        highest_temperature=72,
        samples=tuple(sample(seconds * (index + 1) / samples) for index in range(samples)),
    )
    return replace(device, stress=stress)


def node(cards, change=lambda device: device):
    return with_cards(replace(clinfo_py.load(TEMPLATE), findings=()), cards, change)


def everything():
    """A node whose cards have a result of every kind, and have failed."""
    failure = CaseFailure(
        "mad_sat on long", "wrong-result", "mad_sat", "a = 1", "2", "3", 1, 9, evidence=("log",)
    )
    result = GroupResult(5, 7, failures=(failure,) * 7, accuracy=(Accuracy("sin", "float", 1, 4, "a = 1"),))
    log = LogEntry("error", "expected ';'", "a.cl", 3, 7, "int a\n     ^")
    builds = (
        Build("a.cl", "failed", "source", log=(log,)),
        Build("b.cl", "built", kernels=(BuiltKernel("add", 256),)),
    )
    figures = {
        "copy": Measurement(3e12, "B/s", True, limit=4e12),
        "fp16": Measurement(None, "FLOP/s", reason="no"),
    }

    def filled(device):
        device = burnt_in(swept(device), samples=50)
        return replace(device, measurements=figures, selftest={"math": result}, builds=builds)

    warning = kinds.NOISY.finding("0:1", "The samples vary.", evidence=["copy"])
    report = node(3, filled).with_findings([replace(warning, command="sleep 1")])
    return clinfo_py.assess(report, require="memory>=1PB")


@contextlib.contextmanager
def chromium(find=shutil.which):
    """A headless browser that logs its requests and its console. `find` gives a program's path."""
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = find("chromium")
    # Chromium refuses to start as root with its sandbox.
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*BROWSER_FLAGS, *(["--no-sandbox"] if is_root else [])):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(find("chromedriver"))) as browser:
        yield browser


def emulate(browser, width, height=900, scheme="light", scale=1):
    metrics = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    features = [{"name": "prefers-color-scheme", "value": scheme}]
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
