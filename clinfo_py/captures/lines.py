"""Undoes what terminals, mail programs, logs and web pages do to lines of text."""

import re
from collections import Counter
from itertools import islice

from ..errors import UsageError
from .margin import with_cuts_marked

MOST_LINES = 500_000
LONGEST_PREFIX = 120

_TERMINAL_CODE = re.compile(r"\x1b(?:\[[0-9;?]{0,40}[A-Za-z]|\][^\x07\x1b\n]{0,500}(?:\x07|\x1b\\)|\(B)")
_REPLACEMENTS = {
    "\r\r\n": "\n",
    "\r\n": "\n",
    "\r": "\n",
    "\N{NO-BREAK SPACE}": " ",
    "\N{NARROW NO-BREAK SPACE}": " ",
    "\N{ZERO WIDTH NO-BREAK SPACE}": "",
    "\N{ZERO WIDTH SPACE}": "",
    "&nbsp;": " ",
    "&lt;": "<",
    "&gt;": ">",
    "&quot;": '"',
}
# Markdown, HTML, a forum's and Jira's marks for code. They can share a line with the text.
_TAGS = (
    r"(?:</?(?:pre|code|br|p|details|blockquote) ?/?>|\[/?(?:code|quote)\]|\{(?:code|noformat)\}|```){1,4}+"
)
_MARKUP = re.compile(rf"^(?:```|~~~)[a-z-]*$|^{_TAGS}|{_TAGS}$", re.IGNORECASE | re.MULTILINE)
# How people point at a line or its value: in bold, or with an arrow.
_EMPHASIS = re.compile(r"(?:^|(?<=[ \t]{2}))\*\*([^*\n]++)\*\*$| <(?:--|==|- ).*", re.MULTILINE)
# Lines that every capture has. Whatever stands before them stands before every line.
_LANDMARK = re.compile(
    r"Number of (?:platforms|devices):?\s+\d|(?:Platform|Device) (?:Name|Vendor|Version):?\s"
    r"|Max compute units|#PLATFORMS|Platform #\d"
    r"|[+`]-- Device #\d|\[[^][/\n]{0,40}/[*\d]{1,5}\] |CL_PLATFORM_NAME\s"
)
_PROMPT = re.compile(r"(?:^|[\w~\])/\\] ?)[$#%>❯](?: |$)|^[$#%❯] |^\S{0,80}clinfo(?:\.exe)?(?: -\S+)*$")  # noqa: RUF001
# Stricter, since no driver's message may pass for one.
_COMMAND = re.compile(r"(?:[$❯]|(?:\(\S{1,40}\) )?\[?[\w.-]{1,40}@[^$#]{1,160}[$#]) [\w./]")  # noqa: RUF001
_ELISION = re.compile(
    r"[\[(<{ ]*(?:[.…⋮ ]{2,}|[…⋮]|[.… -]*(?:snip(?:ped)?|cut|truncated|omitted)[.… -]*)[\])>} ]*", re.I
)


def clean_lines(text: str) -> list[str]:
    """Return each line without colours, markup, quoting, a log's prefix or the spaces around it.

    The last is empty unless the text ends in the middle of a line.
    """
    if max(text.count("\n"), text.count("\r")) > MOST_LINES:
        raise UsageError(f"it has over {MOST_LINES:,} lines, which is too many for the output of clinfo")
    for old, new in _REPLACEMENTS.items():
        text = text.replace(old, new)
    text = _TERMINAL_CODE.sub("", text)
    if "cl\\_" in text:
        text = text.replace("\\_", "_")
    is_closed = text[-100:].rstrip(" ").endswith(("```", "</pre>", "</code>", "[/code]"))
    lines = [line.lstrip("> \t").removesuffix(" | |").rstrip() for line in with_cuts_marked(text.split("\n"))]
    text = _MARKUP.sub("", "\n".join(lines))
    if "**" in text or " <" in text:
        text = _EMPHASIS.sub(r"\1", text)
    lines = [line.strip() for line in text.split("\n")]
    if prefix := _common_prefix(lines):
        lines = [line[found.end() :] if (found := prefix.match(line)) else line for line in lines]
    return [*lines, ""] if is_closed else lines


def _common_prefix(lines: list[str]) -> re.Pattern[str] | None:
    """Return the pattern of what a log, pdsh or a numbered listing puts before each line, if anything."""
    landmarks = (found for line in lines if (found := _LANDMARK.search(line, 0, LONGEST_PREFIX)))
    prefixes = Counter(
        re.sub(r"\d+", "0", " ".join(found.string[: found.start()].split()))
        for found in islice(landmarks, 50)
    )
    if not (commonest := max(prefixes, key=lambda each: (prefixes[each], not each), default="")):
        return None
    # pdsh puts each node's own name there.
    if re.fullmatch(r"[\w.-]+:", commonest):
        return re.compile(r"[\w.-]++:\s*+")
    pattern = r"\s*+".join(re.escape(word).replace("0", r"\d++") for word in commonest.split())
    return re.compile(rf"{pattern}\s*+")


def is_prompt(line: str) -> bool:
    """Return whether a line is a shell's prompt, with or without a command."""
    return bool(_PROMPT.search(line[:200]))


def is_command(line: str) -> bool:
    """Return whether a line is surely a shell's prompt with a command, so that other output follows."""
    return bool(_COMMAND.match(line))


def is_elision(line: str) -> bool:
    """Return whether a line says that others were left out, as "..." and "[snip]" do."""
    return len(line) < 40 and bool(_ELISION.fullmatch(line))
