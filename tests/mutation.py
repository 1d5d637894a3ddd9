"""Spoiling a JSON document anywhere."""

from hypothesis import strategies as st

from dynacheck.reference.documents import walk

JUNK = [
    None,
    True,
    0,
    -1.5,
    10**400,
    "",
    "x",
    "\ud800",
    "1e999999",
    "=",
    [],
    [None],
    [[]],
    {},
    {"S": None},
    {"N": "x"},
    {"a": {"L": 1}},
    [{}] * 3,
]


def mutated(data, document):
    """With one node replaced by junk or by another node, or removed, or doubled."""
    nodes = list(walk(document))
    path, _ = data.draw(st.sampled_from(nodes))
    replacement = data.draw(st.sampled_from(JUNK) | st.sampled_from([node for _, node in nodes]))
    return _change(document, path, data.draw(st.sampled_from(["replace", "replace", "remove", "double"])), replacement)


def _change(node, path, how, replacement):
    if not path:
        return replacement
    copy, step = node.copy(), path[0]
    if path[1:] or how == "replace":
        copy[step] = _change(node[step], path[1:], how, replacement)
    elif how == "remove":
        del copy[step]
    else:
        copy.append(node[step]) if isinstance(node, list) else copy.update({f"{step}2": node[step]})
    return copy
