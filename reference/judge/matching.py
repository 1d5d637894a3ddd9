"""Which returned item answers which key. A projection may hide the keys, so it has to be worked out."""

from collections.abc import Sequence


def match(candidates: Sequence[Sequence[int]]) -> dict[int, int]:
    """Give as many items as possible a key of their own, by augmenting paths. Maps each key to its item.

    `candidates` lists for each item the keys that it could answer.
    """
    owners: dict[int, int] = {}

    def place(item: int, tried: set[int]) -> bool:
        for key in sorted(candidates[item], key=owners.__contains__):
            if key not in tried:
                tried.add(key)
                if key not in owners or place(owners[key], tried):
                    owners[key] = item
                    return True
        return False

    for item in range(len(candidates)):
        place(item, set())
    return owners
