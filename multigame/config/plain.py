"""From loose settings to typed ones, with mistakes put into a sentence."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass
from typing import Any, TypeVar, cast

from omegaconf import OmegaConf
from omegaconf.errors import (
    ConfigAttributeError,
    ConfigKeyError,
    MissingMandatoryValue,
    OmegaConfBaseException,
)

from multigame.errors import UserError, require, unknown

T = TypeVar("T")


def explain(error: OmegaConfBaseException) -> UserError:
    if isinstance(error, ConfigAttributeError | ConfigKeyError) and is_dataclass(error.object_type):
        return unknown("setting", error.full_key, (each.name for each in fields(error.object_type)))
    if isinstance(error, MissingMandatoryValue):
        return UserError(f"'{error.full_key}' needs a value.")
    cause = str(error).splitlines()[0].rstrip(".")
    return UserError(
        f"Bad value for '{error.full_key}': {cause}." if error.full_key else f"{cause}."
    )


def escaped(data: Any) -> Any:
    """Plain data in which OmegaConf will take every `${...}` as the text that it is."""
    if isinstance(data, dict):
        return {key: escaped(value) for key, value in data.items()}
    if isinstance(data, list):
        return [escaped(value) for value in data]
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", data) if isinstance(data, str) else data


def convert(cls: type[T], data: dict[str, Any]) -> T:
    """Check and convert data against a dataclass. None of it is resolved."""
    return cast(T, OmegaConf.to_object(OmegaConf.merge(cls, escaped(data))))


def from_plain(cls: type[T], data: Any, origin: object) -> T:
    """`convert` for the contents of a file, which may be someone else's."""
    require(isinstance(data, dict), f"{origin} must hold 'name: value' settings.")
    try:
        return convert(cls, data)
    except OmegaConfBaseException as error:
        raise UserError(f"{origin}: {explain(error)}") from None


def flatten(value: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """The leaves of plain data, by dotted key."""
    if isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from flatten(item, f"{key}.{name}" if key else str(name))
    else:
        yield key, value


def differing(mappings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The keys on which the mappings do not all agree."""
    keys = dict.fromkeys(key for each in mappings for key in each)
    return [key for key in keys if any(each.get(key) != mappings[0].get(key) for each in mappings)]
