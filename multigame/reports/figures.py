"""The figures of a report."""

import io
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from multigame.reports.summary import ArmResult, SeedResult, Summary, TargetResult

WIDTH = 6.0  # Inches: narrow enough to read on a phone, and to fit a column of a paper.
STYLE: Any = {
    "text.parse_math": False,  # A $ in a user's name is a dollar sign.
    "text.usetex": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
}
SCORE = "score against the panel"
BLOCK_CAPTIONS = {
    "drift": "Drift: how far each block's weights moved in fine-tuning, relative to their norm.",
    "cka_with_start": "How alike each block's features are before and after fine-tuning (CKA).",
    "cka_with_baseline": "How alike each block's features are to a baseline run's (CKA).",
}
Grid = Sequence[Sequence[float | None]]


@dataclass(frozen=True)
class Picture:
    name: str
    section: str
    """`overview`, `joint`, or a target's number followed by `curves`, `forgetting` or `inside`."""
    caption: str
    png: bytes
    pdf: bytes


def draw_all(summary: Summary) -> list[Picture]:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables have the name in full.
        drawn = [*_overview(summary)]
        for number, target in enumerate(summary.targets, 1):
            drawn += [
                (f"target{number}-{name}", f"{number} {section}", caption, figure)
                for name, section, caption, figure in _of_target(target)
            ]
        return [
            Picture(name, section, caption, _bytes(figure, "png"), _bytes(figure, "pdf"))
            for name, section, caption, figure in drawn
        ]


def _bytes(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=200)
    return buffer.getvalue()


def _overview(summary: Summary) -> Iterator[tuple[str, str, str, Figure]]:
    gains = [
        {arm.name: arm.comparisons["area"].difference for arm in target.arms if arm.comparisons}
        for target in summary.targets
    ]
    if len(gains) > 1 and any(gains):
        arms = list(dict.fromkeys(name for each in gains for name in each))
        grid = [[each.get(arm) for each in gains] for arm in arms]
        names = [target.name for target in summary.targets]
        figure = _heat_map("area, less the baseline's", grid, arms, names, "target", centre=0)
        caption = "Area under the curve, less the baseline's, for each arm on each target."
        yield "arms-by-targets", "overview", caption, figure
    for number, chain in enumerate(summary.chains, 1):
        stages = [f"after {task}" for task in chain.tasks]
        caption = f"The chain under {chain.arm}: the score on each task after each stage."
        figure = _heat_map(SCORE, chain.scores, stages, chain.tasks, "task")
        yield f"chain{number}", "overview", caption, figure
    if summary.gradient_cosines:
        caption = (
            "The cosine between two tasks' gradients in joint training. Below zero they conflict."
        )
        figure = _by_block("gradient cosine", summary.gradient_cosines, centre=0)
        yield "gradient-cosines", "joint", caption, figure


def _of_target(target: TargetResult) -> Iterator[tuple[str, str, str, Figure]]:
    figure, axes = _curves(target, lambda seed: [p.score for p in seed.curve], SCORE)
    last_label = -1.0
    for level in sorted(target.levels, key=lambda each: each.score):
        axes.axhline(level.score, color="0.55", linewidth=0.7, linestyle=":", zorder=0)
        last_label = max(level.score, last_label + 0.04)  # Close levels must not overprint.
        place = axes.get_yaxis_transform()
        axes.text(1.01, last_label, f"{level.multiple:g}×", transform=place, va="center", size=8)
    caption = (
        f"Learning on {target.name}. Lines are means and bands span the seeds. Dotted lines mark "
        "where the baseline ends at multiples of the budget."
    )
    yield "curves", "curves", caption, figure

    swept = list(dict.fromkeys(key for arm in target.arms for key in arm.settings))
    finals = {
        tuple(a.settings.get(k, "default") for k in swept): a.measures["final"].mean
        for a in target.arms
    }
    if len(swept) == 2 and len(finals) == len(target.arms):
        rows, columns = (list(dict.fromkeys(values)) for values in zip(*finals, strict=True))
        grid = [[finals.get((row, column)) for column in columns] for row in rows]
        names = [f"{swept[0]}={row}" for row in rows]
        figure = _heat_map(f"final {SCORE}", grid, names, columns, swept[1])
        yield "settings", "curves", f"Final strength on {target.name}, by the two settings.", figure

    sources = dict.fromkeys(task for arm in target.arms for task in arm.seeds[0].forgetting)
    for number, task in enumerate(sources, 1):
        figure, _ = _curves(target, partial(_kept, task), f"score on {task} against the source")
        caption = f"Forgetting {task} while learning {target.name}. At 0.5 nothing is lost."
        yield f"forgetting{number}", "forgetting", caption, figure

    for key, caption in BLOCK_CAPTIONS.items():
        rows_of = {a.name: [s.blocks[key] for s in a.seeds if key in s.blocks] for a in target.arms}
        means = {name: np.mean(rows, axis=0).tolist() for name, rows in rows_of.items() if rows}
        if means:
            title = key.replace("_", " ").replace("cka", "CKA")
            yield key.replace("_", "-"), "inside", caption, _by_block(title, means)


