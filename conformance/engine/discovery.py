"""A discovery: a reduced sighting with its name, and how it is described in the report."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice

from ...reference.documents import Json, is_array, is_object
from ...reference.model.traits import BARE_EARLIER_VERSION, PARTIAL_ANSWER, Traits
from ...reference.rules import RULES, Severity
from ...reports.case import Case
from ...reports.finding import Finding
from ...reports.signature import Signature
from ...reports.text import shortened
from ...strategies.distortions import DISTORTIONS
from ...strategies.recipes import condense, map_strings
from ..cases import case_of
from ..runner import Sighting
from .blame import blame
from .describing.sendable import is_sendable
from .describing.summaries import summarise
from .describing.traits import traits_in
from .right_reply import right_reply

_SHOWN_TEXT, _SHOWN_ELEMENTS, _SHOWN_DEPTH = 1000, 30, 80
_OF_THE_REPLY = (PARTIAL_ANSWER.tag, BARE_EARLIER_VERSION.tag)
_MODES = {"race": "The steps are dealt out to eight concurrent clients.", "sdk": "The steps are sent by boto3."}


@dataclass(frozen=True, eq=False)
class Discovery:
    id: str
    signature: Signature
    sighting: Sighting
    minimal: bool = True
    intermittent: bool = False
    regression: bool = False

    @classmethod
    def named(cls, sighting: Sighting, needed: Traits, minimal: bool, intermittent: bool = False) -> "Discovery":
        if intermittent and sighting.deviation.context is None:
            # What provokes a deviation that comes and goes cannot be told, so the request's traits take no blame.
            needed = frozenset(trait for trait in needed if trait.tag in _OF_THE_REPLY)
        found = replace(sighting.deviation, suspects=needed)
        rule, variant = blame(found, sighting.scenario.dialect.operations.get(sighting.operation))
        signature = Signature.of(found, sighting.operation)
        return cls(f"{sighting.scenario.api}/{rule}/{variant}", signature, sighting, minimal, intermittent)

    @classmethod
    def recognised(cls, case: Case, sighting: Sighting, intermittent: bool) -> "Discovery":
        """The discovery of a saved case that still fails, under the case's id.

        Traits that the sighting lacks are dropped, since format 1 also saved those of the actions that went right.
        """
        traits = tuple(trait for trait in case.signature.traits if intermittent or trait in sighting.signature.traits)
        return cls(case.id, case.signature.model_copy(update={"traits": traits}), sighting, intermittent=intermittent)

    @property
    def rule(self) -> str:
        return self.id.split("/")[1]

    @property
    def recurs(self) -> bool:
        """Whether it is known to recur. One that was seen only once is intermittent and unreduced."""
        return self.minimal or not self.intermittent

    @property
    def severity(self) -> Severity:
        own, shown = RULES[self.rule].severity, self.sighting.deviation.severity
        return own if own == "wording" and shown != "data" else shown or own

    def finding(self, redact: Callable[[str], str]) -> Finding:
        found, scenario = self.sighting.deviation, self.sighting.scenario

        def shown(document: Json) -> Json:
            return presentable(document, lambda text: redact(self.sighting.names.unbind(text)))

        reply, right = shown(self.sighting.reply), shown(right_reply(self.sighting))
        # Whole replies, unless what is wrong lies elsewhere, or in a part that is cut off for display.
        expected, actual = map(shown, found.sides) if right in (None, reply) else (right, reply)
        remarks = [
            f"In step {n}, {DISTORTIONS[s.distortion].description}."
            for n, s in enumerate(scenario.steps, 1)
            if s.distortion
        ]
        return Finding.of(
            case_of(self.id, scenario, self.signature),
            severity=self.severity,
            summary=shown(summarise(self.sighting, redact, self.intermittent)),
            about="stored items" if found.stored else "reply",
            expected=expected,
            actual=actual,
            reply=reply,
            remarks=remarks + ([_MODES[scenario.mode]] if scenario.mode in _MODES else []),
            minimal=self.minimal,
            intermittent=self.intermittent,
            regression=self.regression,
            sendable=is_sendable(scenario),
            traits=traits_in(scenario) if self.minimal and scenario.mode == "sequence" else [],
            output=self.sighting.output,
            timeline=[replace(one, request=shown(one.request), answer=shown(one.answer)) for one in found.timeline],
        )


def presentable(document: Json, clean: Callable[[str], str]) -> Json:
    return _cut(condense(map_strings(_cut(document, None), clean)), _SHOWN_TEXT)


def _cut(document: Json, length: int | None, depth: int = 0) -> Json:
    """Shorten a document for display, since a target can send any amount. The case file stays exact."""
    if isinstance(document, str):
        if length is None or len(document) <= length:
            return document
        return f"{shortened(document, length)} ({len(document):,} characters)"
    if depth >= _SHOWN_DEPTH:
        return "…"
    room = max(_SHOWN_ELEMENTS >> max(depth - 3, 0), 3)
    if is_array(document):
        return [_cut(element, length, depth + 1) for element in document[:room]] + _more(len(document) - room)
    if is_object(document):
        kept = {_cut(name, length): _cut(value, length, depth + 1) for name, value in islice(document.items(), room)}
        return kept | dict.fromkeys(_more(len(document) - room))
    return document


def _more(number: int) -> list[Json]:
    return [f"… ({number:,} more)"] if number > 0 else []
