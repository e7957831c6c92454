"""Says what one word about smoking claims, given the words around it."""

from dataclasses import dataclass
from enum import Enum, auto

from clinicas.stages.attributes.excerpt import Pattern
from clinicas.stages.attributes.pack_years import DAILY_AMOUNT, PACK_YEARS


class Claim(Enum):
    """What a note says of the patient's smoking in one place."""

    # "Smokes 1 ppd", "current smoker".
    SMOKES = auto()
    # "Ex-smoker", "quit in 2010".
    QUIT = auto()
    # "Never smoked", "denies tobacco".
    DENIED = auto()
    # "Not currently smoking", which leaves the past open.
    NOT_NOW = auto()
    # "Tobacco abuse" in a list, or advice to stop. Any fuller statement overrules it.
    LISTED = auto()
    # "Smoked for 20 years", "history of smoking".
    SMOKED = auto()
    # "30 pack-years", which leaves the present open.
    HAS_SMOKED = auto()


@dataclass(frozen=True, slots=True)
class Context:
    """A word, the rest of its sentence, and the text on either side of that, all as an excerpt has them."""

    earlier: str
    before: str
    word: str
    after: str
    later: str


_MEN = r"father|dad|stepdad|stepfather|grandfather|grandad|grandpa|husband|boyfriend|brother|son|uncle|[mp]gf|fob"
_WOMEN = r"mother|mom|mum|stepmom|grandmother|grandma|wife|girlfriend|sister|daughter|aunt|[mp]gm"
_OTHER = (
    rf"(?:(?:{_MEN}|{_WOMEN}|parent|grandparent|partner|spouse|fiancee?|roommate|flatmate|housemate|friend|"
    r"coworker|caregiver|sibling|family member|household member|donor)s?|nobody|no one|anyone|someone|others|people)"
)
_OTHER_BEFORE = Pattern(
    rf"\b{_OTHER}(?:(?:,? who| ?\(| ?[:-])? ?\b(?:still|also|both|all|is|was|are|were|an?|heavy|chain|former|ex|non|"
    r"does|do|did|not|never|has|have|had|been|quit|stopped|used|uses|use|to|continues?|at home|in the (?:home|house)|"
    r"current|lifelong|smok\w+|cigarettes?|[\d./]+|one|two|half|packs?|of)\b)*(?:,? who| ?\()?[- ]?\Z"
    r"|\b(?:maternal|paternal|parental|household|family (?:history|hx) of) \Z"
    rf"|\b{_OTHER}'s? \Z"
)
_OTHER_AS_SUBJECT = Pattern(
    rf"\W*(?:(?:his|her|the|both|patient's|pt's|maternal|paternal|older|younger) )*{_OTHER} "
    r"(?:is|was|were|are|has|had|died|passed|who|smok\w+|quit|used)\b"
)
_BACK_TO_PATIENT = Pattern(r"\b(?:patient|pt)\b(?!'s)|(?:[;,]|\b(?:but|and|that|while)) s?he\b|;")
_PRONOUN_OF_OTHER = {
    "he": Pattern(rf"her (?:{_MEN}) (?:is|was|has|had|died|works)\b"),
    "she": Pattern(rf"his (?:{_WOMEN}) (?:is|was|has|had|died|works)\b"),
}

