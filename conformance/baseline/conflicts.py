"""Git's conflict markers in a baseline's files."""

import re

_CONFLICT = re.compile(
    r"^<{7}[^\n]*\n(?P<ours>.*?)(^\|{7}.*?)?^={7}\r?\n(?P<theirs>.*?)^>{7}[^\n]*\n?", re.MULTILINE | re.DOTALL
)
_MARKER = re.compile(r"^(<{7}|>{7}|={7}\r?$)", re.MULTILINE)


def has_conflict(text: str) -> bool:
    return bool(_MARKER.search(text))


def sides_of(text: str) -> list[str]:
    """The text as each branch would have it. Without a conflict, there is one."""
    if not has_conflict(text):
        return [text]
    return [_CONFLICT.sub(rf"\g<{side}>", text) for side in ("ours", "theirs")]
