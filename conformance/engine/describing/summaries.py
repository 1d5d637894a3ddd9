"""A finding in one sentence: the input, what happened, and what is right. It reads the same in every run."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ....reference.assertions import Refused, Steady
from ....reference.deviations import Symptom
from ....reference.documents import Json, children, dump, is_array, is_object, member, walk
from ....reference.http import Reply
from ....reference.model.objections import Stage
from ....reference.model.traits import LAGGING
from ....reference.rules import RULES
from ....reports.text import visible
from ....strategies.distortions import BETWEEN_PAGES
from ....strategies.names import SYMBOL
from ....strategies.recipes import map_strings
from ...runner import Sighting
from .literals import abridged, difference, literal, path_of, unmatched
from .phrases import Phrases

WIDTH = 160
_NARROWEST, _LONGEST_CODE = 30, 50
_OF_THE_REQUEST = (
    Symptom.ACCEPTED, Symptom.REFUSED, Symptom.WRONG_CODE, Symptom.WRONG_REASONS, Symptom.WORDING,
    Symptom.SERVER_ERROR, Symptom.CRASH, Symptom.HANG,
)  # fmt: skip
_OF_CONTENT = (
    Symptom.MISREAD, Symptom.NOT_RETURNED, Symptom.SURPLUS, Symptom.STALE, Symptom.WRONG, Symptom.ABSENT,
    Symptom.UNASKED, Symptom.MISCOUNTED, Symptom.EXTRA_MEMBER, Symptom.WRONG_ECHO, Symptom.NOT_THE_KEY,
)  # fmt: skip
# For what is wrong, what is lacking, and what is too much.
_RETURNING = ("returns", "fails to return", "wrongly returns")
_STORING = ("stores", "fails to store", "wrongly leaves")
_FAILING = ("fails, yet stores", "fails, yet removes", "fails, yet stores")
# Such words of a rule stand for several flaws, and only AWS's message says which one a request has.
_LISTS_FLAWS = re.compile(", .* or |whatever|not have$")
_RANGE = re.compile(r"(at least )?([\d.]+)(?: to ([\d.]+))?")
# Ids, addresses in memory, times and ports.
_VOLATILE = re.compile(
    r"\b[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|\b(0x[0-9a-f]{6,}|(?=\d*[a-f])[0-9a-f]{16,}|[0-9A-Z]{52})\b"
    r"|\d{4}-\d\d-\d\d[T ][\d:.]+Z?|\b1\d{9}(\d{3}|\.\d+)?\b|(?<=[\d\]t]:)\d{4,5}\b"
)
_PREAMBLE = re.compile(
    r"^(\d+ validation errors? detected: |One or more parameter values (were invalid:|are not valid\.) "
    r"|Invalid \w+Expression: |Validation failed in \S+: )+| \(Service: .*"
)


class _Error(NamedTuple):
    code: str
    message: str


class _Loose(str):
    """A piece of a sentence that may be cut short."""


def summarise(sighting: Sighting, redact: Callable[[str], str] = str, intermittent: bool = False) -> str:
    def clean(text: str) -> str:
        return redact(sighting.names.unbind(text))

    found, operation = sighting.deviation, sighting.operation
    if sighting.signature.is_anomaly:
        name, _, meaning = found.summary.partition(": ")
        return f"{name} among concurrent clients ({operation}): {meaning}"
    if not operation or isinstance(found.assertion, Steady):
        return f"{operation}: {_clause(found.summary)}." if operation else found.summary
    if sighting.position >= len(sighting.scenario.steps):  # sent by boto3 or in a race, so no one step is to blame
        is_sdk = sighting.scenario.mode == "sdk"
        said = found.actual if is_sdk else member(found.actual, "message")
        lead = "" if is_sdk or operation in found.summary else f"{operation}: "
        summary = _clause(found.summary) if lead else found.summary.removesuffix(".")
        return _fit([lead, summary, _Loose(f": {_quote(clean(said))}" if isinstance(said, str) else "")])
    return _Sentence(sighting, clean, "sometimes " if intermittent else "").text()


class _Sentence:
    def __init__(self, sighting: Sighting, clean: Callable[[str], str], sometimes: str) -> None:
        self.found, self.scenario, self.operation = sighting.deviation, sighting.scenario, sighting.operation
        exams = self.scenario.examine()
        self.exam, self.sometimes, phrases = exams[-1], sometimes, Phrases(self.scenario, exams)
        self.flaw, self.sent, stored = phrases.flaw, phrases.sent(), phrases.stored()
        if any(step.distortion == BETWEEN_PAGES for step in self.scenario.steps[-2:-1]):
            self.sent += ", and a write between pages"
        if sighting.page > 1:
            self.sent += f" (page {sighting.page})"
        self.on = _Loose(stored and f" on {stored}")
        # Secrets go first, since the half of one that is cut short would not be recognised.
        sides = (self.found.expected, self.found.actual, sighting.reply)
        self.expected, self.actual, self.reply = (map_strings(side, clean) for side in sides)

    def text(self) -> str:
        found, is_of_http = self.found, self.found.rule.startswith("wire.")
        if found.symptom in _OF_THE_REQUEST and found.rule != "wire.health":
            return self._treatment()
        start = [self.operation, _Loose(self.sent and f" with {self.sent}")]
        if wrong := "" if is_of_http else self._effect():
            event = [f" {self.sometimes}", wrong if len(wrong) < WIDTH // 2 else _Loose(wrong)]
            is_lagging = any(trait.tag == LAGGING.tag for trait in found.suspects)
            return _fit([*start, self.on, *event, ", however long one waits" * is_lagging])
        if found.rule == "wire.health" or (is_of_http and found.symptom is Symptom.ABSENT):
            start = [self.operation]
        if self.exam.call.searched and not is_of_http:
            start.append(self.on)
        if found.summary.startswith(self.operation):
            return _fit([*start, f" {self.sometimes}", _clause(found.summary.removeprefix(f"{self.operation} "))])
        return _fit([*start, f": {self.sometimes}", _clause(found.summary)])

    def _treatment(self) -> str:
        """Of the request as a whole, or of one of its actions: accepted, refused, and with which error."""
        symptom, subject = self.found.symptom, f"{self.operation} {self.sometimes}"
        said, right = self._error(self.actual), self._error(self.expected)
        message, inputs = _Loose(_quote(said.message)), self._inputs()
        if isinstance(self.found.assertion, Refused) and not any(code for _, code in self.found.assertion.errors):
            right = _Error("an error", "")  # its code is left open
        if symptom is Symptom.REFUSED:
            return _fit(*([subject, "wrongly refuses ", *one, ": ", message or said.code] for one in inputs), slack=20)
        if symptom is Symptom.WORDING:
            own, aws = map(_Loose, _from_their_difference(said.message, right.message))
            return _fit(*([subject, "says ", own, ", not ", aws, ", for ", *one] for one in inputs))
        if symptom is Symptom.ACCEPTED:
            flaw, end = self.exam.flaw, f"; it should give {right.code}"
            if flaw and flaw.message and self.sent and _LISTS_FLAWS.search(self.flaw) and self.exam.api == "2012-08-10":
                says = _Loose(_quote(flaw.message))
                return _fit([subject, "wrongly accepts ", _Loose(self.sent), "; AWS says ", says])
            shorter = ([subject, "wrongly accepts ", *one] for one in inputs)
            return _fit([subject, "accepts ", *inputs[0], end], *shorter)
        if symptom.stops_the_server:
            event = "brings the server down on " if symptom is Symptom.CRASH else "never answers "
            return _fit(*([subject, event, *one, f"; it should give {right.code}"] for one in inputs))
        start = [subject, f"gives {said.code}, not {re.sub('^the reasons? ', '', right.code)}, for "]
        if message and symptom is Symptom.SERVER_ERROR and sum(map(len, start + inputs[0])) < WIDTH - 2 - _NARROWEST:
            return _fit([*start, *inputs[0], ": ", message])
        return _fit(*([*start, *one] for one in inputs))

    def _inputs(self) -> list[list[str]]:
        """Ways to say what was sent, the fullest first."""
        flaw, sent = self.exam.flaw, self.sent
        if flaw is None and self.found.symptom is Symptom.ACCEPTED and RULES[self.found.rule].flaw:
            # Only the target's earlier replies make it invalid, and the model alone has none.
            return [[RULES[self.found.rule].flaw, " (", _Loose(sent), ")"]]
        if flaw is None or self.found.symptom is Symptom.REFUSED:
            what = _Loose(sent or "the plainest request")
            return [[what, self.on], [what]]
        words, on = self.flaw or "an invalid request", self.on if flaw.stage >= Stage.CONDITION else ""
        if not sent:
            return [[_Loose(words)]]
        details = sent.removeprefix("a request where ")
        count = re.search(r"(count|operands|levels): (\d+)$", flaw.message)
        if count and "…" in sent and "bytes" not in sent:
            details = f"{count[2]} in {sent}"
        brief = [_Loose(sent), on] if " or " in words else [_Loose(words), " (", _Loose(details), ")"]
        return [[words, f" ({details}{on})"], brief]

    def _error(self, side: Json) -> _Error:
        """What a side of the deviation says: as a reply, as a reason for each action, or as a bare message."""
        if isinstance(side, str):
            return _Error("", side)
        if is_array(reasons := member(side, "reasons") or member(side, "errors")) and not member(side, "code"):
            errors = [_Error(*str(reason).partition(": ")[::2]) for reason in reasons]
            codes = _cut(_plain(", ".join(error.code for error in errors)), _LONGEST_CODE)
            message = next((error.message for error in errors if error.message), "")
            return _Error(f"the reason {codes}" if len(errors) == 1 else f"the reasons [{codes}]", message)
        status, code, message = (member(side, name) for name in ("status", "code", "message"))
        if is_object(body := member(side, "body")) and self.exam.api == "appsync":
            answer = self.scenario.dialect.decode_reply(Reply(200, dump(body)), self.exam)
            code, message = answer.code, answer.message
        if not code or (status or 0) >= 500:
            code = f"HTTP {status}" if status else "no reply" if member(side, "no answer") else "an error"
        return _Error(_cut(_plain(code), _LONGEST_CODE), str(message or ""))

    def _effect(self) -> str:
        """What a request that was carried out did wrong. Empty if the judge's own words say that better."""
        right, found, symptom = self.expected, self.actual, self.found.symptom
        if self.exam.call.searched and (wrong := self._of_a_page()):
            return wrong
        if symptom is Symptom.MISJUDGED:
            return _clause(self.found.summary.removeprefix(f"{self.operation} "))
        if symptom is Symptom.TOO_LARGE:
            return f"returns {children(found)[0]:,} bytes in one reply; the limit is {children(right)[0]:,}"
        if symptom is Symptom.NOT_NORMALISED:
            return f"has a number read back as {literal(found)}, not {literal(right)}"
        if symptom is Symptom.MISCOUNTED:
            return _miscount(right, found)
        if self.exam.call.searched:
            return ""
        if not self.found.stored:
            return self._content(right, found, _RETURNING) if symptom in _OF_CONTENT else ""
        (name, right), found = next(iter(right.items())), children(found)[0]
        if symptom is Symptom.CORRUPTED and len(right) != len(found):
            return f"leaves {len(found):,} items, not {len(right):,}"
        has_failed = symptom in (Symptom.HALF_APPLIED, Symptom.APPLIED) or member(self.reply, "code")
        wrong = self._content(right, found, _FAILING if has_failed else _STORING)
        return f"{wrong} in the index {name}" if wrong and symptom is Symptom.OUT_OF_STEP else wrong

    def _of_a_page(self) -> str:
        right, found = self.expected, self.actual
        if self.found.rule == "query.capacity-shape" and self.found.symptom is Symptom.WRONG:
            return _miscount(right, found)
        for name in ("Items", "Items of all pages", "keys"):
            if is_array(member(right, name)) and is_array(member(found, name)):
                if self.found.symptom is Symptom.REORDERED:
                    return _misplaced(right[name], found[name], self.found.summary)
                return self._content(right[name], found[name], _RETURNING)
        return ""

    def _content(self, right: Json, found: Json, verbs: tuple[str, str, str]) -> str:
        if is_array(right) and is_array(found):
            right, found = (next(iter(unmatched(*sides)), None) for sides in ((right, found), (found, right)))
        path, right, found = difference(right, found)
        is_item = self.found.stored or self.found.weight == "data"
        if not is_item and (not path or SYMBOL.fullmatch(str(path[0]))):
            return ""
        at = f"{path_of(path)} = " if path else "the item "
        if right is None or found is None:
            verb, value = (verbs[1], right) if found is None else (verbs[2], found)
            return "" if value is None else f"{verb} {at}{literal(value)}"
        return f"{verbs[0]} {at}{literal(found)}, not {literal(right)}"


