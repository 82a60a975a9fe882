"""Rating every arm on one target, and reading the measures off its curves."""

from dataclasses import asdict
from functools import lru_cache
from itertools import groupby
from statistics import fmean

from multigame.errors import UserError
from multigame.model.card import read_card
from multigame.model.weights import load_weights
from multigame.reports import inside
from multigame.reports.arms import Arm
from multigame.reports.measures import Cost, Level, area, speed_up
from multigame.reports.panel import Panel
from multigame.reports.rater import score_of
from multigame.reports.samples import sample_games
from multigame.reports.statistics import estimate, geometric_estimate
from multigame.reports.summary import SPEED_UPS, ArmResult, LevelResult, SeedResult, TargetResult
from multigame.reports.trials import Snapshot, Trial, rules_key
from multigame.rules.task import Task
from multigame.studies.manifest import REFERENCE

CURVE_FRACTIONS = (0, 0.05, 0.1, 0.2, 0.4, 0.7, 1)  # Closer at first, where curves are steep.


class Assessor:
    def __init__(self, panel: Panel, baseline: Arm | None, notices: list[str]) -> None:
        self.panel, self.target = panel, panel.target
        self.baseline, self.notices = baseline, notices
        self.levels = self._levels()
        self._features = lru_cache(16)(lambda path: inside.features(path, self.target.task))

    def _levels(self) -> list[Level]:
        def multiple(trial: Trial) -> float:
            return trial.job.multiple if trial.job else 1.0

        if self.baseline is None:
            return []
        references = [
            trial
            for trial in self.target.trials
            if trial.job
            and trial.role == REFERENCE
            and trial.job.arm.split()[0] == self.baseline.name
        ]
        trials = self.baseline.trials + references
        finished = sorted((trial for trial in trials if trial.training.finished), key=multiple)
        levels = []
        for times, group in groupby(finished, multiple):
            ends = [self.panel.curve(trial, trial.snapshots[-1:])[0] for trial in group]
            cost = Cost(fmean(e.positions for e in ends), fmean(e.seconds for e in ends))
            levels.append(Level(times, fmean(e.score for e in ends), cost))
        return levels

    def arm(self, arm: Arm) -> ArmResult:
        seeds = [self._seed(trial) for trial in arm.trials]
        measures = {key: estimate([s.measures[key] for s in seeds]) for key in seeds[0].measures}
        levels = []
        for at_level in zip(*(seed.speed_ups for seed in seeds), strict=True):
            reached = [asdict(each) for each in at_level if each]
            keys = SPEED_UPS if len(reached) == len(seeds) else ()
            means = {key: geometric_estimate([each[key] for each in reached]) for key in keys}
            levels.append(LevelResult(len(reached), any(r["at_least"] for r in reached), means))
        baseline = arm.baseline or (self.baseline.name if self.baseline else None)
        network = load_weights(arm.trials[0].snapshots[-1].path)
        weights = sum(tensor.numel() for tensor in network.parameters())
        return ArmResult(
            arm.name,
            arm.settings,
            None if baseline == arm.name else baseline,
            weights,
            seeds,
            measures,
            levels,
        )

    def _seed(self, trial: Trial) -> SeedResult:
        snapshots = trial.spread(CURVE_FRACTIONS)
        curve, (last,) = self.panel.curve(trial, snapshots), self.panel.results(snapshots[-1:])
        earlier = trial.card.lineage[:-1]
        pretraining = Cost(
            sum(sum(each.positions.values()) for each in earlier), sum(e.seconds for e in earlier)
        )
        return SeedResult(
            run=str(trial.folder),
            seed=trial.config.seed,
            finished=trial.training.finished,
            train_steps=trial.training.train_steps,
            pretraining=pretraining,
            curve=curve,
            measures={
                "jumpstart": curve[0].score,
                "area": area(curve),
                "final": curve[-1].score,
                "elo": curve[-1].elo,
            },
            speed_ups=[speed_up(curve, level, pretraining) for level in self.levels],
            against_strongest=score_of(last[self.panel.elos.argmax()]),
            draw_rate=float(last[:, 1].sum() / last.sum()),
            forgetting=self._forgetting(trial, snapshots),
            blocks=self._blocks(trial),
        )

    def _forgetting(self, trial: Trial, snapshots: list[Snapshot]) -> dict[str, list[float]]:
        rater, source, scores = self.panel.rater, trial.folder.source, {}
        for name, config in read_card(source).tasks.items() if trial.source_digest else ():
            try:
                task = Task.build(name, config)
            except UserError as error:
                self.notices.append(f"Forgetting is not measured. {error}")
                continue
            if name in trial.card.tasks and rules_key(task) != self.target.key:
                points = rater.points(task, [(each.path, source) for each in snapshots])
                scores[name] = (points / rater.config.games).tolist()
        return scores

    def _blocks(self, trial: Trial) -> dict[str, list[float]]:
        first, last, blocks = trial.snapshots[0].path, trial.snapshots[-1].path, {}
        if trial.source_digest:
            blocks["drift"] = inside.drift(first, last, self.target.task)
            blocks["cka_with_start"] = inside.similarity(
                self._features(first), self._features(last)
            )
        # Another seed's, so that the baseline's own row shows how alike two of its runs are.
        others = [t for t in (self.baseline.trials if self.baseline else []) if t is not trial]
        if others:
            other = max(others, key=lambda each: each.config.seed != trial.config.seed)
            theirs = self._features(other.snapshots[-1].path)
            blocks["cka_with_baseline"] = inside.similarity(theirs, self._features(last))
        return blocks

    def result(self, arms: list[Arm], results: list[ArmResult]) -> TargetResult:
        rivals = [pair for pair in zip(arms, results, strict=True) if pair[0] is not self.baseline]
        best, _ = max(rivals, key=lambda p: p[1].measures["final"].mean, default=(arms[0], None))
        players = (best, self.baseline or best)
        first, second = ((arm.name, arm.trials[0].snapshots[-1].path) for arm in players)
        return TargetResult(
            name=self.target.name,
            rules=self.target.task.description,
            baseline=self.baseline.name if self.baseline else None,
            panel=self.panel.roster,
            panel_elos=self.panel.elos.tolist(),
            levels=self.levels,
            arms=results,
            games=sample_games(self.target.task, first, second),
        )
