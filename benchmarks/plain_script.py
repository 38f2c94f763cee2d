"""What one would write without clinfo-py: list and validate in one process, with no protection."""

import pyopencl as cl
import typer
from rich.console import Console
from rich.table import Table


def status_of(device):
    try:
        cl.CommandQueue(cl.Context([device]))
    except cl.Error as error:
        return str(error)
    return "ok"


def main(platform_name: str = ""):
    table = Table("P:D", "Name", "Vendor", "Version", "Units", "Memory", "Status")
    for number, platform in enumerate(cl.get_platforms()):
        for index, device in enumerate(platform.get_devices() if platform_name in platform.name else []):
            facts = (
                device.name,
                device.vendor,
                device.version,
                device.max_compute_units,
                device.global_mem_size,
            )
            table.add_row(f"{number}:{index}", *map(str, facts), status_of(device))
    Console().print(table)


typer.run(main)
