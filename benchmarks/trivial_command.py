"""The least that a typer program with commands can be."""

import json
from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer()


def show_version(is_wanted: bool):
    if is_wanted:
        print("1.0")
        raise typer.Exit


@app.callback()
def root(version: Annotated[bool, typer.Option("--version", callback=show_version)] = False):
    """Do little."""


@app.command()
def diff(old: str, new: str):
    """Compare two JSON files."""
    print(json.loads(Path(old).read_bytes()) == json.loads(Path(new).read_bytes()))


app(prog_name="clinfo-py")
