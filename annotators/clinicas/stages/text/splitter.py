"""Sentence boundaries that survive lists, hard wraps and dotted abbreviations."""

import re
from collections.abc import Iterator
from itertools import pairwise

from clinicas.document.characters import BLANKS

Span = tuple[int, int]

_LINE = re.compile(rf"[^{BLANKS}](?:[^\r\n\f]*[^{BLANKS}])?")
# A file that was converted twice ends its lines in CR CR LF.
_PARAGRAPH_GAP = re.compile(r"\f|(?>\r*\n|\r)[^\r\n]*[\r\n]")
_CLOSERS = "\"'’”)]"
_STOP = re.compile(
    rf"([.?!](?<![.?!].)[.?!]*+)[{re.escape(_CLOSERS)}]*+(?:[{BLANKS}]++|"
    # An export that lost its line breaks glues a sentence, or its list number, to the stop before it.
    r"(?<=[a-z]{2}\.)(?=[A-Z][a-z]*+[ ,:]|[A-Z][a-z]{3,}+\.(?!\w)|[A-Z]{2,}+[ :])|"
    r"(?<=[A-Za-z)%]\.)(?=\d\d?[.)] ?[A-Z]))"
)
_NUMBERING = r"[(#]?(?:\d{1,2}|[a-zA-Z]|[ivxIVX]{2,4})"
_ITEM = re.compile(rf"[-*•·▪●◦‣–—>+#☐☑☒□■✓]|\[.?\]|\([-+ ]\)|{_NUMBERING}(?:\.?\)|\.(?!\S))|\d\d?\.(?=[A-Z])")
# Where a line break was before a bullet.
_INNER_BULLET = re.compile(
    rf"[•▪●◦‣#*-](?:(?<=[^{BLANKS}][ \t][•▪●◦‣])|(?<=[ \t]{{2}}[•▪●◦‣#])|(?<=[ \t]{{2}}[*-])(?= ?[A-Za-z]))"
)
# And before a capital that is glued to a word, as in "feverDenies", or that starts a verb of report.
_INNER_CAPITAL = re.compile(
    r"[A-Z](?:(?<=[a-z]{4}.)(?<!post.)(?<!anti.)(?:[a-z]{4}|(?:o|he|t) )|"
    r"(?<=[a-z]{3} .)(?:(?<=D)enies|(?<=R)eports|(?<=E)ndorses|(?<=H)as|(?<=T)akes) [a-z])"
)
_NEXT_PROBLEM = re.compile(r"#(?<=\w #)[A-Z]")
_NUMBERED = re.compile(r"(\d\d?)(?:[.)] ?[A-Za-z]|(?P<dash>-) ?[A-Z][A-Za-z])")
_INNER_NUMBER = re.compile(
    r"(?=\d)(?<=[A-Za-z )])(?<!type )(?<!tage )(?<!rade )(?<! day )(\d\d?)(?:[.)]|(?P<dash>-)) ?(?:[A-Z]|no )"
)
# Names and dates that were taken out, as "[**Last Name 12**]" or "___".
_PLACEHOLDERS = ("[**", "___")
_ITEM_NUMBER = re.compile(_NUMBERING)
_INNER_STOP = re.compile(r"[a-z)%\d]{2}\.[\"”]?\s+[A-Z]")
_COUNT_BEFORE = re.compile(r"(?:\b[xX] ?|\b[A-Za-z]|\b(?:of|to|is|at|in) |[A-Z])\Z")
_FIRST_ITEM = re.compile(r":\s+1\Z")
_LABEL = re.compile(r"(?:[A-Z][\w/&'’()-]*(?:,? [\w/&'’()#-]+){0,5}|[a-z]+(?: [a-z]+)?) ?:(?!\d\d\b)")
_WORD = re.compile(r"[\w.]+")
# A last letter that is no initial: "Crohn's", "d/c'd", "n/v". Shorthand such as "h/o" and "s/p" leads on to more.
_JOINED_LETTER = re.compile(r"(?i)(?:\w['’]\w|\b(?!\w/[opt]\Z|c/[wb]\Z)\w/\w)\Z")
_FIRST_WORD = re.compile(r"[\"'“‘(\[]*([\w’']*)")
_ANSWER = re.compile(r"(?:yes|no)\b(?![ ,]*\w)", re.IGNORECASE)
_DOTTED = re.compile(r"(?:[a-z\d]{1,3}\.)+[a-z]{1,2}|q\.?\d+h")

