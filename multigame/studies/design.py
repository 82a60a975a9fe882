"""From the `study` section of an experiment to its jobs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from multigame.config.compose import Job, compose
from multigame.config.overrides import as_settings
from multigame.config.schema import BudgetConfig, Config, ModelConfig
from multigame.config.study import ArmConfig, SourceConfig, StudyConfig
from multigame.config.validate import require_name
from multigame.errors import require, unknown
from multigame.evaluation.tasks import find_task
from multigame.studies.manifest import ARM, PANEL, REFERENCE, SOURCE, Manifest, StudyJob

SNAPSHOTS = 20
PANEL_SNAPSHOTS = 64
PANEL_SEEDS = (1_000_000, 1_000_001)
SET_BY_THE_STUDY = ("seed", "source", "tasks", "budget.positions", "budget.minutes")


def design(study: StudyConfig, base: Job) -> Manifest:
    arms = {study.baseline: ArmConfig()} | study.arms
    _check(study, arms, base.config)
    designer = _Designer(study, base)
    targets, scratch = study.chain or study.targets, arms[study.baseline]

    for index, seed in enumerate(PANEL_SEEDS):
        multiple = study.panel_budget / 2**index
        for target in targets:
            config = designer.config(scratch, [target], multiple, seed, PANEL_SNAPSHOTS)
            job = StudyJob(PANEL, PANEL, config, multiple=multiple)
            designer.jobs[f"panel/{target}/run{index}"] = job
    for seed in range(base.config.seed, base.config.seed + study.seeds):
        for name, arm in arms.items():
            if study.chain and name != study.baseline:
                designer.add_chain(name, arm, seed)
            else:
                designer.add_arm(name, arm, arm.targets or targets, seed)
        for multiple in study.reference_budgets:
            for target in targets:
                config = designer.config(scratch, [target], multiple, seed)
                job = StudyJob(
                    REFERENCE, f"{study.baseline} {multiple:g}×", config, multiple=multiple
                )
                designer.jobs[f"references/{target}/x{multiple:g}/seed{seed}"] = job
    return Manifest(
        study.note, base.overrides, study.baseline, study.chain, study.rating, designer.jobs
    )


class _Designer:
    def __init__(self, study: StudyConfig, base: Job) -> None:
        self.study = study
        self.jobs: dict[str, StudyJob] = {}
        self._varied = cache(lambda *more: compose([*base.overrides, *more]).jobs[0].config)

    def config(
        self,
        spec: ArmConfig | SourceConfig,
        tasks: Sequence[str],
        multiple: float,
        seed: int,
        snapshots: int = SNAPSHOTS,
    ) -> Config:
        config = self._varied(*spec.overrides)
        return replace(
            config,
            tasks={name: config.tasks.get(name) or find_task(name).config for name in tasks},
            seed=seed,
            budget=BudgetConfig(max(1, round(multiple * (config.budget.positions or 0)))),
            eval=replace(config.eval, snapshots=snapshots),
        )

    def add_arm(self, name: str, arm: ArmConfig, targets: list[str], seed: int) -> None:
        for group in [targets] if arm.joint else [[target] for target in targets]:
            job = StudyJob(
                ARM, name, self.config(arm, group, len(group), seed), baseline=arm.baseline
            )
            self._start_from(job, arm.source, seed)
            self.jobs[f"arms/{name}/{'+'.join(group)}/seed{seed}"] = job

    def add_chain(self, name: str, arm: ArmConfig, seed: int) -> None:
        first, *later = self.study.chain
        previous = f"arms/{self.study.baseline}/{first}/seed{seed}"
        for target in later:
            job = StudyJob(ARM, name, self.config(arm, [target], 1, seed), baseline=arm.baseline)
            self._follow(job, previous)
            self.jobs[previous := f"arms/{name}/{target}/seed{seed}"] = job

    def _start_from(self, job: StudyJob, name: str | None, seed: int) -> None:
        if name is None:
            return
        source, folder = self.study.sources[name], f"sources/{name}/seed{seed}"
        if source.model:
            job.config.source = source.model.replace("{seed}", str(seed))
            return
        if folder not in self.jobs:
            budget = self.study.source_budget
            config = self.config(source, source.tasks, budget, seed)
            trains = StudyJob(SOURCE, name, config, multiple=budget)
            self._start_from(trains, source.source, seed)
            self.jobs[folder] = trains
        self._follow(job, folder)

    @staticmethod
    def _follow(job: StudyJob, folder: str) -> None:
        job.source_job, job.config.model = folder, ModelConfig()  # The source's architecture.


def _check(study: StudyConfig, arms: dict[str, ArmConfig], config: Config) -> None:
    require(
        config.budget.positions and config.budget.minutes is None,
        "A study needs budget.positions and no budget.minutes, so that its arms get equal work.",
    )
    require(config.source is None, "A study names its sources in study.sources, not in source=.")
    targets = study.chain or study.targets
    require(
        bool(study.chain) != bool(study.targets) and len(set(targets)) == len(targets),
        "A study needs study.targets or study.chain, not both, and no task twice.",
    )
    require(len(study.chain) != 1, "study.chain needs two or more tasks.")
    require(1 <= study.seeds <= 1000, f"study.seeds must be from 1 to 1000, not {study.seeds}.")
    multiples = [study.source_budget, study.panel_budget, *study.reference_budgets]
    require(all(0 < each < 1e6 for each in multiples), f"Budgets must be above 0, not {multiples}.")
    require(
        1 not in study.reference_budgets, "study.reference_budgets has 1 already: the baseline."
    )
    study.rating.check()
    baseline = arms[study.baseline]
    require(
        baseline == ArmConfig(overrides=baseline.overrides),
        f"The baseline '{study.baseline}' trains from scratch: it takes only overrides.",
    )
    earlier: list[str] = []
    for name, source in study.sources.items():
        _check_spec(name, source, earlier)
        require(source.tasks or source.model, f"Source '{name}' needs tasks or a model.")
        earlier.append(name)
    for name, arm in arms.items():
        _check_spec(name, arm, earlier)
        for target in set(arm.targets or ()) - set(targets):
            raise unknown("target", target, targets)
        if arm.baseline is not None and arm.baseline not in arms.keys() - {name}:
            raise unknown("baseline", arm.baseline, arms.keys() - {name})
        require(
            not (study.chain and (arm.source or arm.targets or arm.joint)),
            f"Arm '{name}' follows the chain, so it cannot set source, targets or joint.",
        )


def _check_spec(name: str, spec: ArmConfig | SourceConfig, sources: list[str]) -> None:
    require_name(name)
    if spec.source is not None and spec.source not in sources:
        raise unknown("source", spec.source, sources)
    for key in as_settings(spec.overrides):
        require(key not in SET_BY_THE_STUDY, f"'{name}' cannot override {key}: the study sets it.")
        require(
            spec.source is None or key.partition(".")[0] != "model",
            f"'{name}' cannot override {key}: it has its source's architecture.",
        )
