"""Finds the folder of an environment, such as conda's, whose copy of a library breaks a driver."""

import os
import re
import sys

from ..host.files import text_of
from ..host.libraries import shadowing_folders
from ..protocol import ExamineLibrary
from ..report import Driver
from .faults import Fault
from .pool import PoolClient, WorkerPool
from .supervisor import Supervisor

MOST_FOLDERS = 6
OLD_LIBRARY = re.compile(r"(/[^:]*)/[^/:]+: version `[^']*' not found")


def shadowing_folder(supervisor: Supervisor, driver: Driver) -> str | None:
    """Return the folder without which a driver that failed to load does load."""
    # An environment's Python finds the libraries of its own folder without any variable.
    own = {f"{prefix}/lib" for prefix in (os.environ.get("CONDA_PREFIX"), sys.prefix) if prefix != "/usr"}
    if (found := OLD_LIBRARY.match(driver.detail)) and os.path.normpath(found[1]) in own:
        return os.path.normpath(found[1])

    def loads_without(folder: str) -> bool:
        others = (each for each in os.environ["LD_LIBRARY_PATH"].split(":") if each != folder)
        pool = WorkerPool(supervisor, {"LD_LIBRARY_PATH": ":".join(others)})
        try:
            state, _ = PoolClient(pool, driver.name).call(ExamineLibrary(driver.library))
        except Fault:
            return False
        finally:
            pool.kill()
        return state in {"passed-over", "no-platform"}

    folders = shadowing_folders()[:MOST_FOLDERS]
    outcomes = supervisor.side_by_side(loads_without, folders)
    return next((text_of(folder) for folder, loads in zip(folders, outcomes, strict=True) if loads), None)
