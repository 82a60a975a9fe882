"""Finding the content folders, and writing files whole."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from importlib import resources
from pathlib import Path
from typing import BinaryIO

from multigame.errors import UserError, require

MAX_INPUT_BYTES = 32_000_000
PATH_VARIABLE = "MULTIGAME_PATH"


def built_in(folder: str) -> Path:
    """Where the package keeps a content folder, such as `games` or `tasks`."""
    return Path(str(resources.files(f"multigame.{folder}"))).resolve()


def user_folders(folder: str) -> list[Path]:
    """In the places that MULTIGAME_PATH lists, and in the working folder. Later ones win."""
    listed = filter(None, os.environ.get(PATH_VARIABLE, "").split(os.pathsep))
    return [(Path(root).expanduser() / folder).resolve() for root in (*list(listed)[::-1], ".")]


def find_content(folder: str, *suffixes: str) -> dict[str, Path]:
    """Built-in files by name, then the user's, which take precedence."""
    return {
        path.stem: path
        for root in (built_in(folder), *user_folders(folder))
        for path in sorted(root.glob("[!_.]*"))
        if path.suffix.lower() in suffixes
    }


def fresh_folder() -> Path:
    """Where output goes when the user names no place."""
    return Path(f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(2)}")


def _nearest_existing(folder: Path) -> Path:
    return next(path for path in (folder, *folder.resolve().parents) if os.access(path, os.F_OK))


def is_writable(folder: Path) -> bool:
    """Whether it is a folder to write in, or could be made one."""
    nearest = _nearest_existing(folder)
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def require_writable(folder: Path) -> None:
    require(
        is_writable(folder),
        f"Cannot make '{folder}': '{_nearest_existing(folder)}' is not a folder that can be "
        "written to.",
    )


def read_bytes(path: Path, limit: int = MAX_INPUT_BYTES) -> bytes:
    """A file that a user brings."""
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise UserError(f"Cannot read '{path}': {getattr(error, 'strerror', error)}.") from None
    require(len(data) <= limit, f"{path} is over {limit // 10**6} MB, the limit.")
    return data


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: the text is not UTF-8. Save it as UTF-8.") from None


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """A full disk is for the user to put right."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        cause = error if isinstance(error, OSError) else error.__context__  # torch.save wraps it.
        if not isinstance(cause, OSError):
            raise
        raise UserError(
            f"Cannot write '{path}': {cause.strerror}. Nothing saved before is lost."
        ) from None


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Write `path` all at once: a crash or a full disk leaves the previous file as it was."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with writing(path), partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: str | bytes) -> None:
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, data: object) -> None:
    write_whole(path, json.dumps(data, indent=1, allow_nan=False) + "\n")
