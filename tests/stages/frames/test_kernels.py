from collections import Counter
from math import prod, sqrt
from random import Random

import pytest

from clinicas.stages.frames.trained.features import Description
from clinicas.stages.frames.trained.kernels import DECAY, mapped, polynomial, tree


def dot(first, second):
    weights = Counter()
    for key, value in zip(*(part.tolist() for part in first), strict=True):
        weights[key] += value
    return sum(weights[key] * value for key, value in zip(*(part.tolist() for part in second), strict=True))


def nodes(shape):
    return [shape, *(node for child in shape[1] for node in nodes(child))]


def common_fragments(a, b):
    """Collins and Duffy's recursion."""
    if not a[1] or (a[0], [child[0] for child in a[1]]) != (b[0], [child[0] for child in b[1]]):
        return 0
    return DECAY * prod(1 + common_fragments(*pair) for pair in zip(a[1], b[1], strict=True))


def naive(a, b):
    def kernel(x, y):
        return sum(common_fragments(m, n) for m in nodes(x) for n in nodes(y))

    return kernel(a, b) / sqrt(kernel(a, a) * kernel(b, b))


def random_shape(generator, depth):
    """Two labels make productions repeat, which is when hashes could clash."""
    children = (
        random_shape(generator, generator.randrange(depth)) for _ in range(generator.randint(1, 2) * bool(depth))
    )
    return generator.choice("AB"), tuple(children)


@pytest.mark.parametrize("seed", range(10))
def test_the_tree_kernel_is_collins_and_duffys(seed):
    generator = Random(seed)
    for _ in range(20):
        a, b = random_shape(generator, 6), random_shape(generator, 6)
        assert dot(tree(a), tree(b)) == pytest.approx(naive(a, b), abs=1e-5)


def test_the_order_of_productions_matters():
    def chain(*verbs):
        return ("VP", ((verbs[0], ()), chain(*verbs[1:]))) if verbs else ("VP", (("VBN", ()),))

    a, b = chain("MD", "VB"), chain("VB", "MD")
    assert dot(tree(a), tree(b)) == pytest.approx(naive(a, b), abs=1e-5)


def test_the_polynomial_kernel():
    assert dot(polynomial(list("abc")), polynomial(list("dcbe"))) == pytest.approx((2 + 1) ** 2 / (4 * 5))


def test_kernels_are_summed():
    a, b = (Description(list(features), random_shape(Random(1), 4)) for features in ("abc", "bcd"))
    names = ["linear", "polynomial", "tree"]
    each = [dot(mapped(a, [name], None), mapped(b, [name], None)) for name in names]
    assert dot(mapped(a, names, None), mapped(b, names, None)) == pytest.approx(sum(each))
