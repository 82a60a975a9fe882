"""Finding the content folders, and writing files whole."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import resources
from pathlib import Path
from typing import BinaryIO


def built_in(folder: str) -> Path:
    """Where the package keeps `games`, `tasks`, `experiments` or `conf`."""
    return Path(str(resources.files(f"multigame.{folder}"))).resolve()


def find_content(folder: str, *suffixes: str) -> dict[str, Path]:
    """Built-in files by name, then the user's from the working folder, which take precedence."""
    return {
        path.stem: path
        for root in (built_in(folder), Path(folder).resolve())
        for path in sorted(root.glob("[!_.]*"))
        if path.suffix.lower() in suffixes
    }


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write `path` all at once: a crash or a full disk leaves the previous file as it was."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, data: object) -> None:
    write_whole(path, json.dumps(data, indent=1, allow_nan=False) + "\n")
