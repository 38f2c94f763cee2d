"""What the operating system knows about OpenCL and GPUs."""

from typing import Literal

from msgspec import Struct

from .health import Health

QUOTED_LINES = 4
# Where drivers are registered on Windows: a key, a value of each display adapter's key, and an app.
VENDORS_KEY = r"HKLM\SOFTWARE\Khronos\OpenCL\Vendors"
CLASSES_KEY = r"HKLM\SYSTEM\CurrentControlSet\Control\Class"
ADAPTER_VALUE = "OpenCLDriverName"
COMPATIBILITY_PACK = "Microsoft's OpenCL Compatibility Pack"
# The platform of that app.
OPENCL_ON_12 = "OpenCLOn12"
# Device Manager's code for a device that waits for a restart.
NEEDS_RESTART = 14

DriverState = Literal[
    "loaded",
    "unread",  # registered where this loader does not look
    "disabled",  # by a value other than 0 in the registry
    "malformed",  # a value in the registry that is no DWORD
    "unreadable",
    "empty",
    "missing",
    "missing-dependency",
    "unloadable",
    "32-bit",  # meant for other programs than this one
    "not-a-driver",
    "no-platform",
    "passed-over",  # works when loaded directly, yet the loader left it out
    "broken",  # crashed, hung or returned an error; a finding tells which
]


def is_dll(library: str) -> bool:
    return library.lower().endswith(".dll") or library[1:3] == ":\\"


def file_name(path: str) -> str:
    """Return a path's last part, whichever system it is from and whichever this is."""
    return (path.replace("\\", "/") if is_dll(path) else path).rpartition("/")[2]


def library_stem(library: str) -> str:
    """Return a library's name without its folder and version."""
    name = file_name(library)
    return name.lower().removesuffix(".dll") if is_dll(library) else name.partition(".so")[0]


class Loader(Struct, frozen=True):
    """An ICD loader. `variables` are those that it honours, and `folder` is where it looks without them.

    `problem` says why the system's loader, though present, could not be used. `preloaded` is a library that
    answers OpenCL's calls ahead of it. `api_version` is the newest OpenCL whose functions it has.
    """

    path: str
    name: str | None = None
    version: str | None = None
    bundled: bool = False
    problem: str | None = None
    variables: tuple[str, ...] = ()
    folder: str | None = None
    platforms: tuple[str, ...] = ()
    preloaded: str | None = None
    api_version: tuple[int, int] | None = None


class Driver(Struct, frozen=True):
    """One registration: an .icd file, a variable or a registry key (`source`), and its text (`entry`).

    `other_sources` are further keys that name the same library.
    `printed` is what the driver wrote while it gave up. `shadowed_by` is a folder whose copy of a library
    keeps it from loading.
    """

    source: str
    entry: str
    state: DriverState = "loaded"
    detail: str = ""
    printed: tuple[str, ...] = ()
    shadowed_by: str | None = None
    other_sources: tuple[str, ...] = ()

    @property
    def library(self) -> str:
        return self.entry.strip().strip("\ufeff").partition("\n")[0].strip()

    @property
    def stem(self) -> str:
        return library_stem(self.library)

    @property
    def is_file(self) -> bool:
        return self.source.endswith(".icd")

    @property
    def is_in_registry(self) -> bool:
        return self.source.startswith("HKLM") or self.source == COMPATIBILITY_PACK

    @property
    def is_adapters(self) -> bool:
        """Whether a display adapter names it, so that it came with that card's display driver."""
        return self.source.startswith(CLASSES_KEY)

    @property
    def sources(self) -> tuple[str, ...]:
        return self.source, *self.other_sources

    @property
    def name(self) -> str:
        return file_name(self.source if self.is_file else self.library)


class DeviceNode(Struct, frozen=True):
    """A file in /dev, and whether this process may open it.

    `withheld` means that a device cgroup refuses it, which is how containers and jobs are kept to their GPUs.
    """

    path: str
    access: Literal["open", "denied", "withheld", "absent"]
    group: str | None = None


class Gpu(Struct, frozen=True):
    """A GPU that the kernel knows of, with the device nodes that a program may have to open to use it.

    `model` is its PCI device id. `parts` is the number of its compute partitions or tiles, and is 0 where
    AMD's compute driver has refused it. `target` is AMD's name for its instruction set, such as gfx942. The
    fields from `is_off_bus` to `health` are read only when something is wrong. On Windows it has no nodes,
    and `name`, `instance` and `problem` are its name, instance id and error code in Device Manager.
    """

    vendor: str
    address: str | None = None
    kernel_driver: str | None = None
    nodes: tuple[DeviceNode, ...] = ()
    integrated: bool = False
    model: int | None = None
    parts: int | None = None
    target: str | None = None
    mig_instances: int | None = None
    is_off_bus: bool = False
    is_switched_off: bool = False
    has_unassigned_bar: bool = False
    largest_bar: int | None = None
    kernel_log: tuple[str, ...] = ()
    health: Health | None = None
    name: str | None = None
    instance: str | None = None
    problem: int | None = None

    @property
    def subject(self) -> str:
        """What a finding about it has as its subject."""
        return self.address or self.vendor

    @property
    def log_evidence(self) -> list[str]:
        """Its latest lines in the kernel's log, as a finding quotes them."""
        return [f"kernel: {line}" for line in self.kernel_log[-QUOTED_LINES:]]


class KernelModule(Struct, frozen=True, omit_defaults=True):
    """A GPU's kernel module that is not loaded.

    `blocked_by` is the setting that forbids it, and `built_for` are the installed kernels that have it.
    """

    name: str
    blocked_by: str | None = None
    built_for: tuple[str, ...] = ()


class Kernel(Struct, frozen=True, omit_defaults=True):
    """The kernel's side of the GPUs. `installed` are the kernels whose modules are on the disk."""

    release: str = ""
    installed: tuple[str, ...] = ()
    unloaded_modules: tuple[KernelModule, ...] = ()
    secure_boot: bool = False
    nouveau_is_blocked: bool = False
    suspends: int = 0
    nvidia_module_version: str | None = None
    nvidia_module_is_open: bool | None = None
    nvidia_library_version: str | None = None
    nvswitches: int = 0
    fabric_manager_runs: bool = False


class Host(Struct, frozen=True):
    """The machine. `family` is linux, macos or windows, and `kernel_modules` are the loaded GPU drivers.

    `container` is the kind of container or sandbox. `passed_through` are the addresses of cards that are kept
    for virtual machines. `kernel` and `unwritable_temporary_folder` are read only when something is wrong.
    """

    name: str = ""
    system: str = ""
    distribution: str = ""
    package_manager: str | None = None
    confinement: Literal["container", "job"] | None = None
    wsl: bool = False
    superuser: bool = False
    environment: dict[str, str] = {}
    loader: Loader | None = None
    other_loaders: tuple[Loader, ...] = ()
    drivers: tuple[Driver, ...] = ()
    installed_drivers: tuple[str, ...] = ()
    gpus: tuple[Gpu, ...] = ()
    nvidia_uvm: DeviceNode | None = None
    kernel_modules: tuple[str, ...] = ()
    family: str = "linux"
    address_space_limit: int | None = None
    distribution_id: str = ""
    distribution_version: str = ""
    container: str | None = None
    passed_through: tuple[str, ...] = ()
    kernel: Kernel | None = None
    unwritable_temporary_folder: str | None = None
