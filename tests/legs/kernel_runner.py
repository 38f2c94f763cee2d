"""Runs the product's tasks on the first device, and records each program that they build.

The command stops at a device's first wrong result, so on a driver that computes nothing it would never build
most kernels. This script stands in for it, and hands the worker's code every row of every table.

Usage: python -m tests.legs.kernel_runner DUMP RECORD PART... [every]
A PART is a group of the self-test, or "tables" for the trials, the benchmarks and the load of `stress`.
Without "every", a group gives one case for each generator, kernel file, build option and need.
"""

import functools
import itertools
import json
import sys
from pathlib import Path

import msgspec
from msgspec.structs import replace

import clinfo_py
from clinfo_py import protocol
from clinfo_py.catalogue.benchmarks import BENCHMARKS
from clinfo_py.catalogue.needs import first_absence
from clinfo_py.catalogue.trials import TRIALS
from clinfo_py.defaults import GROUPS
from clinfo_py.report import Report
from clinfo_py.rules.stress_plan import mix_for
from clinfo_py.units import KIB, MIB
from clinfo_py.worker import channel
from clinfo_py.worker.drivers import opencl
from clinfo_py.worker.failures import TaskError
from clinfo_py.worker.runtime.programs import Programs
from clinfo_py.worker.selftest.case import Case
from clinfo_py.worker.selftest.groups import list_cases, pack
from clinfo_py.worker.selftest.target import Target
from clinfo_py.worker_main import HANDLERS

PACKAGE = Path(clinfo_py.__file__).parent
SIZE = 256 * KIB


@functools.cache
def kernel_files():
    """For each kernel file of the product, its lines that no template changes."""
    return {
        str(path.relative_to(PACKAGE)): [line for line in path.read_text().splitlines() if "$" not in line]
        for path in PACKAGE.rglob("*.cl")
    }


def files_in(source):
    return frozenset(name for name, lines in kernel_files().items() if all(line in source for line in lines))


def origin(case):
    """What sets a case apart from those that only differ from it in a function's name or a type."""
    maker = next(getattr(case, name) for name in ("forms", "arguments", "run", "at") if hasattr(case, name))
    code = getattr(maker, "func", maker).__code__
    is_unbounded = getattr(getattr(case, "measured", None), "limit", 0) is None
    return code, files_in("".join([*case.common, case.source])), case.options, case.needs, is_unbounded


def table_tasks(device):
    for row in TRIALS.values():
        if row.code and not row.extra and not first_absence(device, row.needs):
            yield row.name, protocol.RunTrial(device, True, row.name, SIZE)
    for row in BENCHMARKS.values():
        if not first_absence(device, row.needs):
            yield row.name, protocol.Measure(device, True, row.name, SIZE, SIZE, True, 0.01, True)
    for is_fused, local_memory in itertools.product((True, False), repeat=2):
        mix = replace(mix_for(device, [device]), is_fused=is_fused, local_memory=local_memory)
        yield repr(mix), protocol.PrepareStress(device, True, mix, MIB, False)


def chosen_cases(report, group, is_every):
    """The settings of a self-test, and its cases."""
    device, version = report.devices[0], report.platforms[0].properties["CL_PLATFORM_VERSION"]
    settings = protocol.SelftestSettings(0, 0.001, 16 * MIB, version)
    target = Target(device, settings.seed, settings.free_memory, version)
    cases = [case for case in list_cases(target, group, exhaustive=True) if isinstance(case, Case)]
    return settings, cases if is_every else list({origin(case): case for case in cases}.values())


def selftest_tasks(report, group, is_every):
    settings, cases = chosen_cases(report, group, is_every)
    for each in pack(group, cases):
        yield each.names[0], protocol.RunCases(report.devices[0], True, settings, each, {}, each.names, False)


def main(dump, output, *parts):
    report = msgspec.json.decode(Path(dump).read_bytes(), type=Report)
    record = {"files": [], "kernels": [], "refusals": {}, "outcomes": {}}
    build = Programs.build

    def recorded_build(programs, source, options=""):
        program = build(programs, source, options)
        record["files"] += files_in(source.decode())
        record["kernels"] += [kernel.function_name for kernel in program.all_kernels()]
        return program

    def receive(message):
        item = json.loads(bytes(message.value)) if isinstance(message, protocol.Item) else {}
        if item.get("type") == "CaseResult":
            failure = item.get("failure", {"kind": "skipped" if "skipped" in item else "passed"})
            record["outcomes"][item["case"]] = failure["kind"]

    Programs.build, channel.send = recorded_build, receive
    channel.begin(0)
    opencl.open_loader("system")
    tasks = [table_tasks(report.devices[0])] if "tables" in parts else []
    tasks += [selftest_tasks(report, group, "every" in parts) for group in GROUPS if group in parts]
    for name, task in itertools.chain(*tasks):
        try:
            HANDLERS[type(task)](task)
        except TaskError as error:
            if error.failure.kind != "wrong-data":
                record["refusals"][name] = [error.failure.text, *error.failure.evidence]
    Path(output).write_text(json.dumps(record))


if __name__ == "__main__":
    main(*sys.argv[1:])
