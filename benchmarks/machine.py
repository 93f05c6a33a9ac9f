"""The hardware that a figure was measured on, and the table that reports it."""

import time
from collections.abc import Iterable, Sequence
from itertools import chain

import torch


def matmul_rate(device: str = "cpu", dtype: torch.dtype = torch.float32) -> float:
    """The best of some large multiplications, in operations a second."""
    size = 1024 if device == "cpu" else 8192
    a, b = torch.randn(2, size, size, device=device).to(dtype)
    multiply = torch._int_mm if dtype == torch.int8 else torch.mm
    # On a CPU, the time in which other programs had the core does not count.
    clock, threads = (time.process_time, torch.get_num_threads()) if device == "cpu" else (time.perf_counter, 1)
    seconds = []
    for _ in range(40):
        start = clock()
        multiply(a, b)[0, 0].item()  # Reading the result waits for a GPU.
        seconds.append((clock() - start) / threads)
    return 2 * size**3 / min(seconds)


def describe(device: str = "cpu") -> str:
    capabilities = torch.cpu.get_capabilities()
    extras = [name for name in ("avx2", "avx512_bf16", "amx_bf16", "avx_vnni", "avx512_vnni") if capabilities.get(name)]
    name = f"{capabilities['cpu_name']} ({', '.join(extras)}), {torch.get_num_threads()} threads"
    return (
        f"{name if device == 'cpu' else torch.cuda.get_device_name()}, {matmul_rate(device) / 1e9:.0f} GFLOP/s in fp32"
    )


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], device: str = "cpu") -> None:
    print(f"\n{describe(device)}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
