"""The pages show the figures that `benchmarks/figures.json` holds, and each figure stands on one page."""

import importlib
import json
from collections import Counter

import pytest

from manual import PAGES, ROOT

FIGURES = json.loads((ROOT / "benchmarks/figures.json").read_text("utf-8"))
SOLVE = {"solve": {"tactic": {"two_cores": 20, "one_core": 30, "mb": 2500, "command": "run it", "processor": "Z80"}}}


@pytest.fixture
def benchmarks(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    return importlib.import_module


@pytest.fixture
def rewritten(benchmarks):
    return benchmarks("pages").rewritten


@pytest.fixture
def recording(benchmarks, monkeypatch, tmp_path):
    module = benchmarks("recording")
    monkeypatch.setattr(module, "FILE", tmp_path / "figures.json")
    monkeypatch.setattr("sys.argv", ["anywhere/speed.py", "--quick"])
    monkeypatch.setenv("RECORD_FIGURES", "1")
    module.FILE.write_text("{}")
    return module


@pytest.mark.parametrize("page", PAGES)
def test_a_page_agrees_with_the_data_file(page, rewritten):
    assert rewritten(PAGES[page], FIGURES)[0] == PAGES[page], "Run: python benchmarks/publish.py"


def test_only_the_readme_repeats_a_figure(rewritten):
    shown = Counter(cell for name, page in PAGES.items() if name != "README.md" for cell in rewritten(page, FIGURES)[1])
    assert [cell for cell, pages in shown.items() if pages > 1] == []
    assert {table for table, _, _ in shown} == set(FIGURES)


def test_stale_figures_are_rewritten(rewritten):
    mark = "<!-- figure: solve/tactic/mb; .1f; 1e3 -->"
    page, _ = rewritten(f"In 2 runs, 1,234.5{mark} GB.\n<!-- table: solve -->\n| 99 |\n<!-- end -->\nMore.\n", SOLVE)
    assert page.startswith(f"In 2 runs, 2.5{mark} GB.\n") and page.endswith("<!-- end -->\nMore.\n")
    assert "| 30.0 | 20.0 | 1.5× | 2500 |\n\n*From `run it`. Processor: Z80.*" in page and "99" not in page


@pytest.mark.parametrize(
    "page",
    [
        "1<!-- figure: solve/blitz/mb; .0f -->",
        "many<!-- figure: solve/tactic/mb; .0f -->",
        "<!-- table: unknown -->\n<!-- end -->",
        "<!-- table: solve -->\nProse.\n<!-- table: solve -->\n<!-- end -->",
    ],
)
def test_a_wrong_mark_is_refused(page, rewritten):
    with pytest.raises(LookupError):
        rewritten(page, SOLVE)


def test_rows_are_recorded_with_their_source(recording):
    recording.record("table", {"a": {"x": 1}, "b": {"x": 2}})
    recording.record("table", {"a": {"x": 3}}, timed=True)
    source = {"command": "python benchmarks/speed.py --quick"}
    a, b = {"x": 3, **source, "processor": recording.processor()}, {"x": 2, **source}
    assert recording.load(recording.FILE) == {"table": {"a": a, "b": b}}
    recording.record("table", {"b": {"x": 2}}, whole=True)
    assert recording.load(recording.FILE) == {"table": {"b": b}}


def test_a_trial_run_records_nothing(recording, monkeypatch):
    monkeypatch.delenv("RECORD_FIGURES")
    recording.record("table", {"a": {"x": 1}})
    assert recording.load(recording.FILE) == {}


def test_the_charts_are_drawn_from_the_data_file(benchmarks):
    charts, reader = benchmarks("charts"), benchmarks("reading").Reader(FIGURES)
    ends = [bar.get_x() + bar.get_width() for bar in charts.speed(reader).axes[0].patches]
    assert ends == pytest.approx([row["ratio"] for row in FIGURES["speed"].values()])
    labels = {text.get_text(): text.xy for text in charts.tradeoff(reader).axes[0].texts}
    row = "expert in tactic"
    assert labels["expert"] == (FIGURES["exploitability"][row]["value"], FIGURES["scores"][row]["mean"])
