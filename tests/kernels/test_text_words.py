"""Functions that take text a word at a time agree with Python at every length and place."""

import json
import subprocess
from pathlib import Path

import pytest

WEIR = Path(__file__).parents[2] / "build" / "weir"
LENGTHS = range(26)


def answers(expression, texts):
    rows = ", ".join(f"({number}, '{text}')" for number, text in enumerate(texts))
    query = f"SELECT {expression} AS answer FROM VALUES {rows} AS t(number, text) ORDER BY number"
    output = subprocess.check_output([WEIR, "sql", "--format=jsonl", query])
    return [json.loads(line)["answer"] for line in output.splitlines()]


@pytest.mark.parametrize("function", ["lower", "upper"])
def test_only_letters_change_case(function):
    ring = "@AZ[`az{m"  # the first and last letters, and their neighbours
    texts = [(ring * 4)[start : start + size] for size in LENGTHS for start in range(len(ring))]
    assert answers(f"{function}(text)", texts) == [getattr(text, function)() for text in texts]


def part(text, delimiter, number):
    parts = text.split(delimiter)
    return parts[number - (number > 0)] if abs(number) <= len(parts) else ""


@pytest.mark.parametrize("delimiter", ",@[`{")
def test_split_part_finds_a_delimiter_at_any_place(delimiter):
    # Its neighbour is what an inexact search of a word would take for a second delimiter.
    filler = f"{chr(ord(delimiter) ^ 1)}bé"
    texts = [
        "".join(delimiter if at in places else filler[at % period] for at in range(size))
        for size in LENGTHS
        for period in (2, 3)
        for places in [(), (7, 8), (7, 8, size - 1), range(size), *((at,) for at in range(size))]
    ]
    numbers = (1, 2, 3, 4, 9, 26, -1, -2, -4)
    calls = ", ".join(f"split_part(text, '{delimiter}', {number})" for number in numbers)
    expected = [[part(text, delimiter, number) for number in numbers] for text in texts]
    assert answers(f"array({calls})", texts) == expected
