"""Describes a pair of mentions by the words between and around them, and by their path in the parse."""

from itertools import pairwise

from clinicas.document.tokens import Tokens
from clinicas.stages.relations.layout import Layout, Place
from clinicas.stages.relations.pairs import path_between
from clinicas.stages.relations.relation_cues import cue_names

_MAX_PATH, _MAX_PHRASE, _MAX_GAP, _NEAR = 6, 4, 14, 4
_MAX_LEAD_IN = 8
_SAME = ("conj", "appos")


def describe_wording(tokens: Tokens, layout: Layout, left: Place, right: Place) -> list[str]:
    """Returns the features of two places that are in text order. A list counts as one mention."""
    places, symbols = layout.places, layout.symbols
    is_listed = left.members == right.members
    start = (left if is_listed else places[left.members[-1]]).symbol + 1
    stop = (right if is_listed else places[right.members[0]]).symbol
    opening, closing = places[left.members[0]].symbol, places[right.members[-1]].symbol + 1
    gap, before, after = (
        symbols[start:stop],
        symbols[max(0, opening - _NEAR) : opening],
        symbols[closing : closing + _NEAR],
    )
    kinds = left.kind + right.kind
    is_apart = left.sentence != right.sentence
    reach = "apart" if is_apart else "far" if len(gap) > _MAX_PHRASE else "near"
    pair = f"{kinds} {reach}"
    cues = cue_names()
    # "Hypertension, prostate cancer s/p radiation" relates only the members that face each other.
    edges = left is places[left.members[-1]], right is places[right.members[0]]
    n_headings = min(right.n_headings - left.n_headings, 2)
    features = [
        f"gap {pair} {len(gap).bit_length()} {is_listed}",
        f"layout {pair} {left.is_heading} {min(right.line - left.line, 2)} {min(right.item - left.item, 2)}",
        f"zones {pair} {left.zone} {right.zone} {left.section == right.section} {left.paragraph == right.paragraph}",
        f"leads {pair} {left.leads} {left.zone} {n_headings}",
        f"leads {pair} {left.leads} {left.is_heading} {n_headings} {right.is_bulleted}",
        f"rivals {pair} {min(gap.count(left.kind), 2)} {min(gap.count(right.kind), 2)}",
        f"edges {pair} {edges}",
        f"edges {kinds} {edges} {' '.join(gap[:2])}",
        f"unusual {pair} {bool(left.uses)} {bool(right.uses)} {bool(left.uses & right.uses)}",
        f"usual {pair} {bool(left.uses & right.uses)}",
        f"left status {pair} {left.status}",
        f"right status {pair} {right.status}",
        f"left {left.name}",
        f"right {right.name}",
        f"names {' & '.join(sorted((left.name, right.name)))}",
        f"left end {left.kind} {left.name[-4:]}",
        f"right end {right.kind} {right.name[-4:]}",
        f"groups {left.argument.group} {right.argument.group}",
        f"opens {kinds} {' '.join(gap[:1])}",
        f"opens {' '.join(gap[:2])}",
        f"closes {kinds} {' '.join(gap[-1:])}",
        f"closes {' '.join(gap[-2:])}",
        f"closes {' '.join(gap[-3:])}",
        f"before {kinds} {' '.join(before[-1:])}",
        f"after {kinds} {' '.join(after[:1])}",
        f"after {' '.join(after[:2])}",
        *[f"precedes {left.kind} {word}" for word in before],
        *[f"follows {right.kind} {word}" for word in after],
        *[f"nears {right.kind} {word}" for word in gap[-_NEAR:]],
    ]
    if len(gap) <= _MAX_PHRASE:
        features += [f"phrase {' '.join(gap)}", f"phrase {kinds} {' '.join(gap)}"]
    if left.kind not in gap:
        # "Warned about" or "postop" points back to the last mention of a kind, however far off that is.
        lead_in = (
            gap[-min(_MAX_LEAD_IN, places[right.members[0]].sentence_offset) :] if is_apart else gap[-_MAX_LEAD_IN:]
        )
        features += [f"lead-in {kinds} {word}" for word in dict.fromkeys(lead_in)]
    if not is_apart:
        marks = [cues.get(word, word) for word in gap if word in cues or word.isupper()]
        features.append(f"cues {kinds} {' '.join(marks[:_MAX_PHRASE])}")
        features += [f"cue {pair} {name}" for name in marks]
        features += [f"cue before {pair} {cues[word]}" for word in before if word in cues]
        features += [f"cue after {pair} {cues[word]}" for word in after if word in cues]
        if len(gap) <= _MAX_GAP:
            features += [f"between {word}" for word in gap]
            features += [f"words {a} {b}" for a, b in pairwise(gap)]
        features += _describe_path(tokens, left, right, kinds)
    return features


def _describe_path(tokens: Tokens, left: Place, right: Place, kinds: str) -> list[str]:
    steps, passed = path_between(tokens, left.argument.ancestors, right.argument.ancestors)
    plain = [step for step in steps if step[1:] not in _SAME]
    features = [f"length {kinds} {min(len(plain), _MAX_PATH + 1)}"]
    if len(plain) <= _MAX_PATH:
        cues = cue_names()
        stops = [(step[0], tokens.lemma(index)) for step, index in zip(steps, passed, strict=False)]
        turns = " ".join([f"{way}{cues[word]}" for way, word in stops if word in cues])
        features += [f"path {''.join(plain)}", f"turns {kinds} {turns}", f"turns {turns} {plain[:1]} {plain[-1:]}"]
        features += [f"via {kinds} {word}" for _, word in stops]
        features += [f"route {a} {b}" for a, b in pairwise(["^", *[cues.get(word, word) for _, word in stops], "$"])]
    return features
