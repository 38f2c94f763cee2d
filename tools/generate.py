"""Write the files that follow from the code: the man page and the JSON Schema."""

from pathlib import Path

from typer.main import get_command

from clinfo_py import __version__, saved
from clinfo_py.cli import app

ROOT = Path(__file__).parent.parent


def escaped(text):
    return text.replace("\\", "\\e").replace("-", "\\-").replace("'", "\\(aq").replace("`", "")


def paragraph(text):
    return "".join(f"\\&{escaped(sentence)}\n" for sentence in text.replace(". ", ".\n").splitlines())


def command_section(name, command):
    arguments = [each.metavar for each in command.params if each.param_type_name == "argument"]
    text = f'.SS "{" ".join([name, "[OPTIONS]", *arguments])}"\n{paragraph(command.help)}'
    for each in command.params:
        names = each.metavar if each.param_type_name == "argument" else ", ".join(sorted(each.opts, key=len))
        value = f" \\fI{each.metavar}\\fR" if each.metavar and each.param_type_name == "option" else ""
        default = f" The default is {each.default}." if isinstance(each.default, str) else ""
        text += f".TP\n\\fB{escaped(names)}\\fR{value}\n{paragraph(each.help + default)}"
    examples = "".join(f"{escaped(line)}\n" for line in command.epilog.splitlines()[2:])
    return f"{text}.PP\nExamples:\n.PP\n.nf\n{examples}.fi\n"


def generated():
    sections = "".join(command_section(*each) for each in get_command(app.build()).commands.items())
    template = (ROOT / "man/clinfo-py.1.in").read_text()
    return {
        ROOT / "man/clinfo-py.1": template.replace("@COMMANDS@\n", sections).replace(
            "@VERSION@", __version__
        ),
        ROOT / "clinfo_py/report/schema.json": saved.schema(),
    }


if __name__ == "__main__":
    for path, text in generated().items():
        path.write_text(text)
