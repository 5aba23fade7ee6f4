"""The parts of report.html. Every text passes through `escape` on its way into the page."""

import base64
import json
from collections.abc import Iterable
from html import escape
from pathlib import Path
from string import Template

from .pictures import Picture
from .tables import Row, cell_text, columns_of

ASSETS = Path(__file__).parent
SCRIPTS = ("cards.js", "explorer.js", "page.js")
MOST_ROWS, MOST_COLUMNS = 200, 20  # of a figure's table; its CSV has all


def tag(name: str, text: str, style: str = "") -> str:
    return f"<{name}{f' class={style}' if style else ''}>{escape(text)}</{name}>"


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def table(label: str, heads: list[str], rows: list[str]) -> str:
    head = "".join(f"<th scope=col>{escape(text)}</th>" for text in heads)
    return (
        f'<div class=scroll tabindex=0 role=region aria-label="{escape(label)}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def _numbers(title: str, rows: list[Row]) -> str:
    every = columns_of(rows)
    columns = every[:MOST_COLUMNS]
    lines = [
        f"<tr>{''.join(tag('td', cell_text(name, row.get(name))) for name in columns)}</tr>"
        for row in rows[:MOST_ROWS]
    ]
    shown = table(title, [name.replace("_", " ") for name in columns], lines)
    if len(rows) <= MOST_ROWS and every == columns:
        return shown
    whole = f"The CSV has all {len(rows):,} rows and {len(every):,} columns."
    return shown + tag("p", whole, "note")


def _figure(picture: Picture) -> str:
    name, caption = picture.subject.name, escape(picture.subject.caption)
    wide, narrow = (_address("image/svg+xml", svg) for svg in (picture.wide, picture.narrow))
    numbers = _address("text/csv", picture.files[f"{name}.csv"])
    buttons = "".join(
        f'<button data-save={kind.lower()} aria-label="Save {name} as {kind}">{kind}</button>'
        for kind in ("SVG", "PNG")
    )
    return (
        f'<figure id="figure-{name}" data-name="{name}"><picture>'
        f'<source media="screen and (max-width: 640px)" srcset="{narrow}">'
        f'<img alt="{escape(picture.title)}" src="{wide}"></picture>'
        f'<div class=tools>Save {buttons}<a download="{name}.csv" href="{numbers}" '
        f'aria-label="Save {name} as CSV">CSV</a>{tag("span", ", ".join(picture.files), "file")}'
        f'</div><details id="numbers-{name}" class=numbers><summary>The numbers</summary>'
        f"{_numbers(picture.title, picture.rows)}</details>"
        f"<figcaption>{caption}</figcaption></figure>"
    )


def figures_in(pictures: list[Picture], name: str) -> str:
    return "\n".join(_figure(p) for p in pictures if p.subject.section == name)


def section(name: str, title: str, body: str) -> str:
    return f'<section id="{name}">{tag("h2", title)}\n{body}</section>\n' if body else ""


def definitions(facts: Iterable[tuple[str, str]]) -> str:
    return f"<dl>{''.join(tag('dt', name) + tag('dd', value) for name, value in facts)}</dl>"


def fill_page(
    title: str,
    answer: str,
    main_figures: str,
    sections: dict[str, tuple[str, str]],
    sources: list[Path],
    slider_data: object,
    has_explorer: bool,
) -> bytes:
    """`sections` have a title and a body. All is HTML but the titles."""
    titles = {"explorer": "The pick and its cost"} if has_explorer else {}
    titles |= {name: heading for name, (heading, body) in sections.items() if body}
    page = Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        title=escape(title),
        style=(ASSETS / "page.css").read_text("utf-8"),
        script="\n".join((ASSETS / name).read_text("utf-8") for name in SCRIPTS),
        answer=answer,
        time=main_figures,
        contents="".join(f'<a href="#{name}">{heading}</a>' for name, heading in titles.items()),
        sections="".join(section(name, *parts) for name, parts in sections.items()),
        sources=escape(", ".join(map(str, sources))),
        # Without a "<", nothing in the data can end its script element.
        data=json.dumps(slider_data, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")
