"""Runs where the `train` extra is installed."""

import numpy as np
import pytest

from clinicas.models.encoder import Encoder
from clinicas.stage import RESOURCES

torch = pytest.importorskip("torch")
pytest.importorskip("onnx")


def test_the_shipped_graphs_load_back_into_pytorch_and_compute_the_same():
    from training.corpora.example import Example
    from training.encoder.export import import_weights
    from training.encoder.network import Network, Size
    from training.encoder.objective import Objective

    encoder = Encoder(RESOURCES / "encoder")
    network = Network(Size(n_layers=3, n_role_layers=1), encoder.labels).eval()
    import_weights(network, encoder.labels, RESOURCES / "encoder")
    sentences = ["She took the pill .".split(), "The nurse gave him morphine today .".split()]
    with torch.no_grad():
        batch = [[Example(source="ewt", document="", words=words)] for words in sentences]
        vectors, _ = Objective(encoder.labels, encoder.features).encode(network, batch)
        zeros = torch.zeros(7, dtype=torch.long)
        roles = network.role_scores(vectors, torch.arange(7, 14), zeros + 9, zeros, [(1, 7)]).argmax(1)

    encoding = encoder.encode([*sentences[0], *sentences[1]], [range(5), range(5, 12)])
    ours = encoding._batches[0].outputs["vectors"]
    assert np.corrcoef(ours.ravel(), vectors.numpy().ravel())[0, 1] > 0.995
    starts = [index + 5 for index, tag in enumerate(roles) if encoder.labels.roles[tag].startswith("B-")]
    assert [span[0] for span in encoding.roles({7: []})[7][1]] == starts
