"""Builds report.html. Every text passes through `escape` on its way into the page."""

import base64
import json
from html import escape
from pathlib import Path
from string import Template

from .advice import sentences
from .labels import distinct_series_texts, job_text
from .model import Crossing, Series
from .pictures import Picture
from .slider import slider_data
from .tables import Row, cell_text, columns_of
from .units import size_text

ASSETS = Path(__file__).parent
SECTIONS = {
    "comparison": "Set-ups compared",
    "cluster": "Larger and smaller jobs",
    "costs": "Bytes, memory and phases",
    "ranks": "Traffic and imbalance",
    "scaling": "Scaling",
    "shape": "Shape of the data",
}
SCRIPTS = ("cards.js", "explorer.js", "page.js")
PREDICTED = "Predicted, and not measured: where broadcast stops winning"
MOST_ROWS, MOST_COLUMNS = 200, 20  # of a figure's table; its CSV has all


def _tag(name: str, text: str, style: str = "") -> str:
    return f"<{name}{f' class={style}' if style else ''}>{escape(text)}</{name}>"


def _address(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"


def _table(label: str, heads: list[str], rows: list[str]) -> str:
    head = "".join(f"<th scope=col>{escape(text)}</th>" for text in heads)
    return (
        f'<div class=scroll tabindex=0 role=region aria-label="{escape(label)}">'
        f"<table><thead><tr>{head}</tr></thead><tbody>{''.join(rows)}</tbody></table></div>"
    )


def _numbers(title: str, rows: list[Row]) -> str:
    every = columns_of(rows)
    columns = every[:MOST_COLUMNS]
    lines = [
        f"<tr>{''.join(_tag('td', cell_text(name, row.get(name))) for name in columns)}</tr>"
        for row in rows[:MOST_ROWS]
    ]
    table = _table(title, [name.replace("_", " ") for name in columns], lines)
    if len(rows) <= MOST_ROWS and every == columns:
        return table
    whole = f"The CSV has all {len(rows):,} rows and {len(every):,} columns."
    return table + _tag("p", whole, "note")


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
        f'aria-label="Save {name} as CSV">CSV</a>{_tag("span", ", ".join(picture.files), "file")}'
        f'</div><details id="numbers-{name}" class=numbers><summary>The numbers</summary>'
        f"{_numbers(picture.title, picture.rows)}</details>"
        f"<figcaption>{caption}</figcaption></figure>"
    )


def _figures(pictures: list[Picture], section: str) -> str:
    return "\n".join(_figure(p) for p in pictures if p.subject.section == section)


def _section(name: str, title: str, body: str) -> str:
    return f'<section id="{name}">{_tag("h2", title)}\n{body}</section>\n' if body else ""


def _answer(series: Series, label: str) -> str:
    headline, *others = sentences(series)
    parts = [_tag("h1", headline), _tag("p", label, "workload")]
    verdict = series.answer.verdict if series.answer else None
    advice = [line for line in others if verdict and verdict.reason in line]
    for line in advice:
        text = escape(line)
        if verdict and verdict.option:
            text = text.replace(escape(verdict.option), _tag("code", verdict.option), 1)
        parts.append(f"<p class=advice>{text}</p>")
    if findings := [_tag("li", line) for line in others if line not in advice]:
        parts.append(f"<ul>{''.join(findings)}</ul>")
    if series.is_simulated:
        note = f"These times are simulated ({series.settings['simulated']}), and not measured."
        parts.append(_tag("p", note, "warning"))
    if warning := series.machine.warning:
        parts.append(_tag("p", f"Take care: {warning}.", "warning"))
    return "\n".join(parts)


