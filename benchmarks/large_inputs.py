"""Time large reports, a large fleet and a large kernel in each form, and as a Python call."""

import json
import os
import sys
import tempfile
import uuid
from pathlib import Path

from timing import CLINFO_PY, in_process, print_table, race, run, timed

import clinfo_py

sys.path.insert(0, str(Path(__file__).parent.parent))

from tests import pages, runtimes
from tests.fleets import write_fleet

NODES, LINES = 10_000, 20_000
SUFFIXES = ("txt", "json", "html", "md", "csv")
REPORTS = {
    "`check --from`, 1 device": ("check", clinfo_py.check, lambda: pages.node(1)),
    "`bench --from`, 64 devices swept": ("bench", clinfo_py.benchmark, lambda: pages.node(64, pages.swept)),
    "`stress --from`, a day of 8 devices": (
        "stress",
        clinfo_py.stress,
        lambda: pages.node(8, pages.burnt_in),
    ),
    "`stress --from`, a day of 64": ("stress", clinfo_py.stress, lambda: pages.node(64, pages.burnt_in)),
}
PYOPENCL = (
    "import pyopencl as cl, sys; "
    "cl.Program(cl.create_some_context(False), open(sys.argv[1]).read()).build(cache_dir=False)"
)


def row(title, arguments, function, folder, rounds=3):
    files = [folder / f"result.{suffix}" for suffix in SUFFIXES]
    works = [timed([CLINFO_PY, *arguments, "--output", file]) for file in files]
    times = race([*works, in_process(function)], rounds)
    return [
        title,
        *(f"{each:.2f}" for each in times),
        f"{(folder / 'result.html').stat().st_size / 1000:.0f} kB",
    ]


def on_new_kernel(command, file):
    """The work of running a command on a long kernel that no cache has seen."""

    def work():
        steps = "".join(f"    v = v * {1 + line % 7}.5f + {line}.0f;\n" for line in range(LINES))
        file.write_text(
            f"kernel void k{uuid.uuid4().hex}(global float *x) {{ float v = *x;\n{steps}*x = v; }}"
        )
        return run([*command, file])[0]

    return work


with tempfile.TemporaryDirectory() as name:
    folder, rows = Path(name), []
    saved = folder / "report.json"
    for title, (command, function, make) in REPORTS.items():
        saved.write_text(clinfo_py.to_json(make()))
        rows.append(row(title, [command, "--from", saved], lambda call=function: call(source=saved), folder))
    rows.append(row("`compare`, 64 devices", ["compare", saved], lambda: clinfo_py.compare([saved]), folder))
    nodes = folder / "fleet"
    nodes.mkdir()
    write_fleet(nodes, json.loads(pages.TEMPLATE.read_text()), NODES)
    rows.append(row(f"`fleet`, {NODES:,} nodes", ["fleet", nodes], lambda: clinfo_py.fleet(nodes), folder, 1))
    print_table(["Seconds", *(f".{suffix}" for suffix in SUFFIXES), "Python", "The page's size"], rows)

    os.environ["OCL_ICD_VENDORS"] = runtimes.library()
    commands = [[CLINFO_PY, "build"], [sys.executable, "-c", PYOPENCL]]
    ours, theirs = race([on_new_kernel(each, folder / "long.cl") for each in commands], 3)
    print(f"A kernel of {LINES:,} lines: `build` {ours:.2f} s, a script with pyopencl {theirs:.2f} s")
