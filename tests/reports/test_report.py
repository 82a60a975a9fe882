import csv
import json
import re
import shlex
import shutil
from contextlib import chdir
from copy import deepcopy
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import multigame
from multigame import UserError
from multigame.cli.main import main
from multigame.reports import figures, page
from multigame.reports.samples import Frame
from multigame.reports.tables import latex_table, seeds_csv
from multigame.training.folder import RunFolder
from tests.runs import QUICK, quick_train
from tests.studies.small import NOTE

CHEAP = {"games": 10, "simulations": 0}
FOUR = "+tasks.four={game:mnk,rules:{rows:4,columns:4,k:3}}"
AWKWARD = r"""=1+1 <img src=x onerror="window.attacked=1">' $\frac{a$ 5% & #_^~"""


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    """Runs that learn against runs that cannot, with three seeds, under an awkward name."""
    with chdir(tmp_path_factory.mktemp("sweep")):
        settings = [FOUR, "optim.lr=0,0.01", "seed=0,1,2", "budget.positions=3000"]
        main(["train", "-m", *QUICK, *settings, "hydra.sweep.dir=sweep"])
        return Path(shutil.move("sweep", AWKWARD)).resolve()


@pytest.fixture(scope="module")
def report(sweep):
    with chdir(sweep.parent):
        return multigame.report(AWKWARD, games=100, simulations=0).summary


@pytest.fixture
def copy(sweep, workdir):
    ignore = shutil.ignore_patterns("wandb", "report", "ratings")
    return Path(shutil.copytree(sweep, "copy", ignore=ignore))


def test_a_sweeps_arms_are_the_overrides_that_differ(report):
    (target,) = report.targets
    still, learning = target.arms
    assert (still.name, learning.name) == ("optim.lr=0", "optim.lr=0.01")
    assert [seed.seed for seed in learning.seeds] == [0, 1, 2]
    assert learning.comparisons["jumpstart"].difference == 0
    assert learning.comparisons["final"].difference > 0.1
    assert all(len({point.score for point in seed.curve}) == 1 for seed in still.seeds)


def test_the_files_beside_the_page_agree_with_it(sweep, report):
    out = sweep / "report"
    assert json.loads((out / "summary.json").read_text())["finding"] == report.finding
    rows = list(csv.DictReader((out / "seeds.csv").read_text().splitlines()))
    seeds = [seed for arm in report.targets[0].arms for seed in arm.seeds]
    assert [float(row["area"]) for row in rows] == [seed.measures["area"] for seed in seeds]
    manual = (Path(__file__).parents[2] / "docs/reports.md").read_text()
    assert all(f"`{re.sub('1x', 'Nx', column)}`" in manual for column in rows[0])
    assert (
        f"{report.targets[0].arms[1].measures['final'].mean:.2f}" in (out / "table.tex").read_text()
    )
    assert (out / "figures/target1-curves.png").read_bytes().startswith(b"\x89PNG")
    assert (out / "figures/target1-curves.pdf").read_bytes().startswith(b"%PDF")


def test_the_reports_command_reproduces_its_runs(sweep, report, workdir):
    main([*shlex.split(report.commands[1])[1:], "seed=2", "hydra.sweep.dir=again"])
    again, original = RunFolder(workdir / "again/0"), RunFolder(sweep / "5")
    assert again.metrics()[-1]["four/loss"] == original.metrics()[-1]["four/loss"]


def test_the_user_can_name_the_baseline_and_reuse_a_panel(sweep, report, copy):
    turned = multigame.report(copy, baseline="optim.lr=0.01", panel=sweep, games=100, simulations=0)
    still, learning = turned.summary.targets[0].arms
    assert still.comparisons["final"].difference < -0.1 and not learning.comparisons
    assert learning.measures == report.targets[0].arms[1].measures


def test_two_swept_settings_give_a_heat_map_and_joint_runs_their_gradient_cosines(workdir):
    swept = ["tasks=[tictactoe,komi5]", "optim.reuse=1,2", "model.blocks=1,2"]
    main(["train", "-m", *QUICK, "budget.positions=500", *swept, "hydra.sweep.dir=grid"])
    cosines = multigame.report("grid", out="out", **CHEAP).summary.gradient_cosines
    by_block = cosines["optim.reuse=2 model.blocks=2: tictactoe and komi5"]
    assert len(by_block) == 2 and all(0 < abs(each) < 1 for each in by_block)
    drawn = {path.stem for path in Path("out/figures").glob("*.pdf")}
    assert {"target1-settings", "arms-by-targets", "gradient-cosines"} <= drawn