def _crossing_text(crossing: Crossing | None) -> str:
    if crossing is None:
        return "not compared"
    if crossing.outcome == "tie":
        return "within the noise"
    if not crossing.bytes:
        return f"none: broadcast {'wins' if 'always' in crossing.outcome else 'loses'}"
    if crossing.low and crossing.high:
        ends = f"{size_text(crossing.low)} to {size_text(crossing.high)}"
        return f"{size_text(crossing.bytes)} ({ends})"
    if crossing.low:
        return f"above {size_text(crossing.low)}"
    return f"below {size_text(crossing.high)}" if crossing.high else "not located"


def _series_row(series: Series, label: str) -> str:
    found, cells = series.answer, ["", "", ""]
    if found and (verdict := found.verdict):
        cells = [
            _crossing_text(found.against_sort_merge),
            _crossing_text(found.against_best_shuffle),
            next((line for line in verdict.sentences if verdict.reason in line), verdict.reason),
        ]
    mark = " " + _tag("span", "oversubscribed", "mark") if series.machine.oversubscribed else ""
    name = f"<td>{escape(label)}{mark} {_tag('span', series.name, 'file')}</td>"
    return f"<tr>{name}{''.join(_tag('td', c) for c in [str(len(series.sizes)), *cells])}</tr>"


def _series_table(labels: dict[Series, str]) -> str:
    if len(labels) < 2:
        return ""
    heads = ["Series", "Sizes", "Crossing with sort-merge", "With the best shuffle", "Advice"]
    studies = list(dict.fromkeys(series.study_id for series in labels))
    order = sorted(labels, key=lambda s: (s.place, studies.index(s.study_id), s.ranks, s.nodes))
    return _table("All series", heads, [_series_row(s, labels[s]) for s in order]) + (
        "<p class=note>To see all the figures for another series, pass the identifier after its "
        "name to <code>joinbench-report --series</code>.</p>"
    )


def _machines(every: list[Series]) -> str:
    jobs = {
        (s.place, s.ranks, s.nodes, s.settings.get("label"), s.kind): s for s in reversed(every)
    }
    blocks = []
    order = sorted(jobs.values(), key=lambda s: (s is not every[0], s.place, s.ranks))
    for number, series in enumerate(order):
        machine = series.machine
        facts = [*machine.facts, *([("Warning", machine.warning)] if machine.warning else [])]
        items = "".join(_tag("dt", name) + _tag("dd", value) for name, value in facts)
        parts = [series.source_name * bool(series.place), series.settings.get("label")]
        parts += [job_text(series), "oversubscribed" * machine.oversubscribed]
        title = _tag("summary", ", ".join(str(part) for part in parts if part))
        state = " open" if series is every[0] else ""
        blocks.append(f'<details id="job-{number}"{state}>{title}<dl>{items}</dl></details>')
    return "\n".join(blocks)


def build_page(every: list[Series], pictures: list[Picture], sources: list[Path]) -> bytes:
    """The first of `every`, if any, is the main series."""
    labels = distinct_series_texts(every)
    sections = {name: (title, _figures(pictures, name)) for name, title in SECTIONS.items()}
    sections["others"] = "All series", _series_table(labels) + _figures(pictures, "others")
    sections["machine"] = "The machine", _machines(every)
    titles = {"explorer": "The pick and its cost"} if every else {}
    titles |= {name: title for name, (title, body) in sections.items() if body}
    page = Template((ASSETS / "page.html").read_text("utf-8")).substitute(
        title=escape(sentences(every[0])[0] if every else PREDICTED),
        style=(ASSETS / "page.css").read_text("utf-8"),
        script="\n".join((ASSETS / name).read_text("utf-8") for name in SCRIPTS),
        answer=_answer(every[0], labels[every[0]]) if every else _tag("h1", PREDICTED),
        time=_figures(pictures, "time"),
        contents="".join(f'<a href="#{name}">{title}</a>' for name, title in titles.items()),
        sections="".join(_section(name, *section) for name, section in sections.items()),
        sources=escape(", ".join(map(str, sources))),
        # Without a "<", nothing in the data can end its script element.
        data=json.dumps(slider_data(labels), separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")
