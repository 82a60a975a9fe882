"""The per-seed CSV and the LaTeX table. Users' names stay text in both."""

import csv
import io

from multigame.reports.statistics import UNCLEAR, Comparison, Estimate
from multigame.reports.summary import COMPARED, SPEED_UPS, Summary

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
LATEX_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " "}
    | {"[": "{[}", "]": "{]}", "*": "{*}"}  # After a row's \\, these would be its options.
)


def seeds_csv(summary: Summary) -> str:
    rows = []
    for target in summary.targets:
        for arm in target.arms:
            for seed in arm.seeds:
                row: dict[str, object] = {
                    "target": _as_text(target.name),
                    "arm": _as_text(arm.name),
                    "seed": seed.seed,
                    "run": _as_text(seed.run),
                    "finished": seed.finished,
                    "positions": seed.curve[-1].positions,
                    "train_steps": seed.train_steps,
                    "seconds": seed.curve[-1].seconds,
                    "pretraining_positions": seed.pretraining.positions,
                    "pretraining_seconds": seed.pretraining.seconds,
                    **seed.measures,
                }
                for level, found in zip(target.levels, seed.speed_ups, strict=True):
                    for key in (*SPEED_UPS, "at_least"):
                        row[f"speed_up_{level.multiple:g}x_{key}"] = found and getattr(found, key)
                rows.append(row)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def _as_text(cell: str) -> str:
    """A leading apostrophe keeps a spreadsheet from running a name as a formula."""
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) or cell.lstrip().startswith("=") else cell


def latex_table(summary: Summary) -> str:
    headings = ["Target", "Arm", "Seeds", "Jumpstart", "Area", "Final", "Elo"]
    lines = []
    for target in summary.targets:
        lines.append(r"\midrule")
        for arm in target.arms:
            cells = [_latex(target.name), _latex(arm.name), str(len(arm.seeds))]
            cells += [_cell(arm.measures[key], arm.comparisons.get(key)) for key in COMPARED]
            lines.append(" & ".join([*cells, f"${arm.measures['elo'].mean:.0f}$"]) + r" \\")
    caption = (
        rf"{_latex(summary.title)}: score against the panel, with 95\% $t$ intervals over seeds. "
        r"An arrow marks a clear difference from the baseline (Welch, with Holm's correction)."
    )
    start = [r"% Needs \usepackage{booktabs}.", r"\begin{table}", r"\centering\small"]
    start += [r"\begin{tabular}{llrrrrr}", r"\toprule", " & ".join(headings) + r" \\"]
    end = [r"\bottomrule", r"\end{tabular}", rf"\caption{{{caption}}}", r"\end{table}"]
    return "\n".join([*start, *lines, *end]) + "\n"


def _latex(text: str) -> str:
    return text.translate(LATEX_ESCAPES)


def _cell(estimate: Estimate, comparison: Comparison | None) -> str:
    reach = rf" \pm {estimate.interval[1] - estimate.mean:.2f}" if estimate.interval else ""
    arrow = ""
    if comparison and comparison.verdict != UNCLEAR:
        arrow = r"\uparrow" if comparison.difference > 0 else r"\downarrow"
    return f"${estimate.mean:.2f}{reach}{arrow}$"