def test_runs_of_unlike_tasks_or_rules_are_not_compared(workdir):
    for name, overrides in {
        "a": ["tasks=go5"],
        "b": ["tasks=go5", "tasks.go5.rules.komi=0.5"],
        "c": ["tasks=tictactoe"],
    }.items():
        quick_train(name, *overrides, "budget.positions=500")
    summary = multigame.report("a", "b", "c", **CHEAP).summary
    assert [each.name for each in summary.targets] == [
        "go5 (komi=7.5)",
        "go5 (komi=0.5)",
        "tictactoe",
    ]
    assert "nothing to compare" in summary.finding


def test_damaged_and_half_written_runs_are_named_and_the_rest_reported(copy):
    for path in (copy / "0").rglob("*.safetensors"):
        path.unlink()
    (copy / "1/model.safetensors").write_bytes(b"half")
    metrics = copy / "3/metrics.jsonl"
    metrics.write_bytes(metrics.read_bytes()[:-400])
    (copy / "4/metrics.jsonl").write_text("\0\0\0\n{}\n")
    shutil.copytree(copy / "5", copy / "6")
    summary = multigame.report(copy, **CHEAP).summary
    assert [len(arm.seeds) for arm in summary.targets[0].arms] == [1, 3]
    notices = " ".join(summary.notices)
    for cause in ("0 is left out: it has saved no weights", "1/model.safetensors is not a whole"):
        assert cause in notices
    for cause in ("3/metrics.jsonl is truncated", "Line 1 of copy/4/", "6 is left out: it repeats"):
        assert cause in notices
    with pytest.raises(UserError, match="saved no weights"):
        multigame.report(copy / "0")


def test_runs_with_the_same_overrides_but_other_settings_are_not_one_arm(copy):
    multigame.resume(copy / "5", "budget.positions=6000")
    summary = multigame.report(copy, **CHEAP).summary
    assert summary.targets[0].arms[2].name == "optim.lr=0.01 budget.positions=6000"
    assert any("not like with like" in notice for notice in summary.notices)


def test_a_cut_off_cache_of_games_costs_only_the_lost_ones(copy):
    first = multigame.report(copy / "5", **CHEAP)
    cache = copy / "5/ratings/games.jsonl"
    cache.write_bytes(cache.read_bytes()[:-5])
    second = multigame.report(copy / "5", **CHEAP)
    assert first.games_played > second.games_played == 10 and second.summary == first.summary
    assert multigame.report(copy / "5", **CHEAP).games_played == 0


@pytest.fixture(scope="module")
def awkward(report):
    """The report with awkward text everywhere that a user's can go."""
    summary = deepcopy(report)
    summary.note, summary.notices = NOTE, [AWKWARD]
    (target,) = summary.targets
    target.name = target.arms[1].name = AWKWARD
    target.games[0].frames[0] = Frame([0] * 16, [50] * 16, AWKWARD)
    return summary


def test_a_name_stays_text_in_the_csv_and_in_latex(awkward):
    row = list(csv.DictReader(seeds_csv(awkward).splitlines()))[-1]
    assert row["target"] == row["arm"] == f"'{AWKWARD}" and row["run"] == f"'{AWKWARD}/5"
    table = latex_table(awkward)
    escaped = r"\$\textbackslash{}frac\{a\$ 5\% \& \#\_\textasciicircum{}\textasciitilde{}"
    assert table.count(escaped) == 4 and r"\frac" not in table and "<" not in table


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
@pytest.mark.parametrize("width", [1200, 360])
def test_the_page_works_offline_in_chromium_and_names_stay_text(awkward, tmp_path, width):
    file = tmp_path / "alone.html"
    file.write_text(page.render(awkward, figures.draw_all(awkward)), encoding="utf-8")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab, errors, requests = browser.new_page(viewport={"width": width, "height": 800}), [], []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(file.as_uri())

        assert tab.inner_text("#finding") == awkward.finding
        assert tab.inner_text("h1") == tab.inner_text("#notices") == AWKWARD
        assert tab.inner_text("#note") == NOTE and tab.evaluate("window.attacked") is None
        assert tab.evaluate("[...document.images].every((image) => image.naturalWidth > 0)")
        assert tab.evaluate("document.documentElement.scrollWidth") <= width

        game, frames = tab.locator(".game").first, awkward.targets[0].games[0].frames
        assert game.locator("output").inner_text() == AWKWARD
        game.get_by_label("Next move").click()
        assert game.locator("output").inner_text() == frames[1].text
        assert game.locator("circle").count() == sum(map(bool, frames[1].board))
        assert game.locator(".policy").count() == sum(map(bool, frames[1].policy)) > 0
    assert not errors and [url for url in requests if not url.startswith("data:")] == [
        file.as_uri()
    ]
