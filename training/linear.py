"""Fits the logistic regressions that ship as plain weights."""

from collections import Counter

from clinicas.models.linear import LinearModel

_MIN_FEATURE_COUNT = 2


def fit(rows: list[list[str]], answers: list[bool], regularization: float, *, is_balanced: bool = False) -> LinearModel:
    # Only training needs scikit-learn; the accuracy benchmark imports this module without it.
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.linear_model import LogisticRegression

    counts = Counter(feature for row in rows for feature in set(row))
    vectorizer = DictVectorizer()
    matrix = vectorizer.fit_transform([Counter(f for f in row if counts[f] >= _MIN_FEATURE_COUNT) for row in rows])
    model = LogisticRegression(
        alpha=1 / regularization, max_iter=1000, class_weight="balanced" if is_balanced else None
    ).fit(matrix, answers)
    weights = zip(vectorizer.feature_names_, model.coef_[0].round(3).tolist(), strict=True)
    return LinearModel({name: weight for name, weight in weights if weight}, round(float(model.intercept_[0]), 3))