def _kept(task: str, seed: SeedResult) -> list[float] | None:
    return seed.forgetting.get(task)


def _curves(
    target: TargetResult, values_of: Callable[[SeedResult], list[float] | None], label: str
) -> tuple[Figure, Axes]:
    shown = [(i, arm) for i, arm in enumerate(target.arms) if all(map(values_of, arm.seeds))]
    names = [textwrap.fill(arm.name, 56) for _, arm in shown]
    columns = max(1, min(3, 60 // (6 + max(len(arm.name) for _, arm in shown))))
    legend_lines = sum(name.count("\n") + 1 for name in names) / columns
    figure = Figure((WIDTH, 3.8 + 0.22 * legend_lines), layout="constrained")
    axes, lines = figure.add_subplot(), []
    for index, arm in shown:
        positions = [point.positions for point in arm.seeds[0].curve]
        values = np.array([_resampled(seed, values_of(seed), positions) for seed in arm.seeds])
        style = _line_style(index, arm, target)
        lines += axes.plot(positions, values.mean(0), marker=".", **style)
        axes.fill_between(
            positions, values.min(0), values.max(0), color=style["color"], alpha=0.13, lw=0
        )
    axes.set(
        xlabel=textwrap.fill(f"positions searched in {target.name}", 60), ylabel=label, ylim=(0, 1)
    )
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))
    figure.legend(lines, names, loc="outside lower center", ncols=columns, frameon=False)
    return figure, axes


def _resampled(seed: SeedResult, values: Any, positions: list[int]) -> Any:
    return np.interp(positions, [point.positions for point in seed.curve], values)


def _line_style(index: int, arm: ArmResult, target: TargetResult) -> dict[str, Any]:
    if arm.name == target.baseline:
        return {"color": "black", "linewidth": 2.2}
    index -= any(each.name == target.baseline for each in target.arms[:index])
    return {"color": f"C{index % 10}", "linestyle": ("-", "--", "-.")[index // 10 % 3]}


def _by_block(title: str, rows: dict[str, list[float]], centre: float | None = None) -> Figure:
    blocks = max(map(len, rows.values()))
    grid = [[*row, *[None] * (blocks - len(row))] for row in rows.values()]
    return _heat_map(title, grid, list(rows), list(map(str, range(blocks))), "block", centre)


def _heat_map(
    title: str,
    grid: Grid,
    rows: list[str],
    columns: list[str],
    across: str,
    centre: float | None = None,
) -> Figure:
    """Blue from 0 to 1 or, with a centre, from red through white to blue."""
    values, names = np.array(grid, float), [textwrap.fill(row, 34) for row in rows]
    tallest = max(name.count("\n") for name in names)
    figure = Figure((WIDTH, 1.1 + len(rows) * (0.3 + 0.16 * tallest)), layout="constrained")
    axes = figure.add_subplot()
    if centre is None:
        colours, low, high = "Blues", 0.0, np.nanmax(values, initial=1)
    else:
        reach = np.nanmax(np.abs(values - centre), initial=0.1)
        colours, low, high = "RdBu", centre - reach, centre + reach
    image = axes.imshow(values, cmap=colours, vmin=low, vmax=high, aspect="auto")
    for row, column in np.argwhere(~np.isnan(values)):
        value = values[row, column]
        ink = "white" if np.mean(image.to_rgba(np.array(value))[:3]) < 0.5 else "black"
        text = f"{value:.2f}" if centre is None else f"{value:+.2f}"
        axes.text(column, row, text, ha="center", va="center", color=ink, size=9)
    axes.set_yticks(range(len(rows)), names)
    axes.set_xticks(
        range(len(columns)), [textwrap.fill(c, max(6, 48 // len(columns))) for c in columns]
    )
    axes.set_title(title, size=10)  # The file may be seen without its caption.
    axes.set_xlabel(across)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure
