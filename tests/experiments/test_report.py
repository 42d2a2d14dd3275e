import csv
import json
import os
import shutil
import subprocess
import sys
from html.parser import HTMLParser

import pytest
from PIL import Image

import war_agents
from war_env import WarError
from war_training import report, train
from war_training.config.text import as_yaml
from war_training.reports import csv_files, drawing
from war_training.reports.cross_play import CrossPlay
from war_training.reports.runs import find_groups
from war_training.runs.run_folder import stored_config

NAMES = ['<script>alert("x")<b> & $\\frac$', "=HYPERLINK(A1);@x", "_試験 é"]


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.links += [value for name, value in attrs if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def copied(source, folder, metrics=None, **keys):
    shutil.copytree(source, folder)
    (folder / "config.yaml").write_text(as_yaml(stored_config(source).resolved() | keys))
    if metrics:
        (folder / "metrics.csv").write_text(metrics)


@pytest.fixture(scope="module")
def written(tmp_path_factory, unbroken):
    root = tmp_path_factory.mktemp("report")
    for seed, score in enumerate([0.5, 0.6, 0.7]):
        metrics = f"steps,cpu_seconds,score_vs_random,exploitability,-1+1\n800,2,{score},{seed / 10},-1\n"
        copied(unbroken(), root / "runs" / NAMES[0] / f"seed-{seed}", metrics, seed=seed)
    copied(unbroken("self-play"), root / "runs" / NAMES[1])
    copied(unbroken(), root / "runs" / NAMES[2], opponents={"<i>.py:agent": 1})
    copied(unbroken(), root / "runs/<u>unfinished", steps=1600)
    result = report([root / "runs", root / "runs" / NAMES[1]], root / "out", games=300)
    return root / "out", result


@pytest.fixture
def undrawn(monkeypatch):
    """Drawing takes most of a report's time."""
    monkeypatch.setattr(drawing, "as_files", lambda _: {"png": b"", "pdf": b""})


def test_the_page_stands_alone_with_its_figures_beside_it(written):
    out, result = written
    assert (result["runs"], result["settings"]) == (6, 4)
    links = Page(out / "index.html").links
    assert len(links) == 4 and all(link.startswith("data:image/png") for link in links)
    for name in ("learning", "exploitability", "cross-play", "openings"):
        with Image.open(out / f"{name}.png") as image:
            assert len(image.getcolors(10**6)) > 20
        pdf = (out / f"{name}.pdf").read_bytes()
        assert pdf.startswith(b"%PDF") and b"/FontFile2" in pdf and b"/Type3" not in pdf  # Journals refuse Type 3.


def test_users_text_stays_text_on_the_page(written):
    page = Page(written[0] / "index.html")
    assert page.tags.isdisjoint({"script", "b", "i", "u"})
    assert all(name in page.text for name in [*NAMES, "<i>.py:agent", "<u>unfinished is unfinished"])


def test_users_text_cannot_become_a_formula(written):
    for name in csv_files.COLUMNS:
        cells = {cell for row in rows_of(written[0] / name) for cell in row.values()}
        assert "'=HYPERLINK(A1),@x" in cells
        for cell in cells:
            assert ";" not in cell
            assert not cell.startswith(("=", "+", "-", "@")) or float(cell) < 0


@pytest.mark.parametrize("text", ["+1", "-1", "@a", "\t=1", "\r=1", "  =1"])
def test_every_start_of_a_formula_is_quoted(text):
    assert csv_files.as_csv("ranking.csv", [(text, -1.5)]).decode().splitlines()[1][0] == "'"


def test_curves_have_students_interval_over_seeds(written):
    rows = [row for row in rows_of(written[0] / "curves.csv") if row["metric"] == "score_vs_random"]
    (row,) = (row for row in rows if row["setting"] == NAMES[0])
    margin = 4.302653 * 0.1 / 3**0.5
    assert [float(row[key]) for key in ("seeds", "mean", "low", "high")] == pytest.approx(
        [3, 0.6, 0.6 - margin, 0.6 + margin]
    )
    assert {row["low"] for row in rows if row["setting"] == NAMES[2]} == {""}


def test_cross_play_and_openings_are_the_agents_own(written, unbroken):
    scores = {(r["agent"], r["opponent"]): float(r["score"]) for r in rows_of(written[0] / "cross-play.csv")}
    assert all(score + scores[other, agent] == pytest.approx(1) for (agent, other), score in scores.items())
    expected = war_agents.evaluate(unbroken(), "nash", 3000)["results"][0]["score"]
    assert scores[NAMES[0], "nash"] == pytest.approx(expected, abs=0.08)
    mix = [float(r["probability"]) for r in rows_of(written[0] / "openings.csv") if r["agent"] == "equilibrium"]
    assert mix == pytest.approx(war_agents.solve("blitz", cards=4)["opening"]["1"])


@pytest.mark.slow
def test_other_games_get_their_own_sections_and_nothing_long_starts(tiny, tmp_path, monkeypatch, cli):
    for name, game in [("a", {"name": "tactic", "cards": 9}), ("b", {"name": "blitz", "players": 4})]:
        train(tiny(game=game, steps=1), tmp_path / name, quiet=True)
    monkeypatch.setattr("war_agents.solvers.nash.solved", lambda *_: pytest.fail("it started to solve"))
    result = cli("report", "a", "b", "--games", 20, "--json")
    assert "Playing 20 games" in result.stderr
    assert "war solve --game tactic --players 2 --cards 9" in json.loads(result.stdout)["notes"][0]
    assert {"openings.png", "cross-play-2.png"} <= {path.name for path in (tmp_path / "report").iterdir()}


@pytest.mark.usefixtures("undrawn")
def test_damaged_and_repeated_runs_are_noted_and_an_old_report_is_replaced(written, unbroken, tmp_path):
    out = shutil.copytree(written[0], tmp_path / "out")
    (out / "mine.txt").write_text("kept")
    copied(unbroken(), tmp_path / "runs/a")
    copied(unbroken(), tmp_path / "runs/b")
    copied(unbroken(), tmp_path / "runs/c", "steps;seconds\n1;2\n", seed=1)
    copied(unbroken(), tmp_path / "runs/d", seed=2)
    (tmp_path / "runs/d/agent.safetensors").write_bytes(b"cut")
    result = report(tmp_path / "runs", out, games=0)
    assert result["runs"] == 2
    for note, words in zip(result["notes"], ["repeats", "not the table", "is damaged"], strict=True):
        assert words in note
    assert not (out / "cross-play.png").exists() and (out / "mine.txt").exists()


def test_wrong_folders_are_refused(unbroken, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    for folder, out, message in [
        (tmp_path / "gone", tmp_path / "out", "There is no folder"),
        (tmp_path, tmp_path / "out", "holds no runs"),
        (unbroken(), tmp_path, "holds no report"),
    ]:
        with pytest.raises(WarError, match=message):
            report(folder, out)
    assert [path.name for path in tmp_path.iterdir()] == ["index.html"]


@pytest.mark.slow
def test_the_stored_sweep_is_reported_without_torch(samples, tmp_path):
    shutil.copy(samples / "report.json", tmp_path)
    script = (
        "import sys, war_training; result = war_training.report(*sys.argv[1:], games=10)\n"
        "print(result['runs'], result['notes'], 'torch' in sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, samples / "search", tmp_path], text=True)
    assert printed.strip() == "2 [] False"


@pytest.mark.usefixtures("undrawn")
def test_a_sweep_that_was_stored_under_a_presets_former_name_is_reported(samples, tmp_path):
    result = report(samples / "former-preset/sweep", tmp_path, games=0)
    assert (result["runs"], result["notes"]) == (1, [])
    reported = {(row["setting"], row["finished"], row["steps"]) for row in rows_of(tmp_path / "runs.csv")}
    assert reported == {("blitz-expert-3_ppo.epochs=1", "True", "60")}


def last_exploitability(out):
    return [row for row in rows_of(out / "curves.csv") if row["metric"] == "exploitability"][-1]


@pytest.mark.parametrize("cut", [1, 18, 60])
@pytest.mark.usefixtures("undrawn")
def test_a_cut_table_of_metrics_gives_the_checkpoints_figure_or_a_note(cut, unbroken, tmp_path):
    run, true = shutil.copytree(unbroken(), tmp_path / "run"), rows_of(unbroken() / "metrics.csv")
    os.truncate(run / "metrics.csv", (run / "metrics.csv").stat().st_size - cut)
    assert report(run, tmp_path / "out", games=0)["notes"] == []
    assert last_exploitability(tmp_path / "out")["mean"] == true[-1]["exploitability"]
    (run / "checkpoint.safetensors").unlink()
    assert "may be cut" in report(run, tmp_path / "out", games=0)["notes"][0]
    assert last_exploitability(tmp_path / "out")["mean"] == true[-2]["exploitability"]


def test_metrics_that_are_not_the_checkpoints_are_noted(written):
    assert sum("not its checkpoint's" in note for note in written[1]["notes"]) == 3


def test_bands_stay_within_what_a_figure_can_be(written):
    rows = [row for row in rows_of(written[0] / "curves.csv") if row["setting"] == NAMES[0]]
    assert [row["low"] for row in rows if row["metric"] == "exploitability"] == ["0.0"]
    assert "(0.0000 to 0.3484)" in Page(written[0] / "index.html").text


@pytest.mark.usefixtures("undrawn")
def test_a_report_replaces_no_file_that_it_did_not_write(unbroken, tmp_path):
    report(unbroken(), tmp_path, games=0)
    (tmp_path / "ranking.csv").write_text("mine")
    with pytest.raises(WarError, match=r"ranking\.csv is not from the earlier report"):
        report(unbroken(), tmp_path, games=5)
    (tmp_path / "report.json").write_text('{"format": 2, "files": []}')
    with pytest.raises(WarError, match="later release"):
        report(unbroken(), tmp_path, games=0)
    assert (tmp_path / "ranking.csv").read_text() == "mine"


def tournament_of(scores, games=1000, reach=0.03):
    intervals = [[score and [score - reach, score + reach] for score in row] for row in scores]
    return {"games": games, "scores": scores, "intervals": intervals}


def test_cross_play_says_who_can_be_told_apart_by_games_and_by_seeds():
    def table(*close_scores):
        rounds = [tournament_of([[None, s, 0.9], [1 - s, None, 0.8], [0.1, 0.2, None]]) for s in close_scores]
        return CrossPlay.of(["a", "b", "c"], rounds, 0)

    for scores, level in [([0.52], ["b"]), ([0.55], []), ([0.52] * 4, []), ([0.75, 0.45, 0.6], ["b"])]:
        assert table(*scores).ranking[0]["level_with"] == level
    assert table(0.55).interval(0, 1) == pytest.approx((0.52, 0.58))
    assert table(0.75, 0.45, 0.6).interval(0, 1) == pytest.approx((0.6 - 0.3726, 0.6 + 0.3726), abs=1e-4)
    first, _, last = table(0.7).ranking
    assert first["interval"] == [0, 0] and last["interval"] == pytest.approx([-0.86, -0.74], abs=0.015)


def test_the_files_give_cross_play_and_ratings_their_intervals(written):
    for name, column in (("cross-play.csv", "score"), ("ranking.csv", "rating")):
        rows = rows_of(written[0] / name)
        assert all(float(row["low"]) <= float(row[column]) <= float(row["high"]) for row in rows)
        assert any(float(row["low"]) < float(row["high"]) for row in rows)
    assert {row["level"] for row in rows_of(written[0] / "cross-play.csv")} == {"True", "False"}


@pytest.mark.slow
@pytest.mark.parametrize("scale", [1, 100])
def test_charts_keep_kinds_of_step_apart_label_their_ticks_and_show_random(scale, unbroken, tiny, tmp_path):
    train(tiny("nash-value", game={"name": "blitz", "cards": 4}), tmp_path / "value", quiet=True)
    copied(
        unbroken(), tmp_path / "long", f"steps,cpu_seconds,score_vs_random\n{800 * scale},1,0.5\n", steps=800 * scale
    )
    groups = find_groups([tmp_path, unbroken("self-play")], [])
    curves, chart = drawing.learning(groups), drawing.exploitability(groups, 0.25)
    by_unit = {axes.get_xlabel(): len(axes.lines) for axes in curves.axes if axes.get_title() == "score vs random"}
    assert by_unit == {"bids": 2, "gradient steps": 1}
    assert {axes.get_xlabel() for axes in chart.axes} == {"CPU seconds of training", "bids", "gradient steps"}
    assert [0.25, 0.25] in [list(line.get_ydata()) for line in chart.axes[0].lines]
    for figure in (curves, chart, drawing.exploitability(groups[-1:], None)):
        figure.draw_without_rendering()
        for axis in (axis for axes in figure.axes for axis in (axes.xaxis, axes.yaxis)):
            low, high = axis.get_view_interval()
            assert len({t.label1.get_text() for t in axis.get_major_ticks() if low <= t.get_loc() <= high} - {""}) >= 2


@pytest.mark.slow
def test_agents_that_read_the_history_are_reported_too(tmp_path, unbroken, tiny):
    train(tiny(network={"layers": [8], "inputs": "history"}), tmp_path / "history", quiet=True)
    report([tmp_path / "history", unbroken("recurrent-ppo")], tmp_path / "out", games=20)
    assert len({row["agent"] for row in rows_of(tmp_path / "out/openings.csv")} - {"equilibrium"}) == 2
    assert len({row["agent"] for row in rows_of(tmp_path / "out/cross-play.csv")} - {"random", "nash"}) == 2
