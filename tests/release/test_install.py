"""The package works outside the checkout: from a wheel, from a git URL, and where nothing is writable."""

import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[2]
PACKAGES = ("war_env", "war_agents", "war_training", "war_app")
# Root may write anywhere, so a file stands in the way of each folder that Python or numba would make.
BLOCKED = ("HOME", "XDG_CACHE_HOME", "WAR_CACHE_DIR", "NUMBA_CACHE_DIR")


def run(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def wheel(folder):
    run(sys.executable, "-m", "build", "--outdir", folder / "dist", ROOT)  # an sdist, and the wheel from that
    return next((folder / "dist").glob("*.whl"))


def git_url(folder):
    """A repository of the checkout's files as they are now, committed or not."""
    for name in run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / "repo" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / "repo" / name)
    git = ("git", "-C", folder / "repo", "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for arguments in (("init", "-q"), ("add", "."), ("commit", "-qm", "All files", "--no-gpg-sign")):
        run(*git, *arguments)
    return f"git+{(folder / 'repo').as_uri()}"


def install(source, folder):
    """A new venv with only war-env of its own. It borrows the dependencies, which saves fetching torch again."""
    venv.create(folder / "venv")
    python = folder / "venv/bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-deps", source)
    (site,) = folder.glob("venv/lib/*/site-packages")
    # A folder named in a .pth file is not searched for more of them, so the checkout stays out of sight.
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return site


def make_read_only(site, folder):
    for package in PACKAGES:
        for path in [site / package, *(site / package).rglob("*/")]:
            if path.is_dir() and path.name != "__pycache__":
                shutil.rmtree(path / "__pycache__", ignore_errors=True)
                (path / "__pycache__").touch()
    (folder / "file").touch()
    return dict.fromkeys(BLOCKED, str(folder / "file/nothing"))


def use_the_template(war, there):
    """Copied out of the checkout, it trains, resumes, sweeps, reports and plays."""
    for file in (ROOT / "examples").glob("magnetic_*"):
        shutil.copy(file, there["cwd"])
    assert not re.search(r"from war_|war_\w+\._|self\._", (there["cwd"] / "magnetic_learner.py").read_text())
    small = ["--cards", 3, "--set", "checkpoints=10", "--set", "options.games=4", "--set"]
    for steps in (48, 96):
        run(war, "train", "magnetic_learner.yaml", "--out", "own", "--resume", *small, f"steps={steps}", **there)
    run(war, "sweep", "magnetic_study.yaml", "--out", "study", "--workers", 1, *small, "steps=48", **there)
    assert json.loads(run(war, "report", "own", "study", "--games", 10, "--json", **there))["runs"] == 6
    assert re.search("You (win|lose|draw)", run(war, "play", "--against", "own@best", input="1\n2\n3\n", **there))


@pytest.mark.parametrize(("source", "read_only"), [(wheel, False), (git_url, True)])
def test_an_install_trains_evaluates_and_serves(source, read_only, tmp_path):
    site, war = install(source(tmp_path), tmp_path), tmp_path / "venv/bin/war"
    environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    there = {"cwd": tmp_path, "env": environment | (make_read_only(site, tmp_path) if read_only else {})}
    code = f"import importlib.util as u; print(*(u.find_spec(name).origin for name in {PACKAGES}))"
    assert run(war.with_name("python"), "-c", code, **there).split() == [f"{site}/{p}/__init__.py" for p in PACKAGES]
    assert all((site / package / "py.typed").exists() for package in PACKAGES)

    trained = json.loads(run(war, "train", "blitz", "--out", "run", "--set", "steps=1", "--json", **there))
    assert (tmp_path / trained["agent"]).is_file()
    results = json.loads(run(war, "eval", "expert", "--against", "random", "--games", 200, "--json", **there))
    assert results["results"][0]["score"] > 0.7

    if not read_only:
        use_the_template(war, there)

    command = [war, "serve", "--port", "0", "--no-open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **there) as server:
        try:
            url = next(found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1:\d+/", line)))
            fetch = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
            assets = re.findall(r'(?:src|href)="/?([^"#]+)"', fetch(url, timeout=120).read().decode())
            assert any(asset.endswith(".js") for asset in assets)
            assert all(fetch(url + asset, timeout=120).read() for asset in assets)
        finally:
            server.terminate()
