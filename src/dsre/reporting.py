"""`dsre report`: one HTML file that needs no network."""

import html
import shlex
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from plotly.offline import get_plotlyjs

from corpora.errors import DsreError
from corpora.files import PathArg
from corpora.outputs import staged
from dsre import database
from dsre.weighing import needs_weighing

_MARK = b'<meta name="generator" content="dsre report">'
_SHOWN = 10  # of the best rows of each relation, and of the worst

_FUNNEL = """SELECT stage, sum(count)::BIGINT AS count
FROM counts WHERE reason IS NULL GROUP BY stage
ORDER BY list_position(['entities', 'documents', 'sentences', 'mentions', 'pairs', 'labels'], stage)"""  # noqa: E501
_DROPPED = "SELECT stage || ': ' || replace(reason, '_', ' ') AS reason, count FROM dropped"
_NOISE = """SELECT relation, noise_rate, instances
FROM (FROM noise_by_relation ORDER BY instances DESC, relation LIMIT 50)
ORDER BY noise_rate DESC, relation"""
_CURVES = """SELECT relation, epoch, learned_share FROM learning_curve
WHERE relation IN (SELECT relation FROM noise_by_relation ORDER BY instances DESC, relation LIMIT 10)
ORDER BY relation, epoch"""  # noqa: E501
_WEIGHTS = """SELECT (least(floor(weight / bin), 19) + 0.5) * bin AS weight, count(*) AS count
FROM weights, (SELECT greatest(max(weight), 1) / 20 AS bin FROM weights)
GROUP BY 1 ORDER BY 1"""
_WORDINGS = """SELECT relation, wording, instances, mean_quality FROM wordings
WHERE mean_quality < 0.5 ORDER BY likely_noisy DESC, relation, wording LIMIT 25"""
_SENTENCES = f"""WITH ranked AS (
    SELECT instance, row_number() OVER (PARTITION BY relation ORDER BY quality DESC, instance) AS rank,
        count(*) OVER (PARTITION BY relation) AS size
    FROM instances JOIN weights USING (instance)
)
SELECT relation, if(rank <= least({_SHOWN}, size / 2 + 0.5), 'best', 'worst') AS kind, quality,
    text, subj_start, subj_end, obj_start, obj_end
FROM ranked JOIN instances USING (instance) JOIN weights USING (instance) JOIN sentences USING (sentence)
WHERE rank <= {_SHOWN} OR rank > size - {_SHOWN}
ORDER BY relation, rank"""  # noqa: E501


class Chart(NamedTuple):
    title: str
    query: str
    traces: list[dict[str, Any]]
    layout: dict[str, Any]


@dataclass(frozen=True)
class Report:
    output: Path
    relations: int
    sentences: int

    def __str__(self) -> str:
        return (
            f"Wrote {self.output}, with {self.sentences:,} sentences of {self.relations} labels."
            "\nNext: open it in a browser."
        )


def report(db: PathArg, output: PathArg, *, overwrite: bool = False) -> Report:
    """Write a page on a weighed database. Only an earlier report is replaced unasked."""
    path = Path(output)
    _check_output(path, overwrite)
    if needs_weighing(db):
        fix = f"Run `dsre weigh {shlex.quote(str(db))}` first."
        raise DsreError(db, "this database has rows with no weight.", fix)
    with database.opened(Path(db)) as connection:
        sentences = connection.sql(_SENTENCES).to_arrow_table().to_pylist()
        totals = "SELECT count(*), count_if(likely_noisy) FROM weights"
        parts = {
            "totals": database.first_row(connection, totals),
            "charts": _charts(connection),
            "wordings": connection.sql(_WORDINGS).fetchall(),
        }
    relations = list(dict.fromkeys(row["relation"] for row in sentences))
    template = (Path(__file__).parent / "report.html").read_text("utf-8")
    page = jinja2.Template(template, autoescape=True, trim_blocks=True).render(
        name=Path(db).name,
        relations=relations,
        sentences=[row | {"pieces": _pieces(row)} for row in sentences],
        queries={"wordings": _WORDINGS, "sentences": _SENTENCES},
        plotly=get_plotlyjs(),
        **parts,
    )
    with staged(path) as draft:
        draft.write_text(page, "utf-8")
    return Report(path, len(relations), len(sentences))


def _check_output(path: Path, overwrite: bool) -> None:
    if path.is_dir() or database.is_duckdb(path):
        raise DsreError(path, "this is a folder or a database.", "Name a file such as report.html.")
    if path.exists() and not overwrite:
        with path.open("rb") as file:
            if _MARK not in file.read(500):
                fix = "Name another file, or add --overwrite."
                raise DsreError(path, "this holds something that is not a report.", fix)


def _charts(db: database.Connection) -> list[Chart]:
    def columns(query: str) -> list[list[Any]]:
        # Plotly reads tags in its labels.
        return [
            [html.escape(v, quote=False) if isinstance(v, str) else v for v in column.to_pylist()]
            for column in db.sql(query).to_arrow_table().columns
        ]

    def bars(title: str, query: str, form: str) -> Chart:
        names, values, *sizes = columns(query)
        trace = {"type": "bar", "orientation": "h", "y": names, "x": values, "cliponaxis": False}
        trace |= {"texttemplate": f"%{{x:{form}}}", "textposition": "outside"}
        if sizes:
            trace["hovertext"] = [f"of {size:,} rows" for size in sizes[0]]
        axes = {
            "xaxis": {"tickformat": form, "range": [0, 1.15 * max(values, default=0) or 1]},
            "yaxis": {"type": "category", "autorange": "reversed", "dtick": 1},
        }
        return Chart(title, query, [trace], {"height": 70 + 24 * len(names), **axes})

    curves: dict[str, dict[str, Any]] = {}
    for name, epoch, share in zip(*columns(_CURVES), strict=True):
        curve = curves.setdefault(name, {"name": name, "x": [], "y": [], "mode": "lines+markers"})
        curve["x"].append(epoch)
        curve["y"].append(share)
    weights, counts = columns(_WEIGHTS)
    charts = [
        bars("The funnel: what was read and found", _FUNNEL, ","),
        bars("What was dropped", _DROPPED, ","),
        bars("Noise by relation", _NOISE, ".0%"),
        Chart(
            "Learning curves of the largest relations",
            _CURVES,
            list(curves.values()),
            {
                "xaxis": {"title": {"text": "Epoch"}, "dtick": 1},
                "yaxis": {"title": {"text": "Learned"}, "tickformat": ".0%", "range": [0, 1.02]},
            },
        ),
        Chart(
            "The spread of weights",
            _WEIGHTS,
            [{"type": "bar", "x": weights, "y": counts}],
            {
                "xaxis": {"title": {"text": "Weight"}, "rangemode": "tozero"},
                "yaxis": {"title": {"text": "Rows"}},
            },
        ),
    ]
    return [chart for chart in charts if any(trace["x"] for trace in chart.traces)]


def _pieces(row: dict[str, Any]) -> list[tuple[str, str]]:
    """The text in pieces, each with the roles that it has: the two spans may overlap."""
    spans = {role: (row[f"{role}_start"], row[f"{role}_end"]) for role in ("subj", "obj")}
    cuts = sorted({0, *spans["subj"], *spans["obj"], len(row["text"])})
    return [
        (row["text"][start:end], " ".join(r for r, (a, b) in spans.items() if a <= start < b))
        for start, end in pairwise(cuts)
    ]
