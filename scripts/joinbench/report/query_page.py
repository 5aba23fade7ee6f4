"""Builds report.html for queries."""

from collections.abc import Callable
from pathlib import Path

from .markup import definitions, figures_in, fill_page, table, tag
from .model import Json
from .pictures import Picture
from .query_model import QueryRun, QuerySeries, Step
from .slider import slider_data
from .units import count_text, size_text, time_text

TREE_HEADS = ["Step", "Rows, estimated", "Rows", "Bytes, estimated", "Bytes", "Moved", "Time"]
ON_ESTIMATES = (
    "By Spark's rules, a join is estimated at the product of its sides' bytes, which can be "
    "petabytes. Only --planner cost estimates bytes from rows."
)


def headline(series: QuerySeries) -> str:
    run = series.leading_run
    text = f"The query takes {time_text(run.seconds)}, and gives {count_text(run.rows, 'row')}"
    if series.answer:
        verdict = series.answer["verdict"]
        text = next(line for line in verdict["sentences"] if verdict["reason"] in line)
    return "Simulated: " * run.is_simulated + text


def _figure_cell(value: float | None, text: Callable[[float], str]) -> str:
    return tag("td", "" if value is None else text(value), "figure")


def _step_row(step: Step, longest: float) -> str:
    texts = tag("b", step.name) + " " + tag("span", step.detail)
    texts += tag("p", step.reason, "detail") if step.reason else ""
    share = 100 * (step.seconds or 0) / longest
    cells = [
        _figure_cell(step.estimated_rows, "{:,}".format),
        _figure_cell(step.rows, "{:,}".format),
        _figure_cell(step.estimated_bytes, size_text),
        _figure_cell(step.bytes, size_text),
        _figure_cell(step.moved or None, size_text),
    ]
    time = time_text(step.seconds) if step.seconds else ""
    return (
        f'<tr><td class=step style="--depth: {step.depth}">{texts}</td>{"".join(cells)}'
        f'<td class=figure>{time}<div class=bar style="width: {share:.0f}%"></div></td></tr>'
    )


def _tree(run: QueryRun) -> str:
    longest = max(step.seconds or 0 for step in run.steps) or 1
    return table("The plan", TREE_HEADS, [_step_row(step, longest) for step in run.steps])


def _range_title(answer: Json, point: Json, span: Json) -> str:
    size = f"{answer['grow']} at {size_text(point['dim_bytes'])}, " if "grow" in answer else ""
    marks = ", the best" * span["is_best"] + ", in force" * span["is_in_force"]
    return f"{size}threshold {span['label']}: {time_text(span['seconds']['median'])}{marks}"


def _plans(series: QuerySeries) -> str:
    if not series.answer:
        return _tree(series.leading_run)
    runs, blocks = {run.point_id: run for run in series.runs}, list[str]()
    for point in series.answer["points"]:
        for span in point["ranges"]:
            if span["seconds"] and (run := runs.get(span["point_id"])):
                title = tag("summary", _range_title(series.answer, point, span))
                state = " open" * (run is series.leading_run)
                body = tag("p", span["plan"], "note") + _tree(run)
                blocks.append(f'<details id="plan-{len(blocks)}"{state}>{title}{body}</details>')
    return "\n".join(blocks)


def _answer(series: QuerySeries) -> str:
    run, title = series.leading_run, headline(series)
    lines = series.answer["verdict"]["sentences"] if series.answer else []
    parts = [tag("h1", title), tag("p", run.job, "workload")]
    if findings := [tag("li", line) for line in lines if line not in title]:
        parts.append(f"<ul>{''.join(findings)}</ul>")
    if run.is_simulated:
        parts.append(tag("p", "These times are simulated, and not measured.", "warning"))
    if run.machine.warning:
        parts.append(tag("p", f"Take care: {run.machine.warning}.", "warning"))
    return "\n".join(parts)


def _sql(series: QuerySeries) -> str:
    text = tag("pre", series.leading_run.sql, "sql")
    if hinted := series.answer.get("hinted_sql"):
        text += tag("p", "This gives the fastest plan that was found:") + tag("pre", hinted, "sql")
    return text


def _others(every: list[QuerySeries]) -> str:
    rows = [
        f"<tr>{tag('td', s.id)}{tag('td', s.runs[0].job)}{tag('td', headline(s))}"
        f"<td>{tag('pre', s.runs[0].sql, 'sql')}</td></tr>"
        for s in every[1:]
    ]
    note = tag("p", "joinbench-report --series ID shows one of these in full.", "note")
    return table("Other queries", ["Series", "Job", "Answer", "SQL"], rows) + note if rows else ""


def build_query_page(
    every: list[QuerySeries], pictures: list[Picture], sources: list[Path]
) -> bytes:
    """The first of `every` is shown in full."""
    series = every[0]
    sections = {
        "sql": ("The query", _sql(series)),
        "plans": (
            "Plans, estimated beside measured",
            _plans(series) + tag("p", ON_ESTIMATES, "note"),
        ),
        "phases": ("Where the time goes", figures_in(pictures, "steps")),
        "others": ("Other queries", _others(every)),
        "machine": ("The machine", definitions(series.leading_run.machine.facts)),
    }
    time = figures_in(pictures, "time")
    return fill_page(
        headline(series),
        _answer(series),
        time,
        sections,
        sources,
        slider_data({}),
        has_explorer=False,
    )
