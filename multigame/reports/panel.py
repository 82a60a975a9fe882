"""The fixed opponents that put every model of a task on one scale."""

from dataclasses import asdict, dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from multigame.config.files import read_json
from multigame.config.plain import from_plain
from multigame.evaluation import elo
from multigame.files import write_json, write_whole
from multigame.reports.arms import Target
from multigame.reports.measures import Point
from multigame.reports.rater import Rater, points_of, score_of
from multigame.reports.trials import Snapshot, Trial
from multigame.rules.state import Array
from multigame.studies.design import PANEL_SEEDS
from multigame.studies.manifest import PANEL

MEMBERS = 7  # Each has trained for half as long as the next.
PANEL_FILE = "panel.json"


@dataclass
class Member:
    run: str
    seed: int
    positions: int


@dataclass
class Roster:
    members: list[Member]
    """From the least trained to the most."""
    independent: bool
    """Whether its runs were made for it, from scratch and with seeds of their own."""


class Panel:
    """Its ratings come from its own games alone, so whoever else is rated moves no number."""

    def __init__(self, target: Target, roster: Roster, paths: list[Path], rater: Rater) -> None:
        self.target, self.roster, self.paths, self.rater = target, roster, paths, rater
        pairs = list(combinations(range(len(paths)), 2))
        scored = rater.points(target.task, [(paths[a], paths[b]) for a, b in pairs])
        points = np.zeros((len(paths), len(paths)))
        for (a, b), each in zip(pairs, scored, strict=True):
            points[a, b], points[b, a] = each, rater.config.games - each
        self.elos = elo.fit_group(points, points + points.T)

    def results(self, snapshots: list[Snapshot]) -> Array:
        """[snapshots, members, 3]: wins, draws and losses."""
        pairs = [(each.path, member) for each in snapshots for member in self.paths]
        return self.rater.results(self.target.task, pairs).reshape(len(snapshots), -1, 3)

    def curve(self, trial: Trial, snapshots: list[Snapshot]) -> list[Point]:
        name, points = trial.name_of(self.target.task), []
        for (_, training), results in zip(snapshots, self.results(snapshots), strict=True):
            score = score_of(results)
            rating = elo.fit_one(points_of(results), results.sum(1), self.elos)
            points.append(Point(training.positions.get(name, 0), training.seconds, score, rating))
        return points


def find_panel(
    target: Target, stand_ins: list[Trial], home: Path, others: list[Path], rater: Rater
) -> Panel:
    """The panel saved under `others` or `home`, or else a new one.

    A new one comes from the study's panel runs, or without those from `stand_ins`. It is saved
    only when nothing that is still to finish could change it.
    """
    for folder in (each / target.key for each in (*others, home)):
        if (folder / PANEL_FILE).exists():
            roster = from_plain(Roster, read_json(folder / PANEL_FILE), folder / PANEL_FILE)
            paths = [folder / f"{index}.safetensors" for index in range(len(roster.members))]
            return Panel(target, roster, paths, rater)

    own = [each for each in target.trials if each.role == PANEL and each.training.finished]
    independent = len(own) >= len(PANEL_SEEDS)
    chosen = _choose(target, own if independent else stand_ins)
    members = [
        Member(
            str(trial.folder),
            trial.config.seed,
            each.training.positions.get(trial.name_of(target.task), 0),
        )
        for trial, each in chosen
    ]
    roster, paths = Roster(members, independent), [each.path for _, each in chosen]
    if independent or all(each.job is None and each.training.finished for each in stand_ins):
        for index, path in enumerate(paths):
            write_whole(home / target.key / f"{index}.safetensors", path.read_bytes())
        write_json(home / target.key / PANEL_FILE, asdict(roster))
    return Panel(target, roster, paths, rater)


def _choose(target: Target, trials: list[Trial]) -> list[tuple[Trial, Snapshot]]:
    """Snapshots at doubling amounts of training, taken from the runs in turn."""

    def length(trial: Trial) -> int:
        return max(1, trial.training.positions.get(trial.name_of(target.task), 0))

    trials, chosen = sorted(trials, key=length, reverse=True), {}
    for halvings in reversed(range(MEMBERS)):
        trial = trials[halvings % len(trials)]
        (snapshot,) = trial.spread([length(trials[0]) / 2**halvings / length(trial)])
        chosen[snapshot.path] = trial, snapshot
    return list(chosen.values())
