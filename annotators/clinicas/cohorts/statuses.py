"""Rereads mentions in their sentences and their note, to tell whether the patient takes a drug or has a problem."""

import re
from collections import defaultdict
from collections.abc import Iterator

from clinicas.cohorts.diagnoses import SUPERSEDED, superseded
from clinicas.cohorts.kinds import Kinds
from clinicas.cohorts.records import MentionRow, Records
from clinicas.terminology.groups import PROBLEMS
from clinicas.terminology.hierarchy import Hierarchy

LOCAL_USE = "used only in a line or as a rinse"
ANTIPLATELET = "said of an antiplatelet"
# How many characters on each side of a mention are searched for a cue.
_REACH = 80
_RECOMMENDING = re.compile(
    r"(?i)\b(?:recommend(?:ed)?|suggest(?:ed)?|consider(?:ed)?|advised?|benefit from|benefits of"
    r"|(?:will|would|should|may|might|could) (?:\w+ ){0,2}(?:start|initiate|add|need|require)\w*|prior to(?= $))\b"
)
# After a recommendation, these show that the patient has the drug already, or start another clause.
_TAKING = re.compile(
    r"(?i)[;:]|\b(?:continu\w+|remain\w*|stay|keep|increas\w+|decreas\w+|reduc\w+|adjust\w*|chang\w+|his|her|home"
    r"|while|but|takes|taking|(?:is|was|been|currently|already) (?:on|started|given|placed)|(?<!be )(?:given|started)"
    r"|and)\b"
)
# Heparin in a line, a vein graft or the bladder does not anticoagulate the patient.
_LOCAL_AFTER = re.compile(
    r"(?i)(?: infusion)?[ -](?:flush|lock|coated|bonded|irrigation|(?:normal )?saline|(?:lactated )?ringer"
    r"|(?:plasma|normo)\w+|papaverine|solution|syringe|tube|blood\b)"
)
_LOCAL_USE = re.compile(
    r"(?i)\b(?:(?:pre)?flush|lock|irrigat|prim|instill|pack|fill|soak|rins|distend|aspirat)(?:e|ed|ing)?\b"
    r"|\b(?:lumens?|ports?|dwell|reservoir|solution (?:of|with)|containing)\b|\b10{1,3} units? ?(?:per |/ ?)(?:ml|cc)"
    r"|\b(?:saline|ringer'?s?) with\b"
    r"|\b(?:catheter|line)s? (?:was|were) (?:then )?heparinized|\bin(?:to)? the (?:catheter|line|bladder)"
)
_SYSTEMIC = re.compile(
    r"(?i)\b(?:given|gave|administ\w+|started|bolus|drip|gtt|systemic\w*|fully?|intravenous\w*|iv hep\w*|sq|sc"
    r"|subcu\w*(?= hep)|subcutaneously|prophyla\w+|on heparin|heparin infusion|anticoagulat\w+|protamine|reversed"
    r"|(?:patient|he|she) (?:was (?:\w+ )?heparinized|received)|heparinized the patient)\b"
)
# Some notes call aspirin's effect anticoagulation.
_ANTIPLATELET = r"(?:aspirin|asa|plavix|clopidogrel)"
_ANTIPLATELET_BEFORE = re.compile(rf"(?i)\b{_ANTIPLATELET}\b[^,;]{{0,20}} (?:for|as an?) $")
_ANTIPLATELET_AFTER = re.compile(rf"(?i)(?: \w+)? (?:with|of) {_ANTIPLATELET}\b")
_OPERATION_SECTIONS = ("Technique", "Principal Procedures")
# A drug that is told only as part of an old event may have ended since.
_LONG_AGO = re.compile(
    r"(?i)\b(?:years? ago|in (?:19|20)\d\d)\b[^.;]*\b(?:(?:placed|put|started|was) on|treated with) $"
    r"|\b(?:history of being on|overdosed? (?:of|on|with)(?: \w+ and)?) $"
)
_ENDED_AFTER = re.compile(
    r"(?i)[ -](?:induced|overdose)\b| (?:back )?in (?:19|20)\d\d\b|,? which (?:he|she|the patient) took\b"
)
_STOPPED_AFTER = re.compile(
    r"(?i),? which (?:he|she|the patient) no longer\b| (?:can|may|will|should) be (?:resumed|restarted)\b"
    r"|,? (?:and )?(?:was )?(?:then|later|subsequently) (?:was )?(?:switched|converted|changed|transitioned) to\b"
)
# A drug with none of these and no dose may be only spoken of, as in "seen regarding anticoagulation".
_TAKEN_BEFORE = re.compile(
    r"(?i)\b(?:on|takes?|taking|uses|cont(?:inu\w+)?|given|giving|gave|(?:re)?start(?:ed)?|resum\w+|receiv\w+"
    r"|includ\w+|add(?:ed)?|refill\w*|prescri\w+)\b(?! of)[^.;]{0,60}$"
)
_TAKEN_AFTER = re.compile(
    r"(?i)[^.;]{0,20}\d|[^.;]{0,30}\b(?:given|administered|(?:re)?started|resumed|continue[ds]?|added|[a-z]*creased)\b"
)
_NOT_TAKEN = frozenset("negated hypothetical planned uncertain stopped".split())
_ENDED = frozenset(["stopped", "allergy"])
_STILL = re.compile(r"(?i)\b(?:since|still|remains|continu\w+|currently|now|lifelong|chronic\w*|indefinite\w*)\b")
_DISCHARGED_ON = re.compile(r"(?i)\b(?:discharged|sent home|go home)(?: (?:to )?home)?(?: today)? (?:on|with) $")
_END_OF_PROCEDURE = re.compile(
    r"(?i)\b(?:protamine|reversed)\b|\b(?:end|conclusion|completion) of the (?:procedure|case)\b"
)
# Someone whose doses are only held is still on the drug.
_PAUSE = r"\b(?:(?:with)?h[oe]ld(?:ing)?|omit(?:ted)?|skip(?:ped)?|missed|paused?|suspend(?:ed)?|tonight's)\b"
_PAUSED_BEFORE = re.compile(rf"(?i){_PAUSE}(?:(?!stop|d/?c\b|discontinu)[^;:]){{0,40}}$")
_PAUSED_AFTER = re.compile(rf"(?i)(?:(?!stop|d/?c\b|discontinu|and )[^;,]){{0,40}}{_PAUSE}")
_FOR_GOOD = re.compile(
    r"(?i)\b(?:indefinite\w*|permanent\w*|for good|never|discontinu\w+|not (?:be )?(?:re(?:start|sum)))"
)
# Only what the patient has had can recur, so "no recurrence of his melanoma" tells of one.
_RECURRENCE = re.compile(r"(?i)(?:(?:recurrence|relapse) of (?:his|her|the)|evidence of (?:recurrent|residual)) ")
_SCREENING_AFTER = re.compile(
    r"(?i) (?:screen(?:ing)?|check|prevention|prophylaxis|risk)\b(?![:,]? (?:was |is )?positive)"
)
_SCREENING_BEFORE = re.compile(r"(?i)\bscreen(?:ing|ed)? for $")
_FIRST_THOUGHT = re.compile(r"(?i)\b(?:initially|originally|first) (?:diagnosed|treated|labell?ed) (?:with|as|for) $")
_THEN_FOUND = re.compile(r"(?i),? (?:but|until|however)\b.*\b(?:biops|patholog|histolog|proved|turned out)")


