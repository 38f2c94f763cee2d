"""The function behind `selftest`."""

import itertools
import os
import re
import zlib
from pathlib import Path

from ..defaults import GROUPS, SEARCH_SECONDS, TIMEOUT, Group
from ..errors import UsageError, suggestion
from ..probe import health
from ..probe.device import DeviceProbe
from ..probe.selftest import SelftestOptions, run_selftest
from ..report import Device, Report
from ..rules import replay
from ..rules.selection import parse_selection
from ..units import expand_path, split_words
from .arguments import (
    DeviceSelectors,
    Progress,
    Seconds,
    Source,
    Strings,
    opened,
    parse_whole_number,
    refuse_live_options,
)
from .probing import final_report, start_probe

LARGEST_SEED = (1 << 63) - 1


def selftest(
    devices: DeviceSelectors = (),
    types: Strings = (),
    *,
    tests: Strings = (),
    exhaustive: bool = False,
    seed: int | str | None = None,
    reproducers: str | os.PathLike[str] | None = None,
    source: Source | None = None,
    timeout: Seconds = TIMEOUT,
    progress: Progress = None,
) -> Report:
    """Test whether each selected device computes correctly. The results are in each device's `selftest`.

    With `source`, return the results of that saved report.
    """
    selection, words = parse_selection(devices, types), split_words(tests)
    if source is not None:
        refuse_live_options(test=words, exhaustive=exhaustive, seed=seed, reproducers=reproducers)
        return replay.replayed(opened(source), selection, replay.SELFTEST)
    groups = _parse_groups(words)
    number = parse_whole_number(0 if seed is None else seed, "--seed", LARGEST_SEED, digits=20)
    if exhaustive and "math" not in groups:
        raise UsageError("--exhaustive searches the functions of the group math, and --test leaves that out.")
    save = None if reproducers is None else ReproducerFolder(os.fspath(reproducers)).save
    options = SelftestOptions(groups, number, SEARCH_SECONDS if exhaustive else 0, save)
    with start_probe("selftest", "applicable", timeout, progress) as machine:
        probes = machine.discover(selection.choose)
        machine.examine(probes, DeviceProbe.validate, keep=probes[:1])
        # In turn, since building takes every processor, and a second card of a model finds the first's cache.
        for probe in probes:
            run_selftest(probe, options)
            health.read_again(probe)
            probe.release()
        return final_report(machine, selection, probes)


def _parse_groups(words: list[str]) -> tuple[Group, ...]:
    for word in words:
        if word.lower() not in (*GROUPS, "all"):
            raise UsageError(
                f"--test {word!r} is not one of {', '.join(GROUPS)}.{suggestion(word.lower(), GROUPS)}"
            )
    wanted = {word.lower() for word in words}
    return tuple(group for group in GROUPS if not wanted or wanted & {group, "all"})


class ReproducerFolder:
    """The folder of --reproducers. Making it refuses one that cannot be written, before the work starts."""

    def __init__(self, name: str) -> None:
        self._path = Path(expand_path(name))
        if not name:
            raise UsageError("--reproducers '' names no folder.")
        try:
            self._path.mkdir(parents=True, exist_ok=True)
            # Where Windows denies access, tempfile would try two billion names.
            trial = self._path / f".{os.urandom(4).hex()}.tmp"
            trial.touch(exist_ok=False)
            trial.unlink()
        except (OSError, ValueError) as error:
            problem = (
                "it is a file" if isinstance(error, FileExistsError) else getattr(error, "strerror", error)
            )
            raise UsageError(f"--reproducers {name!r} cannot be written: {problem}.") from None

    def save(self, device: Device, group: Group, case: str, script: str) -> str:
        """Write a script and return its path. It replaces no file, such as a script that was edited."""
        words = "-".join(re.findall(r"[a-z0-9_]+", f"{device.id} {group} {case}".lower()))
        content, copies = script.encode(), itertools.count(2)
        stem = f"{words[:80]}-{zlib.crc32(content):08x}"
        path = self._path / f"{stem}.py"
        while os.path.lexists(path):
            if path.is_file() and path.read_bytes() == content:
                return str(path)
            path = self._path / f"{stem}-{next(copies)}.py"
        with path.open("xb") as file:
            file.write(content)
        return str(path)
