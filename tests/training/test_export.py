"""Runs where the `train` extra is installed."""

import numpy as np
import pytest

from clinicas.config.settings import RESOURCES
from clinicas.models.encoder import Encoder
from clinicas.models.role_head import read_roles

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")


def test_the_shipped_graphs_load_back_into_pytorch_and_compute_the_same():
    from training.corpora.example import Example
    from training.encoder.export import load_network
    from training.encoder.objective import Objective

    encoder = Encoder(RESOURCES / "encoder")
    network = load_network(encoder.labels, RESOURCES / "encoder").eval()
    sentences = ["She took the pill .".split(), "The nurse gave him morphine today .".split()]
    with torch.no_grad():
        batch = [[Example(source="ewt", document="", words=words)] for words in sentences]
        vectors, _ = Objective(encoder.labels, encoder.features).encode(network, batch)
        give = encoder.labels.rolesets.index("give.01")
        roles = network.role_scores(vectors, *torch.tensor([[9], [7], [give], [0]]), [(1, 7)]).argmax(1)

    encoding = encoder.encode([*sentences[0], *sentences[1]], [range(5), range(5, 12)])
    ours = encoding.batches[0].outputs["vectors"]
    assert np.corrcoef(ours.ravel(), vectors.numpy().ravel())[0, 1] > 0.995
    starts = [index + 5 for index, tag in enumerate(roles) if encoder.labels.roles[tag].startswith("B-")]
    ((_, _, lattice),) = read_roles(encoding, {7: [give]})
    assert sorted(span.start for span in lattice if span.probability > 0.5) == starts
