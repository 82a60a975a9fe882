from types import SimpleNamespace as Stub

import pytest

from multigame.reports.statistics import BETTER, UNCLEAR, WORSE, Comparison, Estimate
from multigame.reports.verdict import cautions, finding


def arm(name, difference, verdict):
    area = Comparison(difference, (difference - 0.1, difference + 0.1), 0.01, verdict)
    level = Comparison(0, (-0.1, 0.1), 1, UNCLEAR)
    comparisons = {"jumpstart": level, "area": area, "final": level}
    return Stub(name=name, baseline="scratch", seeds=[0, 1, 2], comparisons=comparisons)


def test_the_finding_names_the_best_clear_arm_and_counts_the_rest():
    arms = [arm("a", 0.2, BETTER), arm("b", -0.3, WORSE), arm("lucky", 0.5, UNCLEAR)]
    assert finding([Stub(name="komi7", arms=arms)]) == (
        "On komi7, a is better than scratch in area under the curve (+0.20, corrected 95% "
        "interval +0.10 to +0.30, 3 seeds); of 3 comparisons, 1 clearly better and 1 clearly worse."
    )
    only_worse = finding([Stub(name="komi7", arms=arms[1:])])
    assert only_worse.startswith("No arm is clearly better than its baseline; on komi7, b is worse")
    assert UNCLEAR in finding([Stub(name="komi7", arms=arms[2:])])


def test_a_gain_in_any_measure_comes_before_a_controls_loss():
    late = arm("late", 0.1, UNCLEAR)
    late.comparisons["final"] = Comparison(0.2, (0.1, 0.3), 0.01, BETTER)
    said = finding([Stub(name="komi7", arms=[arm("control", -0.3, WORSE), late])])
    assert "late is better than scratch in final strength" in said


@pytest.mark.parametrize(
    ("final", "against_strongest", "draw_rate", "saturated"),
    [
        (0.6, 0.2, 0.3, False),
        (1, 1, 0, True),
        (0, 0, 0, True),
        (0.5, 0.5, 1, True),
        (0.9, 0.6, 0, True),
    ],
)
def test_saturation_is_flagged(final, against_strongest, draw_rate, saturated):
    seed = Stub(against_strongest=against_strongest, draw_rate=draw_rate)
    measures = {"final": Estimate(final, None)}
    own = Stub(name="a", baseline=None, finished=True, seeds=[seed], measures=measures)
    result = Stub(name="t", baseline="a", arms=[own], panel=Stub(independent=True))
    said = list(cautions(None, [Stub(name="a", trials=[])], result))
    assert ["saturated" in each for each in said] == [True] * saturated
