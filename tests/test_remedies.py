"""A remedy is data, and its command is worded for the system that the report is about."""

import json

import pytest

from clinfo_py.remedies import LINUX, WINDOWS
from clinfo_py.report import Action


@pytest.mark.parametrize(
    ("family", "command"),
    [
        ("linux", "unset CUDA_VISIBLE_DEVICES"),
        ("windows", "Remove-Item Env:CUDA_VISIBLE_DEVICES"),
        ("later", ""),
    ],
)
def test_a_remedy_is_worded_for_the_reports_host(machine, family, command):
    host = {"family": family, "environment": {"CUDA_VISIBLE_DEVICES": ""}}
    report = {"format_version": 1, "host": host, "platforms": [], "scope": {}}
    finding = machine.json("list", "--from", "-", stdin=json.dumps(report).encode()).finding("gpu-hidden")
    assert finding["remedy"] == [{"action": "unset_variables", "arguments": ["CUDA_VISIBLE_DEVICES"]}]
    assert finding["command"] == command


def test_every_action_has_a_wording_on_some_system():
    assert {*LINUX, *WINDOWS} == set(Action)