def settle_statuses(records: Records, hierarchy: Hierarchy) -> None:
    """Changes in place the status of each mention that says less than that status does, or more.

    A drug is not `current` if its note later stops it for good, only recommends it, or only puts it in a line. Nor is a
    stopped drug that is only named again, a class whose members the patient does not take, or a problem that is only
    screened for, or that the rest of its note overturns. A problem that has not recurred is `past`.
    """
    kinds = Kinds(hierarchy)
    for index in list(superseded(records, kinds)):
        records.mentions[index] = records.mentions[index]._replace(status=SUPERSEDED)
    by_note, only_named, drugs = defaultdict(list), defaultdict(list), defaultdict(list)
    for index, mention in enumerate(records.mentions):
        before, after = _surroundings(mention, records)
        if mention.group != "drug":
            if mention.group in PROBLEMS and (status := _problem_status(mention, before, after)) != mention.status:
                records.mentions[index] = mention._replace(status=status)
            continue
        if (status := _drug_status(mention, before, after)) != mention.status:
            records.mentions[index] = mention._replace(status=status)
        if status == "current" and _is_only_named(mention, before, after):
            only_named[mention.document].append(index)
            continue
        if status == "stopped" and _is_paused(before, after):
            continue
        drugs[mention.document].append(index)
        # A drug that ends with the procedure was given in it, and so counts.
        if status == "current" or (status == "stopped" and not _END_OF_PROCEDURE.search(f"{before} {after}")):
            by_note[mention.document].append(index)
    for indices in by_note.values():
        for index in list(_stopped_later(records.mentions, indices, kinds)):
            records.mentions[index] = records.mentions[index]._replace(status="stopped")
    for document, indices in only_named.items():
        others = {(m.cui, m.codes, m.status): m for m in map(records.mentions.__getitem__, drugs[document])}
        for index in indices:
            mention = records.mentions[index]
            statuses = {other.status for other in others.values() if kinds.are_related(mention, other)}
            # Someone may well take one drug of a class, and have an allergy to another.
            is_class = "RXNORM|" not in (mention.codes or "")
            if "current" not in statuses and (reasons := statuses & (_NOT_TAKEN if is_class else _ENDED)):
                records.mentions[index] = mention._replace(status=min(reasons))


