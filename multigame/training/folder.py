"""A run's folder. It is self-contained, so it can be moved or copied."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path

import filelock
import yaml

from multigame.config.files import read_yaml
from multigame.config.plain import from_plain
from multigame.config.schema import Config
from multigame.errors import UserError, require
from multigame.files import write_whole
from multigame.model.card import read_card
from multigame.model.locate import WEIGHTS
from multigame.training.progress import Metrics

SWEEP_FILE = "sweep.json"
STUDY_FILE = "study.json"


def require_writable(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.resolve().parents) if path.exists())
    require(
        nearest.is_dir() and os.access(nearest, os.W_OK),
        f"Cannot make '{folder}': '{nearest}' is not a folder that can be written to.",
    )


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

    def snapshots(self) -> list[Path]:
        return sorted(self.path.glob(f"snapshots/{'[0-9]' * 12}.safetensors"))

    def require_unused(self) -> None:
        """Refuse a folder in which a new run would overwrite anything."""
        ours = (self.config_file, self.metrics_file, self.weights, self.checkpoint, self.source)
        for path in (*ours, self.path / SWEEP_FILE, self.path / STUDY_FILE, *self.snapshots()):
            require(
                not path.exists(),
                f"'{self}' already holds {path.name}. Choose another folder, or continue a run "
                "with `multigame resume`.",
            )
        require_writable(self.path)

    @contextmanager
    def locked(self) -> Iterator[None]:
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            held = filelock.FileLock(self.path / ".lock").acquire(blocking=False)
        except filelock.Timeout:
            raise UserError(f"Another process is training in '{self}'.") from None
        with held:
            yield

    def config(self) -> Config:
        return from_plain(Config, read_yaml(self.config_file), self.config_file)

    def write_config(self, config: Config) -> None:
        text = yaml.safe_dump(asdict(config), sort_keys=False, allow_unicode=True)
        write_whole(self.config_file, text)

    def is_finished(self) -> bool:
        return self.weights.exists() and read_card(self.weights).lineage[-1].finished

    def metrics(self) -> list[Metrics]:
        """One row a round. A last line that was cut off in mid-write is left out."""
        data = self.metrics_file.read_bytes() if self.metrics_file.exists() else b""
        rows = []
        for number, line in enumerate(data.split(b"\n")[:-1], 1):
            try:
                rows.append(dict(json.loads(line)))
            except (ValueError, TypeError):
                raise UserError(f"Line {number} of {self.metrics_file} is damaged.") from None
        return rows

    def append_metrics(self, row: Metrics) -> None:
        with self.metrics_file.open("a") as file:
            file.write(json.dumps(row) + "\n")

    def rewind(self, rounds: int, positions: int) -> None:
        """Drop what was written after the checkpoint, since those rounds will be played again."""
        kept = self.metrics()[:rounds]
        write_whole(self.metrics_file, "".join(f"{json.dumps(row)}\n" for row in kept))
        for path in self.snapshots():
            if int(path.stem) > positions:
                path.unlink()
