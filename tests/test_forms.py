"""The suffix of --output chooses the form that is written, or is refused before any work."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from msgspec.structs import replace

import clinfo_py
from clinfo_py.cli.forms import chosen_form
from clinfo_py.render.blocks import Field, Grid, Line, Span, line
from clinfo_py.render.markdown import document
from clinfo_py.render.spreadsheet import spreadsheet
from clinfo_py.report import kinds
from clinfo_py.report.differences import Difference

from . import pages

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
# For each command: its arguments, a row's start in its CSV, and words in its Markdown and its page.
COMMANDS = {
    "list": ("--from a.json", "device,name,platform", "0:1"),
    "dump": ("--from a.json", "device,name,property", "GLOBAL_MEM_SIZE"),
    "pick": ("--from b.json", "device,name,platform", "Picked 0:0"),
    "bench": ("--from a.json", "device,name,test,size", "3000"),
    "check": ("--from a.json", ",,verdict,failed", "Failed"),
    "doctor": ("--from a.json", ",,verdict,failed", "Failed"),
    "selftest": ("--from a.json", ",,verdict,failed", "mad_sat on long"),
    "stress": ("--from a.json", "device,name,passed,outcome", "42000 GFLOP/s"),
    "diff": ("b.json a.json", "added,0:1", "added"),
    "compare": ("b.json a.json@0:1", "figures,copy", "2 devices compared"),
    "fleet": ("b.json --expect lost1", "lost1,recheck", "lost1"),
}
# One process for all, since starting one costs more than any of them.
SCRIPT = """
import sys
from clinfo_py.cli.app import run
for each in sys.argv[1:]:
    run(each.split())
"""


def test_every_command_writes_every_form(machine):
    for name, report in {"a.json": pages.everything(), "b.json": pages.node(1)}.items():
        (machine.folder / name).write_text(clinfo_py.to_json(report))
    suffixes = ("csv", "md", "html")
    lines = [f"{name} {row[0]} -o {name}.{suffix}" for name, row in COMMANDS.items() for suffix in suffixes]
    assert machine.execute("python", "-c", SCRIPT, *lines).stdout == ""
    for name, (_, row, words) in COMMANDS.items():
        table, text, page = ((machine.folder / f"{name}.{each}").read_text("utf-8") for each in suffixes)
        rows = list(csv.reader(io.StringIO(table)))
        assert (len(rows) > 1, len(set(map(len, rows))), f"\n{row}" in f"\n{table}") == (True, 1, True), name
        assert (text[:2], words in text) == ("# ", True), name
        assert (page[:15], words in page) == ("<!doctype html>", True), name


def test_the_csv_of_a_burn_in_that_failed_for_no_device_does_not_only_say_passed():
    report = pages.node(1).with_findings([kinds.INTERRUPTED.finding("host", "Stopped.")])
    first = next(csv.DictReader(io.StringIO(spreadsheet(report, "stress")), restval="missing"))
    assert (first["passed"], first["outcome"], first["throttling"]) == ("false", "interrupted", "")


@pytest.mark.parametrize(
    ("flags", "file", "form"),
    [
        ([], "A.HTML", "html"),
        ([], "a.htm", "html"),
        ([], "reports/{host}.Md", "markdown"),
        (["json"], "a.json", "json"),
        (["json"], "a.txt", "json"),
        (["table"], "node17.example.org", "table"),
        ([], "a.csv/log", None),
        ([], "html", None),
    ],
)
def test_a_suffix_or_a_flag_chooses_the_form(flags, file, form):
    assert chosen_form(flags, file) == form


@pytest.mark.parametrize(
    ("flags", "file", "advice"),
    [
        ([], "a.PDF", "print that from a browser"),
        ([], "a.xlsx", "FILE.csv"),
        ([], "a.png", "--plot"),
        ([], "a.xml", "--junit"),
        ([], "a.json.gz", "compress"),
        (["json"], "a.yaml", "FILE.json"),
        (["json"], "a.html", "Leave --json out"),
        (["plain"], "a.json", "name the file .txt"),
        (["table"], "a.md", "Leave --table out"),
    ],
)
def test_a_form_that_would_not_be_written_is_refused_with_advice(flags, file, advice):
    with pytest.raises(clinfo_py.UsageError, match=advice):
        chosen_form(flags, file)


@pytest.mark.parametrize("arguments", ["stress --time 1h -o a.pdf", "doctor --report -o a.html"])
def test_a_refusal_comes_before_the_work_and_keeps_the_file(machine, arguments):
    machine.add_driver("one")
    file = machine.folder / arguments.split()[-1]
    file.write_text("mine")
    machine.run(*arguments.split()).assert_refused()
    assert file.read_text() == "mine"


@pytest.mark.parametrize("name", ["=1+1", " +1", "-1", "@SUM(A1)", "\t=1", "a;=1", 'a;"=1', "a\n=1"])
def test_no_cell_is_a_formula_whichever_way_it_is_split(name):
    table = spreadsheet(pages.node(1, lambda device: replace(device, name=name)), "dump")
    cells = [cell for mark in ",;" for row in csv.reader(io.StringIO(table), delimiter=mark) for cell in row]
    assert [cell for cell in cells if cell.lstrip(' \t"').startswith(("=", "+", "-", "@"))] == []


PIECES = [*"\\`*_[]()<>|&~#!-+=.:1a ", "```", "&lt;", "<b>", "http://a", "---", "1. "]


@given(st.lists(st.sampled_from(PIECES), min_size=1).map("".join).map(str.strip).filter(bool))
def test_markdown_keeps_text_as_text(text):
    blocks = [
        *(line(text), line(Span(text, "bold")), line(text, indent=2), Line([text], verbatim=True)),
        *(Field(text, text, 0), Grid([text], [[text]])),
    ]
    tokens = MARKDOWN.parse(document(Difference(()), "diff", blocks))
    inline = [each.children for each in tokens if each.type == "inline" and each.content][3:]
    assert [[(part.type, part.content) for part in each] for each in inline] == [[("text", text)]] * 7
    assert [each.content for each in tokens if each.type == "fence"] == [f"{text}\n"]
