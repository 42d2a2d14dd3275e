"""Users' files get their own neighbours, and the command's seed."""

import importlib
import json
import multiprocessing
import pickle
import random
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pytest

import war_agents
from war_env import WarError

AT_THE_TOP = "import war_agents\nfrom {} import NAME\nagent = war_agents.load(NAME)\n"
LATE = (
    "import war_agents\ndef agent(positions):\n    import helper\n    return war_agents.load(helper.NAME)(positions)\n"
)
UNPICKLES = """import pathlib, pickle, war_agents
def unpickled():
    return war_agents.load(pickle.loads(pathlib.Path(__file__).with_name("model.pkl").read_bytes())())
"""
BOTH_FILES = r"`import helper` is ambiguous here, between (?=.*{}.helper\.py)(?=.*{}.helper\.py).* Rename one"
SAMPLER = """import random, numpy as np
def agent(positions):
    noise = np.random.random(positions.legal.shape) ** (1 + random.random() * np.arange(positions.spec.cards))
    return np.eye(positions.spec.cards)[(noise * positions.legal).argmax(axis=1)]
"""


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def files(texts):
        for name, text in texts.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)

    return files


@pytest.mark.parametrize("module", ["helper", "parts.helper"])
@pytest.mark.parametrize(("folder", "first"), [("a", "a/m.py:agent"), (".", "m:agent")])
def test_each_file_gets_its_own_helper(module, folder, first, write):
    for home, name in ((folder, "match"), ("b", "lowest")):
        write({f"{home}/m.py": AT_THE_TOP.format(module), f"{home}/{module.replace('.', '/')}.py": f"NAME = {name!r}"})
    write({f"{folder}/later.py": AT_THE_TOP.format(module)})
    theirs, ours = (
        war_agents.evaluate(*names, 500, cards=4)["results"][0]
        for names in ((first, "b/m.py:agent"), ("match", "lowest"))
    )
    assert theirs["score"] == ours["score"] > 0.6 and war_agents.load(f"{folder}/later.py:agent").name == "match"


def test_a_late_import_works_alone_and_is_refused_once_it_is_ambiguous(write):
    for home, name in (("a", "match"), ("b", "lowest")):
        write({f"{home}/m.py": LATE, f"{home}/helper.py": f"NAME = {name!r}"})
    assert war_agents.evaluate("a/m.py:agent", "match", 10, cards=4)["results"][0]["draws"] == 10
    with pytest.raises(WarError, match=BOTH_FILES.format("a", "b")):
        war_agents.evaluate("a/m.py:agent", "b/m.py:agent", 10, cards=4)


def test_a_pickle_finds_its_own_helper_at_the_top_of_the_file_and_is_refused_later(write):
    for home, name in (("a", "match"), ("b", "lowest")):
        write({f"{home}/helper.py": f"def name():\n    return {name!r}", f"{home}/model.pkl": "chelper\nname\n."})
        write({f"{home}/m.py": UNPICKLES + "early = unpickled()\nlate = lambda positions: unpickled()(positions)"})
    assert [war_agents.load(f"{home}/m.py:early").name for home in "aba"] == ["match", "lowest", "match"]
    with pytest.raises(WarError, match=BOTH_FILES.format("a", "b")):
        war_agents.evaluate("b/m.py:late", "match", 10, cards=4)


def test_a_file_keeps_its_helper_while_it_loads_another_agent(write):
    write({"a/helper.py": "NAME = 'match'", "b/helper.py": "NAME = 'lowest'", "b/m.py": AT_THE_TOP.format("helper")})
    nested = "import helper as before, war_agents\nother = war_agents.load('b/m.py:agent')\n"
    write({"a/m.py": nested + AT_THE_TOP.format("helper") + "import helper\nassert helper is before"})
    assert [war_agents.load(f"a/m.py:{name}").name for name in ("agent", "other")] == ["match", "lowest"]


@pytest.mark.parametrize("is_imported", [True, False])
def test_the_caller_and_an_agent_never_get_each_others_helper(is_imported, write, tmp_path, monkeypatch):
    write({"lib/helper.py": "NAME = 'lowest'", "a/helper.py": "NAME = 'stake'"})
    write({"a/m.py": AT_THE_TOP.format("helper")})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    if is_imported:
        importlib.import_module("helper")

    for _ in range(2):
        assert war_agents.load("a/m.py:agent").name == "stake"
        assert pickle.loads(b"chelper\nNAME\n.") == "lowest"


