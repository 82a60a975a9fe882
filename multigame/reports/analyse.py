"""From folders to a `Summary`."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

from multigame.config.overrides import as_settings, is_for_hydra
from multigame.reports import inside, verdict
from multigame.reports.arms import Field, Target
from multigame.reports.assess import Assessor
from multigame.reports.panel import Panel
from multigame.reports.rater import Rater, score_of
from multigame.reports.statistics import compare_all
from multigame.reports.summary import COMPARED, ChainResult, Summary, TargetResult
from multigame.reports.trials import Trial
from multigame.studies.manifest import ARM, SOURCE, Manifest
from multigame.training.progress import Metrics
from multigame.training.tracking import versions


def analyse(
    field: Field,
    folders: Sequence[Path],
    rater: Rater,
    panel_of: Callable[[Target, list[Trial]], Panel],
    rated: Callable[[str], None],
) -> Summary:
    """`rated` is told of each arm of each target as it is done."""
    notices, results, panels = field.notices, [], {}
    for target, arms, baseline in zip(field.targets, field.arms, field.baselines, strict=True):
        panel = panels[target.task.name] = panel_of(target, (baseline or arms[0]).trials)
        assessor, assessed = Assessor(panel, baseline, notices), []
        for arm in arms:
            assessed.append(assessor.arm(arm))
            rated(f"{arm.name} on {target.name}")
        results.append(assessor.result(arms, assessed))
        notices += verdict.cautions(target, arms, results[-1])
    games_per_rating = rater.config.games * max(len(each.panel.members) for each in results)
    _compare(results, resolution=1 / games_per_rating)
    return Summary(
        title=", ".join(folder.resolve().name for folder in folders),
        note=" ".join(manifest.note for manifest in field.manifests),
        finding=verdict.finding(results),
        notices=list(dict.fromkeys(notices)),
        commands=_commands(field),
        rating=rater.config,
        targets=results,
        chains=[chain for each in field.manifests for chain in _chains(each, field.trials, panels)],
        gradient_cosines=_cosines(field),
        training_seconds=sum(trial.training.seconds for trial in field.trials),
        versions=versions(),
    )


def _compare(targets: list[TargetResult], resolution: float) -> None:
    """All comparisons of the report are one family: any claim is made at 5% over them all."""
    tests = [
        (arm, baseline, key)
        for target in targets
        for arm in target.arms
        for baseline in target.arms
        if baseline.name == arm.baseline and arm.finished and baseline.finished
        for key in COMPARED
    ]
    pairs = [
        (
            [seed.measures[key] for seed in arm.seeds],
            [seed.measures[key] for seed in baseline.seeds],
        )
        for arm, baseline, key in tests
    ]
    for (arm, _, key), comparison in zip(tests, compare_all(pairs, resolution), strict=True):
        arm.comparisons[key] = comparison


def _chains(manifest: Manifest, trials: list[Trial], panels: dict[str, Panel]) -> list[ChainResult]:
    def stage(arm: str, task: str) -> list[Trial]:
        arm = manifest.baseline if task == manifest.chain[0] else arm
        mine = (t for t in trials if t.job and (t.role, t.job.arm) == (ARM, arm))
        return [trial for trial in mine if task in trial.config.tasks and trial.training.finished]

    def score(models: list[Trial], task: str) -> float | None:
        panel = panels.get(task)
        games = {head.game for trial in models for head in trial.card.heads.values()}
        if panel is None or panel.target.task.config.game not in games:
            return None
        return score_of(panel.results([each.snapshots[-1] for each in models]))

    chain, jobs = manifest.chain, manifest.jobs.values()
    arms = dict.fromkeys(job.arm for job in jobs if chain and job.source_job)
    return [
        ChainResult(arm, chain, [[score(stage(arm, at), task) for task in chain] for at in chain])
        for arm in arms
    ]


def _cosines(field: Field) -> dict[str, list[float]]:
    groups: dict[str, dict[Path, list[Metrics]]] = defaultdict(dict)
    for arm in (arm for arms in field.arms for arm in arms):
        groups[arm.name] |= {trial.folder.path: trial.metrics for trial in arm.trials}
    for trial in field.trials:
        if trial.job and trial.role == SOURCE:
            groups[f"source {trial.job.arm}"][trial.folder.path] = trial.metrics
    return {
        f"{name}: {pair}": cosines
        for name, runs in groups.items()
        for pair, cosines in inside.gradient_cosines(list(runs.values())).items()
    }


def _commands(field: Field) -> list[str]:
    """A study's command, or one for each arm of other runs, over its seeds."""
    lines = [tuple(manifest.overrides) for manifest in field.manifests]
    seeds: dict[tuple[str, ...], list[str]] = {}
    for trial in (trial for trial in field.trials if trial.job is None):
        rest = (
            o for o in trial.overrides if not is_for_hydra(o) and "seed" not in as_settings([o])
        )
        seeds.setdefault(tuple(rest), []).append(str(trial.config.seed))
    for shared, numbers in seeds.items():
        distinct = list(dict.fromkeys(numbers))
        lines.append((*["-m"] * (len(distinct) > 1), *shared, f"seed={','.join(distinct)}"))
    return [shlex.join(["multigame", "train", *line]) for line in lines]
