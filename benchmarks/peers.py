"""Run clinfo-py beside whichever of clpeak, clinfo and CUDA are installed, and print the ratios."""

import argparse
import json
import shutil
import statistics
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from timing import CLINFO_PY, print_table, race, run, timed

HERE = Path(__file__).parent
BANDWIDTH_TESTS = ["--global-memory-bandwidth", "--transfer-bandwidth"]
CLPEAK_TESTS = {
    "read": "global_memory_bandwidth",
    "fp32": "single_precision_compute",
    "fp64": "double_precision_compute",
    "fp16": "half_precision_compute",
    "mixed": "mixed_precision_compute",
    "int32": "integer_compute",
    "int24": "integer_compute_fast",
    "int16": "integer_compute_short",
    "int8": "integer_compute_char",
    "dot8": "integer_compute_int8_dp",
    "local": "local_memory_bandwidth",
    "image": "image_memory_bandwidth",
    "latency": "kernel_launch_latency",
}


def bench(device, *options):
    seconds, text = run([CLINFO_PY, "bench", "--json", "--device", device, *options])
    report = json.loads(text)
    if errors := [finding for finding in report["findings"] if finding["severity"] == "error"]:
        sys.exit(json.dumps(errors, indent=2))
    return seconds, report["platforms"][0]["devices"][0]


def clpeak(device, *options):
    platform, index = device.split(":")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "result.json")
        seconds, _ = run(
            ["clpeak", "--cl-platform", platform, "--cl-device", index, "--json-file", file, *options]
        )
        return seconds, [entry for entry in json.loads(file.read_text())["entries"] if entry.get("value")]


def clpeak_figures(entries):
    def values(test, metric=""):
        return [
            each["value"] for each in entries if each["test"] == test and each["metric"].startswith(metric)
        ]

    best = {name: values(test) for name, test in CLPEAK_TESTS.items()}
    best |= {
        "h2d": values("transfer_bandwidth", "enqueuewrite"),
        "d2h": values("transfer_bandwidth", "enqueueread"),
    }
    figures = {name: max(found) * 1e9 for name, found in best.items() if found}
    times = {"latency": "roundtrip", "dispatch": "dispatch"}
    return figures | {
        name: values(CLPEAK_TESTS["latency"], metric)[0] / 1e6 for name, metric in times.items()
    }


def read_beside_clpeak(device, rounds):
    """In turns, since on a shared host the memory's bandwidth moves from one second to the next."""
    ratios = []
    for _ in range(rounds):
        ours = bench(device, "--test", "read")[1]["measurements"]["read"]["value"]
        _, entries = clpeak(device, "--global-memory-bandwidth", "--max-time", "100")
        ratios.append(ours / max(entry["value"] for entry in entries) / 1e9)
    return f"{statistics.median(ratios):.2f} (from {min(ratios):.2f} to {max(ratios):.2f})"


def figure_rows(runs, everything, peers):
    for test, measurement in everything.items():
        if not measurement["value"]:
            continue
        values = [each[test]["value"] for each in runs if test in each] or [measurement["value"]]
        ours = statistics.median(values)
        scale, unit = (1e6, "us") if measurement["unit"] == "s" else (1e-9, f"G{measurement['unit']}")
        beside = [
            f"{ours / figures[test]:.3f} x {name} ({figures[test] * scale:.5g})"
            for name, figures in peers.items()
            if test in figures
        ]
        share = f"{ours / measurement['limit']:.1%}" if measurement["limit"] else ""
        scatter = f"{max(abs(value / ours - 1) for value in values):.2%}" if len(values) > 1 else ""
        yield [test, f"{ours * scale:.5g} {unit}", share, scatter, "; ".join(beside)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", help="P:D")
    parser.add_argument("--runs", type=int, default=10)
    arguments = parser.parse_args()
    device = arguments.device

    first_seconds, _ = bench(device)
    runs = [bench(device) for _ in range(arguments.runs)]
    seconds = statistics.median(each for each, _ in runs)
    first_all_seconds, _ = bench(device, "--test", "all")
    all_seconds, record = bench(device, "--test", "all")
    times = [
        ["`bench`", f"{seconds:.2f} s", f"first run {first_seconds:.2f} s"],
        ["`bench --test all`", f"{all_seconds:.2f} s", f"first run {first_all_seconds:.2f} s"],
    ]
    measurements = record["measurements"]
    peers = {"one direction": {"bidirectional": max(measurements[test]["value"] for test in ("h2d", "d2h"))}}
    if measurements["fill"]["value"]:
        _, text = run([sys.executable, HERE / "fill_patterns.py", device, str(measurements["fill"]["size"])])
        peers["the best pattern"] = {"fill": float(text)}
    if record["vendor_family"] == "nvidia" and find_spec("cupy"):
        peers["CUDA"] = json.loads(run([sys.executable, HERE / "cuda_copies.py", record["pci_address"]])[1])
    if shutil.which("clpeak"):
        # The first run fills the driver's cache of kernels, as ours did.
        clpeak(device, *BANDWIDTH_TESTS, "--max-time", "20")
        for options in (["--max-time", "20"], []):
            their_seconds, entries = clpeak(device, *BANDWIDTH_TESTS, *options)
            name = " ".join(["clpeak's global and transfer tests", *options])
            times.append([name, f"{their_seconds:.2f} s", f"{their_seconds / seconds:.1f} x `bench`"])
        others = [f"--no-{option.removeprefix('--')}" for option in BANDWIDTH_TESTS]
        peers["clpeak"] = clpeak_figures(entries + clpeak(device, *others)[1])
    if shutil.which("clinfo"):
        ours, theirs = race(
            [timed([CLINFO_PY, "dump", "--json"]), timed(["clinfo", "--json"])], arguments.runs
        )
        times.append(
            ["`dump --json`", f"{ours:.3f} s", f"{ours / theirs:.2f} x `clinfo --json` ({theirs:.3f} s)"]
        )

    if "gpu" in record["types"]:
        for options in (["--device", device], [], ["--device", device, "--memory"]):
            (taken,) = race([timed([CLINFO_PY, "check", *options])], 3)
            times.append([f"`{' '.join(['check', *options])}`", f"{taken:.2f} s", ""])

    print(f"{record['name']}, {record['platform']}, driver {record['properties']['CL_DRIVER_VERSION']}\n")
    headings = ["Test", "clinfo-py", "Of the limit", f"Furthest of {arguments.runs} runs", "Beside"]
    print_table(headings, figure_rows([each["measurements"] for _, each in runs], measurements, peers))
    print_table(["Whole process", "Time", "Beside"], times)
    if shutil.which("clpeak"):
        print(f"read over clpeak's best, in turns: {read_beside_clpeak(device, arguments.runs)}")


if __name__ == "__main__":
    main()