_DRUGS = (
    r"(?:marijuana|cannabis|weed|pot|mj|thc|crack|cocaine|meth\w*|heroin|fentanyl|joints?|blunts?|hash|k2|spice|pcp)"
)
_NOT_TOBACCO_AFTER = Pattern(
    rf":? (?:(?:a|an|some|of|occasional(?:ly)?|medical|daily|only|\d+|one|two) ){{0,2}}{_DRUGS}\b"
    r"(?!,? (?:and|or|&|\+) (?:cig|tob))"
    r"| use screen(?:ing)?\b(?!:? ?(?:pos|neg|yes|no\b))"
    r"|[- ](?:smoke )?(?:exposure|exposed|detectors?|alarms?|inhalation|evacuat\w+|effect|plume|break|and carbon|"
    r"free(?! (?:for|x|since))|"
    r"salmon|fish|meats?|foods?|paper|burns?|drain|shaped|farm\w*|factory|test|screen\w*|placed|skin|read|pouch\w*)\b"
    r"| (?:was|is) (?:placed|read|negative|positive)"
)
_NOT_TOBACCO_BEFORE = Pattern(
    rf"(?:\b(?:smokeless\)?|chew(?:s|ed|ing)?(?: \w+ with)?|dip(?:s|ping)?|oral|e|electronic|second[- ]?hand|passive|"
    rf"exposure to|exposed to|around|wood|{_DRUGS})(?: cigarette| tobacco)?[- ])\Z"
)
_SMOKELESS_ANSWER = Pattern(r"(?: use)?[: -]{1,3}(?:smokeless|chew|dip|snuff)")
_CIGARETTE_HABIT = Pattern(r"[- ](?:use|usage|abuse|smok(?:er|ing)|consumption|habit|history|a day|per|daily|since)|:")
_AT_HOME = Pattern(r"(?: or \w+)? (?:in|at|inside) (?:the |their )?(?:home|house|household|car|family)\b")
# "Smoke" is a noun unless one of these stands before it.
_BEFORE_VERB = Pattern(r"(?:\b(?:not|to|does|did|do|you|i|or|nor|never|ever|\w+ly|still)|n'?t|(?:drink|alcohol),) \Z")
_AMOUNT_BEFORE = Pattern(r"(?:[\d½¼¾]|\b(?:a|one|two|three|four|half|quarter))[- ]?\Z")
_OTHER_PACKS = Pattern(r"\b(?:beers?|alcohol|etoh|drinks?|drank|soda|gum|ice|(?:six|6|12|twelve)[- ]?\Z)")
_ARTICLE_BEFORE = Pattern(r"(?<!half )(?<!1/2 )\ba \Z")
# "PPD1" is a postpartum day.
_DAY_NUMBER = Pattern(r" ?#|\d")
_SMOKING_WORD = Pattern(r"smok|tob|cig")

_LABEL_END = r"(?:(?:[ /]|\b)(?:use[dr]?|usage|status|history|hx|smoking|smoked|tobacco|cigarettes|abuse|products))*"
# Other habits that share a label, as in "Tob/EtOH/drugs: none".
_SHARED_LABEL = r"(?:(?:/(?:etoh|alcohol|illicits?|drugs?|ivdu)){1,3}(?: use)?(?=: ?(?:none|denie[sd]|never)\b))?"
_TICKED = r"(?:\[[x✓]\]|\([x✓]\)|[☒☑✓✔])"
_BOX = Pattern(rf"\[ ?\]|\( ?\)|☐|{_TICKED}")
_TICKED_ANSWER = Pattern(rf"{_TICKED} ?([a-z]+)")
_ANSWER_TICKED = Pattern(rf"([a-z]+) ?{_TICKED}")
_ANSWER = Pattern(
    rf"{_LABEL_END}{_SHARED_LABEL}"
    r"(?P<mark> ?(?:[^\n.?:,;]{0,40}\?:?|:|=|\.{3,}|-(?= )|\|))? ?(?:a: |are you a: )?[\"“]?"
    r"(?:(?P<unknown>unknown|not (?:on file|asked|assessed|documented|recorded)|never assessed|unable|n/a|\*\*\*)"
    r"|(?P<former>former(?:ly)?|ex|quit|past|previous(?:ly)?|prior|remote|stopped|none (?:x|for|in) ?\d+ ?[ym]\w*)"
    r"|(?P<not_now>not (?:currently|now|at present))"
    r"|(?P<no>never|none|no|nil|zero|neg(?:ative)?|denie[sd]|non-?smoker|n(?![/a-z])|0(?![.\d])|\(-\))"
    r"|(?P<yes>yes|y(?![/a-z])|current(?:ly)?|active|every day|some days|daily|positive|occasional(?:ly)?|"
    r"social(?:ly)?|light|heavy|\+|\(\+\)))(?![a-z])"
)
_ANSWERS = {"former": Claim.QUIT, "not_now": Claim.NOT_NOW, "no": Claim.DENIED, "yes": Claim.SMOKES}
# In "Never smoker Flu shot? Yes", the next answer is to another question.
_KIND_OF_SMOKER = Pattern(r": (?:never|former|ex|non)[- ]\Z")
_ENDS_CLAUSE = Pattern(r" ?(?:[,.;/|(\n]|\Z)")
_HEADING = Pattern(rf"{_LABEL_END}(?: and \w+(?: \w+)?)? ?[:?]")
_ASKS_EVER = Pattern(r"\b(?:ever|history of|hx of|former|past|previous) \Z")

