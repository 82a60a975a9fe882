"""Sorting runs into arms on targets."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from multigame.config.overrides import NOT_PART_OF_AN_ARM, arm_settings, as_label
from multigame.config.plain import differing, flatten
from multigame.errors import unknown
from multigame.reports.trials import Trial, rules_key
from multigame.rules.task import Task
from multigame.studies.manifest import ARM, Manifest


@dataclass
class Arm:
    name: str
    trials: list[Trial]
    settings: dict[str, str] = field(default_factory=dict)
    baseline: str | None = None


@dataclass
class Target:
    """Runs are compared only on the same rules, whatever their tasks are called."""

    name: str
    task: Task
    trials: list[Trial] = field(default_factory=list)

    @property
    def key(self) -> str:
        return rules_key(self.task)


class Field:
    """The targets and arms of some runs. Making one checks the request, and plays no game."""

    def __init__(
        self,
        trials: list[Trial],
        manifests: list[Manifest],
        baseline: str | None,
        notices: list[str],
    ) -> None:
        self.trials, self.manifests, self.notices = trials, manifests, notices
        self.targets = _targets_of(trials)
        self.arms = [[self._usable(arm) for arm in _arms_of(target)] for target in self.targets]
        asked = baseline or (manifests[0].baseline if manifests else None)
        self.baselines = [_choose_baseline(arms, asked) for arms in self.arms]
        if baseline and not any(self.baselines):
            raise unknown("baseline", baseline, {f"'{a.name}'" for arms in self.arms for a in arms})
        if baseline:  # It replaces those that single arms have named, too.
            for arm in (arm for arms in self.arms for arm in arms):
                arm.baseline = None

    def _usable(self, arm: Arm) -> Arm:
        """One run for each seed, and only finished ones unless there are none."""
        by_seed: dict[int, Trial] = {}
        finished = [trial for trial in arm.trials if trial.training.finished]
        for trial in arm.trials:
            if finished and not trial.training.finished:
                self.notices.append(f"{trial.folder} is left out: it has not finished.")
            elif (first := by_seed.setdefault(trial.config.seed, trial)) is not trial:
                self.notices.append(
                    f"{trial.folder} is left out: it repeats {first.folder}, seed and all."
                )
        return replace(arm, trials=list(by_seed.values()))


def _targets_of(trials: Sequence[Trial]) -> list[Target]:
    """Those that some arm has trained on, each with its runs of every role."""
    targets: dict[str, Target] = {}
    for trial in trials:
        for task in trial.tasks if trial.role == ARM else ():
            targets.setdefault(rules_key(task), Target(task.name, task))
    for trial in trials:
        for key in dict.fromkeys(map(rules_key, trial.tasks)):
            if key in targets:
                targets[key].trials.append(trial)
    for target in targets.values():
        namesakes = [
            each.task.config for each in targets.values() if each.task.name == target.task.name
        ]
        rules = [{"game": each.game, **each.rules} for each in namesakes]
        if keys := differing(rules):
            own = rules[namesakes.index(target.task.config)]
            target.name += f" ({as_label({key: own[key] for key in keys if key in own})})"
    return list(targets.values())


def _arms_of(target: Target) -> list[Arm]:
    """A study names its arms. Other runs are told apart by the overrides in which they differ."""
    trials = [trial for trial in target.trials if trial.role == ARM]
    written = [arm_settings(trial.overrides) for trial in trials if trial.job is None]
    keys = differing(written)
    groups: dict[str, Arm] = {}
    for trial in trials:
        if trial.job:
            arm = Arm(trial.job.arm, [], baseline=trial.job.baseline)
        else:
            own = {k: v for k, v in arm_settings(trial.overrides).items() if k in keys}
            arm = Arm(as_label(own) or ("default" if keys else ""), [], own)
        groups.setdefault(arm.name, arm).trials.append(trial)
    return [part for arm in groups.values() for part in _split_unlike(arm)]


def _split_unlike(arm: Arm) -> list[Arm]:
    """Runs count as seeds of one arm only if their stored settings agree."""
    settings = [
        {
            key: value
            for key, value in flatten(asdict(trial.job.config if trial.job else trial.config))
            if not NOT_PART_OF_AN_ARM.match(key) and not (trial.job and key == "source")
        }
        for trial in arm.trials
    ]
    keys = differing(settings)
    parts: dict[str, Arm] = {}
    for trial, own in zip(arm.trials, settings, strict=True):
        name = f"{arm.name} {as_label({key: own.get(key) for key in keys})}".strip() or "default"
        parts.setdefault(name, Arm(name, [], arm.settings, arm.baseline)).trials.append(trial)
    return list(parts.values())


def _choose_baseline(arms: list[Arm], asked: str | None) -> Arm | None:
    """The arm with this name or these settings. Unasked, the first that trains from scratch."""
    if asked is None:
        return next((arm for arm in arms if arm.trials[0].is_from_scratch), arms[0])
    named = [arm for arm in arms if arm.name == asked]
    matching = named or [arm for arm in arms if set(asked.split()) <= set(arm.name.split())]
    if len(matching) > 1:
        raise unknown("or ambiguous baseline", asked, (f"'{arm.name}'" for arm in matching))
    return matching[0] if matching else None
