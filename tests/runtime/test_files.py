import errno
import subprocess
import sys

import pytest

from modeling_gbm_mtl.model.errors import UsageError
from modeling_gbm_mtl.runtime.files import locked, replacing, write_atomically


def test_a_failed_write_keeps_the_old_file_and_says_why(tmp_path):
    path = tmp_path / "out.txt"
    write_atomically(path, "old")
    with pytest.raises(UsageError, match=r"Cannot write .*out.txt: No space"), replacing(path) as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out.txt", "old")]


def test_a_replaced_file_keeps_its_links_and_permissions(tmp_path):
    (tmp_path / "private").touch(mode=0o600)
    (tmp_path / "link").symlink_to("private")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "private").read_text() == "new"
    assert (tmp_path / "private").stat().st_mode & 0o777 == 0o600


def test_a_second_run_is_refused_and_nothing_is_left(tmp_path):
    (tmp_path / "link").symlink_to("out")
    with locked(tmp_path / "out"):
        for name in ("out", "link"):
            with pytest.raises(UsageError, match="Another run"), locked(tmp_path / name):
                pass
    assert [each.name for each in tmp_path.iterdir()] == ["link"]


def test_a_killed_run_does_not_block_the_next(tmp_path):
    hold = "import filelock, sys; lock = filelock.FileLock(sys.argv[1]); lock.acquire(); print(flush=True); input()"
    command = [sys.executable, "-c", hold, tmp_path / ".out.lock"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as other:
        other.stdout.readline()
        with pytest.raises(UsageError, match="Another run"), locked(tmp_path / "out"):
            pass
        other.kill()
    with locked(tmp_path / "out"):
        pass
    assert not list(tmp_path.iterdir())


def test_the_next_write_removes_a_killed_runs_draft_and_no_living_ones(tmp_path):
    code = (
        "import pathlib, sys; from modeling_gbm_mtl.runtime.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as draft: draft.write_text('text'); print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code, tmp_path / "a"], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        write_atomically(tmp_path / "b", "")
        other.kill()
    assert len(list(tmp_path.glob("*/a"))) == 1
    write_atomically(tmp_path / "b", "")
    assert [each.name for each in tmp_path.iterdir()] == ["b"]
