"""`war report` takes someone else's curves from a CSV file."""

import csv

import numpy as np
import pytest

from war_env import Spec, WarError
from war_training import report
from war_training.reports import curve_files, drawing
from war_training.reports.curve_files import read_curves
from war_training.reports.curves import Curves

HEAD = "name,seed,steps,exploitability\n"
CLEAN = HEAD + "Zoé,0,1000,0.5\nZoé,0,2000000,0.125\nZoé,1,1000,0.75\nZoé,1,2000000,0.25\n"


def read(content, folder, notes=None):
    (folder / "curves.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    return read_curves(folder / "curves.csv", None, "steps", [] if notes is None else notes)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r"),
        "sep=;\n" + CLEAN.replace(",", ";").replace(".", ",").replace("2000000", "2.000.000").replace("1000", "1.000"),
        CLEAN.replace(",", ";").replace(".", ",").replace("2000000", "2,00E+06").replace("1000", "1\u00a0000"),
        CLEAN.replace("2000000", '"2,000,000"').replace("1000", "1000.0").replace("0.125", "12.5%"),
        "Our results,,,\n\n" + CLEAN.replace("name,seed", " Name , SEED").replace("\n", ",,\n") + ",,,,,\n",
        "".join(f"{number},{line},x\n" for number, line in enumerate(CLEAN.splitlines())),
        CLEAN + "Zoé,1,1500,\nZoé,1,1000,0.75\n",
    ],
)
def test_a_file_as_spreadsheets_save_it_gives_the_same_curves(content, tmp_path):
    (curves,) = read(content, tmp_path)
    assert curves.name == "Zoé"
    assert [point[:3] for point in curves.curves["exploitability"]] == [(1000, 2, 0.625), (2_000_000, 2, 0.1875)]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no heading"),
        (HEAD, "no row"),
        (b"PK\3\4\0\0\0\x08", "not a text file"),
        (CLEAN.replace("steps", "step"), "0 columns called steps"),
        (CLEAN.replace("name", "seed,name"), "2 columns called seed"),
        (HEAD + "a,0,1000,0,5\n", "line 2 has 5 cells"),
        (HEAD + '"a,0,1000,0.5\nb,0,1000,0.5\n', "close each quote"),
        (HEAD + "a,0,1.500,0.5\n", "line 2: steps must be a whole number"),
        (HEAD + "a,0,1.000,0.5\n", "line 2: steps must be a whole number"),
        (HEAD + "a,0,1,#N/A\n", "line 2: exploitability must be a number"),
        (HEAD + "a,0,1,-0.1\n", "from 0 up"),
        (HEAD + 'a,0,1,"0,5"\na,0,2,1.125\n', "line 3: exploitability"),
        (HEAD + "a,0,1,0.5\n,0,2,0.5\n", "line 3 has no name"),
        (HEAD + "a,0,1,0.5\na,0,1,0.6\n", "line 3: 'a' has another exploitability"),
        (HEAD + "a,0,1,0.5\na,1,2,0.6\n", "no range of steps in common"),
    ],
)
def test_what_is_wrong_or_in_doubt_is_named(content, message, tmp_path):
    with pytest.raises(WarError, match=rf"(?=.*curves\.csv).*{message}"):
        read(content, tmp_path)


def test_a_figure_that_the_game_rules_out_is_refused(tmp_path):
    (tmp_path / "curves.csv").write_text(CLEAN + "Total,2,4002000,1.625\n", "utf-8")
    with pytest.raises(WarError, match=r"line 6: an exploitability is at most 1 .* row of totals"):
        read_curves(tmp_path / "curves.csv", Spec.of(), "bids", [])


def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(curve_files, "MAX_CURVES_BYTES", len(HEAD))
    with pytest.raises(WarError, match="Keep fewer steps"):
        read(CLEAN, tmp_path)


def test_seeds_that_were_measured_at_other_steps_are_averaged_at_the_same_ones(tmp_path):
    notes = []
    (curves,) = read(HEAD + "a,0,0,1\na,0,100,0\na,1,10,0.5\na,1,50,0.5\na,1,110,0.5\n", tmp_path, notes)
    assert [point[:3] for point in curves.curves["exploitability"]] == [(10, 2, 0.7), (100, 2, 0.25)]
    assert "from 10 to 100" in notes[0]


@pytest.mark.parametrize(
    ("seeds", "spread", "lines", "bands"), [(1, 0, 1, 0), (3, 0.1, 4, 0), (8, 0.1, 1, 1), (8, 9, 9, 0)]
)
def test_few_seeds_are_drawn_one_by_one_and_no_band_fills_the_page(seeds, spread, lines, bands):
    by_seed = [[{"steps": 1, "exploitability": 1e-3 * np.exp(spread * seed / 8)}] for seed in range(seeds)]
    (axes,) = drawing.exploitability([Curves("a", by_seed, "steps", None, "")], None).axes
    assert (len(axes.lines), len(axes.collections)) == (lines, bands)


@pytest.mark.parametrize("with_runs", [False, True])
def test_the_curves_are_reported_as_text_beside_any_runs(with_runs, unbroken, tmp_path, monkeypatch):
    monkeypatch.setattr(drawing, "as_files", lambda _: {"png": b"", "pdf": b""})
    (tmp_path / "theirs.csv").write_text(CLEAN.replace("Zoé", "=<b>"))
    runs = [unbroken()] if with_runs else []
    result = report([*runs, tmp_path / "theirs.csv"], tmp_path / "out", games=0)
    assert (result["runs"], result["settings"]) == (2 + len(runs), 1 + len(runs))
    page = (tmp_path / "out/index.html").read_text("utf-8")
    assert "=&lt;b&gt;" in page and "0.1875" in page and page.count("<h2>") == 1
    rows = csv.DictReader((tmp_path / "out/curves.csv").read_text("utf-8").splitlines())
    assert [row["mean"] for row in rows if row["setting"] == "'=<b>"] == ["0.625", "0.1875"]


def test_curves_are_refused_where_their_game_is_in_doubt_or_they_would_be_replaced(samples, unbroken, tmp_path):
    (tmp_path / "theirs.csv").write_text(CLEAN, "utf-8")
    with pytest.raises(WarError, match="which game"):
        report([unbroken(), samples / "stored-34ca081/runs", tmp_path / "theirs.csv"], tmp_path / "out")
    (tmp_path / "report.json").write_text('{"format": 1, "files": ["theirs.csv"]}')
    with pytest.raises(WarError, match="report's folder"):
        report(tmp_path / "theirs.csv", tmp_path)
