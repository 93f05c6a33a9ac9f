"""Threads and precision that suit the machine."""

import os
from pathlib import Path

import psutil

from ..model.deferred import torch


def use_threads(threads: int | None = None) -> int:
    """Sets PyTorch's threads if `threads` is given, and returns their number."""
    if threads is not None:
        torch.set_num_threads(threads)
    return torch.get_num_threads()


def threads_without_torch(threads: int | None = None) -> int:
    """`threads`, else the user's OMP_NUM_THREADS, else every core."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return threads or (int(asked) if asked.isdigit() else 0) or usable_cores()


def usable_cores() -> int:
    cores = psutil.cpu_count(logical=False) or 1
    return min(cores, len(os.sched_getaffinity(0))) if hasattr(os, "sched_getaffinity") else cores


def cpu_has_bf16() -> bool:
    """Without these instructions bf16 is emulated, and several times slower than fp32."""
    capabilities = torch.cpu.get_capabilities()
    return bool(capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def cpu_has_vnni() -> bool:
    """Whether int8 products are summed in 32 bits. Asked of Linux, so that an export needs no PyTorch; else False."""
    info = Path("/proc/cpuinfo")
    return info.exists() and not {"avx512_vnni", "avx_vnni"}.isdisjoint(info.read_text().split())


def best_precision(*, use_cpu: bool) -> str:
    if not use_cpu and torch.cuda.is_available():
        return "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    on_cpu = use_cpu or not torch.accelerator.is_available()
    return "bf16" if on_cpu and cpu_has_bf16() else "fp32"
