"""Changes to the whole process. A command owns its process, so they are made here, and never by the library."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from contextlib import suppress

import psutil

from modeling_gbm_mtl.runtime.hardware import usable_cores

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # From glibc's malloc.h.


def collect_garbage_seldom() -> None:
    """The libraries make millions of lasting objects, which need no collecting."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)


def keep_freed_memory() -> None:
    """glibc gives large blocks back to the system at once, and the next batch then pays a fault for each page.

    Measured on 130 long reviews: 5% less CPU time, and 7% less together with `keep_more_kernels`.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2**25)
        libc.mallopt(_M_TRIM_THRESHOLD, 2**30)


def keep_more_kernels() -> None:
    """oneDNN compiles a kernel for each shape, and its default cache is too small for a corpus of varied lengths."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "4096")


def import_spacy_alone() -> None:
    """spaCy imports PyTorch if it can, though its rules for splitting text have no use for it.

    Measured: an export starts 1.8 s of CPU time sooner without it, and takes 180 MB less.
    """
    if "torch" not in sys.modules:
        sys.modules["torch"] = None  # type: ignore[assignment]
        try:
            import spacy  # noqa: F401
        finally:
            del sys.modules["torch"]


def hide_library_progress_bars() -> None:
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")  # transformers reads it when it is imported.
    if transformers := sys.modules.get("transformers"):
        transformers.logging.disable_progress_bar()


def threads_under_launcher() -> int | None:
    """This process's share of the cores, where `accelerate launch` or `torchrun`, and not the user, left it one."""
    is_launched = "ACCELERATE_MIXED_PRECISION" in os.environ or "LOCAL_WORLD_SIZE" in os.environ
    if not is_launched or os.environ.get("OMP_NUM_THREADS") != "1":
        return None
    with suppress(psutil.Error):
        if "OMP_NUM_THREADS" in psutil.Process(os.getppid()).environ():
            return None
    return max(1, usable_cores() // int(os.environ.get("LOCAL_WORLD_SIZE", "1")))
