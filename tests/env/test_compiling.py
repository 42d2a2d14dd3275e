"""numba's traps."""

import errno
import importlib
import multiprocessing
import os
import signal
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import numpy as np
import pytest
from llvmlite.binding.executionengine import ExecutionEngine
from numba.core import caching

import war_agents
import war_env
from war_env._util import compiling
from war_env._util.compiling import kernel
from war_env._util.threads import over_rows

FILES = {
    "constants.py": "import numpy as np\nMOST, WON, TABLE = {}, {}, np.array([{}])\n",
    "helper.py": "from constants import WON\nfrom war_env._util.compiling import jitable\n"
    "@jitable\ndef rule(won=WON):\n    return {3} * won\n",
    "loop.py": "import constants\nfrom constants import TABLE\nfrom helper import rule\n"
    "from war_env._util.compiling import kernel\n@kernel\ndef run():\n    return rule() * constants.MOST * TABLE[0]\n",
}


def test_a_cached_kernel_follows_an_edit_to_a_helper_or_to_any_constant(tmp_path, monkeypatch):
    def result(*values):
        """As in a new process."""
        for name, text in FILES.items():
            if name != "loop.py" or not (tmp_path / name).exists():
                (tmp_path / name).write_text(text.format(*values))
            sys.modules.pop(name.removesuffix(".py"), None)
        monkeypatch.setattr(compiling, "_sources", {})
        run = importlib.import_module("loop").run
        return run(), len(run.stats.cache_hits)

    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    edits = [(1, 1, 1, 1), (1, 1, 1, 1), (2, 1, 1, 1), (1, 3, 1, 1), (1, 1, 5, 1), (1, 1, 1, 7)]
    assert [result(*values) for values in edits] == [(1, 0), (1, 1), (2, 0), (3, 0), (5, 0), (7, 0)]


def test_the_private_names_that_we_use_are_still_there(fresh_kernel):
    """Each is in _util/compiling.py. Setting one that numba has renamed would raise nothing, and do nothing."""
    assert isinstance(numba.njit(lambda: 0)._cache, caching.NullCache)
    assert {"load_overload", "save_overload", "flush"} <= set(dir(caching.FunctionCache))
    compiled = fresh_kernel()
    assert compiled(1) == 2 and isinstance(compiled._cache, compiling._OptionalCache)
    assert not compiled.overloads[(numba.int64,)].target_context.enable_nrt


def test_kernels_work_where_no_folder_is_writable(monkeypatch):
    def refuse(self):
        raise PermissionError

    monkeypatch.setattr(caching._CacheLocator, "ensure_cache_path", refuse)
    compiled = kernel(lambda x: x + 1)
    assert compiled(1) == 2 and compiled.stats.cache_path is None


def large_step(_=None):
    return war_env.batch("blitz", 20_000, seed=0).step(np.ones((20_000, 2), int)).observation.sum()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_large_batches_survive_threads_and_forks(monkeypatch):
    monkeypatch.setenv("WAR_THREADS", "2")
    expected = large_step()
    with ThreadPoolExecutor(3) as threads:
        assert set(threads.map(large_step, range(6))) == {expected}
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(large_step).get(60) == expected


@pytest.fixture
def fresh_kernel(tmp_path, monkeypatch):
    """Makes a kernel as a new process would, with its cache in `tmp_path`."""
    monkeypatch.setattr("numba.config.CACHE_DIR", str(tmp_path))

    def make():
        def double(x):
            return x + x

        return kernel(double)

    return make


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:40], lambda _: b"\0" * 100])
def test_a_damaged_cache_is_compiled_anew_and_mended(suffix, damage, fresh_kernel, tmp_path):
    assert fresh_kernel()(1) == 2
    (file,) = tmp_path.rglob(f"*.{suffix}")
    file.write_bytes(damage(file.read_bytes()))
    rebuilt, later = fresh_kernel(), fresh_kernel()
    assert rebuilt(2) == 4 and later(3) == 6 and later.stats.cache_hits


def test_cached_code_for_other_arguments_is_not_run(fresh_kernel, tmp_path):
    compiled = fresh_kernel()
    assert (compiled(1), compiled(0.25)) == (2, 0.5)
    for_integers, for_floats = sorted(tmp_path.rglob("*.nbc"))
    for_floats.write_bytes(for_integers.read_bytes())
    assert fresh_kernel()(0.25) == 0.5


def test_kernels_work_on_a_full_disk(fresh_kernel, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(caching.IndexDataCacheFile, "_open_for_write", full)
    assert fresh_kernel()(1) == 2


def test_ctrl_c_waits_until_llvm_is_done(fresh_kernel, monkeypatch):
    """An interrupt inside llvmlite's callbacks is swallowed, and can leave a buffer with two owners."""
    fresh_kernel()(1)
    find = ExecutionEngine._find_module_ptr

    def interrupted(*arguments):
        signal.raise_signal(signal.SIGINT)
        return find(*arguments)

    compiled, before = fresh_kernel(), signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(ExecutionEngine, "_find_module_ptr", interrupted)
            compiled(1)
    finally:
        signal.signal(signal.SIGINT, before)
    assert compiled(1) == 2


def test_no_thread_outlives_an_interrupted_step(monkeypatch):
    monkeypatch.setenv("WAR_THREADS", "2")
    finished = []

    def work(start, stop):
        if not start:
            raise KeyboardInterrupt
        time.sleep(0.2)
        finished.append(stop)

    with pytest.raises(KeyboardInterrupt):
        over_rows(work, 20_000)
    assert finished == [20_000]


@pytest.mark.slow
def test_running_without_the_compiler_is_refused(war):
    result = war("simulate", "--games", 1, NUMBA_DISABLE_JIT="1")
    assert result.returncode == 2 and result.stderr.count("\n") == 1 and "NUMBA_DISABLE_JIT" in result.stderr


@pytest.mark.slow
def test_the_packages_work_from_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "code.zip", "w") as archive:
        for folder in (Path(package.__file__).parent for package in (war_env, war_agents)):
            for file in (file for file in folder.rglob("*") if "__pycache__" not in file.parts):
                archive.write(file, file.relative_to(folder.parent))
    code = (
        "import sys; sys.path.insert(0, 'code.zip'); import war_agents\n"
        "print(war_agents.__file__, war_agents.evaluate('expert', 'lowest', 20, game='blitz', players=3)['results'])"
    )
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path)}
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment, text=True)
    assert printed.startswith("code.zip") and "'wins': 20" in printed