# These always lead into more text.
_TITLES = frozenset("dr drs mr mrs prof vs e.g i.e eg ie cf approx viz fig figs".split())
# These end a sentence only when a new one plainly starts.
_ABBREVIATIONS = frozenset(
    "al etc inc jr sr st mt dept univ appt abd pt pts hx dx tx rx wt ht temp resp lat bilat min mins hr hrs "
    "sec wk wks mo mos yr yrs mg mcg ml cc cm mm kg lb lbs oz ft tab tabs cap caps tsp tbsp po bid tid qid "
    "prn qd qhs subq sp spp jan feb mar apr jun jul aug sep sept oct nov dec ref ext rt lt".split()
)
_OPENERS = frozenset(
    "the he she it they we i you this that these those there his her their our a an no not patient pt in on "
    "at after before if when then also however please will denies continue start stop take give follow "
    "return all both she's he's".split()
)
# A line that ends in one of these words cannot end a sentence.
_JOINERS = frozenset(
    "the a an and or nor but of to with without for from by in on at as via into than that which who is are was "
    "were be been has have had any his her their its denies denied will would should could may not no".split()
)
# A line that starts with one of these words carries on the line before.
_TAILS = frozenset("and or nor of to which that than was were is are".split())
_MIN_WRAP_WIDTH = 40
_MIN_PROSE_LINE = 20
_LOOK_BACK = 24


def sentence_spans(text: str, begin: int, end: int) -> list[Span]:
    """Returns the trimmed sentences of `text[begin:end]`, in order."""
    return [span for block in _blocks(text, begin, end) for span in _split_block(text, *block)]


def _blocks(text: str, begin: int, end: int) -> Iterator[Span]:
    """Yields runs of lines that are joined by hard wraps."""
    paragraph: list[Span] = []
    for line in _LINE.finditer(text, begin, end):
        if paragraph and _PARAGRAPH_GAP.search(text, paragraph[-1][1], line.start()):
            yield from _unwrap(text, paragraph)
            paragraph = []
        paragraph.append(line.span())
    if paragraph:
        yield from _unwrap(text, paragraph)


def _unwrap(text: str, spans: list[Span]) -> Iterator[Span]:
    if len(spans) == 1:
        yield spans[0]
        return
    lines = [text[begin:end] for begin, end in spans]
    width = max(map(len, lines))
    # Prose runs on to a full stop before the next item starts; a list need not.
    reaches_stop = [_ends_with_stop(line) or bool(_INNER_STOP.search(line)) for line in lines]
    for index in range(len(lines) - 2, -1, -1):
        reaches_stop[index] |= reaches_stop[index + 1] and not _starts_item(lines[index + 1])
    is_wrapped = any(
        _is_full(line, following, width) and (_last_word(line).lower() in _JOINERS or following[0].islower())
        for line, following in pairwise(lines)
    )
    start = spans[0][0]
    for index, (line, following) in enumerate(pairwise(lines)):
        fills_width = _is_full(line, following, width) and (
            is_wrapped or line.isupper() or _opens_with_value(following)
        )
        if not _runs_on(line, following, fills_width, reaches_stop[index + 1]):
            yield start, spans[index][1]
            start = spans[index + 1][0]
    yield start, spans[-1][1]


def _is_full(line: str, following: str, width: int) -> bool:
    """Whether the next line's first word would not have fitted on a line. The slack allows for proportional fonts."""
    return width >= _MIN_WRAP_WIDTH and len(line) + 1 + len(following.split(None, 1)[0]) > 0.85 * width


def _opens_with_value(line: str) -> bool:
    """Whether a line opens with a value or a placeholder, and so seldom starts a sentence."""
    return (line[0].isdigit() or line.startswith(_PLACEHOLDERS)) and not _ITEM.match(line)


