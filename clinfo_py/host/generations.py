"""The table of GPU generations that a vendor's current driver leaves out, or serves in a special way."""

from typing import NamedTuple

from ..report import Gpu
from .gpus import KERNEL_MODULES


class Generation(NamedTuple):
    """`models` are ranges of PCI device ids, with both ends."""

    vendor: str
    name: str
    models: tuple[tuple[int, int], ...]
    # The OpenCL driver that serves it, where the vendor's current one does not: a key of the table of
    # packages, or "" if none is kept up.
    served_by: str | None = None
    # The kernel module that its OpenCL driver needs, where that is not the vendor's usual one.
    module: str | None = None
    first_kernel: tuple[int, int] = (0, 0)
    # NVIDIA's first and last driver branch for it, and whether it needs or refuses the open module.
    first_branch: int = 0
    last_branch: int | None = None
    needs_open_module: bool | None = None


def _blocks(*high_bytes: int) -> tuple[tuple[int, int], ...]:
    return tuple((high << 8, high << 8 | 0xFF) for high in high_bytes)


# The first row that holds an id counts.
# fmt: off
GENERATIONS = (
    Generation("nvidia", "Fermi", ((0x06C0, 0x06DF), (0x0DC0, 0x0F06), (0x1040, 0x109B), (0x1140, 0x1140),
                                   (0x1200, 0x1251)), last_branch=390, needs_open_module=False),
    Generation("nvidia", "Kepler", ((0x0FC0, 0x103F), (0x1180, 0x130B)), last_branch=470,
               needs_open_module=False),
    Generation("nvidia", "Maxwell, Pascal or Volta", ((0x1340, 0x1DFF),), last_branch=580,
               needs_open_module=False),
    Generation("nvidia", "Hopper", ((0x2300, 0x23FF),), first_branch=520),
    Generation("nvidia", "Ada", ((0x2680, 0x28FF),), first_branch=520),
    Generation("nvidia", "Blackwell", ((0x2900, 0x33FF),), first_branch=570, needs_open_module=True),
    Generation("amd", "TeraScale", ((0x6700, 0x677F), (0x6840, 0x685F), (0x6880, 0x68FF), (0x9400, 0x982F),
                                    (0x9900, 0x991F), (0x9990, 0x99FF)), served_by="", module="radeon"),
    Generation("amd", "GCN 2 (gfx7)", ((0x1304, 0x131D), (0x6640, 0x665F), (0x67A0, 0x67BF),
                                       (0x9830, 0x985F)), served_by="mesa"),
    Generation("amd", "GCN 1 (gfx6)", ((0x6600, 0x666F), (0x6780, 0x679F), (0x6800, 0x683F)),
               served_by="mesa"),
    Generation("amd", "Polaris (gfx803)", ((0x67C0, 0x67FF), (0x694C, 0x694F), (0x6980, 0x699F),
                                           (0x6FDF, 0x6FDF)), served_by="mesa"),
    Generation("amd", "GCN 3 (gfx8)", ((0x6900, 0x693F), (0x7300, 0x730F), (0x9870, 0x98EF)),
               served_by="mesa"),
    Generation("intel", "Gen7 or older", _blocks(0x00, 0x01, 0x04, 0x0A, 0x0C, 0x0D, 0x0F, 0x29, 0x2A, 0x2E),
               served_by=""),
    Generation("intel", "Gen8", _blocks(0x16, 0x22), served_by="intel-legacy"),
    Generation("intel", "Gen9", _blocks(0x19, 0x31, 0x3E, 0x59, 0x5A, 0x87, 0x9B), served_by="intel-legacy"),
    Generation("intel", "Gen11", _blocks(0x45, 0x4E, 0x8A, 0x98), served_by="intel-legacy"),
    Generation("intel", "Xe2 or Xe3", _blocks(0x64, 0xB0, 0xE2, 0xFD), module="xe", first_kernel=(6, 12)),
)
# fmt: on
# For a card whose id is not in the table, by the start of the name that AMD's compute driver gives it.
AMD_TARGETS = {"gfx70": "GCN 2 (gfx7)", "gfx803": "Polaris (gfx803)", "gfx8": "GCN 3 (gfx8)"}


def modules_for(gpu: Gpu) -> tuple[str, ...]:
    """Return the kernel modules under which the vendor's OpenCL driver can use a card, best first."""
    special = generation_of(gpu).module
    return (special,) if special else KERNEL_MODULES.get(gpu.vendor, (gpu.kernel_driver or gpu.vendor,))


def generation_of(gpu: Gpu) -> Generation:
    """Return a card's row, or one that asks for nothing special."""
    named = next((name for start, name in AMD_TARGETS.items() if (gpu.target or "").startswith(start)), None)
    for row in GENERATIONS:
        holds = gpu.model is not None and any(first <= gpu.model <= last for first, last in row.models)
        if row.vendor == gpu.vendor and (holds or row.name == named):
            return row
    return Generation(gpu.vendor, "", ())
