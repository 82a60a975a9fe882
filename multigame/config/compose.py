"""Composing a `Config` with Hydra, from the defaults, the content folders and overrides."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, cast

import hydra
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from multigame.config.files import experiment_files, group_files, read_task, read_yaml, task_files
from multigame.config.overrides import for_hydra
from multigame.config.plain import explain
from multigame.config.schema import Config
from multigame.errors import UserError, require, unknown
from multigame.files import built_in

PRIMARY = "train"


@dataclass
class _Composable(Config):
    """Hydra cannot add a whole task to a typed mapping, so tasks get their type afterwards."""

    tasks: dict[str, Any] = field(default_factory=dict)


class Job(NamedTuple):
    config: Config
    folder: Path


class Jobs(NamedTuple):
    jobs: list[Job]
    sweep_folder: Path | None


def register() -> None:
    """Offer Hydra the schema, every task and experiment, and a fresh folder name."""
    store = ConfigStore.instance()
    store.store("schema", _Composable)
    folder = f"runs/{datetime.now():%Y-%m-%d_%H-%M-%S}_{secrets.token_hex(2)}"
    store.store("new_folder", {"hydra": {"run": {"dir": folder}, "sweep": {"dir": folder}}})
    for group in ("tasks", "experiment"):
        store.repo.pop(group, None)
    # A broken file is reported by `_explain_missing`, if it is asked for.
    for name, path in task_files().items():
        with suppress(UserError):
            store.store(name, asdict(read_task(path)), "tasks", f"tasks.{name}")
    for name, path in experiment_files().items():
        with suppress(UserError):
            store.store(name, read_yaml(path), "experiment", "_global_")


def compose_jobs(overrides: Sequence[str], multirun: bool = False) -> Jobs:
    """What Hydra would run for these overrides, worked out without touching the disk."""
    with _hydra(), plain_errors():
        loader = GlobalHydra.instance().config_loader()
        overrides = [for_hydra(each) for each in overrides]
        mode = RunMode.MULTIRUN if multirun else RunMode.RUN
        whole = loader.load_configuration(PRIMARY, overrides, mode)
        if not multirun and whole.hydra.mode != RunMode.MULTIRUN:
            return Jobs([Job(typed(whole), Path(str(whole.hydra.run.dir)))], None)

        from_file = whole.hydra.sweeper.get("params") or {}
        swept = [f"{key}={values}" for key, values in from_file.items()]
        parsed = OverridesParser.create(loader).parse_overrides(
            [*swept, *whole.hydra.overrides.task]
        )
        folder, jobs = Path(whole.hydra.sweep.dir), []
        for number, each in enumerate(BasicSweeper.split_arguments(parsed, None)[0]):
            job = loader.load_sweep_config(whole, list(each))
            job.hydra.job.num = job.hydra.job.id = number
            jobs.append(Job(typed(job), folder / str(job.hydra.sweep.subdir)))
        return Jobs(jobs, folder)


def typed(composed: DictConfig) -> Config:
    """Merging into the schema also catches keys that `+` has added."""
    ours = OmegaConf.masked_copy(composed, [str(key) for key in composed if key != "hydra"])
    settings = cast(dict[str, Any], OmegaConf.to_container(ours, resolve=True))
    whole = [
        name
        for name, task in settings["tasks"].items()
        if isinstance(task, dict) and "game" in task
    ]
    for name in settings["tasks"].keys() - whole:
        raise UserError(
            f"Task '{name}' has settings but no game. Add it to tasks=, or set tasks.{name}.game. "
            f"This run has: {', '.join(whole) or 'no tasks'}."
        )
    return cast(Config, OmegaConf.to_object(OmegaConf.merge(Config, settings)))


def with_overrides(config: Config, overrides: Sequence[str]) -> Config:
    """A stored config with some of its values changed."""
    with plain_errors():
        changed = OmegaConf.structured(config)
        for each in OverridesParser.create().parse_overrides(list(overrides)):
            require(
                not each.is_sweep_override() and not each.is_delete(),
                f"'{each.input_line}' must be KEY=VALUE, with one value.",
            )
            OmegaConf.update(changed, each.key_or_group, each.value())
        return typed(changed)


@contextmanager
def _hydra() -> Iterator[None]:
    """Our Hydra for a while, even inside a user's own Hydra application."""
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        register()
        with hydra.initialize_config_dir(str(built_in("conf")), PRIMARY, version_base="1.3"):
            yield
    finally:
        GlobalHydra.instance().hydra = theirs


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except MissingConfigException as error:
        raise _explain_missing(error) from None
    except OverrideParseException as error:
        raise UserError(
            f"Cannot read '{error.override}'. Write KEY=VALUE, and quote a value that has odd "
            "characters: \"KEY='VALUE'\"."
        ) from None
    except (HydraException, OmegaConfBaseException) as error:
        for each in (error, error.__cause__, error.__context__):
            if isinstance(each, OmegaConfBaseException):
                raise explain(each) from None
        raise UserError(" ".join(str(error).split())) from None


def _explain_missing(error: MissingConfigException) -> UserError:
    group, _, name = str(error.missing_cfg_file).rpartition("/")
    kind, files, read = {
        "tasks": ("task", task_files(), read_task),
        "experiment": ("experiment", experiment_files(), read_yaml),
    }.get(group, (group, group_files(group), read_yaml))
    if name in files:
        read(files[name])
    return unknown(kind, name, files or error.options or ())
