"""Turns compilers' logs, which each driver words in its own way, into entries."""

import re
from collections.abc import Callable

from msgspec.structs import replace

from ..report.builds import LogEntry, LogSeverity

Locate = Callable[[str, int], tuple[str, int]]

SEVERITIES: dict[str, LogSeverity] = {
    **dict.fromkeys(("error", "fatal error", "catastrophic error", "fatal"), "error"),
    "warning": "warning",
    "note": "note",
    **dict.fromkeys(("remark", "info"), "info"),
}
SEVERITY = rf"(?P<severity>(?i:{'|'.join(SEVERITIES)}))"
PLACE = r"(?P<file>\S.{0,4096}?):(?P<line>[0-9]{1,9})(?::(?P<column>[0-9]{1,9}))?"
FORMS = [
    re.compile(form)
    for form in (
        # PoCL, which also tells where a macro was defined.
        rf"{SEVERITY}: {PLACE}(?: <Spelling=.*?>)?: (?P<message>.*)",
        # Clang, in most drivers.
        rf"{PLACE}: {SEVERITY}: ?(?P<message>.*)",
        # AMD's older compiler.
        rf'"(?P<file>.+?)", line (?P<line>[0-9]{{1,9}}): {SEVERITY}: (?P<message>.*)',
        # NVIDIA's assembler, whose lines are not the source's.
        rf"ptxas (?:[^;]*; )?{SEVERITY} *: (?P<message>.*)",
        rf"(?:(?:clang|lld|ld\.lld|\(0\)) ?: )?{SEVERITY} ?: *(?P<message>.*)",
    )
]
INCLUDER = re.compile(rf"In file included from {PLACE}:")
# The lines that clang prints under a message: the source and a caret, with or without a line's number.
CARET = re.compile(r"[ ~]*\^[ ~]*")
NUMBERED = re.compile(r" *[0-9]* \|(?: .*)?")
# Errors of linkers and assemblers, which have no severity.
UNMARKED_ERROR = re.compile(
    r"Cannot find symbol |JIT session error: |Invalid build option|Unrecognized build options"
    r"|Error in processing command line|Unknown build option|Error parsing value of "
    r"|.{0,99}Unresolved external reference|Recursion detected in function"
)
# What a driver says of every build, and ptxas's figures, which NVIDIA's driver may cut within a word.
ROUTINE = re.compile(
    r"(?:Compilation|Linking|Device build) (?:started|done|failed)|Done\.|Options used by backend compiler:.*"
    r"|Failed to build device program|Device .* failed to build the program|Error\(s\) while linking: *"
    r"|Error executing LLVM compilation action\.|[0-9]+ (?:warning|error)s?(?: and .*)? generated\."
    r"|(?:remark: )?<unknown>:0:0: .*|Kernel \".*\" was (?:not|successfully) vectorized.*"
    r"|ptxas (?:info| +\.).*|(?:p|pt|ptx|ptxa|ptxas *(?:i|in|inf)?)|\s*[0-9]+ bytes stack frame.*"
    r"|\(\): Warning: Function .* is a kernel, so overriding noinline.*"
)


def parse_log(log: str, locate: Locate) -> tuple[LogEntry, ...]:
    """Return all that a log says. `locate` gives the user's file and line for those that it names."""
    lines = [each for each in re.split(r"\r?\n", log.replace("\0", "")) if each.strip()]
    entries: list[tuple[LogEntry, list[str]]] = []
    includers: list[str] = []
    for text, following in zip(lines, [*lines[1:], ""], strict=False):
        is_excerpt = CARET.fullmatch(following) or NUMBERED.fullmatch(text) or text[0].isspace()
        if entries and not entries[-1][0].is_routine and (is_excerpt or CARET.fullmatch(text)):
            entries[-1][1].append(text.expandtabs())
        elif found := INCLUDER.fullmatch(text):
            includers.append("{}:{}".format(*locate(found["file"], int(found["line"]))))
        else:
            entries.append((_entry(text, tuple(includers), locate), []))
            includers.clear()
    return tuple(replace(entry, excerpt="\n".join(excerpt)) for entry, excerpt in entries)


def _entry(text: str, includers: tuple[str, ...], locate: Locate) -> LogEntry:
    if ROUTINE.fullmatch(text):
        return LogEntry("info", text, is_routine=True)
    if not (found := next(filter(None, (form.fullmatch(text) for form in FORMS)), None)):
        return LogEntry("error" if UNMARKED_ERROR.match(text) else "info", text.expandtabs())
    parts = found.groupdict()
    return LogEntry(
        SEVERITIES[parts["severity"].lower()],
        parts["message"].expandtabs(),
        *(locate(parts["file"], int(parts["line"])) if "file" in parts else ("", 0)),
        int(parts.get("column") or 0),
        included_from=includers,
    )
