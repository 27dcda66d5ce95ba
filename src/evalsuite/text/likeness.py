"""How alike two texts are spelt. It gives rapidfuzz's Indel similarity, which is 11 MB to install."""

from collections.abc import Sequence


def likeness(one: str, other: str) -> float:
    """Twice the characters that both have in order, over their total length."""
    total = len(one) + len(other)
    return 1 - (total - 2 * common_length(*sorted((one, other), key=len))) / total if total else 1.0


def common_length(short: Sequence[str], long: Sequence[str]) -> int:
    """Of the longest common subsequence. A row of the usual table is one integer, with a 0 bit where it steps up."""
    positions: dict[str, int] = {}
    for index, character in enumerate(short):
        positions[character] = positions.get(character, 0) | 1 << index
    row = every_bit = (1 << len(short)) - 1
    for character in long:
        matches = row & positions.get(character, 0)
        row = ((row + matches) | (row - matches)) & every_bit
    return len(short) - row.bit_count()
