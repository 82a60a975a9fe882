"""Composing a `Config` with Hydra, from the defaults, the content folders and overrides."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, cast

import hydra
from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from hydra.core.config_loader import ConfigLoader
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override
from hydra.errors import HydraException, MissingConfigException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from multigame.config.files import experiment_files, group_files, read_task, read_yaml, task_files
from multigame.config.overrides import as_settings, for_hydra
from multigame.config.plain import convert, escaped, explain
from multigame.config.schema import Config
from multigame.config.study import StudyConfig
from multigame.errors import UserError, require, unknown
from multigame.files import built_in, fresh_folder

PRIMARY = "train"


@dataclass
class _Composable(Config):
    """Hydra cannot add a whole task to a typed mapping, so tasks get their type afterwards."""

    tasks: dict[str, Any] = field(default_factory=dict)
    study: StudyConfig = field(default_factory=StudyConfig)


class Job(NamedTuple):
    config: Config
    folder: Path
    overrides: list[str]
    """Those that made it, as a record."""


class Request(NamedTuple):
    """What a command line asks for: a run, a sweep or a study."""

    jobs: list[Job]
    """For a study, the one that its arms vary. For a search, one sample."""
    sweep_folder: Path | None
    study: StudyConfig | None
    searches: bool
    """Whether a sweeper such as Optuna's chooses the jobs as it goes."""
    hydra: DictConfig

    @property
    def runs_here(self) -> bool:
        return self.hydra.runtime.choices["hydra/launcher"] != "submitit_slurm"


def register(overrides: Sequence[str]) -> str:
    """Offer Hydra the schema, every task and experiment, and a fresh folder, which it returns."""
    store = ConfigStore.instance()
    store.store("schema", _Composable)
    folder = fresh_folder().as_posix()
    store.store("new_folder", {"hydra": {"run": {"dir": folder}, "sweep": {"dir": folder}}})
    for group in ("tasks", "experiment"):
        store.repo.pop(group, None)
    # A broken file is reported by `_explain_missing`, if it is asked for.
    for name, path in task_files().items():
        with suppress(UserError):
            store.store(name, asdict(read_task(path)), "tasks", f"tasks.{name}")
    given = _keys_of_named_groups(overrides)
    for name, path in experiment_files().items():
        with suppress(UserError):
            store.store(name, _giving_way(read_yaml(path), given), "experiment", "_global_")
    return folder


def _keys_of_named_groups(overrides: Sequence[str]) -> dict[str, set[str]]:
    """What a size or a preset decides, if the overrides name one."""
    return {
        group: {key for path in group_files(group).values() for key in read_yaml(path)}
        for group in as_settings(overrides).keys() & {"model", "transfer"}
    }


def _giving_way(experiment: dict[str, Any], given: dict[str, set[str]]) -> dict[str, Any]:
    """Hydra would let an experiment's `model.channels` win over the user's `model=tiny`."""
    return experiment | {
        group: {key: value for key, value in experiment[group].items() if key not in keys}
        for group, keys in given.items()
        if isinstance(experiment.get(group), dict)
    }


