"""The HTML pages and the badge, each one file that works offline."""

import base64
import hashlib
from functools import cache
from pathlib import Path, PurePath
from typing import Any

import jinja2
from markupsafe import Markup

from ...reference.lists import by_key
from ...reference.rules import SEVERITIES, UNJUDGED
from .. import handles, text
from ..defects import news
from ..defects.effects import EFFECTS, MEANINGS, effect_of
from ..defects.worklist import work_list
from ..document import Report
from . import difference, passages, summary
from .areas import area_of

_TEMPLATES = Path(__file__).parent / "templates"
_BADGE_COLOURS = {"conforms": "#1a7f37", "deviates": "#b42318", "incomplete": "#6b7280"}


@cache
def _environment() -> jinja2.Environment:
    def finalise(value: object) -> object:
        return value if isinstance(value, Markup) else text.visible(value)

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=finalise,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    script, style = ((_TEMPLATES / name).read_text(encoding="utf-8") for name in ("page.js", "page.css"))
    shared: Any = environment.globals
    shared.update(handles=handles, passages=passages, summary=summary, text=text, news=news)
    shared.update(area_of=area_of, effect_of=effect_of, work_list=work_list)
    shared.update(SEVERITIES=SEVERITIES, MEANINGS=MEANINGS, EFFECTS=EFFECTS, UNJUDGED=UNJUDGED, MARKS=difference.LEGEND)
    shared.update(script=Markup(script), style=Markup(style))
    shared["script_hash"] = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return environment


def render(template: str, **values: object) -> str:
    return _environment().get_template(template).render(values)


def html(report: Report, folder: PurePath) -> str:
    grid = {area: summary.scores(own) for area, own in by_key(report.rules, lambda rule: area_of(rule.id)).items()}
    defects = news.changed(report) + [defect for defect in work_list(report) if defect.known]
    return render("report.html", report=report, folder=handles.portable(folder), grid=grid, defects=defects)


def badge(report: Report, _folder: PurePath) -> str:
    by_severity = summary.scores(report.rules)
    judged = [f"{severity} {score.passed}/{score.judged}" for severity, score in by_severity.items() if score.judged]
    unjudged = sum(
        score.unjudged for severity, score in by_severity.items() if severity != "wording" or report.scope.strict
    )
    parts = [text.count(len(work_list(report)), "defect"), *judged, f"{unjudged} unjudged"]
    message = "incomplete" if report.verdict == "incomplete" else " · ".join(parts)
    colour, width = _BADGE_COLOURS[report.verdict], round(len(message) * 6.1) + 12
    return render("badge.svg", message=message, verdict=report.verdict, colour=colour, width=width)
