"""The manual's snippets: Python is run, settings are validated, and commands are parsed."""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest
import typer
import yaml
from pydantic import BaseModel
from support.runs import workspace  # noqa: F401

from orchestai.cli import app
from orchestai.core.settings import Settings
from orchestai.storage.settings import load_settings

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def blocks(page, language):
    """Each block, and whether it is marked as one that cannot run here."""
    return re.findall(rf"(?ms)^(<!-- not run: [^\n]+ -->\n)?```{language}\n(.*?)^```", page.read_text())


def having(language):
    return pytest.mark.parametrize(
        "page", [page for page in PAGES if blocks(page, language)], ids=lambda page: page.name
    )


def commands(group=None, path=()):
    for name, command in (group or typer.main.get_command(app)).commands.items():
        yield from commands(command, (*path, name)) if hasattr(command, "commands") else [((*path, name), command)]


@having("python")
def test_python_runs(page):
    for marked, code in blocks(page, "python"):
        compile(code, page.name, "exec")
        with Path("snippets.py").open("a") as file:
            file.write("" if marked else code)
    for folder in ("data/samples", "reports/data"):
        shutil.copytree(ROOT / folder, folder)
    runpy.run_path("snippets.py", run_name="snippets")


@having("yaml")
def test_settings_are_valid(page):
    for _, text in blocks(page, "yaml"):
        if (content := yaml.safe_load(text)).keys() & Settings.model_fields.keys():
            assert load_settings(content).model_fields_set >= content.keys()


@having("sh")
def test_commands_and_their_options_exist(page):
    known = dict(commands())
    for _, text in blocks(page, "sh"):
        for line in re.findall(r"(?m)^(?:\.venv/bin/)?orchestai (.*)", text.replace("\\\n", " ")):
            words = shlex.split(line, comments=True)
            command = known.get(tuple(words[:1])) or known[tuple(words[:2])]
            options = {option for parameter in command.params for option in parameter.opts}
            assert {word for word in words if re.match(r"--?[a-z]", word)} <= options, line


def keys(model):
    for name, field in model.model_fields.items():
        yield name
        if isinstance(field.default, BaseModel):
            yield from keys(type(field.default))


def test_every_command_and_setting_is_documented():
    reference = (ROOT / "docs/reference.md").read_text()
    assert [path for path, _ in commands() if not re.search(rf"`{path[0]}\b[^\n]*{''.join(path[1:])}", reference)] == []
    assert [name for name in keys(Settings) if not re.search(rf"[`. {{]{name}[`:.]", MANUAL)] == []
