"""Finds the folders in a path that name a person, on any machine, and replaces them.

A path alone does not tell whether /home/physics/ann/lib belongs to "physics" or to "ann". So below a folder
of homes, every name is hidden down to the first that is known to be software's.
"""

import re
from typing import NamedTuple

# Folders whose children are users' homes, and those whose children often belong to users.
HOMES = r"homes?[0-9$]*|homedirs?|[a-z]+[_-]?homes?|users?[0-9$]*|u[0-9]?|people|staff|students?"
WORK_AREAS = r"[a-z_-]*scratch[0-9]*|work(?:space)?[0-9]*|data[0-9]*|projects?|media|lustre|gpfs|nfs|tmp"
SYSTEM = re.compile(r"/(?:usr(?!/home|/people)|opt(?!/home)|etc|sys|proc|dev|lib(?:32|64)?|nix|snap)/")
WINDOWS_SYSTEM = re.compile(r"/+(?:Windows|Program Files[^/]*|ProgramData)/", re.IGNORECASE)
SOFTWARE = re.compile(
    r"(?i)\..*|.*\.(?:so[0-9.]*|icd|dll|dylib|json|cl|py|txt|log|xml|prom)|lib(?:32|64|exec)?|s?bin|etc|opt|usr"
    r"|local|run|var|dev|dri|sys|proc|tmp|x86_64.*|aarch64.*|drivers?|shared|common|public"
    r"|share|include|src|build|install|cache|apps?|software|sw|modules|envs?|venv|vendors|appdata|ubuntu"
    r"|(?:opencl|pocl|cuda|rocm|nvidia|amd|intel|oneapi|mesa|oclgrind|spack|python|clinfo|site-packages"
    r"|(?:ana|mini)?conda|miniforge|(?:micro)?mamba)[0-9.]*(?:[-_](?:[0-9.]+|py|cache|build|install))*"
)
# Levels between the homes and a user: a domain, an initial, a number, or a class of users.
GROUPING = re.compile(rf"[A-Z][A-Z0-9.-]+|.|[0-9]+|local|ad|.+\.(?:com|org|net|edu|gov|local|lan)|{HOMES}")
NAME = r"""[^/\\\s:;,'"`()<>]+"""
POSIX_PATH = rf"(?:/{{1,4}}{NAME}(?:\\+{NAME})*)+"
# A name on Windows may hold spaces, apostrophes and brackets.
WINDOWS_WORD = r"""[^/\\\s:;"<>|?*]+"""
WINDOWS_FOLDER = rf"{WINDOWS_WORD}(?: {WINDOWS_WORD}){{0,5}}"
WINDOWS_USERS = (
    r"(?:(?:\b[A-Za-z]:[/\\]+|/mnt/[a-z]/|\\{1,4})(?i:Users|Documents and Settings|DOCUME~1)"
    r"|/(?=Users/\w+ \w+/)Users)"
)
# At the end of a path, only words with capitals are taken for the rest of the name.
LAST_NAME = rf"{NAME}(?:'{NAME})?(?: [A-Z]{NAME}){{0,3}}"
WINDOWS_HOME = rf"{WINDOWS_USERS}[/\\]+({WINDOWS_FOLDER}(?=[/\\])|{LAST_NAME})"
WINDOWS_PATH = rf"(?<![\w\\])([A-Za-z]:|\\\\[\w.-]+)((?:\\+{WINDOWS_FOLDER}(?=\\))*\\+{NAME})"
PERSONAL = re.compile(rf"{WINDOWS_HOME}|(?<![\w~])~([^\W\d][\w.@\\-]*)|(~?{POSIX_PATH})")
# OneDrive names a folder after the user's employer.
EMPLOYER = re.compile(rf"(?<=[/\\]OneDrive - ){WINDOWS_FOLDER}")
HIDDEN_LEVELS = 3


class Redacted(NamedTuple):
    """`owners` are names of users. `suspects` are names of folders that may be users'."""

    text: str
    owners: set[str]
    suspects: set[str]


def is_software_folder(name: str) -> bool:
    return bool(SOFTWARE.fullmatch(name))


def redact_paths(text: str) -> Redacted:
    """Return the text with ~ or <user> for each user's folder, and the names that were removed."""
    owners: set[str] = set()
    suspects: set[str] = set()

    def substitute(found: re.Match[str]) -> str:
        if name := found[1] or found[2]:
            owners.add(name)
            return "~"
        path = found[3]
        return path if path.startswith("~") or SYSTEM.match(path) else _redact_path(path, owners, suspects)

    def substitute_on_windows(found: re.Match[str]) -> str:
        """Hide a file server's name, and treat the folders on a drive or a share as those of any system."""
        start, path = found[1] if found[1].endswith(":") else "\\\\<host>", found[2].replace("\\", "/")
        if WINDOWS_SYSTEM.match(path):
            return start + found[2]
        # Below a folder of its own, so that \home\ann does not become ~ in the middle of the path.
        redacted = _redact_path(f"/.{path}", owners, suspects).removeprefix("/.")
        return start + (found[2] if redacted == path else redacted.replace("/", "\\"))

    text = PERSONAL.sub(substitute, EMPLOYER.sub("<private>", text))
    return Redacted(re.sub(WINDOWS_PATH, substitute_on_windows, text), owners, suspects)


def _redact_path(path: str, owners: set[str], suspects: set[str]) -> str:
    parts = re.split("/+", path)
    folders = range(len(parts) - 1)
    homes = [index for index in folders if re.fullmatch(HOMES, parts[index], re.IGNORECASE)]
    areas = [index for index in folders if re.fullmatch(WORK_AREAS, parts[index], re.IGNORECASE)]
    if not homes and not areas:
        return path
    root = (homes or areas)[0]
    if parts[root - 1 : root + 1] == ["run", "user"]:
        return "/".join([*parts[: root + 1], "<user>", *parts[root + 2 :]])
    while not homes and root + 1 in areas:
        root += 1
    user = root + 1
    while (
        user + 1 < len(parts) and GROUPING.fullmatch(parts[user]) and not is_software_folder(parts[user + 1])
    ):
        user += 1
    if not homes and is_software_folder(parts[user]):
        return path
    (owners if homes else suspects).add(parts[user].rstrip("."))
    rest = parts[user + 1 :]
    for index, name in enumerate(rest[:HIDDEN_LEVELS]):
        if is_software_folder(name.rstrip(".")):
            break
        rest[index] = "<private>"
    start = ["~"] if root == 1 and parts[root] in {"home", "Users"} else [*parts[: root + 1], "<user>"]
    return "/".join([*start, *rest])