@pytest.mark.parametrize("stays_on_the_path", [True, False])
@pytest.mark.parametrize("code", ["agent = lambda positions: 0", AT_THE_TOP.format("helper")], ids=["unused", "used"])
def test_the_callers_helper_stays_imported(code, stays_on_the_path, write, tmp_path, monkeypatch):
    write({"lib/helper.py": "NAME = 'lowest'\nclass Kept: pass", "a/helper.py": "NAME = 'stake'", "a/m.py": code})
    write({"b/m.py": AT_THE_TOP.format("helper")})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    helper = importlib.import_module("helper")
    if not stays_on_the_path:
        sys.path.remove(str(tmp_path / "lib"))

    war_agents.load("a/m.py:agent")
    assert war_agents.load("b/m.py:agent").name == "lowest"  # It has none of its own.
    assert importlib.import_module("helper") is helper
    assert type(pickle.loads(pickle.dumps(helper.Kept()))) is helper.Kept


@pytest.mark.parametrize("is_imported", [True, False])
@pytest.mark.parametrize(
    "files",
    [
        {"a/m.py": LATE},
        {"a/m.py": "from parts.play import agent", "a/parts/play.py": LATE},
        {"a/m.py": LATE.replace("import helper", "import model as helper"), "a/model.py": "from helper import NAME"},
    ],
    ids=["in the file", "in a neighbour", "through a neighbour"],
)
def test_a_late_import_of_the_callers_name_is_refused_at_once(files, is_imported, write, tmp_path, monkeypatch):
    write({"lib/helper.py": "NAME = 'lowest'", "a/helper.py": "NAME = 'stake'", **files})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    if is_imported:
        importlib.import_module("helper")

    for _ in range(2):
        with pytest.raises(WarError, match=BOTH_FILES.format("a", "lib")):
            war_agents.load("a/m.py:agent")
    assert importlib.import_module("helper").NAME == "lowest"


def test_a_late_pickle_does_not_import_the_callers_helper(write, tmp_path, monkeypatch):
    write({"lib/helper.py": "", "a/helper.py": "", "a/model.pkl": "chelper\nname\n."})
    write({"a/m.py": UNPICKLES + "late = lambda positions: unpickled()(positions)"})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    with pytest.raises(WarError, match=BOTH_FILES.format("a", "lib")):
        war_agents.evaluate("a/m.py:late", "match", 10, cards=4)


def test_a_neighbour_replaces_no_installed_module_and_a_data_folder_hides_none(write, tmp_path, monkeypatch):
    write({"a/m.py": "import colorsys, numpy, installed\n" + AT_THE_TOP.format("names")})
    write({f"a/{name}.py": "1 / 0" for name in ("colorsys", "numpy", "installed")})
    write({"site-packages/installed.py": "", "lib/names.py": "NAME = 'stake'", "a/names/log.txt": ""})
    monkeypatch.syspath_prepend(tmp_path / "lib")
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert war_agents.load("a/m.py:agent").name == "stake"


def test_helpers_that_clash_on_paths_that_the_files_add_are_refused(write):
    for home, name in (("a", "match"), ("b", "lowest")):
        adds = f"import os, sys\nsys.path.insert(0, os.path.abspath('{home}/src'))\n"
        write({f"{home}/m.py": adds + AT_THE_TOP.format("helper"), f"{home}/src/helper.py": f"NAME = {name!r}"})
    assert war_agents.load("a/m.py:agent").name == "match"
    for _ in range(2):
        with pytest.raises(WarError, match=BOTH_FILES.format("a.src", "b.src")):
            war_agents.load("b/m.py:agent")


def test_a_process_that_an_agent_spawns_finds_its_helpers(write):
    write({"a/m.py": AT_THE_TOP.format("helper"), "a/helper.py": "NAME = 'stake'\ndef answer():\n    return 2"})
    war_agents.load("a/m.py:agent")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(sys.modules["helper"].answer).result() == 2


@pytest.mark.parametrize(
    "command", ["eval s.py:agent --against stake", "tournament s.py:agent stake", "exploit s.py:agent --quick"]
)
def test_the_seed_reaches_a_users_agent_and_the_callers_generators_are_left_alone(command, write, cli):
    write({"s.py": SAMPLER})
    results = []
    for seed in (1, 1, 2):
        random.random(), np.random.random()  # noqa: NPY002
        before = random.getstate(), np.random.get_state()  # noqa: NPY002
        results.append(json.loads(cli(*command.split(), "--cards", 3, "--games", 500, "--seed", seed, "--json").stdout))
        np.testing.assert_equal((random.getstate(), np.random.get_state()), before)  # noqa: NPY002
    assert results[0] == results[1] != results[2] | {"seed": 1}


def test_a_seeded_sampler_does_not_pass_as_exact(write):
    write({"s.py": SAMPLER})
    with pytest.raises(WarError, match="two different answers"):
        war_agents.exploit("s.py:agent", cards=3, exact=True)


@pytest.mark.slow
def test_the_seed_reaches_torch_when_a_users_file_is_the_first_to_import_it(write, war):
    write({"t.py": "import torch, war_agents\nprint(torch.rand(1).item())\nagent = war_agents.load('stake')"})
    first, second, other = (war("eval", "t.py:agent", "--games", 2, "--seed", seed).stderr for seed in (1, 1, 2))
    assert float(first) == float(second) != float(other)