_CLAUSE_START = Pattern(r";|\b(?:but|however|although|though|except)\b|\.(?= )|[|•]")
_STOPPED = r"(?:quit|quitted|stopped|discontinued|ceased|gave (?:it |this |that |them )?up|given up)"
_HOPED = r"\b(?:to|not|never|n't|should|must|will|would|can|cannot|could|please|if|recommend\w*|advis\w+|encourag\w+)"
_QUIT_BEFORE = Pattern(
    rf"\b(?:former(?:ly)?|ex|reformed|previous(?:ly)?|prior|past|remote|distant|used to|no longer|{_STOPPED}|"
    r"(?:since|after) (?:quitting|stopping))"
    r"(?:[- ](?:be|was|an?|the|his|her|of|history|hx|h/o|heavy|light|social|occasional|daily|chronic|long-?term|"
    r"using|use|cigarettes?|cigar|pipe|tobacco|smok\w+|(?:drinking|alcohol|etoh) (?:and|or)|[\d./+-]+|one|two|half|"
    r"ppd)\b)*[- ]?\Z"
)
_QUIT_AFTER = Pattern(
    rf"\b(?:{_STOPPED}|ended|none since|until|till|(?:not|n't) (?:smoked )?(?:since|anymore|any more)|no longer|"
    r"in remission|in the (?:remote |distant )?past(?! (?:\w+ )?(?:year|month|week|day))|"
    r"free (?:for|x|since)|in (?:his|her) (?:youth|teens|\d0'?s)|quitting (?:in|\d))\b"
)
_QUIT_NEXT = Pattern(
    rf"\W*(?:(?:s?he|the patient|patient|pt|but|however,?|no,?|has|had|then|says|states|reports|that) )*{_STOPPED}\b"
)
_NO_REAL_STOP = Pattern(rf"(?:{_HOPED}|the|tried|failed|has not|hasn't|ready|plans?) (?:yet |\w+ly )?\Z")
_STOPPED_OTHER = Pattern(
    r" (?:his|her|the) (?!smok|cig|tob|habit|pipe)|"
    rf" (?:(?:using|taking|all) )?(?:drink|alcohol|etoh|work|school|job|drugs?|iv|chew|vap|chantix|kratom|"
    rf"{_DRUGS}|attempts?|line|date:? ?(?:not|n/a|\n|\Z)|for (?:a|\w+ (?:day|week|month))|twice|once|several|\w+ times)"
)
_DID_ONCE = Pattern(r",? (?:but|(?:al)?though) (?:s?he )?(?:used to|once did|did (?:in the past|before))(?! [a-z])")
_RESUMED = Pattern(
    r"\b(?:resumed|restarted|relapsed|started (?:\w+ )?(?:again|back)|(?:is|now) (?:back|down) to|back (?:to|on)|"
    r"(?:picked|took) it (?:back )?up)\b"
)
_NEGATION = Pattern(
    r"(?:\b(?:no|not|non|never|nor|neither|den(?:y|ies|ied|ying)|without|negative(?: for)?|neg|nil|none|"
    r"abstains from|(?:does|do|did|has|is)n'?t)\b|\(-\))"
)
_DENIED_AFTER = Pattern(r"[^.;:]{0,50} (?:is|are|was|were) (?:all )?(?:denied|negative)\W*\Z")
_ENDS_NEGATION = Pattern(
    r"\b(?:(?<!that )(?<!denies )s?he|who|admits|reports|positive|current|active|still|is a|with|and (?:is|has|does)|"
    r"interested|ready|willing|able|want\w*|quit\w*|stop\w*|cut|risk|only|occasional\w*|heavy|former)\b|\+|:|, \d"
)
_NOW = Pattern(r"\b(?:current(?:ly)?|present(?:ly)?|now|active(?:ly)?|at (?:this|the present) time|recent(?:ly)?)\b")
_NEVER_AGAIN = Pattern(r"(?: \w+){0,2} (?:any ?more|any longer|since|(?:in|for) (?:\w+ ){1,3}(?:years|months))\b")
_CONDITION = Pattern(
    r"\b(?:if|whether|avoid\w*|refrain\w*|such as|risks? of|dangers? of|effects? of|screen\w* for|asked about|"
    r"questionable|possible|unknown|unclear|(?<!i )do not|(?<![a-z] )don't|should not|must not|not to)\b"
    r"(?:(?! and is )[^,;]){0,40}\Z"
)
_IN_GENERAL = Pattern(r" (?:can|may|causes|increases|raises|worsens|is (?:an?|the) (?:\w+ )?(?:risk|cause))\b")
_ADVICE_BEFORE = Pattern(
    r"\b(?:to (?:quit|stop)|quitting|stopping|cut(?:ting)? (?:down|back)(?: on)?)(?: his| her)? \Z"
)
_CESSATION = Pattern(r"(?: use)? cessation")
_STILL = Pattern(
    r"(?:\b(?:still|current(?:ly)?|active(?:ly)?|continue[sd]?(?: to)?|ongoing|is|does|uses|admits(?: to)?|"
    r"positive for|has (?:been|smoked)|keeps)|\+\)?)"
    r"(?:[- ](?:an?|heavy|light|chronic|long-?time|daily|every ?day|some ?day|cigarette|tobacco|using|use of))* ?\Z"
)
_HISTORY_BEFORE = Pattern(r"\b(?:history|hx|h/o|was an?|had been)(?: of)?(?: [a-z]+){0,2}[- ]\Z")
_CAUSE_BEFORE = Pattern(r"\b(?:(?:secondary|due|related) to|caused by|2/2) (?:(?:his|her|heavy|cigarette) )*\Z")
_HISTORY_AFTER = Pattern(r"(?: use| abuse)? (?:history|hx)\b")
_LONG = Pattern(
    r"\b(?:(?:years?|yrs?)(?![- ]old)|long|long-?standing|significant|extensive|heavy|strong)\b[^,;]{0,30}\Z"
)
_USE_AFTER = Pattern(r" (?:use disorder|abuse|depend\w+|addiction|user|habit)\b")
_ONLY_A_LABEL = Pattern(rf"{_LABEL_END} ?(?:\n|\Z)")
_AMOUNT = Pattern(DAILY_AMOUNT)
_PACK_YEARS = Pattern(rf"{PACK_YEARS}|\bpyh?\b")


