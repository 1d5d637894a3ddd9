"""Which of two objections AWS reports. Where no record says, a target may report either."""

from .batch import Batch, Objection, Stage


def precedence(first: Objection, second: Objection, reads: bool) -> str | None:
    """The rule by which `first` wins over `second`, if there is one."""
    if not first.certain or first.stage > second.stage:
        return None
    same_table = first.table == second.table
    if first.stage == second.stage:
        earlier = first.stage == Stage.VALUES and same_table and first.position < second.position
        return (
            "order.request-order" if earlier and not reads and _is_bad_value(first) and _is_bad_value(second) else None
        )
    if first.stage <= Stage.TYPES:
        return "order.transport" if first.rule == "value.base64-padding" else "wire.order"
    if first.stage >= Stage.VALUES and not same_table:
        return None
    if reads:
        return None if Stage.TOTAL in (first.stage, second.stage) and second.stage < Stage.TABLE else "get.error-order"
    if second.stage == Stage.TABLE:
        return "order.values-before-table" if first.stage == Stage.VALUES else "order.constraints-first"
    if first.stage == Stage.TABLE:
        return "order.table-before-keys"
    return "order.values-before-keys" if second.stage == Stage.KEYS and first.rule.startswith("number.") else None


def lawful(batch: Batch) -> list[Objection]:
    """The objections that a correct server may report."""
    # Of each stage and table, the first certain objection beats whatever a later one beats.
    leaders = {(o.stage, o.table): o for o in reversed(batch.objections) if o.certain}.values()
    return [second for second in batch.objections if not any(precedence(f, second, batch.reads) for f in leaders)]


def _is_bad_value(objection: Objection) -> bool:
    return objection.rule.startswith("number.") or objection.rule == "value.depth"
