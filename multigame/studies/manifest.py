"""A study as its folder records it: every job, with its whole config."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from multigame.config.files import read_json
from multigame.config.plain import from_plain
from multigame.config.schema import Config
from multigame.config.study import RatingConfig
from multigame.errors import require
from multigame.files import write_json
from multigame.training.folder import STUDY_FILE

FORMAT_VERSION = 1
SOURCE, ARM, REFERENCE, PANEL = "source", "arm", "reference", "panel"


@dataclass
class StudyJob:
    role: str
    arm: str
    """Or the source's name."""
    config: Config
    source_job: str | None = None
    """The job whose model this one starts from."""
    baseline: str | None = None
    multiple: float = 1.0
    """Of the study's budget."""


@dataclass
class Manifest:
    note: str
    overrides: list[str]
    """Those that made it, as a record."""
    baseline: str
    chain: list[str]
    rating: RatingConfig
    jobs: dict[str, StudyJob] = field(default_factory=dict)
    """By folder, relative to the study's. A job comes after its source."""
    format_version: int = FORMAT_VERSION

    def write(self, folder: Path) -> None:
        write_json(folder / STUDY_FILE, asdict(self))

    @staticmethod
    def read(folder: Path) -> "Manifest":
        path = folder / STUDY_FILE
        data = read_json(path)
        version = data.get("format_version") if isinstance(data, dict) else None
        require(
            version == FORMAT_VERSION,
            f"{path} has format version {version}, and this multigame reads {FORMAT_VERSION}.",
        )
        return from_plain(Manifest, data, path)