def is_about_other(context: Context) -> bool:
    """Whether the one who smokes, or does not, is someone other than the patient."""
    before = context.before
    if _OTHER_BEFORE.search(before[-80:]):
        return True
    subject = _OTHER_AS_SUBJECT.match(before + context.word)
    if subject and not _BACK_TO_PATIENT.search(before, subject.end()):
        return True
    antecedent = _PRONOUN_OF_OTHER.get(before.partition(" ")[0])
    return bool(antecedent and antecedent.match(context.earlier))


def is_other_smoke(context: Context) -> bool:
    """Whether the word is about something else: cannabis, chewing tobacco, smoke in the air, or a skin test."""
    before, word, after = context.before[-40:], context.word, context.after
    if _NOT_TOBACCO_BEFORE.search(before) or _NOT_TOBACCO_AFTER.match(after):
        return True
    if _SMOKELESS_ANSWER.match(after + context.later) or word == "smokers" or after.startswith("'s cough"):
        return True
    if word == "cigarette" and not _CIGARETTE_HABIT.match(after) and not before.endswith("t had a "):
        return True
    if word in ("smoking", "smoker", "smoke", "tobacco") and _AT_HOME.match(after):
        return True
    if _AMOUNT.fullmatch(word):
        is_named = _SMOKING_WORD.search(context.before + word + after)
        is_skin_test = word == "ppd" and _ARTICLE_BEFORE.search(before)
        is_other = not is_named and (is_skin_test or _OTHER_PACKS.search(before) or _DAY_NUMBER.match(after))
        return not _AMOUNT_BEFORE.search(before) or bool(is_other)
    return word == "smoke" and not (_BEFORE_VERB.search(before) or after.startswith((":", "?")))


