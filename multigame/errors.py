"""Mistakes that a user can put right."""

from collections.abc import Iterable


class UserError(Exception):
    """Bad input. The commands print the message alone, with no traceback."""


def unknown(kind: str, value: object, choices: Iterable[str]) -> UserError:
    return UserError(f"Unknown {kind} '{value}'. Choose from: {', '.join(sorted(choices))}.")


def require_format(path: object, version: object, newest: int) -> None:
    require(
        isinstance(version, int) and 1 <= version <= newest,
        f"{path} has format version {version}, and this multigame reads up to {newest}.",
    )


def require(condition: object, message: str) -> None:
    if not condition:
        raise UserError(message)
