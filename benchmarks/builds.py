"""Times `build` on one small file, and compares its figures with those that pyopencl gets.

Usage: builds.py [TYPE], where TYPE is gpu (the default), cpu or all.
"""

import json
import sys
import tempfile
from pathlib import Path

from timing import CLINFO_PY, print_table, race, run, timed

SOURCE = """
kernel void scale(global float *data, float factor) { data[get_global_id(0)] *= factor; }

__attribute__((reqd_work_group_size(16, 16, 1)))
kernel void transpose(global const float *in, global float *out, int width) {
    local float tile[16][17];
    int x = get_local_id(0), y = get_local_id(1), at = get_global_id(1) * width + get_global_id(0);
    tile[y][x] = in[at];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[at] = tile[x][y];
}

kernel void count(global const uchar *in, global int *out, int length) {
    int counts[256] = {0};
    for (int i = 0; i < length; i++) counts[in[i]]++;
    out[get_global_id(0)] = counts[in[get_global_id(0)]];
}
"""
FIELDS = ("max_group_size", "preferred_multiple", "local_memory", "private_memory")
PLAIN_SCRIPT = """
import json, sys, pyopencl as cl
info, figures = cl.kernel_work_group_info, {}
queries = (info.WORK_GROUP_SIZE, info.PREFERRED_WORK_GROUP_SIZE_MULTIPLE, info.LOCAL_MEM_SIZE,
           info.PRIVATE_MEM_SIZE)
for device in (each for platform in cl.get_platforms() for each in platform.get_devices()):
    if device.type & getattr(cl.device_type, sys.argv[2].upper()):
        context = cl.Context([device])
        for kernel in cl.Program(context, open(sys.argv[1]).read()).build().all_kernels():
            name = f"{device.name.strip()}: {kernel.function_name}"
            figures[name] = [kernel.get_work_group_info(query, device) for query in queries]
print(json.dumps(figures))
"""


def main(device_type="gpu"):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "small.cl")
        file.write_text(SOURCE, encoding="ascii")
        ours = [CLINFO_PY, "build", str(file), "--type", device_type, "--json"]
        theirs = [sys.executable, "-c", PLAIN_SCRIPT, str(file), device_type]
        report, expected = json.loads(run(ours)[1]), json.loads(run(theirs)[1])
        seconds = race([timed(ours), timed(theirs)], 7)
    found = {
        f"{device['name']}: {kernel['name']}": [kernel[field] for field in FIELDS]
        for platform in report["platforms"]
        for device in platform["devices"]
        for kernel in device["builds"][0]["kernels"]
    }
    print_table(
        ["clinfo-py build", "A pyopencl script, from its cache"], [[f"{each:.2f} s" for each in seconds]]
    )
    print_table(
        ["Kernel", f"build: {', '.join(FIELDS)}", "pyopencl"],
        [[name, str(found.get(name)), str(expected.get(name))] for name in sorted(found | expected)],
    )
    if not found or found != expected:
        sys.exit("The figures differ, or there are none.")


if __name__ == "__main__":
    main(*sys.argv[1:])