def compose(overrides: Sequence[str], multirun: bool = False) -> Request:
    """What Hydra would run for these overrides, worked out without touching the disk."""
    with our_hydra(overrides) as (loader, unnamed), plain_errors():
        mode = RunMode.MULTIRUN if multirun else RunMode.RUN
        whole = loader.load_configuration(PRIMARY, [for_hydra(each) for each in overrides], mode)
        own, written = whole.hydra, list(whole.hydra.overrides.task)
        study = convert(StudyConfig, _resolved(whole, "study")["study"])
        if study != StudyConfig():
            require(
                len(_expand(loader, written)) == 1,
                "A study cannot be swept. Add arms to it, or set study.seeds.",
            )
            # The same command must find the same folder, to go on where it left off.
            named = [each for each in (own.run.dir, own.sweep.dir) if each != unnamed]
            folder = (
                named[0] if named else f"runs/{own.runtime.choices.get('experiment') or 'study'}"
            )
            return Request([Job(typed(whole), Path(str(folder)), written)], None, study, False, own)
        if not multirun and own.mode != RunMode.MULTIRUN:
            job = Job(typed(whole), Path(str(own.run.dir)), written)
            return Request([job], None, None, False, own)

        searches = own.runtime.choices["hydra/sweeper"] != "basic"
        swept = [f"{key}={values}" for key, values in (own.sweeper.get("params") or {}).items()]
        folder, jobs = Path(str(own.sweep.dir)), []
        for number, each in enumerate(_expand(loader, swept + written, searches)):
            composed = loader.load_sweep_config(whole, each)
            composed.hydra.job.num = composed.hydra.job.id = number
            jobs.append(Job(typed(composed), folder / str(composed.hydra.sweep.subdir), each))
        return Request(jobs, folder, None, searches, own)


def _expand(loader: ConfigLoader, overrides: list[str], sample: bool = False) -> list[list[str]]:
    """The overrides of every job, or with `sample` those of one job that a search could choose."""
    parsed = OverridesParser.create(loader).parse_overrides(overrides)
    if not sample:
        return [list(each) for each in BasicSweeper.split_arguments(parsed, None)[0]]

    def one_value(each: Override) -> str:
        if not each.is_sweep_override():
            return str(each.input_line)
        value: Any = each.value()
        if each.is_interval_sweep():
            return f"{each.get_key_element()}={value.start:.15g}"
        return f"{each.get_key_element()}={next(iter(each.sweep_string_iterator()))}"

    return [list(map(one_value, parsed))]


def _resolved(composed: DictConfig, *keys: str) -> dict[str, Any]:
    sections = {key: composed[key] for key in keys}
    return {
        key: OmegaConf.to_container(value, resolve=True) if OmegaConf.is_config(value) else value
        for key, value in sections.items()
    }


def typed(composed: DictConfig) -> Config:
    """Converting also catches keys that `+` has added."""
    settings = _resolved(composed, *(str(key) for key in composed if key not in ("hydra", "study")))
    tasks = settings["tasks"]
    whole = [name for name, task in tasks.items() if isinstance(task, dict) and "game" in task]
    for name in tasks.keys() - whole:
        raise UserError(
            f"Task '{name}' has settings but no game. Add it to tasks=, or set tasks.{name}.game. "
            f"This run has: {', '.join(whole) or 'no tasks'}."
        )
    return convert(Config, settings)


def with_overrides(config: Config, overrides: Sequence[str]) -> Config:
    """A stored config with some of its values changed."""
    with plain_errors():
        changed = cast(DictConfig, OmegaConf.merge(Config, escaped(asdict(config))))
        for each in OverridesParser.create().parse_overrides([for_hydra(o) for o in overrides]):
            require(
                not each.is_sweep_override() and not each.is_delete(),
                f"'{each.input_line}' must be KEY=VALUE, with one value.",
            )
            OmegaConf.update(changed, each.key_or_group, each.value())
        return typed(changed)


@contextmanager
def our_hydra(overrides: Sequence[str]) -> Iterator[tuple[ConfigLoader, str]]:
    """Our Hydra for a while, even inside a user's own Hydra application."""
    theirs, GlobalHydra.instance().hydra = GlobalHydra.instance().hydra, None
    try:
        unnamed = register(overrides)
        with hydra.initialize_config_dir(str(built_in("conf")), PRIMARY, version_base="1.3"):
            yield GlobalHydra.instance().config_loader(), unnamed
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
    if (group, name) == ("hydra/sweeper", "optuna"):
        return UserError("Optuna's sweeper is an extra: `pip install hydra-optuna-sweeper`.")
    if name in files:
        read(files[name])
    return unknown(kind, name, files or error.options or ())
