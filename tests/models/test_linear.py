from clinicas.models.linear import fit


def test_more_regularization_gives_smaller_weights():
    rows, answers = [["yes"], ["no"]] * 5, [True, False] * 5
    weak, middle, strong = (fit(rows, answers, strength).weights["yes"] for strength in (0.1, 1, 10))
    assert weak > middle > strong > 0
