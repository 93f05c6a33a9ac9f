import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from modeling_gbm_mtl.runtime.workers import shared_out


@pytest.fixture
def three_threads():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    yield
    torch.set_num_threads(before)


def test_items_run_side_by_side_on_one_thread_each_and_the_process_keeps_its_own(three_threads):
    together = threading.Barrier(3, timeout=30)

    def work(item):
        together.wait()
        return item, torch.get_num_threads()

    assert list(shared_out(work, range(9))) == [(item, 1) for item in range(9)]
    with ThreadPoolExecutor(1) as later:
        assert torch.get_num_threads() == later.submit(torch.get_num_threads).result() == 3


def test_an_items_error_reaches_the_caller(three_threads):
    with pytest.raises(ZeroDivisionError):
        list(shared_out(lambda item: 1 / item, [2, 1, 0, 3]))
