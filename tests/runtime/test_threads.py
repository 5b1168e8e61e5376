import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import ThreadpoolController

from sumparts.runtime import blas
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.pool import Pool


def blas_threads(_=None):
    return {lib["num_threads"] for lib in ThreadpoolController().select(user_api="blas").info()}


@pytest.fixture
def three_blas_threads():
    """Set as an environment variable sets it, so that no living thread owns the limit."""
    limit = blas._for_the_process(lambda: ThreadpoolController().limit(limits=3, user_api="blas"))
    yield
    blas._for_the_process(limit.restore_original_limits)


def test_the_limit_holds_until_the_last_trainer_ends(three_blas_threads):
    first, second, before = serial_blas(), serial_blas(), blas_threads()
    assert 3 in before  # a BLAS with a limit for each thread, such as FAISS's, keeps its own
    with ThreadPoolExecutor(1) as one, ThreadPoolExecutor(1) as other, Pool(2) as pool:
        one.submit(first.__enter__).result()
        other.submit(second.__enter__).result()
        one.submit(first.__exit__, None, None, None).result()
        assert [other.submit(blas_threads).result(), *pool.run(blas_threads, "ab")] == [{1}] * 3
        other.submit(second.__exit__, None, None, None).result()
        assert blas_threads() == before


def test_accelerate_is_switched_in_each_thread(monkeypatch):
    class Accelerate(threading.local):
        mode = 0

        def BLASGetThreading(self):
            return self.mode

        def BLASSetThreading(self, mode):
            self.mode = mode

    library = Accelerate()
    monkeypatch.setattr(blas, "_accelerate", lambda: library)
    with Pool(2) as pool, serial_blas():
        assert [library.mode, *pool.run(lambda _: library.mode, "ab")] == [1, 1, 1]
    assert library.mode == 0


def test_a_pool_keeps_order_passes_errors_on_and_leaves_no_thread():
    before = set(threading.enumerate())
    with Pool(3) as pool:
        assert pool.run(abs, range(0, -50, -1)) == list(range(50))
        with pytest.raises(ZeroDivisionError):
            pool.run(lambda n: 1 / n, range(-5, 50))
    assert set(threading.enumerate()) <= before


def test_run_raises_the_earliest_error_and_begins_nothing_after_one():
    begun, later_failed = [], threading.Event()

    def fail(number):
        begun.append(number)
        if number:
            later_failed.set()
        later_failed.wait()
        raise IndexError(number)

    with Pool(2) as pool, pytest.raises(IndexError, match="0"):
        pool.run(fail, range(9))
    assert sorted(begun) == [0, 1]


def test_training_in_a_thread_that_outlives_main():
    script = """
import threading
from sumparts import SumModel

def train():
    threading.main_thread().join()
    one, two = (SumModel([list("abcdef")] * 50, vector_size=4, workers=n) for n in (1, 2))
    print((one.wv.vectors == two.wv.vectors).all())

threading.Thread(target=train).start()
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "True\n", done.stderr
