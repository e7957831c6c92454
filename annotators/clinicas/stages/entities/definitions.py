"""Gives an abbreviation the meaning that its note defines, as in "pleural effusion (PE)"."""

from collections.abc import Iterable, Iterator

from clinicas.terminology.dictionary import LISTED, NO_GROUP, Entry, Hit
from clinicas.terminology.lookup import in_text_order
from clinicas.terminology.normalization import STOP_WORDS, places_of, plain_form

# The tokens of each abbreviation, and those of its long form.
Definitions = Iterable[tuple[range, range]]
_MAX_LENGTH = 10
_MAX_TOKENS = 3
_BARRIERS = frozenset("()[];:.*")


def find_definitions(words: list[str]) -> Iterator[tuple[range, range]]:
    """Yields the tokens of each abbreviation that brackets define, and those of its long form."""
    for opening in filter(None, places_of({"("}, words)):
        limit = min(len(words), opening + 2 * _MAX_LENGTH)
        ends = (index for index in range(opening + 1, limit) if words[index] in (")", ";", ","))
        inside = range(opening + 1, next(ends, opening))
        before = range(opening - 1, opening)
        if _is_short_form(words, inside):
            size = sum(map(len, words[inside.start : inside.stop]))
            if long := _long_form(words, inside, range(max(0, opening - min(size + 6, 2 * size + 2)), opening)):
                yield inside, long
        elif len(inside) > 1 and _is_short_form(words, before) and _long_form(words, before, inside) == inside:
            yield before, inside


def _is_short_form(words: list[str], indices: range) -> bool:
    short = "".join(words[indices.start : indices.stop])
    is_one_word = len(indices) == 1 or (len(indices) == _MAX_TOKENS and words[indices[1]] in ("-", "/"))
    n_capitals, n_letters = sum(map(str.isupper, short)), sum(map(str.isalpha, short))
    return is_one_word and 1 < len(short) <= _MAX_LENGTH and 0 < n_letters <= 2 * n_capitals


def _long_form(words: list[str], short: range, window: range) -> range | None:
    """As Schwartz and Hearst do, looks backwards for each letter, the first at the start of a word."""
    letters = [c for c in "".join(words[short.start : short.stop]).removesuffix("s").lower() if c.isalnum()]
    n_letters = len(letters)
    for index in reversed(window):
        word = words[index].lower()
        # No name holds a result, so "PTT-28.2 INR(PT)" defines nothing.
        if word in _BARRIERS or not letters or (word[0].isdigit() and "." in word):
            return None
        for position in reversed(range(len(word))):
            if len(letters) > 1 and word[position] == letters[-1]:
                letters.pop()
            elif len(letters) == 1 and not position and word[0] == letters[0] and word not in STOP_WORDS:
                long = range(index, window.stop)
                return long if sum(len(words[i]) for i in long) > n_letters + 2 else None
    return None


def apply_definitions(words: list[str], hits: list[Hit], found: Definitions) -> list[Hit]:
    """Returns the hits with each defined abbreviation in its defined meaning.

    Each use of an abbreviation follows the definition before it, or else the first.
    """
    definitions = {short.start: (short, long) for short, long in found}
    if not definitions:
        return hits
    by_stop: dict[int, list[Hit]] = {}
    for hit in in_text_order(hits):
        by_stop.setdefault(hit.stop, []).append(hit)
    meanings = {start: _meaning(words, *pair, by_stop) for start, pair in definitions.items()}
    forms = {start: _form(words, short) for start, (short, _) in definitions.items()}
    current = {forms[start]: meanings[start] for start in reversed(definitions)}
    firsts = {
        word for start in definitions for word in (words[start], words[start].removesuffix("s"), f"{words[start]}s")
    }
    uses: dict[int, Hit] = {}
    for start in places_of(firsts, words):
        if start in definitions:
            current[forms[start]] = meanings[start]
        for stop in (start + _MAX_TOKENS, start + 1):
            if stop <= len(words) and (entry := current.get(_form(words, range(start, stop)))):
                uses.update(dict.fromkeys(range(start, stop), Hit(start, stop, entry, 0)))
                break
    # A longer term that holds the abbreviation stands, and hides it. So does a term that the user listed.
    kept = [hit for hit in hits if hit.start not in uses or hit.stop > uses[hit.start].stop or hit.flags & LISTED]
    hidden = {index for hit in kept for index in range(hit.start, hit.stop)}
    return kept + [use for index, use in uses.items() if index == use.start and index not in hidden]


def _form(words: list[str], indices: range) -> str:
    return "".join(words[indices.start : indices.stop]).removesuffix("s")


def _meaning(words: list[str], short: range, long: range, by_stop: dict[int, list[Hit]]) -> Entry:
    """Returns a defined abbreviation's meaning. It gets the long form's codes only if one term is all of that."""
    mentions = by_stop.get(long.stop, [])
    if whole := next((hit for hit in mentions if hit.start == long.start and hit.entry.concepts), None):
        return whole.entry
    spelt_out = {plain_form(words[index]) for index in long} - STOP_WORDS
    for hit in by_stop.get(short.stop, []):
        name = {plain_form(word) for c in hit.entry.concepts for word in (c.name or "").replace(",", " ").split()}
        # The dictionary knows the abbreviation in this very sense, though not in these words.
        if hit.start == short.start and 2 * len(name & spelt_out) > len(spelt_out):
            return hit.entry
    guessed = [hit for hit in by_stop.get(short.stop, []) if not hit.entry.concepts]
    inner = [hit for stop in long[1:] for hit in by_stop.get(stop, []) if hit.start >= long.start]
    found = mentions or (guessed if inner else [])
    return Entry(found[0].entry.group if found else NO_GROUP, ())
