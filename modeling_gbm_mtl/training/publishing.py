"""The part of the Trainer that pushes to the Hub. It uploads a copy of the files, which names no local path."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from huggingface_hub import create_branch, upload_folder
from transformers import Trainer
from transformers.utils import PushInProgress

from ..model.local_paths import remove_local_paths

# TensorBoard's logs hold the training arguments, with their paths.
_PRIVATE = ("_*", ".*", "checkpoint-*", "*.tfevents.*")
_FOR_RESUMING = ("*.pt", "*.pth", "optimizer*", "average.safetensors", "adapted.safetensors", "trainer_state.json")


class Publishing(Trainer):
    push_in_progress: Any

    def init_hf_repo(self, token: str | None = None, **options: Any) -> None:
        super().init_hf_repo(token, **options)
        branch = self.args.hub_revision
        if self.hub_model_id:
            self.args.hub_model_id = self.hub_model_id  # With its owner, as the card's snippet needs it.
        if self.is_world_process_zero() and branch and not branch.startswith("refs/"):
            create_branch(self.hub_model_id, branch=branch, token=token or self.args.hub_token, exist_ok=True)

    def push_to_hub(
        self,
        commit_message: str | None = "End of training",
        blocking: bool = True,
        token: str | None = None,
        revision: str | None = None,
        private: bool | None = None,
        **card: Any,
    ) -> Any:
        self.callback_handler.on_push_begin(self.args, self.state, self.control)
        if self.hub_model_id is None:
            self.init_hf_repo(token=token or self.args.hub_token, private=private)
        self.save_model(_internal_call=True)
        if not self.is_world_process_zero():
            return None
        self.create_model_card(**card)
        self._finish_current_push()
        job = self._upload(Path(self.args.output_dir), "", (), commit_message, token, revision)
        return job.result() if blocking else job

    def _push_from_checkpoint(self, checkpoint_folder: str) -> None:
        args, checkpoint = self.args, Path(checkpoint_folder)
        is_busy = self.push_in_progress is not None and not self.push_in_progress.is_done()
        if not self.is_world_process_zero() or args.hub_strategy == "end" or (is_busy and not args.hub_always_push):
            return
        self.callback_handler.on_push_begin(args, self.state, self.control)
        message = f"Training in progress, step {self.state.global_step}"
        jobs = [self._upload(checkpoint, "", _FOR_RESUMING, message)]
        if args.hub_strategy != "every_save":
            name = "last-checkpoint" if args.hub_strategy == "checkpoint" else checkpoint.name
            jobs.append(self._upload(checkpoint, name, (), f"{message}, checkpoint"))
        self.push_in_progress = PushInProgress([*(self.push_in_progress.jobs if is_busy else ()), *jobs])

    def _upload(
        self,
        folder: Path,
        place: str,
        left_out: tuple[str, ...],
        message: str | None,
        token: str | None = None,
        revision: str | None = None,
    ) -> Any:
        """`place` is the folder in the repository. Returns a future."""
        copy = TemporaryDirectory(prefix="_upload-", dir=self.args.output_dir)
        ignored = shutil.ignore_patterns(*_PRIVATE, *left_out)
        shutil.copytree(folder, Path(copy.name, place), ignore=ignored, dirs_exist_ok=True)
        remove_local_paths(Path(copy.name))
        job = upload_folder(
            repo_id=self.hub_model_id,
            folder_path=copy.name,
            commit_message=message,
            token=token or self.args.hub_token,
            revision=revision or self.args.hub_revision,
            run_as_future=True,
        )
        job.add_done_callback(lambda _: copy.cleanup())
        return job
