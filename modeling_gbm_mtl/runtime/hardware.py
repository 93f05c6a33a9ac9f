"""Threads and precision that suit the machine."""

import ctypes
import os
import platform
from contextlib import suppress
from pathlib import Path

import psutil

from ..model.deferred import torch

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def use_threads(threads: int | None = None) -> int:
    """Set PyTorch's threads: `threads`, else the user's OMP_NUM_THREADS, else this process's share of the cores."""
    if threads is None and _launcher_chose_one_thread():
        threads = max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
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


def _launcher_chose_one_thread() -> bool:
    """`accelerate launch` and `torchrun` set OMP_NUM_THREADS=1 where the user set nothing."""
    is_launched = "ACCELERATE_MIXED_PRECISION" in os.environ or "LOCAL_WORLD_SIZE" in os.environ
    if not is_launched or os.environ.get("OMP_NUM_THREADS") != "1":
        return False
    with suppress(psutil.Error):
        launcher = psutil.Process(os.getppid())
        asked = any("threads" in word and "per" in word for word in launcher.cmdline())
        return not asked and "OMP_NUM_THREADS" not in launcher.environ()
    return True


def keep_freed_memory() -> None:
    """glibc gives large blocks back to the system at once, and the next batch then pays a fault for each page."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)


def keep_more_kernels() -> None:
    """oneDNN compiles a kernel for each shape, and its default cache is too small for a corpus of varied lengths."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "4096")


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
