"""The HTML report of a run: one file that opens offline, and whose size does not grow with the data."""

from verifuse.report import blocks, contents
from verifuse.report.page import STATIC, page, tag
from verifuse.results import Result


def render(result: Result) -> str:
    sections = {section.title.lower().replace(" ", "-"): section for section in contents.sections(result)}
    title = f"Report on {result.run.command}"
    overview = [
        tag("h1", title),
        blocks.figures(contents.headline(result)),
        tag("div", (tag("p", line) for line in result.summary), class_="summary"),
    ]
    cards = (
        tag("section", [tag("h2", section.title), tag("p", section.lead, class_="lead"), *section.blocks], id=name)
        for name, section in sections.items()
    )
    links = (tag("a", section.title, href=f"#{name}") for name, section in sections.items())
    menu = tag("nav", [tag("a", "verifuse", href="#top", class_="brand"), *links], aria_label="Sections")
    body = tag("div", [menu, tag("main", [tag("header", overview), *cards])], class_="report")
    return page(f"{title} · verifuse", body, [STATIC / "report.js"])
