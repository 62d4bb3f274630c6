"""The trained classifier: linear scores and boosted trees, from plain data in model.json."""

from __future__ import annotations

import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from math import tanh
from pathlib import Path
from typing import Any

from webtools.formats.html import features
from webtools.formats.html.layout import Layout

PATH = Path(__file__).with_name("model.json")


@dataclass
class Model:
    weights: features.Weights
    tests: list[tuple[str, bytes]]  # a feature, and a table that turns its bytes into 0 or 1
    trees: list[tuple[list[int], bytes]]  # the test at each level, and each leaf's vote
    scale: float  # from the sum of votes to log odds
    offset: float

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> Model:
        tests = [(name, bytes(most + 1).ljust(256, b"\1")) for name, most in data["tests"]]
        trees = [(levels, bytes.fromhex(votes).ljust(256)) for levels, votes in data["trees"]]
        return cls(weights_of(data), tests, trees, data["scale"], data["offset"])

    def chances(self, page: Layout, types: Mapping[str, float]) -> list[float]:
        """Each block's chance of being content.

        A tree makes the same test at every node of a level, so the answers are the bits of the
        leaf's number. One long integer with a byte for each block takes them all down at once.
        """
        columns = features.columns(page, self.weights, types)
        count = len(page.sizes)
        answers = [int.from_bytes(columns[name].translate(table)) for name, table in self.tests]
        votes = []
        for levels, leaves in self.trees:
            leaf = 0
            for test in levels:
                leaf = leaf << 1 | answers[test]
            votes.append(leaf.to_bytes(count).translate(leaves))
        every = b"".join(votes)
        odds = (_total(every[at::count]) * self.scale + self.offset for at in range(count))
        return [0.5 + 0.5 * tanh(z / 2) for z in odds]


def _total(votes: bytes) -> int:
    """The sum of up to 256 bytes. It is the low half of their Adler checksum, and far faster."""
    return zlib.adler32(votes, 0) & 0xFFFF


def weights_of(data: dict[str, Any]) -> features.Weights:
    """Each table is stored as one string of words and lists of weights, which load fastest."""

    def table(name: str) -> dict[bytes, Any]:
        words, weights = data[name]
        return dict(zip(words.encode().split(), weights, strict=True))

    words, by_type = data["types"]
    return features.Weights(
        names=table("names"),
        lone=table("lone"),
        words=table("words"),
        sections=table("sections"),
        shapes=data["shapes"],
        types=dict(zip(words.encode().split(), zip(*by_type, strict=True), strict=True)),
        type_biases=data["type_biases"],
    )


@cache
def trained() -> Model:
    return Model.from_data(json.loads(PATH.read_bytes()))
