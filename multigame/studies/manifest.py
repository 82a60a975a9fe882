"""A study as its folder records it: every job, with its whole config."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from multigame.config.files import read_json
from multigame.config.schema import Config
from multigame.config.study import RatingConfig
from multigame.files import write_json
from multigame.training.folder import FORMAT_VERSION, STUDY_FILE, versioned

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
        return versioned(Manifest, read_json(folder / STUDY_FILE), folder / STUDY_FILE)
