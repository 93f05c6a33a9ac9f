"""The hardware that a figure was measured on, and the table that reports it."""

import time
from collections.abc import Iterable, Sequence
from itertools import chain

import torch


def matmul_rate(*, tries: int = 40) -> float:
    """The best of some large multiplications, in operations a second."""
    size = 1024
    a, b = torch.randn(2, size, size)
    seconds = []
    for _ in range(tries):
        start = time.process_time()  # The time in which other programs had the core does not count.
        torch.mm(a, b)
        seconds.append((time.process_time() - start) / torch.get_num_threads())
    return 2 * size**3 / min(seconds)


def describe() -> str:
    capabilities = torch.cpu.get_capabilities()
    extras = [name for name in ("avx2", "avx512_bf16", "amx_bf16", "avx_vnni", "avx512_vnni") if capabilities.get(name)]
    name = f"{capabilities['cpu_name']} ({', '.join(extras)}), {torch.get_num_threads()} threads"
    return f"{name}, {matmul_rate() / 1e9:.0f} GFLOP/s in fp32"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{describe()}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
