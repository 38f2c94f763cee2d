"""Time everything that users call, on PoCL and on 64 slow devices of the test driver."""

import os
import sys
import tempfile
from pathlib import Path

from timing import CLINFO_PY, in_process, peak_mebibytes, print_table, race, run, timed

import clinfo_py

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from tests import icd, runtimes  # noqa: E402

PLAIN = [sys.executable, HERE / "plain_script.py"]
TRIVIAL = [sys.executable, HERE / "trivial_command.py"]
COMPLETING = {"_CLINFO_PY_COMPLETE": "complete_bash", "COMP_WORDS": "clinfo-py d", "COMP_CWORD": "1"}


def beside(ours, theirs, name, rounds=15, **options):
    mine, peers = race([timed([CLINFO_PY, *ours], **options), timed(theirs, **options)], rounds)
    return [name, f"{mine * 1000:.0f} ms", f"{peers * 1000:.0f} ms", f"{mine / peers:.2f}"]


def each_command(folder, rounds):
    saved, paste, kernel = (str(folder / name) for name in ("saved.json", "paste.txt", "small.cl"))
    run([CLINFO_PY, "dump", "--output", saved])
    Path(paste).write_text(run(["clinfo"])[1])
    Path(kernel).write_text("kernel void twice(global float *x) { x[get_global_id(0)] *= 2; }")
    commands = {
        "`list`": (["list"], lambda: clinfo_py.inspect(summary=True)),
        "`list --profile`": (["list", "--profile", "openmm"], lambda: clinfo_py.inspect(profile="openmm")),
        "`dump`": (["dump"], clinfo_py.inspect),
        "`dump --from` clinfo's text": (["dump", "--from", paste], lambda: clinfo_py.load(paste)),
        "`bench`": (["bench", "-d", "0"], lambda: clinfo_py.benchmark("0")),
        "`check`": (["check", "-d", "0"], lambda: clinfo_py.check("0")),
        "`doctor`": (["doctor"], clinfo_py.doctor),
        "`build`": (["build", kernel], lambda: clinfo_py.build(kernel)),
        "`pick`": (["pick"], clinfo_py.pick),
        "`compare`": (["compare", saved, paste], lambda: clinfo_py.compare([saved, paste])),
        "`diff`": (["diff", saved, saved], lambda: clinfo_py.diff(saved, saved)),
        "`fleet`": (["fleet", saved], lambda: clinfo_py.fleet(saved)),
    }
    for title, (arguments, function) in commands.items():
        forms = [timed([CLINFO_PY, *arguments, form]) for form in ("--plain", "--table", "--json")]
        yield [title, *(f"{each * 1000:.0f}" for each in race([*forms, in_process(function)], rounds))]


def main(folder):
    saved = str(folder / "saved.json")
    os.environ["OCL_ICD_VENDORS"] = runtimes.library()
    one = list(each_command(folder, 3))
    ours, theirs = peak_mebibytes([CLINFO_PY, "list", "--table"]), peak_mebibytes(PLAIN)
    rows = [
        beside(["list"], PLAIN, "`list` / the plain script"),
        beside(["list", "--plain"], PLAIN, "`list --plain` / the plain script"),
        beside(["list", "--table"], PLAIN, "`list --table` / the plain script"),
        beside(["dump", "--json"], PLAIN, "`dump --json` / the plain script"),
        beside(["dump", "--json"], ["clinfo", "--json"], "`dump --json` / `clinfo --json`"),
        beside(["--help"], [*TRIVIAL, "--help"], "`--help` / a trivial typer command"),
        beside(["--version"], [*TRIVIAL, "--version"], "`--version` / the same"),
        beside([], TRIVIAL, "Tab completion / the same", env=os.environ | COMPLETING),
        beside(["diff", saved, saved], [*TRIVIAL, "diff", saved, saved], "`diff` of two files / the same"),
        [
            "Peak memory of `list` / the plain script",
            f"{ours:.0f} MiB",
            f"{theirs:.0f} MiB",
            f"{ours / theirs:.2f}",
        ],
    ]

    driver = icd.build(folder)
    for number in range(8):
        settings = {"backend": runtimes.library(), "devices": 8, "faults": ["sleep 100 at context"]}
        (folder / f"{number}.icd").write_text(f"{icd.install(driver, folder, f'slow{number}', **settings)}\n")
    os.environ["OCL_ICD_VENDORS"] = f"{folder}/"
    rows.append(beside(["list"], PLAIN, "`list`, 64 slow devices / the plain script", rounds=3))
    many = list(each_command(folder, 1))

    print_table(["clinfo-py / peer", "clinfo-py", "Peer", "Ratio"], rows)
    forms = ["plain", "table", "JSON", "Python"]
    headings = ["ms", *(f"1: {form}" for form in forms), *(f"64: {form}" for form in forms)]
    print_table(headings, [few + more[1:] for few, more in zip(one, many, strict=True)])


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
