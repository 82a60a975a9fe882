"""Task, experiment and preset files, ours and the user's."""

import json
from pathlib import Path
from typing import Any

import yaml

from multigame.config.plain import from_plain
from multigame.config.schema import TaskConfig
from multigame.errors import UserError, require
from multigame.files import built_in, find_content, read_bytes

MAX_YAML_BYTES = 1_000_000
MAX_YAML_VALUES = 100_000
MAX_YAML_DEPTH = 20


def task_files() -> dict[str, Path]:
    return find_content("tasks", ".yaml", ".yml")


def experiment_files() -> dict[str, Path]:
    return find_content("experiments", ".yaml", ".yml")


def group_files(group: str) -> dict[str, Path]:
    """The options of `model` or `transfer`."""
    return {path.stem: path for path in sorted((built_in("conf") / group).glob("*.yaml"))}


class _Loader(yaml.SafeLoader):
    """PyYAML would keep only the last of two settings, or two arms, with one name."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key in (key for key, _ in node.value if isinstance(key, yaml.ScalarNode)):
            if key.value in seen:
                raise yaml.YAMLError(
                    f"'{key.value}' is set again on line {key.start_mark.line + 1}."
                )
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    try:
        data = yaml.load(read_bytes(path, MAX_YAML_BYTES), _Loader)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    _require_modest(data, path)
    require(isinstance(data, dict), f"{path} must hold 'name: value' settings.")
    return data


def _require_modest(data: object, path: Path) -> None:
    """A few lines of aliases can stand for billions of values, or for themselves."""
    level = [data]
    for _ in range(MAX_YAML_DEPTH):
        containers = [each for each in level if isinstance(each, dict | list)]
        require(sum(map(len, containers)) <= MAX_YAML_VALUES, f"{path} holds too many values.")
        level = [
            v for each in containers for v in (each.values() if isinstance(each, dict) else each)
        ]
    require(not level, f"{path} is nested more than {MAX_YAML_DEPTH} deep.")


def read_json(path: Path) -> Any:
    try:
        return json.loads(read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}") from None


def read_task(path: Path) -> TaskConfig:
    return from_plain(TaskConfig, read_yaml(path), path)


def summary(path: Path) -> str:
    """The comment on a file's first line."""
    line = next(iter(path.read_text("utf-8-sig", "replace").splitlines()), "")
    return line.removeprefix("#").strip() if line.startswith("#") and "@package" not in line else ""
