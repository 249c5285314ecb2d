"""The report as one HTML file that loads nothing and runs nothing."""

from base64 import b64encode
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from predimp_core.figures.chart import Chart
from predimp_core.report.authors import BLANK
from predimp_core.report.blocks import Document


def html_report(report: Document) -> str:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "image": _image}
    environment.filters["around_blanks"] = BLANK.split
    template = files("predimp_core.report").joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(report=report)


def _image(chart: Chart) -> str:
    return "data:image/svg+xml;base64," + b64encode(chart.svg()).decode()
