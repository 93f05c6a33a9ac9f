"""The user's Hugging Face cache, into which models are downloaded and unpacked."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from ..model.errors import UsageError

_CAUSES = {
    errno.ENOSPC: "its disk is full",
    errno.EDQUOT: "your quota on its disk is used up",
    errno.EROFS: "its disk is read-only",
    errno.EACCES: "you may not write there",
}


@contextmanager
def filling_cache() -> Iterator[None]:
    """Names a fault of the cache's disk, which would otherwise pass for one of the Hub or of the model."""
    try:
        yield
    except Exception as error:
        if (cause := _disk_fault(error)) is None:
            raise
        from huggingface_hub.constants import HF_HOME

        raise UsageError(
            f"The model cannot be kept in the Hugging Face cache, {HF_HOME}, since {cause}. "
            "Mend that, or set HF_HOME to a folder on another disk."
        ) from error


def _disk_fault(error: BaseException | None) -> str | None:
    if error is None:
        return None
    # safetensors and the Hub's downloader are written in Rust, and give the number only in their message.
    for number, cause in _CAUSES.items():
        if getattr(error, "errno", None) == number or f"(os error {number})" in str(error):
            return cause
    return _disk_fault(error.__cause__)