def claim_of(context: Context) -> Claim | None:
    """Returns what the word claims, or None if it is only a heading, a question or a condition."""
    clause = context.before
    for boundary in _CLAUSE_START.finditer(context.before):
        clause = context.before[boundary.end() :]
    is_answered, claim = _form_answer(context, clause)
    if not is_answered:
        claim = _prose_claim(context, clause)
    if claim in (Claim.QUIT, Claim.SMOKED, Claim.HAS_SMOKED) and _RESUMED.search(context.after):
        return Claim.SMOKES
    if claim in (Claim.DENIED, Claim.NOT_NOW) and _has_quit(context) and "never" not in clause + context.word:
        return Claim.QUIT
    return Claim.QUIT if claim in (Claim.DENIED, Claim.NOT_NOW) and _DID_ONCE.match(context.after) else claim


def _form_answer(context: Context, clause: str) -> tuple[bool, Claim | None]:
    """Returns whether the word is a form's question, and what the answer claims."""
    following = context.after + context.later
    line = following.lstrip(": \n").partition("\n")[0]
    if own_box := _BOX.search(context.before[-16:]):
        if not _TICKED_ANSWER.match(context.before[-16:] + context.word, own_box.start()):
            return not _TICKED_ANSWER.search(context.before[-16:] + context.word), None
    elif box := _BOX.search(line[:24]):
        is_box_first = not _ANSWER.match(line)
        ticked = (_TICKED_ANSWER if is_box_first else _ANSWER_TICKED).search(line, box.start() if is_box_first else 0)
        answer = _ANSWER.match(ticked[1]) if ticked else None
        return True, _ANSWERS.get(answer.lastgroup or "") if answer else None
    answer = _ANSWER.match(following)
    is_an_answer = context.word == "smoker" and _KIND_OF_SMOKER.search(clause)
    if not answer or is_an_answer or not context.word.startswith(("smok", "tob", "cig")):
        return False, None
    if not answer["mark"] and (_NEGATION.search(clause) or not _ENDS_CLAUSE.match(following, answer.end())):
        return False, None
    claim = _ANSWERS.get(answer.lastgroup or "")
    if claim is Claim.SMOKES and (_has_quit(context) or _QUIT_BEFORE.search(clause)):
        return True, Claim.QUIT
    if claim is Claim.SMOKES and (_ASKS_EVER.search(clause) or context.word == "smoked"):
        return True, Claim.HAS_SMOKED
    return True, Claim.NOT_NOW if claim is Claim.DENIED and _NOW.search(clause[-12:]) else claim


