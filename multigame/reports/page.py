"""The report as one HTML file that needs nothing else."""

import base64
from dataclasses import asdict

import jinja2

from multigame.reports.figures import Picture
from multigame.reports.statistics import UNCLEAR
from multigame.reports.summary import COMPARED, SPEED_UPS, Summary


def render(summary: Summary, pictures: list[Picture]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("multigame.reports", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["plain"] = asdict
    return environment.get_template("page.html").render(
        summary=summary, pictures=pictures, compared=COMPARED, speed_ups=SPEED_UPS, unclear=UNCLEAR
    )
