"""The README's and the docs' code samples and quick commands work, and the reference is complete."""

import inspect
import re
import shlex
import shutil
import tomllib

import pytest
import typer
from ruamel.yaml import YAML

import reference
import war_agents
import war_env
import war_training
from api_page import PUBLIC
from manual import PAGES, ROOT, blocks
from war_app.cli import app
from war_training.config.model import Config
from war_training.learners.registry import SHIPPED
from war_training.sweeps.schema import Sweep

# These wait for a person, or read what a long command makes. The other tests run them.
ONLY_PARSED = ("play", "serve", "report")
SCRIPTS = {"python training/train.py": "war train", "python training/evaluate.py": "war eval"}
SOURCE = ("war_env", "agents", "training", "app", "configs", "examples", "benchmarks", "scripts")
# test_guide.py runs the guide's examples, in their order.
BESIDE_THE_GUIDE = [page for page in PAGES if not page.startswith("docs/guide/")]


def commands(page, language):
    text = "".join(blocks(page, language))
    for script, command in SCRIPTS.items():
        text = text.replace(script, command)
    return [line for line in text.splitlines() if line.startswith("war ")]


def arguments_of(line):
    """Those after `war`, without a comment or a redirection."""
    return shlex.split(line.partition(" > ")[0], comments=True)[1:]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in BESIDE_THE_GUIDE if blocks(page, "python")])
def test_the_python_samples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        exec(compile(block, page, "exec"), names)
    assert any(name in names for name in ("war_env", "war_agents", "war_training"))


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page, "sh|shell")])
def test_every_command_has_real_flags(page):
    for name, *arguments in map(arguments_of, commands(page, "sh|shell")):
        assert typer.main.get_command(app).commands[name].make_context(name, arguments).params


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in BESIDE_THE_GUIDE if commands(page, "sh")])
def test_the_commands_run(page, cli, tmp_path):
    """Training gets a tiny budget. A command for a cluster, or whose comment says how long it takes, is left out."""
    shutil.copytree(ROOT / "configs", tmp_path / "configs")
    for line in commands(page, "sh"):
        name, *arguments = arguments_of(line)
        if name not in ONLY_PARSED and "--scheduler" not in line and "takes" not in line.partition("#")[2]:
            extra = {"train": ["--set", "steps=20"], "sweep": ["--dry-run"]}.get(name, [])
            result = cli(name, *arguments, *extra)
            assert result.returncode == 0 and result.stdout, f"{line}\n{result.stderr}"


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in BESIDE_THE_GUIDE if blocks(page, "yaml")])
def test_the_configs_are_valid(page, cli, tmp_path):
    for text in blocks(page, "yaml"):
        if keys := YAML(typ="safe").load(text):
            (tmp_path / "sample.yaml").write_text(text)
            result = cli("sweep" if "base" in keys else "train", "sample.yaml", "--dry-run")
            assert result.returncode == 0, result.stderr


@pytest.mark.parametrize("name", reference.PAGES)
def test_the_reference_is_current(name):
    assert PAGES[f"docs/reference/{name}"] == reference.PAGES[name](), "Run: make reference"


def test_the_reference_has_every_public_name_as_plain_markdown():
    page = PAGES["docs/reference/api.md"]
    packages = (war_env, war_agents, war_training)
    names = [f"{package.__name__}.{name}" for package in packages for name in package.__all__]
    assert sorted(re.findall(r'<a id="(\S+)">', page)) == sorted(names)
    assert not re.search(r"^(:::|\w+:$)", page, re.MULTILINE), "A docstring has an unknown section."


@pytest.mark.parametrize("name", PUBLIC)
def test_public_names_have_docstrings(name):
    members = vars(PUBLIC[name]).items() if inspect.isclass(PUBLIC[name]) else ()
    methods = [m for key, m in members if key[0] != "_" and (inspect.isfunction(m) or isinstance(m, property))]
    assert all(inspect.getdoc(thing) for thing in (PUBLIC[name], *methods))


def test_every_config_key_is_documented():
    """The page leaves out a key that has no description."""
    resolved = Config(steps=1).model_dump()
    keys = [f"{name}.{key}" for name, value in resolved.items() if isinstance(value, dict) for key in value]
    keys += [key for kind in SHIPPED.values() if kind.section == "sb3" for key in kind.Settings.model_fields]
    wanted = {*keys, *(name for name, value in resolved.items() if not isinstance(value, dict)), *Sweep.model_fields}
    page = PAGES["docs/reference/config.md"]
    assert {key for key in wanted - {"opponents.random"} if f"`{key}`" not in page} == set()


@pytest.mark.parametrize("name", ["README.md", "CHANGELOG.md", "CONTRIBUTING.md"])
def test_links_from_outside_the_site_lead_to_a_file_and_a_heading(name):
    """`make docs` checks the site's own."""
    links = re.findall(r"\]\((?!https:)([^)#]+)#?([^)]*)", (ROOT / name).read_text("utf-8"))
    assert links and [path for path, _ in links if not (ROOT / path).exists()] == []
    for path, anchor in links:
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[path], re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_readme_and_the_index_link_to_every_page():
    pages = [page.removeprefix("docs/") for page in PAGES if page.count("/") == 2]
    assert [page for page in pages if f"](docs/{page})" not in PAGES["README.md"]] == []
    assert [page for page in pages if f"]({page})" not in PAGES["docs/index.md"]] == []


def test_the_source_names_only_pages_that_exist():
    files = [path for folder in SOURCE for path in ROOT.glob(f"{folder}/**/*") if path.suffix in (".py", ".yaml")]
    named = {page for path in files for page in re.findall(r"docs/[\w/-]+\.md", path.read_text("utf-8"))}
    assert named and named <= set(PAGES)


def test_the_map_names_only_files_that_exist_and_every_subpackage():
    """A path starts from the checkout, or from the folder in its section's heading."""
    for section in re.split(r"^(?=#)", PAGES["docs/reference/architecture.md"], flags=re.MULTILINE):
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
