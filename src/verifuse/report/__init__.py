"""The HTML report of a run: one file that opens offline, and whose size does not grow with the data."""

from verifuse.report import contents
from verifuse.report.rendering import STATIC, environment, page
from verifuse.results import Result


def render(result: Result) -> str:
    return page(
        environment(),
        "report.html",
        styles=[STATIC / "style.css"],
        scripts=[STATIC / "report.js"],
        images="data:",
        title=f"Report on {result.run.command}",
        figures=contents.headline(result),
        summary=result.summary,
        sections={section.title.lower().replace(" ", "-"): section for section in contents.sections(result)},
    )
