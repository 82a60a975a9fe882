"""From loose settings to typed ones, with mistakes put into a sentence."""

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


def from_plain(cls: type[T], data: Any, origin: object) -> T:
    """Check and convert a file's data, which may be someone else's. None of it is resolved."""
    require(isinstance(data, dict), f"{origin} must hold 'name: value' settings.")
    require("${" not in repr(data), f"{origin} holds a '${{...}}', which this file may not.")
    try:
        return cast(T, OmegaConf.to_object(OmegaConf.merge(cls, data)))
    except OmegaConfBaseException as error:
        raise UserError(f"{origin}: {explain(error)}") from None
