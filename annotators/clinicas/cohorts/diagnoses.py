"""Finds the diagnoses that a note gives at first, and that its operation, pathology or findings then overturn."""

import re
from collections import defaultdict
from collections.abc import Iterator

from clinicas.cohorts.kinds import Kinds
from clinicas.cohorts.records import FINAL_SECTIONS, FIRST_SECTIONS, WHOLE_SECTIONS, MentionRow, Records
from clinicas.terminology.groups import PROBLEMS

SUPERSEDED = "superseded later in its note"

# These say why the patient came, before anything was found.
_QUESTION_SECTIONS = (
    *FIRST_SECTIONS,
    *("Indications", "Clinical History", "History of Present Illness", "Reason for Consult", "Chief Complaint"),
)
_FINDINGS_SECTIONS = ("Findings", "Operative Findings", "Impression")
# How many other characters a sentence may have and still be no more than a report's question.
_LONGEST_QUESTION = 30
_STEM = 6
_PROVEN = re.compile(
    r"(?i)\b(?:proven|confirmed|known|biops\w+|history|h/o|hx|stage|grade|recurr\w+|follow.?up|s/p|status post"
    r"|metastatic|chemo\w*|radiation)\b"
)
_RULED_OUT = re.compile(r"(?i)\b(?:ruled out|excluded)\b")
_SIDE = re.compile(r"(?i)\b(?:left|right)\b")
# A clear margin or lymph node says that the disease has not spread, not that there was none.
_EXTENT = re.compile(
    r"(?i)\b(?:margins?|nodes?|residual|recurren\w+|metasta\w+|spread|invasi\w+|involve\w+|other|further|additional"
    r"|new|marrow|washings?|contralateral)\b"
)
_DEFERRING = re.compile(
    r"(?i)\b(?:same|above|unchanged|pre-?op\w*|pending|deferred|await\w*|plus|also|s/p|status post"
    r"|due to|secondary to)\b"
)
_NORMAL = re.compile(r"(?i)\b(?:normal|negative|unremarkable)\b")
# What may be taken for a cancer. Any other final diagnosis, such as a fracture or a fever, may well be due to one.
_MIMIC = re.compile(
    r"(?i)benign|(?:aden|lip|my|fibr|granul|angi|papill|hamart|terat)oma|cysts?\b|polyp|n[ae]+vus|keratosis|hyperplasia"
    r"|fibroid|endometriosis|sarcoidosis|(?:pancreat|diverticul|thyroid)itis"
)
# Another diagnosis explains these, or leaves them as they were: the anemia stays when an ulcer is found.
_EFFECT = re.compile(
    r"(?i)obstruct|strictur|stenos|ileus|effusion|ascites|atelectasis|h[ae]+mo(?:tho|peri|rrhage)|chyl|bleed|function"
    r"|sep[st]i|shock|pain|syncope|lithiasis|stone|empyema|respiratory failure"
)
_LASTING_CODES = re.compile(r"ICD10CM\|(?:D[5-8]|[EFGRZ]|I1|I25|I48|I50|J4[45]|K21|N1[78])")


def superseded(records: Records, kinds: Kinds) -> Iterator[int]:
    """Yields the place in `records.mentions` of each `current` disorder that the rest of its note overturns."""
    disorders, listed = defaultdict(list), defaultdict(list)
    for index, mention in enumerate(records.mentions):
        if mention.group == "disorder":
            disorders[mention.document, mention.cui, mention.codes].append(index)
        if mention.section in WHOLE_SECTIONS:
            listed[mention.document].append(mention)
    for (document, _, _), indices in disorders.items():
        mentions = [records.mentions[index] for index in indices]
        if len(mentions) == 1 and document not in listed:
            continue
        if affirmed := [mention for mention in mentions if mention.status == "current"]:
            note = _Note(records, listed.get(document, []), kinds)
            if note.overturns(affirmed, [mention for mention in mentions if mention.status == "negated"]):
                yield from (index for index in indices if records.mentions[index].status == "current")


