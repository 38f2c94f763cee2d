"""Time `selftest` with an empty kernel cache and with a full one. Arguments, such as `-t gpu`, are passed on.

With --exhaustive among them, the time that it adds is measured too.
"""

import json
import os
import sys
import tempfile

from timing import CLINFO_PY, print_table, run

CACHES = ("POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR", "NEO_CACHE_DIR", "XDG_CACHE_HOME")

arguments = [each for each in sys.argv[1:] if each != "--exhaustive"]
runs = {"Default": arguments} | ({"--exhaustive": sys.argv[1:]} if arguments != sys.argv[1:] else {})
rows = []
for name, options in runs.items():
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | dict.fromkeys(CACHES, cache)
        command = [CLINFO_PY, "selftest", "--json", *options]
        cold, text = run(command, env=environment)
        warm = f"{run(command, env=environment)[0]:.1f} s" if name == "Default" else ""
    devices = [device for platform in json.loads(text)["platforms"] for device in platform["devices"]]
    groups = [group for device in devices for group in device["selftest"].values()]
    cases = sum(group["passed"] + group["failed"] for group in groups)
    rows.append([name, ", ".join(device["name"] for device in devices), str(cases), f"{cold:.1f} s", warm])
print_table(["Run", "Devices", "Cases run", "Empty cache", "Full cache"], rows)