def _misplaced(right: list[Json], found: list[Json], why: str) -> str:
    for pair in zip(right, found, strict=False):
        path, due, given = difference(*pair)
        if path and due and given:
            return f"returns {path_of(path)} = {literal(given)} before {literal(due)}: {_clause(why)}"
    return ""


def _miscount(right: Json, found: Json) -> str:
    """Only the members that `right` has are judged, and some may lie in a range such as "1 to 2" or "at least 1"."""
    for path, due in walk(right):
        amount, bounds = member(found, *map(str, path)), isinstance(due, str) and _RANGE.fullmatch(due)
        most = bounds and float("inf" if bounds[1] else bounds[3] or bounds[2])
        is_within = bounds and isinstance(amount, int | float) and float(bounds[2]) <= amount <= (most or 0)
        is_any = isinstance(due, str) and not bounds and isinstance(amount, int | float)  # as for "its share"
        if not (is_object(due) or amount == due or is_within or is_any):
            said, due = ("nothing" if one is None else literal(one).strip('"') for one in (amount, due))
            return f"reports {said} as {path_of(path)}, not {due}"
    return ""


def _plain(text: object) -> str:
    return _VOLATILE.sub("…", abridged(" ".join(str(text).split())))


def _quote(message: str) -> str:
    return message and f'"{_plain(_PREAMBLE.sub("", message)).removesuffix(".")}"'


