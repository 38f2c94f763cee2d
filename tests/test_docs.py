"""The manual's examples run, and what it lists is what there is."""

import re
import runpy
from pathlib import Path

import pytest

from clinfo_py.report import FindingKind, kinds
from clinfo_py.rules.requirements import parse_requirement

from . import icd, runtimes
from .machine import MAX_ALLOCATION, MEMORY, cards

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


EXAMPLES = {
    f"{page.stem}-{number}": block
    for page in PAGES
    for number, block in enumerate(blocks(page, "sh"))
    if not re.search(r"^(make|pipx?|uv|python) ", block, re.MULTILINE)
}


def add_cards(machine, *faults):
    settings = cards("nvidia", 1, 2)
    settings["properties"] |= {MEMORY: icd.ulong(64 << 20), MAX_ALLOCATION: icd.ulong(1 << 20)}
    machine.add_driver("nv", *faults, **settings)


@pytest.fixture
def two_cards(machine):
    add_cards(machine)
    return machine


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_shell_example_succeeds(two_cards, name):
    if re.search(r"\bclinfo\s", EXAMPLES[name]):
        runtimes.tool("clinfo")
    if "--baseline" in EXAMPLES[name]:
        # A rate that other work on this machine does not move.
        add_cards(two_cards, "throttle 30000000")
    result = two_cards.shell(f"set -e\n{EXAMPLES[name]}")
    assert result.status == 0, result


def test_the_python_example_runs(two_cards):
    code = blocks(ROOT / "docs/python.md", "python")[0]
    *devices, copy, finding = two_cards.execute("python", "-c", code).stdout.splitlines()
    assert (len(devices), copy.split()[1], finding.split()[0]) == (2, "True", "requirement-failed")


@pytest.mark.slow
def test_the_commands_of_the_ci_recipes_are_understood(machine):
    machine.env["GITHUB_STEP_SUMMARY"] = "summary.md"
    recipes = "".join(blocks(ROOT / "docs/ci.md", "yaml|dockerfile"))
    commands = re.findall(r"clinfo-py (?:check|doctor) -[^|\n]*", recipes)
    assert len(commands) == 5
    assert {machine.shell(command).status for command in commands} <= {1, 3}


@pytest.mark.slow
def test_the_clustershell_recipe_works(two_cards):
    (recipe,) = (block for block in blocks(ROOT / "docs/fleets.md", "bash") if "clush" in block)
    two_cards.env["NODES"] = "node[1-3]"
    result = two_cards.shell("set -e\n" + recipe.replace("clush ", "clush --worker exec "))
    # Three checks at once on one processor may well have outliers.
    assert result.stdout.startswith("3 nodes in 1 group;"), result
    assert "2 x nvidia card" in result.stdout


def test_every_requirement_in_the_manual_parses():
    table = (ROOT / "docs/check.md").read_text().split("| Kind | Examples |")[1].split("\n\n")[0]
    examples = [each for row in table.splitlines()[2:] for each in re.findall("`(.*?)`", row.split("|")[2])]
    assert len([parse_requirement(example) for example in examples]) > 30


def test_only_the_table_of_kinds_makes_findings_and_each_kind_is_used():
    sources = {path: path.read_text() for path in ROOT.glob("clinfo_py/**/*.py")}
    makers = {path.name for path, text in sources.items() if re.search(r"(?<!class )\bFinding\(", text)}
    used = set(re.findall(r"kinds\.([A-Z0-9_]+)", "".join(sources.values())))
    assert makers == {"finding.py"}
    assert {name for name, value in vars(kinds).items() if isinstance(value, FindingKind)} <= used


def test_the_generated_files_are_current():
    generated = runpy.run_path(ROOT / "tools/generate.py")["generated"]()
    assert [path.name for path, text in generated.items() if path.read_text() != text] == [], (
        "run `make generated`"
    )


def test_links_lead_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text())]
    assert [link for page, link in links if not (page.parent / link).exists()] == []
    assert {page.name for page in PAGES[1:]} <= {Path(link).name for page, link in links if page == PAGES[0]}


def test_the_man_page_is_well_formed(machine):
    page = ROOT / "man/clinfo-py.1"
    linted = machine.execute(runtimes.tool("mandoc"), "-T", "lint", page)
    # mandoc also looks for the pages under SEE ALSO, which need not be installed.
    assert [line for line in linted.stdout.splitlines() if "referenced manual" not in line] == []


@pytest.mark.parametrize(
    "command",
    [
        "",
        "list",
        "dump",
        "bench",
        "check",
        "selftest",
        "stress",
        "build",
        "doctor",
        "pick",
        "compare",
        "diff",
        "fleet",
    ],
)
def test_help_has_examples_and_loads_no_driver(machine, command):
    machine.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = machine.run(*command.split(), "--help")
    assert (result.status, f"clinfo-py {command}" in result.stdout.partition("Examples:")[2]) == (0, True)
    assert not {"clinfo_py.probe", "msgspec", "pydantic", "rich"} & set(result.stderr.split())


COMPLETIONS = {
    "bash": "COMP_WORDS=(clinfo-py bench --test fp3); COMP_CWORD=3; "
    "_clinfo_py_completion clinfo-py; echo $COMPREPLY",
    "zsh": "_arguments() { echo $@ }; words=(clinfo-py bench --test fp3); CURRENT=4; _clinfo_py_completion",
    "fish": "complete --do-complete 'clinfo-py bench --test fp3'",
}


@pytest.mark.parametrize("shell", COMPLETIONS)
def test_completion_works_in_a_real_shell(machine, shell):
    prelude = "compdef() {}; " if shell == "zsh" else ""
    script = f"{prelude}clinfo-py --show-completion > script; source ./script; {COMPLETIONS[shell]}"
    result = machine.execute(runtimes.tool(shell), "-c", script)
    assert re.findall(r"fp\d+", result.stdout) == ["fp32"], result
