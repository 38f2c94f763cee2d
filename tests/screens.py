"""Draws views as a terminal would show them, and makes the reports that they are tried on."""

import json
from pathlib import Path

from rich.console import Console

from clinfo_py.render.blocks import Canvas
from clinfo_py.render.styled import styled_text
from clinfo_py.saved import parse

from .nodes import Node

TEMPLATE = Path(__file__).parent / "reports/version-1-check.json"


def screen(view, record, width=80, *, unicode=True):
    """The lines of a view on a terminal without colour."""
    console = Console(width=width, color_system=None, force_terminal=False)
    return styled_text(view(record, Canvas(width, unicode)), console).splitlines()


def words(lines):
    return [" ".join(line.split()) for line in lines]


def healthy_node(number=1, count=8, name="NVIDIA H200"):
    node = Node(TEMPLATE, number, count)
    node.report |= {"findings": [], "host": {"name": node.report["host"]["name"]}}
    for card in node.cards:
        card["name"] = card["properties"]["CL_DEVICE_NAME"] = name
    return node


def report_of(node):
    return parse(json.dumps(node.report).encode())
