"""A run's folder. It is self-contained, so it can be moved or copied."""

import filecmp
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, TypeVar

import filelock
import yaml

from multigame.config.files import read_yaml
from multigame.config.plain import from_plain
from multigame.config.schema import Config
from multigame.errors import UserError, require, require_format
from multigame.files import require_writable, write_whole, writing
from multigame.model.card import read_card
from multigame.model.locate import WEIGHTS
from multigame.training.progress import Metrics

DIGITS = "[0-9]" * 12
SWEEP_FILE = "sweep.json"
STUDY_FILE = "study.json"
FORMAT_VERSION = 1
"""Of the folders of runs, sweeps and studies. Weights and checkpoints have their own."""

T = TypeVar("T")


def versioned(cls: type[T], data: Any, path: Path) -> T:
    """The contents of the file that describes a folder."""
    require(
        isinstance(data, dict) and "format_version" in data, f"{path} was not written by multigame."
    )
    require_format(path, data.pop("format_version"), FORMAT_VERSION)
    return from_plain(cls, data, path)


@dataclass(frozen=True)
class RunFolder:
    """What `train` returns. Pass it wherever a model or a path is wanted."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    __str__ = __fspath__

    @property
    def config_file(self) -> Path:
        return self.path / "config.yaml"

    @property
    def overrides_file(self) -> Path:
        return self.path / "overrides.json"

    @property
    def metrics_file(self) -> Path:
        return self.path / "metrics.jsonl"

    @property
    def weights(self) -> Path:
        return self.path / WEIGHTS

    @property
    def checkpoint(self) -> Path:
        return self.path / "checkpoint.ckpt"

    @property
    def source(self) -> Path:
        return self.path / "source.safetensors"

    def snapshot(self, positions: int) -> Path:
        return self.path / "snapshots" / f"{positions:012d}.safetensors"

    def record(self, positions: int, task: str) -> Path:
        """Without its suffix."""
        return self.path / "records" / f"{positions:012d}_{task}"

    def snapshots(self) -> list[Path]:
        return sorted(self.path.glob(f"snapshots/{DIGITS}.safetensors"))

    def require_unused(self, source: Path | None = None) -> None:
        """Refuse a folder in which a new run would overwrite anything.

        A copy of `source` is no loss: a run that was killed as it began can leave one.
        """
        ours = [self.config_file, self.metrics_file, self.weights, self.checkpoint]
        if not (source and self.source.is_file() and filecmp.cmp(source, self.source, False)):
            ours.append(self.source)
        for path in (*ours, self.path / SWEEP_FILE, self.path / STUDY_FILE, *self.snapshots()):
            require(
                not path.exists(),
                f"'{self}' already holds {path.name}. Choose another folder, or continue a run "
                "with `multigame resume`.",
            )
        require_writable(self.path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        with writing(self.path):
            self.path.mkdir(parents=True, exist_ok=True)
            try:
                held = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
            except filelock.Timeout:
                raise UserError(f"Another process is training in '{self}'.") from None
        with held:
            yield

    def config(self) -> Config:
        return versioned(Config, read_yaml(self.config_file), self.config_file)

    def write_config(self, config: Config) -> None:
        settings = {"format_version": FORMAT_VERSION} | asdict(config)
        text = yaml.safe_dump(settings, sort_keys=False, allow_unicode=True)
        write_whole(self.config_file, text)

    def is_finished(self) -> bool:
        return self.weights.exists() and read_card(self.weights).lineage[-1].finished

    def metrics(self) -> list[Metrics]:
        """A last line that was cut off in mid-write is left out."""
        data = self.metrics_file.read_bytes() if self.metrics_file.exists() else b""
        rows = []
        for number, line in enumerate(data.split(b"\n")[:-1], 1):
            try:
                rows.append(dict(json.loads(line)))
            except (ValueError, TypeError):
                raise UserError(f"Line {number} of {self.metrics_file} is damaged.") from None
        return rows

    def append_metrics(self, row: Metrics) -> None:
        with writing(self.metrics_file), self.metrics_file.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def sync_metrics(self) -> None:
        """Before a checkpoint, so that not even a power cut leaves it ahead of them."""
        with writing(self.metrics_file), self.metrics_file.open("a") as file:
            os.fsync(file.fileno())

    def rewind(self, rounds: int, positions: int) -> None:
        """Drop what was written after the checkpoint, since those rounds will be played again."""
        kept = [row for row in self.metrics() if int(row["round"]) <= rounds]
        write_whole(self.metrics_file, "".join(f"{json.dumps(row)}\n" for row in kept))
        for path in (*self.snapshots(), *self.path.glob(f"records/{DIGITS}_*")):
            if int(path.name[:12]) > positions:
                path.unlink()