def _prose_claim(context: Context, clause: str) -> Claim | None:
    word = context.word
    if word.startswith(("non", "never")):
        return Claim.NOT_NOW if _NOW.search(clause[-16:]) else Claim.DENIED
    if _CONDITION.search(clause) or (word == "smoking" and not clause.strip() and _IN_GENERAL.match(context.after)):
        return None
    if quit := _QUIT_BEFORE.search(clause):
        if _NO_REAL_STOP.search(clause[: quit.start()]):
            return Claim.LISTED if quit[0].startswith(("quit", "stop")) else Claim.DENIED
        if not _is_negated(word, clause[: quit.start()]):
            return Claim.QUIT
    if _is_negated(word, clause) or _DENIED_AFTER.match(context.after):
        if _NEVER_AGAIN.match(context.after):
            return Claim.QUIT
        is_only_now = _NOW.search(clause[-24:] + word + context.after[:28]) and "past" not in clause + context.after
        return Claim.NOT_NOW if is_only_now else Claim.DENIED
    return Claim.QUIT if word == "exsmoker" else _affirmed_claim(context, clause)


def _is_negated(word: str, clause: str) -> bool:
    """Whether a denial reaches the word. It runs along a list of habits, but not in "no alcohol, smokes daily"."""
    negations = list(_NEGATION.finditer(clause))
    if not negations:
        return False
    between = clause[negations[-1].end() :]
    if word in ("smokes", "smoker", "smoked") or _AMOUNT.fullmatch(word) or _PACK_YEARS.fullmatch(word):
        return len(between.split()) < 4 and not any(mark in between for mark in (",", "\n", "/", " and ", "drinker"))
    if negations[-1][0] in ("non", "none", "nil", "neg", "negative") and between.strip("- "):
        return False
    return not _ENDS_NEGATION.search(between.replace("current", "").replace("active", ""))


def _has_quit(context: Context) -> bool:
    """Whether the rest of the sentence, or the start of the next, says that the smoking has ended."""
    for text, found in (
        (context.after, _QUIT_AFTER.finditer(context.after)),
        (context.later, filter(None, [_QUIT_NEXT.match(context.later)])),
    ):
        for match in found:
            before = text[: match.start()]
            is_about_other_habit = _STOPPED_OTHER.match(text, match.end()) or _OTHER_PACKS.search(before)
            if not is_about_other_habit and not _NO_REAL_STOP.search(before):
                return not _RESUMED.search(text, match.end())
    return False


def _affirmed_claim(context: Context, clause: str) -> Claim | None:
    word, after = context.word, context.after
    is_stated_now = _STILL.search(clause[-60:]) and word != "smoked"
    if is_stated_now and _NOW.search(clause[-30:]):
        return Claim.SMOKES
    if _has_quit(context):
        return Claim.QUIT
    if word == "smokes" or is_stated_now:
        return Claim.SMOKES
    if word == "smoked":
        return Claim.LISTED if clause.endswith("has ") else Claim.SMOKED
    if _PACK_YEARS.search(clause[-20:] + word + after[:24]) and not (word == "smoker" or _USE_AFTER.match(after)):
        return Claim.HAS_SMOKED
    if _ADVICE_BEFORE.search(clause) or _CESSATION.match(after):
        return Claim.LISTED
    if _HEADING.match(after) or (not clause.strip("•*- \n") and word != "smoker" and _ONLY_A_LABEL.match(after)):
        # What follows a label has its own words, unless it is a bare amount, as in "Tobacco: 10 a day".
        return Claim.LISTED if _is_bare_amount(after) else None
    if _HISTORY_BEFORE.search(clause) or _HISTORY_AFTER.match(after):
        return Claim.HAS_SMOKED if _LONG.search(clause) or _USE_AFTER.match(after) else Claim.SMOKED
    if "smoked" in clause or _CAUSE_BEFORE.search(clause) or _QUIT_BEFORE.search(clause.rpartition("smok")[0]):
        return Claim.HAS_SMOKED
    return Claim.LISTED


def _is_bare_amount(after: str) -> bool:
    answer = after.partition(":")[2].strip()
    return answer[:1] in tuple("123456789") and "day" in answer[:20]
