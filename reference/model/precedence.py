"""Which of two objections AWS reports. Where no record says, a target may report either."""

from collections.abc import Callable, Sequence

from .objections import Objection, Stage

# An operation's own order, among objections to a request that could be read: the rule by which the first wins, if any.
Order = Callable[[Objection, Objection], str | None]


def precedence(first: Objection, second: Objection, order: Order) -> str | None:
    """The rule by which `first` wins over `second`, if there is one."""
    if not first.certain or first.stage > second.stage:
        return None
    if first.stage <= Stage.TYPES:
        if first.stage == second.stage:
            return None
        return "order.transport" if first.rule == "value.base64-padding" else "wire.order"
    return order(first, second)


def lawful(objections: Sequence[Objection], order: Order) -> list[Objection]:
    """The objections that a correct server may report."""
    # Of each stage, table and rule, the first certain objection beats whatever a later one beats.
    leaders = {(o.stage, o.table, o.rule): o for o in reversed(objections) if o.certain}.values()
    return [second for second in objections if not any(precedence(first, second, order) for first in leaders)]
