"""Making a report: rating the runs, then writing the page and the files beside it."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import wandb

from multigame.config.study import RatingConfig
from multigame.console import compile_notice, counting, say
from multigame.errors import require
from multigame.files import require_writable, write_json, write_whole
from multigame.model import hardware
from multigame.model.threads import Threads, default_threads, single_threaded_torch
from multigame.reports import figures, page, tables
from multigame.reports.analyse import analyse
from multigame.reports.arms import Field
from multigame.reports.panel import PANEL_FILE, find_panel
from multigame.reports.rater import Rater
from multigame.reports.summary import Summary
from multigame.reports.trials import read_trials
from multigame.training.tracking import start_run

RATINGS = "ratings"


@dataclass(frozen=True)
class Report:
    page: Path
    summary: Summary
    games_played: int
    """For this report. The others had been played before."""

    def __str__(self) -> str:
        notices = [f"- {notice}" for notice in self.summary.notices]
        return "\n".join([self.summary.finding, *notices, f"Report: {self.page.resolve()}"])


def write_report(
    folders: Sequence[Path],
    out: Path | None = None,
    baseline: str | None = None,
    panel: Path | None = None,
    games: int | None = None,
    simulations: int | None = None,
) -> Report:
    notices: list[str] = []
    trials, manifests = read_trials(folders, notices)
    field = Field(trials, manifests, baseline, notices)
    names = ", ".join(f"'{folder}'" for folder in folders)
    require(field.targets, " ".join([f"There is no run to report on in {names}.", *notices[:3]]))
    asked = {k: v for k, v in (("games", games), ("simulations", simulations)) if v is not None}
    rating = replace(manifests[0].rating if manifests else RatingConfig(), **asked)
    rating.check()
    others = [panel / RATINGS, panel] if panel else []
    require(
        not panel
        or any((each / t.key / PANEL_FILE).exists() for each in others for t in field.targets),
        f"'{panel}' holds no saved panel for the rules of these runs.",
    )
    out = out or folders[0] / "report"
    require_writable(out)
    home = (folders[0] if os.access(folders[0], os.W_OK) else out) / RATINGS

    say(f"Learning curves to rate: {sum(len(arm.trials) for arms in field.arms for arm in arms)}.")
    with (
        Threads(default_threads(hardware.default_accelerator())) as threads,
        counting(sum(map(len, field.arms))) as rated,
        single_threaded_torch(),
        compile_notice(),
    ):
        rater = Rater(home, rating, threads)
        summary = analyse(
            field,
            folders,
            rater,
            lambda target, stand_ins: find_panel(target, stand_ins, home, others, rater),
            rated,
        )
    options = {"baseline": baseline, "panel": panel, **asked}
    flags = [f"--{name}={value}" for name, value in options.items() if value is not None]
    summary.commands.append(shlex.join(["multigame", "report", *map(str, folders), *flags]))

    pictures = figures.draw_all(summary)
    _write_files(out, summary, pictures)
    _send_to_wandb(out, summary, pictures, field)
    return Report(out / "report.html", summary, rater.games_played)


def _write_files(out: Path, summary: Summary, pictures: list[figures.Picture]) -> None:
    for picture in pictures:
        write_whole(out / "figures" / f"{picture.name}.png", picture.png)
        write_whole(out / "figures" / f"{picture.name}.pdf", picture.pdf)
    write_json(out / "summary.json", asdict(summary))
    write_whole(out / "seeds.csv", tables.seeds_csv(summary))
    write_whole(out / "table.tex", tables.latex_table(summary))
    write_whole(out / "report.html", page.render(summary, pictures))


def _send_to_wandb(
    out: Path, summary: Summary, pictures: list[figures.Picture], field: Field
) -> None:
    settings = replace(field.targets[0].trials[0].config.wandb, job_type="report")
    with start_run(settings, out / "wandb-report-id.txt", {"commands": summary.commands}) as run:
        files = {each: str(out / "figures" / f"{each.name}.png") for each in pictures}
        run.log(
            {each.name: wandb.Image(file, caption=each.caption) for each, file in files.items()}
        )
        run.summary["finding"] = summary.finding
