"""A logistic regression over named features, stored as plain JSON."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from clinicas.errors import ResourceError

FORMAT_VERSION = 1


@dataclass(frozen=True)
class LinearModel:
    weights: dict[str, float]
    bias: float

    def score(self, features: Iterable[str]) -> float:
        """Returns the log odds of yes."""
        weights = self.weights
        return self.bias + sum([weights[feature] for feature in features if feature in weights])

    def save(self, path: Path) -> None:
        content = {"format": FORMAT_VERSION, "bias": self.bias, "weights": self.weights}
        path.write_text(json.dumps(content, separators=(",", ":"), sort_keys=True) + "\n")


@cache
def load_linear_model(path: Path) -> LinearModel:
    content = json.loads(path.read_bytes())
    if content["format"] != FORMAT_VERSION:
        raise ResourceError(f"the model {path} has format {content['format']}; upgrade clinicas to use it")
    return LinearModel(content["weights"], content["bias"])
