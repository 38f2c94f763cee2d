"""What the operating system knows about OpenCL and GPUs."""

from typing import Literal

from msgspec import Struct

DriverState = Literal[
    "loaded",
    "unread",  # registered where this loader does not look
    "unreadable",
    "empty",
    "missing",
    "missing-dependency",
    "unloadable",
    "not-a-driver",
    "no-platform",
    "passed-over",  # works when loaded directly, yet the loader left it out
    "broken",  # crashed, hung or returned an error; a finding tells which
]


class Loader(Struct, frozen=True):
    """An ICD loader. `variables` are those that it honours, and `folder` is where it looks without them.

    `problem` says why the system's loader, though present, could not be used. `preloaded` is a library that
    answers OpenCL's calls ahead of it.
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


class Driver(Struct, frozen=True):
    """One registration: an .icd file or a variable (`source`), and the text that it holds (`entry`)."""

    source: str
    entry: str
    state: DriverState = "loaded"
    detail: str = ""

    @property
    def library(self) -> str:
        return self.entry.strip().strip("\ufeff").partition("\n")[0].strip()

    @property
    def is_file(self) -> bool:
        return self.source.endswith(".icd")

    @property
    def name(self) -> str:
        return (self.source if self.is_file else self.library).rpartition("/")[2]


class DeviceNode(Struct, frozen=True):
    """A file in /dev, and whether this process may open it.

    `withheld` means that a device cgroup refuses it, which is how containers and jobs are kept to their GPUs.
    """

    path: str
    access: Literal["open", "denied", "withheld", "absent"]
    group: str | None = None


class Gpu(Struct, frozen=True):
    """A GPU that the kernel knows of, with the device nodes that a program must open to use it."""

    vendor: str
    address: str | None = None
    kernel_driver: str | None = None
    nodes: tuple[DeviceNode, ...] = ()
    integrated: bool = False

    @property
    def subject(self) -> str:
        """What a finding about it has as its subject."""
        return self.address or self.vendor

    @property
    def can_be_opened(self) -> bool:
        return bool(self.nodes) and all(node.access == "open" for node in self.nodes)


class Host(Struct, frozen=True):
    """The machine. `family` is linux, macos or windows, and `kernel_modules` are the loaded GPU drivers."""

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