def _ends_with_stop(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith((".", "?", "!"))


def _starts_item(line: str) -> bool:
    return bool(_ITEM.match(line) or _LABEL.match(line))


def _last_word(text: str) -> str:
    backwards = _WORD.match(text[: -_LOOK_BACK - 1 : -1])
    return backwards[0][::-1] if backwards else ""


def _runs_on(line: str, following: str, fills_width: bool, reaches_stop: bool) -> bool:
    last = _last_word(line)
    is_answer = line[: -len(last) or None].rstrip().endswith((":", "?", "-", "="))
    is_answer |= last.lower() in ("no", "denies", "denied") and not fills_width and len(line) < _MIN_WRAP_WIDTH
    # "Hepatitis A" and "Fever: no" end in a joiner's letters without being one.
    dangles = last.lower() in _JOINERS and not is_answer and (last.islower() or (line.isupper() and last != "A"))
    if _starts_item(following):
        return (dangles or last.lower().rstrip(".") in _TITLES) and fills_width and following[0].isalnum()
    if _ends_with_stop(line):
        # Whether the stop of an abbreviation ends the sentence is decided as it is within a line.
        word = last.rstrip(".")
        return _is_abbreviation(word) and (fills_width or following[0].islower() or word.lower() in _TITLES)
    if dangles or line.endswith(",") or line.rfind("[**") > line.rfind("**]"):
        return True
    if line.endswith(":"):
        return False
    first = following.split(None, 1)[0]
    if first in _TAILS:
        return True
    if following[0].islower():
        is_prose = len(line) >= _MIN_PROSE_LINE and not _ITEM.match(line) and not line.islower()
        return (reaches_stop and (fills_width or is_prose)) or (fills_width and bool(_INNER_STOP.search(line)))
    return fills_width and reaches_stop and not (first.istitle() and first.lower() in _OPENERS - {"i"})


def _is_abbreviation(word: str) -> bool:
    folded = word.lower()
    return folded in _TITLES or folded in _ABBREVIATIONS or word == "Ms" or bool(_DOTTED.fullmatch(folded))


def _split_block(text: str, begin: int, end: int) -> Iterator[Span]:
    for item_begin, item_end in _items(text, begin, end):
        yield from _split_item(text, item_begin, item_end)


def _items(text: str, begin: int, end: int) -> Iterator[Span]:
    """Cuts a block where it has lost a line break: before a bullet, a capital or the next number of its list."""
    starts = [bullet.start() for bullet in _INNER_BULLET.finditer(text, begin + 1, end)]
    if text.startswith("#", begin):
        starts += (problem.start() for problem in _NEXT_PROBLEM.finditer(text, begin + 1, end))
    for capital in _INNER_CAPITAL.finditer(text, begin + 1, end):
        # A brand such as "PreserVision" starts with a capital too.
        if _last_word(text[max(begin, capital.start() - _LOOK_BACK) : capital.start()].rstrip()).islower():
            starts.append(capital.start())
    if first := _NUMBERED.match(text, begin, end):
        expected = int(first[1]) + 1
        for number in _INNER_NUMBER.finditer(text, first.end(), end):
            is_next = int(number[1]) == expected and number["dash"] == first["dash"]
            if is_next and not _COUNT_BEFORE.search(text, number.start() - 4, number.start()):
                starts.append(number.start())
                expected += 1
    for start in sorted(starts):
        yield begin, max(line.end() for line in _LINE.finditer(text, begin, start))
        begin = start
    yield begin, end


def _split_item(text: str, begin: int, end: int) -> Iterator[Span]:
    for stop in _STOP.finditer(text, begin, end):
        if stop.end() < end and _ends_sentence(text, begin, stop):
            trimmed = _LINE.match(text, stop.start(), stop.end())
            assert trimmed
            yield begin, trimmed.end()
            begin = stop.end()
    yield begin, end


def _ends_sentence(text: str, begin: int, stop: re.Match[str]) -> bool:
    before = text[max(begin, stop.start() - _LOOK_BACK) : stop.start()]
    opening = _FIRST_WORD.match(text, stop.end())
    following = opening[1] if opening else ""
    if not before or text[stop.end()] in ",;:)":
        return False
    if stop[1] != ".":
        # "? appendicitis" marks doubt, and "Fever? no" is one line of a form.
        is_answered = stop[1] == "?" and _ANSWER.match(text, stop.end())
        return not (before[-1].isspace() or following[:1].islower() or is_answered)
    word = _last_word(before)
    if _ITEM_NUMBER.fullmatch(before) or _FIRST_ITEM.search(before):
        return False
    if stop[0] == "." and text[stop.end()].isdigit():
        return len(word) > 1 and word.lower() not in ("no", "fig", "gr", "pt")
    # Capitals before a word that has none are no title: "mild MR. Gait is slow."
    is_acronym = word.isupper() and following.istitle() and len(following) > 1
    if word.lower() in _TITLES and not is_acronym:
        return False
    if word in ("Ms", "St") and following.lower() not in _OPENERS - {"a"}:
        return False
    if word.lower() in ("no", "nos") and following[:1].isdigit():
        return False
    is_letter = len(word) == 1 and word.isalpha() and not _JOINED_LETTER.search(before)
    if not is_letter and not _is_abbreviation(word):
        return True
    is_spaced = stop[0].endswith("  ") or "\n" in stop[0] or "\r" in stop[0]
    if not following[:1].isupper():
        return bool(_ITEM.match(text, stop.end())) and is_spaced
    if is_spaced or following.lower() in _OPENERS:
        return True
    # An initial stands before a name; a dose or unit is followed by a capital only at a new sentence.
    return (
        (word.islower() or (word.isalpha() and not is_letter))
        and following.istitle()
        and word.lower() not in ("pt", "q", "mt")
    )
