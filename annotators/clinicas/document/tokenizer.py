"""Penn-style token boundaries, cut the way cTAKES cuts them."""

import re

from clinicas.document.characters import BLANKS

_PREFIXES = (
    "e a u x agro ante anti arch be bi bio co counter cross cyber de eco ex extra inter intra macro mega "
    "micro mid mini multi neo non over pan para peri post pre pro pseudo quasi re semi sub super tri ultra "
    "un uni vice electro gasto homo hetero ortho phospho"
).replace(" ", "|")
_SUFFIXES = "esque ette fest fold gate itis less most o-torium rama wise".replace(" ", "|")
_ALNUM = r"[^\W_]"
_LETTER = r"[^\W\d_]"
# Combining accents and soft hyphens stay inside their word.
_RUN = rf"{_ALNUM}++(?:[\u0300-\u036f\xad]++{_ALNUM}*+)*+"
_END = rf"(?!{_ALNUM})"
_APOSTROPHE = "['’]"
_NOT = rf"n{_APOSTROPHE}t{_END}"
_EMOJI_TAIL = r"(?:[\ufe0f\u20e3\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]|\u200d\S)*+"

_TOKEN = re.compile(
    # Without this, every choice would be tried at every space.
    r"(?![ \n])(?:"
    + "|".join(
        [
            # Most tokens are a plain word, number or mark, so those are tried first.
            r"(?!cannot|gonna|gotta|lemme|wanna|wha[dt]|ddya|tcha)[a-z]++(?=[ ,;/)\r\n]|\.?\Z)",
            r"[,:;()/](?=[ -~\r\n])|\d++(?=[ /)%])",
            rf"(?:https?://|ftp://|mailto:)[^{BLANKS}]+",
            r"[a-z0-9][a-z0-9._+-]{0,63}+@[a-z0-9-]{1,63}+(?:\.[a-z0-9-]{1,63}+){1,8}",
            rf"(?:\d-\d{{3}}-\d{{3}}|\d{{3}}-\d{{3}}|\d{{5}}|\d{{3}}|\d)-\d{{4}}{_END}",
            rf"(?:{_LETTER}++\.){{1,8}}(?=[{BLANKS}?!:])",
            rf"(?:{_LETTER}++\.){{1,8}}{_LETTER}++(?=\.[,;])",
            rf"(?:mm-hm|mm-mm|o-kay|uh-huh|uh-oh){_END}",
            rf"(?:can(?=not{_END})|(?:gon|wan)(?=na{_END})|got(?=ta{_END})|lem(?=me{_END}))",
            rf"wha(?=(?:ddya|tcha){_END})|(?<=\bwha)(?:dd(?=ya{_END})|t(?=cha{_END}))",
            rf"{_LETTER}{{1,8}}?(?={_NOT})|{_NOT}",
            rf"{_APOSTROPHE}(?:(?:s|ve|re|ll|d|n|m){_END}|t(?=(?:is|was){_END}))",
            r"\d{1,3}(?:,\d{3})++(?!\d)(?:\.\d++)?|\d*+\.\d++",
            rf"\d++\.(?=[{BLANKS}])",
            # A label that is glued to the word before it, as in "no murmurAbdomen: soft".
            r"(?-i:[A-Za-z][a-z]{2,24}+(?=(?:[A-Z][a-z]{3,14}+|[A-Z]{2,14}+):))",
            rf"(?:(?:{_PREFIXES})-(?={_ALNUM}))*+{_RUN}(?:-(?:{_SUFFIXES}){_END})?",
            r"\.\.\.",
            r"[\U0001f1e6-\U0001f1ff]{2}",
            rf"[^{BLANKS}]{_EMOJI_TAIL}",
        ]
    )
    + ")",
    re.IGNORECASE,
)


def token_spans(text: str, begin: int, end: int) -> list[tuple[int, int]]:
    """Returns the begin and end of each token of one sentence, `text[begin:end]`."""
    return list(map(re.Match.span, _TOKEN.finditer(text, begin, end)))
