"""numba's traps."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numba.core import caching

import war_env
from war_env.compiling import kernel

HELPER = "from war_env.compiling import shared\n@shared\ndef rule():\n    return {}\n"
KERNEL = "from war_env.compiling import kernel\nfrom helper import rule\n@kernel\ndef run():\n    return rule()\n"


@pytest.mark.slow
def test_a_cached_kernel_follows_an_edit_to_its_helper(tmp_path):
    def result(value):
        (tmp_path / "helper.py").write_text(HELPER.format(value))
        code = "from loop import run; print(run(), len(run.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-B", "-c", code], cwd=tmp_path, text=True).split()

    (tmp_path / "loop.py").write_text(KERNEL)
    assert [result(1), result(1), result(2)] == [["1", "0"], ["1", "1"], ["2", "0"]]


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
