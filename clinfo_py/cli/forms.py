"""The form of a command's main result, as its flags and the suffix of --output choose it."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from ..errors import UsageError

if TYPE_CHECKING:
    from ..render.blocks import Block, Canvas
    from ..render.headline import Result

FileForm = Literal["json", "html", "markdown", "csv"]
Form = Literal[FileForm, "plain", "table"]

SUFFIX_FORMS: dict[str, FileForm] = {
    "json": "json",
    "html": "html",
    "htm": "html",
    "md": "markdown",
    "markdown": "markdown",
    "csv": "csv",
}
# The suffixes that name a form which --output does not write, and what to do instead.
INSTEAD = {
    "pdf ps eps": "Write FILE.html, and print that from a browser",
    "doc docx odt rtf ppt pptx odp tex rst adoc epub xhtml mht mhtml": "Write FILE.html or FILE.md",
    "xls xlsx xlsm ods numbers tsv parquet db sqlite": "Write FILE.csv, and open that",
    "png svg jpg jpeg gif webp bmp tif tiff": "Write FILE.html, or draw a sweep with `bench --plot FILE`",
    "xml junit": "Write FILE.json, or give `--junit FILE` to a command that has a verdict",
    "prom": "Give `--prometheus FILE` to check or stress",
    "yaml yml toml ini jsonl ndjson": "Write FILE.json",
    "gz tgz bz2 xz zst zip 7z tar": "Write the file, or standard output, and compress that",
}


def form_of_file(name: str) -> FileForm | None:
    """Return the form that a file's suffix names, if --output writes it."""
    return SUFFIX_FORMS.get(_suffix(name))


def chosen_form(flags: Sequence[Form], file: str) -> Form | None:
    """Return the form that the flags and the file's name ask for, or None if they leave it open."""
    if len(flags) > 1:
        raise UsageError(f"--{' and --'.join(flags)} exclude each other. Choose one.")
    suffix, named = _suffix(file), form_of_file(file)
    for suffixes, advice in INSTEAD.items():
        if suffix in suffixes.split():
            raise UsageError(f"--output {file!r} cannot be written: there is no .{suffix} form. {advice}.")
    if flags and named and flags[0] != named:
        other = "json" if flags[0] == "json" else "txt"
        raise UsageError(
            f"--{flags[0]} contradicts the .{suffix} of --output {file!r}. "
            f"Leave --{flags[0]} out, or name the file .{other}."
        )
    return flags[0] if flags else named


def file_text(
    form: FileForm, record: "Result", command: str, view: "Callable[[Canvas], Iterable[Block]]"
) -> str:
    """Return a command's result in a form that a suffix names. Only that form's code is imported."""
    if form == "json":
        from ..saved import to_json

        return to_json(record)
    if form == "html":
        from ..render.page.html import to_html

        return to_html(record, command)
    if form == "csv":
        from ..render.spreadsheet import spreadsheet

        return spreadsheet(record, command)
    from ..render.blocks import DOCUMENT
    from ..render.markdown import document

    return document(record, command, view(DOCUMENT))


def _suffix(name: str) -> str:
    _, dot, suffix = name.rpartition(".")
    return suffix.strip().lower() if dot else ""