class _Note:
    """The mentions in one note's lists of diagnoses, such as the preoperative and the postoperative."""

    def __init__(self, records: Records, listed: list[MentionRow], kinds: Kinds) -> None:
        self._sentence, self._kinds = records.sentence_of, kinds
        self._final = [mention for mention in listed if mention.section in FINAL_SECTIONS]
        start = self._final[0].begin if self._final else 0
        self._first = [mention for mention in listed if mention.begin < start]

    def overturns(self, affirmed: list[MentionRow], denials: list[MentionRow]) -> bool:
        """Takes one disorder's `current` and `negated` mentions, in order. Whether the former no longer stand."""
        last = affirmed[-1]
        denials = [denial for denial in denials if denial.begin > last.begin and not self._is_of_extent(denial)]
        if not (denials or self._first or self._final) or any(self._says(_PROVEN, mention) for mention in affirmed):
            return False
        if any(self._says(_RULED_OUT, denial) and not self._says(_SIDE, denial) for denial in denials):
            return True
        if any(mention.section not in _QUESTION_SECTIONS for mention in affirmed) or self._is_upheld(last):
            return False
        is_only_asked = all(
            mention in self._first or len(self._sentence(mention)[1]) - len(mention.text) <= _LONGEST_QUESTION
            for mention in affirmed
        )
        if is_only_asked and any(denial.section in _FINDINGS_SECTIONS for denial in denials):
            return True
        if any(self._is_of_extent(final) or self._says(_DEFERRING, final) for final in self._final):
            return False
        doubts = (final for final in self._final if final.status in ("negated", "uncertain"))
        if doubt := next((doubt for doubt in doubts if self._kinds.is_kind_of(last, doubt)), None):
            # After a history of "breast cancer", a specimen with "no malignancy" may be of another organ.
            is_of_same_organ = " " not in last.text or self._kinds.is_kind_of(doubt, last)
            return (is_only_asked and is_of_same_organ) or affirmed[0] in self._first
        return self._is_replaced(affirmed[0])

    def _says(self, words: re.Pattern[str], mention: MentionRow) -> bool:
        return bool(words.search(self._sentence(mention)[1]))

    def _is_of_extent(self, mention: MentionRow) -> bool:
        return bool(_EXTENT.search(self._sentence(mention)[1].replace(mention.text, "")))

    def _is_upheld(self, disorder: MentionRow) -> bool:
        """Whether the final diagnosis has it, in broader or narrower words. Pathology gives a cancer another name."""
        # A "perforated appendix" is the appendicitis.
        stem = disorder.text.lower().split()[-1][:_STEM]
        return any(
            self._kinds.are_related(disorder, final)
            or any(word.startswith(stem) for word in final.text.lower().split())
            or (self._kinds.is_cancer(disorder) and self._kinds.is_cancer(final))
            for final in self._final
            if final.group in PROBLEMS and final.status in ("current", "past", "resolved")
        )

    def _is_replaced(self, disorder: MentionRow) -> bool:
        """Whether it heads the first list of diagnoses, and the final list gives something else in its place.

        What follows it in the first list is mostly the patient's other illnesses, which the final list need not repeat.
        """
        if disorder not in self._first or disorder.sentence != self._first[0].sentence:
            return False
        # A sentence with no mention, such as "1. Same.", is in no table, and shows only as a gap between the lists.
        is_next = (self._first[-1].sentence or 0) + 1 == self._final[0].sentence
        has_rival = any(self._is_rival(final, disorder) for final in self._final)
        return (
            is_next
            and has_rival
            and not _EFFECT.search(disorder.text)
            and not _LASTING_CODES.search(disorder.codes or "")
        )

    def _is_rival(self, final: MentionRow, disorder: MentionRow) -> bool:
        """Whether a mention in the final list is another answer to the same question: a disease, or a normal result."""
        if final.group not in PROBLEMS:
            return self._says(_NORMAL, final)
        if self._kinds.is_cancer(disorder):
            return bool(_MIMIC.search(final.text))
        return final.group == "disorder" and not _EFFECT.search(final.text)
