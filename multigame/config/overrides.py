"""Writing overrides in Hydra's grammar."""

import re
from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from hydra.core.override_parser.types import Quote, QuotedString

Overrides = str | Sequence[str]
PATH_KEYS = ("source", "records.folder", "hydra.run.dir", "hydra.sweep.dir")
NOT_PART_OF_AN_ARM = re.compile(r"seed$|(hydra|wandb|trainer|eval)[./]")


def _quoted(text: str) -> str:
    return QuotedString(text, Quote.single).with_quotes()


def for_hydra(override: str) -> str:
    """An override as people type it, in Hydra's stricter grammar.

    It may set what a task's file leaves out, give a path with any characters, and write a count
    as 1e6.
    """
    key, _, value = override.partition("=")
    if key.lstrip("+").startswith("tasks."):
        return f"++{override.lstrip('+')}"
    if new := re.fullmatch(r"\++study\.(arms|sources)\.([\w-]+)", key):
        # Hydra can merge an entry into a typed mapping, though it cannot assign one.
        return f"++study={{{new[1]}:{{{new[2]}:{value}}}}}"
    if key in PATH_KEYS and value and not re.search(r"^['\"]|\$\{|^null$", value):
        several = key == "source" and not Path(value).exists()
        paths = (
            str(Path(each).expanduser()) for each in (value.split(",") if several else [value])
        )
        return f"{key}={','.join(map(_quoted, paths))}"
    if re.fullmatch(r"(\d+(\.\d+)?e\+?[1-9]\d?,?)+", value):
        numbers = [Decimal(each) for each in value.split(",") if each]
        return f"{key}={','.join(f'{each:f}' for each in numbers)}"
    return override


def is_for_hydra(override: str) -> bool:
    """Whether it sets up Hydra itself: a launcher, a sweeper or a folder."""
    return override.lstrip("+~").startswith(("hydra.", "hydra/"))


def as_settings(overrides: Sequence[str]) -> dict[str, str]:
    """The last value of each key, as it was written but for quotes around it."""
    pairs = (each.lstrip("+").partition("=") for each in overrides)
    return {key: re.sub(r"^(['\"])(.*)\1$", r"\2", value) for key, _, value in pairs}


def arm_settings(overrides: Sequence[str]) -> dict[str, str]:
    """The settings that can make one arm differ from another."""
    return {k: v for k, v in as_settings(overrides).items() if not NOT_PART_OF_AN_ARM.match(k)}


def as_label(settings: Mapping[str, object]) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items())


def as_overrides(overrides: Sequence[Overrides], settings: Mapping[str, Any]) -> list[str]:
    """The arguments of a Python call: strings, lists of them, and keywords."""
    listed = [[each] if isinstance(each, str) else each for each in overrides]
    return [*(each for some in listed for each in some), *_assignments(settings)]


def _assignments(settings: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in settings.items():
        if isinstance(value, Mapping):
            yield from _assignments(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_literal(value)}"


def _literal(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{key}:{_literal(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ",".join(map(_literal, value)) + "]"
    if isinstance(value, str | PathLike):
        return _quoted(fspath(value))
    return "null" if value is None else str(value)
