"""Putting the results into words: the finding, and what a reader must know before trusting it."""

from collections.abc import Iterator
from itertools import product
from statistics import fmean

import numpy as np

from multigame.reports.arms import Arm, Target
from multigame.reports.statistics import BETTER, MIN_SEEDS, UNCLEAR, WORSE
from multigame.reports.summary import COMPARED, ArmResult, TargetResult

SATURATED = 0.95
UNEQUAL = 0.02  # A difference in positions or steps, as a share, that spoils a comparison.


def finding(targets: list[TargetResult]) -> str:
    """One sentence, about the first measure that shows a gain or, failing that, a loss."""
    compared = [(target, arm) for target in targets for arm in target.arms if arm.comparisons]
    if not compared:
        scores = (
            f"{target.arms[0].measures['final'].mean:.0%} on {target.name}" for target in targets
        )
        if all(len(target.arms) == 1 for target in targets):
            return f"With nothing to compare, the score against the panel is {', '.join(scores)}."
        return "No comparison can be made until an arm and its baseline have both finished."
    for wanted, key in product((BETTER, WORSE), ("area", "final", "jumpstart")):
        clear = [pair for pair in compared if pair[1].comparisons[key].verdict != UNCLEAR]
        if any(arm.comparisons[key].verdict == wanted for _, arm in clear):
            target, arm = max(clear, key=lambda pair: pair[1].comparisons[key].difference)
            verdicts = [each.comparisons[key].verdict for _, each in clear]
            best = arm.comparisons[key]
            assert best.interval is not None
            claim = (
                f"{target.name}, {arm.name} is {best.verdict} than {arm.baseline} in "
                f"{COMPARED[key]} ({best.difference:+.2f}, corrected 95% interval "
                f"{best.interval[0]:+.2f} to {best.interval[1]:+.2f}, {len(arm.seeds)} seeds)"
            )
            if len(compared) == 1:
                return f"On {claim}."
            if wanted == WORSE:
                return f"No arm is clearly better than its baseline; on {claim}."
            return (
                f"On {claim}; of {len(compared)} comparisons, {verdicts.count(BETTER)} clearly "
                f"better and {verdicts.count(WORSE)} clearly worse."
            )
    tested = any(arm.comparisons["area"].interval for _, arm in compared)
    reason = "every interval includes zero" if tested else f"a claim needs {MIN_SEEDS} seeds"
    return f"There is {UNCLEAR} between any arm and its baseline: {reason}."


def cautions(target: Target, arms: list[Arm], result: TargetResult) -> Iterator[str]:
    if not result.panel.independent:
        yield (
            f"On {result.name}, the panel is made of snapshots from the runs that it rates, "
            "not from separate seeds. Scores are relative to those runs."
        )
    if result.baseline is None:
        yield f"On {result.name}, no run is the baseline, so nothing is compared."
    by_name = {arm.name: arm for arm in result.arms}
    subjects: dict[str, list[str]] = {}
    for arm, own in zip(arms, result.arms, strict=True):
        baseline = by_name.get(own.baseline or "")
        for caution in (*_about_sources(target, arm), *_about_runs(own, baseline, result)):
            subjects.setdefault(caution, []).append(arm.name)
    for caution, names in subjects.items():
        yield f"On {result.name}, {', '.join(names)}: {caution}"


def _about_sources(target: Target, arm: Arm) -> Iterator[str]:
    digests = {trial.source_digest for trial in arm.trials}
    if len(arm.trials) > 1 and len(digests) == 1 and None not in digests:
        yield "all seeds share one source, so the interval leaves out the luck of pretraining."
    earlier = (training for trial in arm.trials for training in trial.card.lineage[:-1])
    if any(target.task.config.game in training.games.values() for training in earlier):
        yield f"the source had already trained on the target game, {target.task.config.game}."


def _about_runs(arm: ArmResult, baseline: ArmResult | None, target: TargetResult) -> Iterator[str]:
    if not arm.finished:
        yield "still in progress, so shown as far as it has come and not compared."
        return
    final = arm.measures["final"].mean
    if fmean(seed.draw_rate for seed in arm.seeds) >= SATURATED:
        yield "the scale is saturated: nearly every game against the panel is drawn."
    elif final >= SATURATED or final <= 1 - SATURATED:
        yield "the scale is saturated: the panel is too weak or too strong to measure it."
    elif target.panel.independent and fmean(s.against_strongest for s in arm.seeds) > 0.5:
        yield "it beats the panel's strongest member, so the scale is close to saturated."
    if baseline is None or not baseline.finished:
        return
    if min(len(arm.seeds), len(baseline.seeds)) < MIN_SEEDS:
        yield f"with fewer than {MIN_SEEDS} seeds, here or in the baseline, nothing is claimed."
    ours, theirs = (
        np.mean([(seed.curve[-1].positions, seed.train_steps) for seed in each.seeds], axis=0)
        for each in (arm, baseline)
    )
    if (np.abs(ours - theirs) > UNEQUAL * theirs).any():
        yield (
            f"{ours[0]:,.0f} positions and {ours[1]:,.0f} steps on the target, against the "
            f"baseline's {theirs[0]:,.0f} and {theirs[1]:,.0f}, so this is not like with like."
        )
