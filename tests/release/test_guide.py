"""The guide's examples run in their order, its story holds, and its notebook follows it."""

import json
import re
import shlex
import subprocess
import sys
import urllib.request

import nbformat
import pytest

import guide
import war_agents
from guide import TUTORIAL, code_cells
from manual import PAGES


def kinds_of_output(cells):
    return [[output.output_type for output in cell.outputs] for cell in cells]


def opponents_offered(command, folder):
    """The names that the browser's menu has for Blitz, when the server is started by `command`."""
    arguments = [sys.executable, "-m", "war_app", *shlex.split(command)[1:], "--port", "0", "--no-open"]
    with subprocess.Popen(arguments, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1:\d+/", line)))
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            menu = json.load(fetch(f"{url}api/opponents?game=blitz", timeout=120))
            return [opponent["name"] for opponent in menu["opponents"] if not opponent["refusal"]]
        finally:
            server.terminate()


def test_the_stored_notebook_was_run_in_order_and_has_no_paths():
    notebook = nbformat.read(TUTORIAL, 4)
    nbformat.validate(notebook)
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1)), "Run: make tutorial"
    outputs = [output for cell in cells for output in cell.outputs]
    assert {output.get("name") or ",".join(output.data) for output in outputs} == {"stdout", "image/png"}
    assert not re.search(r"(?<![\w.])(/|[A-Z]:\\)\w", "".join(output.get("text", "") for output in outputs))


def test_the_notebook_follows_the_guide_and_both_show_the_same_results():
    stored = nbformat.read(TUTORIAL, 4)
    assert [cell.source for cell in stored.cells] == [cell.source for cell in guide.notebook().cells], "Run: make guide"
    assert [path for path, content in guide.pages_and_pictures(stored) if path.read_bytes() != content] == []
    assert all(guide.EXAMPLE.search(chapter.read_text("utf-8")) for chapter in guide.CHAPTERS)


def test_it_uses_only_the_public_interface():
    code = "\n".join(cell.source for cell in code_cells(guide.notebook()))
    names = set(re.findall(r"war_\w+\.\w+", code))
    assert names and {name for name in names if f'id="{name}"' not in PAGES["docs/reference/api.md"]} == set()
    assert not re.search(r"from war_|\._[a-z]", code)


def scores(agent):
    return {match["opponent"]: match["score"] for match in war_agents.evaluate(agent, game="blitz")["results"]}


def exploitability(agent):
    return war_agents.exploit(agent, game="blitz")["exploitability"]


@pytest.mark.slow
def test_the_examples_run_and_the_story_holds(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.chdir(tmp_path)
    notebook = guide.notebook()
    guide.run(notebook, tmp_path)
    cells = code_cells(notebook)
    assert kinds_of_output(cells) == kinds_of_output(code_cells(nbformat.read(TUTORIAL, 4))), "Run: make guide"
    assert cells[0].outputs[0].text.endswith("You win, 3 to 1.\n")

    # PPO beats every heuristic, and those that never randomise in almost every game.
    first = scores("runs/first")
    assert min(first.values()) > 0.53
    assert min(score for name, score in first.items() if name not in ("random", "stake")) > 0.9
    # It has the best mean score, yet it doesn't beat the expert, and its counter takes it apart.
    ranked = war_agents.tournament(["runs/first", "expert", "match", "one-up", "random"])
    assert ranked["ranking"][0]["agent"] == "runs/first" and ranked["scores"][0][1] < 0.52
    assert exploitability("runs/first") > 0.9
    # The next agent holds, and pays for that against the heuristics.
    assert exploitability("runs/safe") < 0.02
    assert sum(scores("runs/safe").values()) < 0.75 * sum(first.values())
    # The reader's own agent and learners fall on either side of random play.
    assert scores("pounce.py:agent")["random"] > 0.53
    assert exploitability("runs/bonus") < exploitability("random") < exploitability("pounce.py:agent")
    assert exploitability("runs/no-bonus") > 0.9

    (command,) = re.findall(r"^war serve --against.*", PAGES["docs/guide/6-agent.md"], re.MULTILINE)
    assert opponents_offered(command, tmp_path)[1:3] == ["first", "safe"]
