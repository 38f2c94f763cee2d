"""The NHC check and the Prometheus alerts of docs/ci.md."""

import json

import pytest

from . import runtimes
from .test_docs import ROOT, blocks

PAGE = ROOT / "docs/ci.md"
# NHC hands the message to its helper through eval.
DIE = """die() { shift; eval "printf %s" "'$*'"; }"""


def drain_reason(machine, arguments="", limit=45):
    (function,) = blocks(PAGE, "bash")
    result = machine.shell(f"{DIE}\n{function.replace(' 45 ', f' {limit} ')}\ncheck_opencl {arguments}")
    assert (result.status, result.stderr) == (int(bool(result.stdout)), "")
    return result.stdout


def test_nhc_leaves_a_healthy_node_alone(machine):
    machine.add_runtime()
    assert drain_reason(machine) == ""


def test_nhc_drains_with_the_last_line_of_the_check(machine):
    machine.add_driver("one")
    (line,) = blocks(PAGE, "text")
    assert drain_reason(machine, line.partition("check_opencl")[2]).startswith("check_opencl: Failed: ")
    assert '--type "gpus" is not' in drain_reason(machine, "--type gpus")


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        ("#!/absent", "clinfo-py"),
        ("#!/bin/sh\nkill -SEGV $$", "139"),
        ("#!/bin/sh\nexec sleep 99", "timed out"),
    ],
)
def test_nhc_drains_when_the_command_itself_is_broken(machine, script, reason):
    broken = machine.write("bin/clinfo-py", script)
    broken.chmod(0o755)
    machine.env["PATH"] = f"{broken.parent}:/usr/bin:/bin"
    assert reason in drain_reason(machine, limit=2)


def test_the_alerts_fire_on_a_failed_a_stale_and_a_missing_result(machine, saved_check):
    (rules,) = (block for block in blocks(PAGE, "yaml") if block.startswith("groups:"))
    (machine.folder / "rules.yml").write_text(rules)
    written = machine.run("check", "--from", saved_check, "--prometheus", "-").stdout
    success, time = "clinfo_py_check_success", "clinfo_py_check_timestamp_seconds"
    assert f"\n{success} " in written
    assert f"\n{time} " in written
    nodes = {
        "Good": ("1x30", "0+60x30"),
        "Failed": ("0x30", "0+60x30"),
        "Stale": ("1x30", "0x30"),
        "Missing": (),
    }
    series = [
        {"series": f'{name}{{job="gpu-nodes",instance="{node}"}}', "values": values}
        for node, readings in nodes.items()
        for name, values in zip(("up", success, time), ("1x30", *readings), strict=False)
    ]
    alerts = [
        {
            "eval_time": "20m",
            "alertname": f"OpenCLCheck{node}",
            "exp_alerts": [{"exp_labels": {"job": "gpu-nodes", "instance": node}}],
        }
        for node in list(nodes)[1:]
    ]
    test = {"interval": "1m", "input_series": series, "alert_rule_test": alerts}
    (machine.folder / "test.yml").write_text(json.dumps({"rule_files": ["rules.yml"], "tests": [test]}))
    result = machine.execute(runtimes.tool("promtool"), "test", "rules", "test.yml")
    assert result.status == 0, result
