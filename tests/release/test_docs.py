"""The README's and the docs' code samples and quick commands work, and the reference is complete."""

import inspect
import re
import shlex
import tomllib
from pathlib import Path

import pytest
import typer
from ruamel.yaml import YAML

import api_page
import war_agents
import war_env
import war_training
from api_page import PUBLIC
from war_app.cli import app
from war_training.config.loading import preset_names
from war_training.config.model import Config
from war_training.learners.registry import SHIPPED

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path.read_text("utf-8") for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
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


def test_the_reference_is_current():
    assert PAGES["api.md"] == api_page.page(), "Run: make api"


def test_the_reference_has_every_public_name_as_plain_markdown():
    packages = (war_env, war_agents, war_training)
    names = [f"{package.__name__}.{name}" for package in packages for name in package.__all__]
    assert sorted(re.findall(r'<a id="(\S+)">', PAGES["api.md"])) == sorted(names)
    assert not re.search(r"^(:::|\w+:$)", PAGES["api.md"], re.MULTILINE), "A docstring has an unknown section."


@pytest.mark.parametrize("name", PUBLIC)
def test_public_names_have_docstrings(name):
    members = vars(PUBLIC[name]).items() if inspect.isclass(PUBLIC[name]) else ()
    methods = [m for key, m in members if key[0] != "_" and (inspect.isfunction(m) or isinstance(m, property))]
    assert all(inspect.getdoc(thing) for thing in (PUBLIC[name], *methods))


def test_every_config_key_and_preset_is_documented():
    resolved = Config(steps=1).model_dump()
    keys = [f"{name}.{key}" for name, value in resolved.items() if isinstance(value, dict) for key in value]
    keys += [key for kind in SHIPPED.values() if kind.section == "sb3" for key in kind.Settings.model_fields]
    wanted = {*keys, *(name for name, value in resolved.items() if not isinstance(value, dict)), *preset_names()}
    assert {key for key in wanted - {"opponents.random"} if f"`{key}`" not in PAGES["training.md"]} == set()


def test_the_readme_links_to_files_that_exist():
    links = re.findall(r"\]\((?!https:)([^)#]+)", PAGES["README.md"])
    assert links and [link for link in links if not (ROOT / link).exists()] == []
    assert {f"docs/{page}" for page in PAGES if page not in ("README.md", "index.md")} <= set(links)


def test_the_map_names_only_files_that_exist_and_every_subpackage():
    """A path starts from the checkout, or from the folder in its section's heading."""
    for section in re.split(r"^(?=#)", PAGES["architecture.md"], flags=re.MULTILINE):
        heading = re.match(r"### .*`(.+/)`", section)
        folder = ROOT / heading[1] if heading else ROOT
        paths = re.findall(r"`(\w[\w/]*(?:/|\.(?:py|js|json|md)))`", section)
        assert [path for path in paths if not (folder / path).exists() and not (ROOT / path).exists()] == []
        if heading:
            inside = {f"{file.parent.name}/" for file in folder.glob("*/__init__.py")}
            assert inside and inside <= set(paths)


def test_the_citation_is_of_this_release():
    citation = YAML(typ="safe").load(ROOT / "CITATION.cff")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    assert (citation["version"], citation["license"]) == (project["version"], project["license"])