def _from_their_difference(*messages: str) -> list[str]:
    """Two messages, without the words that both start with."""
    words = [_plain(message).split(" ") for message in messages]
    same = next((at for at, (one, other) in enumerate(zip(*words, strict=False)) if one != other), min(map(len, words)))
    return [f'"{"… " * (same > 2)}{" ".join(own[same - 1 if same > 2 else 0 :])}"' for own in words]


def _clause(sentence: str) -> str:
    is_name = not re.match(r"[A-Z][a-z]*\b", sentence) or sentence.startswith("Responses")
    return (sentence if is_name else sentence[0].lower() + sentence[1:]).removesuffix(".")


def _fit(*sentences: Sequence[str], slack: int = 0) -> str:
    """The first that fits, or that `slack` characters fewer would make fit. Its longest loose pieces are cut."""
    pieces = next((one for one in sentences if sum(map(len, one)) < WIDTH + slack), sentences[-1])
    loose = [len(visible(piece)) for piece in pieces if isinstance(piece, _Loose)]
    room = WIDTH - 1 - sum(len(piece) for piece in pieces if not isinstance(piece, _Loose))
    widths = (one for one in range(room, _NARROWEST, -1) if sum(min(length, one) for length in loose) <= room)
    width = next(widths, _NARROWEST)
    return "".join(_cut(visible(one), width) if isinstance(one, _Loose) else visible(one) for one in pieces) + "."


def _cut(text: str, length: int) -> str:
    """Both ends are kept, since a statement or a message often ends in what matters."""
    if len(text) <= length:
        return text
    head, tail = text[: length * 3 // 5], text[len(text) - length * 2 // 5 + 3 :]
    return f"{re.sub(r' [^ ]{0,12}$', '', head)} … {re.sub(r'^[^ ]{0,12} ', '', tail)}".replace("… …", "…")
