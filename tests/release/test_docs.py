"""The README's and the docs' code samples and quick commands work, and the reference is complete."""

import inspect
import re
import shlex
from pathlib import Path

import pytest
import typer

import war_agents
import war_env
import war_training
from war_app.cli import app
from war_training.config.loading import preset_names
from war_training.config.model import Config
from war_training.learners.finding import shipped

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
PUBLIC = {f"{p.__name__}.{name}": getattr(p, name) for p in (war_env, war_agents, war_training) for name in p.__all__}
# These wait for a person, or read what a long command makes. The other tests run them.
ONLY_PARSED = ("play", "serve", "report")


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines() if line.startswith("war ")]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    assert any(name in names for name in ("war_env", "war_agents", "war_training"))


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)])
def test_the_commands_run(page, cli):
    """Training gets a tiny budget. A command for a cluster, or whose comment says how long it takes, is only parsed."""
    for line in commands(page):
        _, name, *arguments = shlex.split(line, comments=True)
        typer.main.get_command(app).commands[name].make_context(name, arguments[:])
        if name not in ONLY_PARSED and "--scheduler" not in line and "takes" not in line.partition("#")[2]:
            extra = {"train": ["--set", "steps=20"], "sweep": ["--dry-run"]}.get(name, [])
            result = cli(name, *arguments, *extra)
            assert result.returncode == 0 and result.stdout, f"{line}\n{result.stderr}"


def test_the_reference_lists_exactly_the_public_names():
    assert set(re.findall(r"^::: (\S+)", PAGES["api.md"], re.MULTILINE)) == set(PUBLIC)


@pytest.mark.parametrize("name", PUBLIC)
def test_public_names_have_docstrings(name):
    members = vars(PUBLIC[name]).items() if inspect.isclass(PUBLIC[name]) else ()
    methods = [m for key, m in members if key[0] != "_" and (inspect.isfunction(m) or isinstance(m, property))]
    assert all(inspect.getdoc(thing) for thing in (PUBLIC[name], *methods))


def test_every_config_key_and_preset_is_documented():
    resolved = Config(steps=1).model_dump()
    keys = [f"{name}.{key}" for name, value in resolved.items() if isinstance(value, dict) for key in value]
    keys += [key for kind in shipped().values() if kind.section == "sb3" for key in kind.Settings.model_fields]
    wanted = {*keys, *(name for name, value in resolved.items() if not isinstance(value, dict)), *preset_names()}
    assert {key for key in wanted - {"opponents.random"} if f"`{key}`" not in PAGES["training.md"]} == set()


def test_the_readme_links_to_files_that_exist():
    links = re.findall(r"\]\((?!https:)([^)#]+)", PAGES["README.md"])
    assert links and [link for link in links if not (ROOT / link).exists()] == []
    assert {f"docs/{page}" for page in PAGES if page not in ("README.md", "index.md")} <= set(links)
