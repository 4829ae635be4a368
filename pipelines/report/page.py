"""Gathers the sections, and renders them into one file that needs nothing else."""

import base64
import hashlib
from importlib.resources import files as package_files
from typing import Any

import jinja2

from pipelines.report import counts, curves, sample, scores
from pipelines.store import files
from pipelines.store.models import StoredModel
from pipelines.store.prepared import Prepared
from pipelines.store.table import Table


def write_report(
    path: str,
    *,
    data: Prepared,
    model: StoredModel,
    explanations: Table,
    metrics: dict[str, Any] | None,
) -> None:
    """`metrics` is what metrics.json holds, or None where nothing was held out to score against."""
    settings, aspects = explanations.manifest.settings, model.knowledge().aspects.members
    style, script = _asset("page.css"), _asset("page.js")
    page = _template().render(
        style=style,
        script=script,
        style_hash=_csp_hash(style),
        script_hash=_csp_hash(script),
        model=model,
        settings=settings,
        outcomes=counts.outcomes(explanations),
        steps=counts.steps(data, explanations, metrics),
        scores=metrics and scores.summarise(metrics),
        charts=curves.charts(model.training.get("curves", {})),
        aspects=sorted(aspects, key=lambda aspect: -aspect.mentions),
        aspect_labels={aspect.aspect_id: aspect.label for aspect in aspects},
        sample=sample.draw(explanations, data, seed=settings.get("seed", 0)),
    )
    files.write_bytes(path, page.encode())


def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("pipelines.report", ""),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"number": "{:,}".format, "percent": counts.percent}
    return environment.get_template("page.html")


def _asset(name: str) -> str:
    return package_files("pipelines.report").joinpath(name).read_text(encoding="utf-8")


def _csp_hash(source: str) -> str:
    """Lets the browser run our own style and script, and nothing that a review might bring."""
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()