def _surroundings(mention: MentionRow, records: Records) -> tuple[str, str]:
    """Returns the nearest text of a mention's sentence, before it and after it."""
    start, sentence = records.sentence_of(mention)
    begin = mention.begin - start
    end = begin + len(mention.text)
    return sentence[max(0, begin - _REACH) : begin], sentence[end : end + _REACH]


def _problem_status(mention: MentionRow, before: str, after: str) -> str:
    """Returns the status that a problem's own sentence gives it."""
    if mention.status == "negated":
        has_recurrence = any(found.end() >= len(before) for found in _RECURRENCE.finditer(before + mention.text))
        return "past" if has_recurrence else "negated"
    if _THEN_FOUND.match(after) and _FIRST_THOUGHT.search(before):
        return SUPERSEDED
    is_screened_for = _SCREENING_AFTER.match(after) or ("screen" in before.lower() and _SCREENING_BEFORE.search(before))
    return "hypothetical" if mention.status == "current" and is_screened_for else mention.status


def _is_paused(before: str, after: str) -> bool:
    """Whether a stopped drug is only held, for a dose or some days."""
    return bool(_PAUSED_BEFORE.search(before) or _PAUSED_AFTER.match(after)) and not _FOR_GOOD.search(after)


def _is_only_named(mention: MentionRow, before: str, after: str) -> bool:
    """Whether a drug is in no list of medications, and has no dose and no word that says that the patient is on it."""
    is_listed = mention.section == "Medications" or mention.section in _OPERATION_SECTIONS
    is_verb = mention.text.lower().endswith("ed")
    return not (is_listed or is_verb or _TAKEN_BEFORE.search(before) or _TAKEN_AFTER.match(after))


def _is_local_heparin(mention: MentionRow, before: str, after: str) -> bool:
    words = before + mention.text + after
    if _LOCAL_AFTER.match(after):
        return True
    if _SYSTEMIC.search(words):
        return False
    # In an operation, what is done "with heparin" and no dose is done to a vessel or a line.
    is_instrument = mention.section in _OPERATION_SECTIONS and before.endswith(" with ") and "unit" not in after
    return is_instrument or bool(_LOCAL_USE.search(words))


def _drug_status(mention: MentionRow, before: str, after: str) -> str:
    """Returns the status that a drug's own sentence gives it."""
    if mention.status == "planned" and _DISCHARGED_ON.search(before):
        return "current"
    if mention.status == "negated" and before.lower().endswith(("no further ", "no more ")):
        return "stopped"
    if mention.status != "current":
        return mention.status
    is_heparin = "heparin" in mention.text.lower() or mention.text.lower() == "hep"
    if is_heparin and _is_local_heparin(mention, before, after):
        return LOCAL_USE
    is_class = mention.text.lower().startswith(("anticoag", "blood thin"))
    if is_class and (_ANTIPLATELET_BEFORE.search(before) or _ANTIPLATELET_AFTER.match(after)):
        return ANTIPLATELET
    if (_LONG_AGO.search(before) or _ENDED_AFTER.match(after)) and not _STILL.search(f"{before} {after}"):
        return "past"
    if _STOPPED_AFTER.match(after):
        return "stopped"
    cues = list(_RECOMMENDING.finditer(before))
    return "planned" if cues and not _TAKING.search(before, cues[-1].end()) else "current"


def _stopped_later(mentions: list[MentionRow], indices: list[int], kinds: Kinds) -> Iterator[int]:
    """Takes the places of one note's drugs, and yields those of the current ones whose drug is last seen stopped."""
    # The last mention of each drug, the latest first.
    latest: dict[tuple[str | None, str | None], MentionRow] = {}
    for index in sorted(indices, key=lambda index: -mentions[index].begin):
        mention = mentions[index]
        if mention.status == "current":
            last = next((other for other in latest.values() if kinds.are_related(mention, other)), mention)
            is_within_operation = mention.section in _OPERATION_SECTIONS and last.section == mention.section
            if last.status == "stopped" and not is_within_operation:
                yield index
                continue
        latest.setdefault((mention.cui, mention.codes), mention)
