"""Reads how often a drug is taken.

A schedule is a run of terms, such as "twice daily", "with meals" and "on Mondays", which together give one frequency:
a number of times, and the period that they fall in.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from clinicas.document.annotations import Attribute
from clinicas.stages.attributes.durations import PERIOD, period_name
from clinicas.stages.attributes.excerpt import Excerpt, Pattern
from clinicas.stages.attributes.numerals import NUMBER_START, SIMPLE_COUNT, normal_number

ONCE = "once"
_Frequency = tuple[str, str]
_DAILY = ("1", "day")
_WEEK = ("mo", "tu", "we", "th", "fr", "sa", "su")
_MEALS = {"morning", "noon", "evening"}
# "For a week" and "a month ago" say nothing of how often.
_PER = r"(?:per|(?<!for )(?<!in )(?<!about )(?<!after )(?<!over )(?<!than )(?<!to )(?<!x )a)"
_NOT_A_DATE = r"(?!'s| (?:ago|later|earlier|prior|or (?:so|two)|of|before (?:the|[ha])))"
# A stop in these is optional.
_FIXED = {
    r"b.i.d.(?:ac|wm|pc)?|b.d.|bds": ("2", "day"),
    r"t.i.d.(?:ac|wm|pc)?|t.d.s.": ("3", "day"),
    r"q.i.d.(?:achs)?|q.d.s.": ("4", "day"),
    r"q.o.d.|(?:on )?alt(?:ernate|ernating)? (?:days?|nights?)": ("1", "2 days"),
    r"b.i.w.": ("2", "week"),
    r"t.i.w.": ("3", "week"),
    r"fortnightly|every fortnight|q.o.w.|(?:on )?alternate weeks": ("1", "2 weeks"),
    r"quarterly": ("1", "3 months"),
    rf"(?:q. ?)?daily|dly|q.d.|q. ?day|{_PER} day{_NOT_A_DATE}": _DAILY,
    r"hourly": ("1", "hour"),
    rf"(?:q. ?)?w(?:ee)?kly|{_PER} week{_NOT_A_DATE}|qw": ("1", "week"),
    rf"(?:q. ?)?monthly|{_PER} month{_NOT_A_DATE}": ("1", "month"),
    r"yearly|annually": ("1", "year"),
}
_TIMES_OF_DAY = {
    "morning": r"mornings?|a\.?m\b\.?|breakfast|waking|mane",
    "noon": r"noon|midday|lunch(?:time)?",
    "afternoon": r"afternoons?",
    "evening": r"evening meal|evenings?|p\.?m\b\.?|dinner(?:time)?|supper|teatime",
    "night": r"nightly|nights?(?:time)?|nites?|bed ?time|bed|h\.?s\b\.?|nocte|noc",
    "meals": r"(?:each |every |all )meals?|meals|a\.?c\b\.?|p\.?c\b\.?",
}
_TIME_NAMES = {name: Pattern(words) for name, words in _TIMES_OF_DAY.items()}
_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)days?|mon|tues?|weds?|thur?s?|fri|sat|sun)"
_ONE_DAY = r"[a-z]+day|mon|tues?|weds?|thur?s?|fri|sat|sun"
_SHORT_DAY = r"(?:mo|tu|we|th|fr|sa|su|m|w|f|t)"
_ANY_DAY = rf"(?:{_DAY}|{_SHORT_DAY})"
_EVERY = r"(?:every |each |q\.? ?)"
_VAGUE = r"(?:several|multiple|many|some|most|(?:a )?few|(?:a )?couple(?: of)?|all other|other)"
# How a term can start. Trying every term at every word would take three times as long.
_TERM_START = (
    r"[\d@qx]|a(?: |\.|[cm]\b|t\b|t\d|s |l[lt]|nn|par|chs|fter)|b(?:[.id]|e[df]|rea|ut)|c(?: |ont|oup)|d(?:ai|ly|in)|"
    r"e(?:ve|ach|xc|ig|le)|f(?:[eoi]|r|\b)|h(?:[.s]|our|al)|in|lun|m(?:[aouw]|ea|id|\b)|n(?:[io])|"
    r"o(?:[ntdm])|p(?:[.mc]|er )|s(?:[eaiuo]|tat)|t(?:[.idtuw]|h(?!e\b|is|at|en)|e|\b)|upon|w(?:e[de\W]|ith|ak|kl|\b)|"
    r"yea"
)
_TERM = Pattern(
    rf"(?<![a-z\d.])(?={_TERM_START})(?:"
    + "|".join(
        [
            rf"(?P<vague>{_VAGUE} (?:times?|x|days|nights|nites|mornings|evenings)(?: (?:an?|per|"
            rf"each) {PERIOD}| daily)?"
            r"|bi-?(?:weekly|monthly))",
            rf"(?P<interval>{_EVERY}(?!ni)"
            rf"(?:(?P<every>{SIMPLE_COUNT}|other|second|third)[ -]?)?"
            rf"(?P<span>(?!(?<=\d )day #?\d){PERIOD}|"
            rf"(?<=[\d ])(?:h|d|w)\b\.?|hrly|hourly|°|(?<=other )(?:morning|evening|{_DAY})))",
            # Indian notes give the tablets of morning, noon and night as "1-0-1".
            r"(?P<slots>(?<![-/])[01]-[01]-[01](?![-/]))",
            r"(?P<divided>(?:(?:daily|(?:a|per) day),? )?"
            rf"in (?:(?P<n_doses>{SIMPLE_COUNT}) )?(?:equally )?divided doses)",
            r"(?P<hours>q\.? ?(?P<n_hours>(?:[23468]|12|24|48|72)(?:-(?:[468]|12))?)(?!\.?\d|[/-]))",
            rf"(?P<spaced>{NUMBER_START}(?P<gap>{SIMPLE_COUNT})(?P<adverb>[ -]?(?:hourly|hrly)|-(?:weekly|monthly)))",
            rf"(?P<times>(?:{NUMBER_START}(?P<count>{SIMPLE_COUNT}) ?(?:times?(?:\(s\))?|x|(?P<days>days|nights))|"
            r"(?P<word>once(?: or twice)?|twice|thrice))(?:[ -]?(?:(?:an?|per|each|every|in a)[ -]|/ ?)?)"
            rf"(?:(?P<periods>(?<=every ){SIMPLE_COUNT}) )?(?P<each>daily|nightly|weekly|monthly|yearly|"
            rf"{PERIOD}|(?<=/)d))",
            *(f"(?P<fixed{n}>{words.replace('.', '[.]?')})" for n, words in enumerate(_FIXED)),
            r"(?P<single>(?:as )?(?:a )?(?:single|one-time|one time|one-off) dose|one[ -]time(?: only)?|once(?: only)?|"
            r"times one|x ?1(?: dose)?(?![\d.]| ?(?:d|w|mo|y|h|l)[a-z]*\b)|one dose|1 dose|stat|now)",
            r"(?P<british>(?:(?<=[\dgl] )|(?<=po )|(?<=sc )|(?<=units )|(?<=tab )|(?<=\| ))o[dmn])",
            r"(?P<continuous>continuous(?:ly)?)",
            r"(?P<meals_and_night>q?achs)",
            r"(?P<clock>(?:at |@ ?)?(?:(?:1[0-2]|0?\d)(?::[0-5]\d)? ?[ap]\.?m\b\.?|"
            # The number of "metformin 1000 bid" is no hour.
            r"(?:[01]\d|2[0-3]):?[03]0(?! ?m|(?<!at \d{4}) (?:[bt]\.?i?\.?d|q|daily|po\b|iv\b|hs\b|nightly|twice))))",
            rf"(?P<part>(?P<lead>{_EVERY}|(?:in|at|with|w/|c(?= )|before|after|on|upon) ?(?:the |each |every )?)?"
            rf"(?P<time>{'|'.join(_TIMES_OF_DAY.values())})(?!(?<=nights) \d))",
            rf"(?P<weekdays>(?P<but>(?:except|(?<=day )but|apart from) (?:on |for )?)?"
            rf"(?P<on>{_EVERY}|on )?(?P<names>weekdays|weekends|"
            rf"{_ANY_DAY}(?:(?: ?[-/,&] ?|,? and | through | thru | to ){_ANY_DAY}\b){{1,6}}|"
            rf"{_DAY}(?: {_DAY}\b){{0,6}}|mwf|t[u]?ths?a?|(?:mo|tu|we|th|fr|sa|su){{3,6}}))",
        ]
    )
    + r")(?![a-z\d])"
)
_FIXED_FREQUENCIES = {f"fixed{n}": frequency for n, frequency in enumerate(_FIXED.values())}
_JOINT = Pattern(r"[ (),@]{0,3}(?:(?P<and>and|&|\+|/|plus)|(?P<or>or|(?<=[iq]d)-))?[ (]{0,2}")
_WORD_COUNTS = {
    "once": "1",
    "twice": "2",
    "thrice": "3",
    "once or twice": "1-2",
    "other": "2",
    "second": "2",
    "third": "3",
}
# Elsewhere these are everyday words or an eye.
_BRITISH = {"od": _DAILY, "o.d.": _DAILY, "om": _DAILY, "on": _DAILY}
_SPACED = Pattern(r"([2-9]|1\d) (week|month)ly")
# As in "at 8 and noon".
_UNREAD_TIME = Pattern(r"\d(?:,| and| &) $")
_DOSE_BEFORE = re.compile(r"(?i)(?:\d|\d ?(?:mc?g|g|ml)|units|\bpo|oral|\btab)[\s|]+\Z")
_DAY_OR_RANGE = Pattern(rf"{_ANY_DAY}|-|through|thru|to")
_DAY_SETS = {"weekdays": "m-f", "weekends": "sa/su", "tths": "tu/th/sa", "tuths": "tu/th/sa"}


@dataclass
class _Schedule:
    start: int
    stop: int
    frequencies: set[_Frequency] = field(default_factory=set)
    times_of_day: set[str] = field(default_factory=set)
    clock_times: set[str] = field(default_factory=set)
    days: set[str] = field(default_factory=set)
    # Doses beyond the stated frequency, as in "twice daily and at bedtime".
    n_extra: int = 0
    # `once` or `continuous`.
    word: str | None = None
    # Whether its words could only be a schedule. "Morning" or "Monday" alone could be a date.
    is_evident: bool = False
    is_unclear: bool = False


def find_frequencies(excerpt: Excerpt, *, is_known: bool = False) -> Iterator[Attribute]:
    """Yields each schedule's frequency. One that cannot be read for certain has an empty value.

    Args:
        excerpt: The words.
        is_known: Whether they are known to be a schedule, which admits words such as "AM" and "Monday".
    """
    if is_known and excerpt.text in _BRITISH:
        yield excerpt.attribute((0, len(excerpt.text)), "frequency", *_BRITISH[excerpt.text])
    if is_known and (spaced := _SPACED.fullmatch(excerpt.text)):
        yield excerpt.attribute(spaced.span(), "frequency", "1", f"{spaced[1]} {spaced[2]}s")
        return
    for schedule in _schedules(excerpt):
        schedule.is_unclear |= is_known and bool(_UNREAD_TIME.search(excerpt.text[: schedule.start]))
        if is_known or schedule.is_evident or len(schedule.times_of_day) > 1:
            yield excerpt.attribute((schedule.start, schedule.stop), "frequency", *_frequency(schedule))


def _schedules(excerpt: Excerpt) -> list[_Schedule]:
    text = excerpt.text
    schedules: list[_Schedule] = []
    for term in _TERM.finditer(text):
        if term["british"] and not _is_british_frequency(excerpt, term):
            continue
        joint = _JOINT.fullmatch(text, schedules[-1].stop, term.start()) if schedules else None
        if not joint or _starts_anew(schedules[-1], term, joint):
            schedules.append(_Schedule(term.start(), term.end()))
            joint = None
        schedule = schedules[-1]
        schedule.stop = term.end()
        if joint and joint["or"]:
            schedule.is_unclear = True
        if (
            joint
            and joint["and"]
            and term["part"]
            and schedule.frequencies
            and not (schedule.times_of_day or schedule.clock_times)
        ):
            schedule.n_extra += 3 if _time_name(term) == "meals" else 1
        else:
            _add(schedule, term)
    return schedules


def _is_british_frequency(excerpt: Excerpt, term: re.Match[str]) -> bool:
    """Whether "od" or "ON" after a dose is a frequency, which it is not in "1 drop OD" or "5 MG ON MONDAY"."""
    dose = excerpt.written(max(0, term.start() - 10), term.start())
    if not _DOSE_BEFORE.search(dose):
        return False
    return term[0] != "on" or (excerpt.written(*term.span()) == "ON" and dose != dose.upper())


def _starts_anew(schedule: _Schedule, term: re.Match[str], joint: re.Match[str]) -> bool:
    """Whether a term opens another schedule. After a comma or line break, only a list of times or days goes on."""
    if term["single"] or term["continuous"] or schedule.word:
        return bool(joint["and"] or joint[0].strip()) or not (term["single"] and schedule.word)
    if joint["and"] and schedule.frequencies and (term["interval"] or term["hours"] or term["times"]):
        return True
    # In "daily on Monday" the day may be when it starts.
    is_one_day = (
        term["weekdays"] and not term["but"] and term["on"] in (None, "on ") and re.fullmatch(_ONE_DAY, term["names"])
    )
    if is_one_day and not schedule.days and any(period == "day" for _, period in schedule.frequencies):
        return True
    is_listed = (term["part"] or term["clock"]) and _times_a_day(schedule)
    is_bare = (term["part"] and not term["lead"]) or (term["weekdays"] and not (term["on"] or term["but"]))
    return bool(is_bare and not is_listed and joint[0].startswith((",", "\n")))


def _time_name(term: re.Match[str]) -> str:
    return next(name for name, words in _TIME_NAMES.items() if words.fullmatch(term["time"]))


def _add(schedule: _Schedule, term: re.Match[str]) -> None:
    is_evident = True
    match term.lastgroup:
        case "vague":
            schedule.is_unclear = True
        case "single" | "continuous":
            schedule.word = ONCE if term["single"] else "continuous"
            is_evident = term[0] not in ("now", "once", "one time")
        case "meals_and_night":
            schedule.times_of_day |= {"meals", "night"}
        case "clock":
            schedule.clock_times.add(term[0].removeprefix("at").lstrip("@ \n\t"))
            is_evident = len(schedule.clock_times) > 1
        case "part":
            name = _time_name(term)
            schedule.times_of_day.add(name)
            has_lead = term["lead"] and term[0] not in ("in bed", "on bed", "in am", "on ac", "with ac")
            is_evident = bool(has_lead) or term["time"].rstrip(".") in ("nightly", "hs", "h.s", "mane", "nocte")
        case "weekdays":
            days = _days(term["names"])
            schedule.days = set(_WEEK) - days if term["but"] else schedule.days | days
            schedule.is_unclear |= not days
            is_repeated = (term["on"] or "on").strip() != "on" or term["names"].endswith("days")
            is_evident = is_repeated or len(days) > 2 or (len(days) == 2 and len(term["names"]) > 4)
        case _:
            frequency = _stated_frequency(term)
            if frequency:
                schedule.frequencies.add(frequency)
            else:
                schedule.is_unclear = True
    schedule.is_evident |= is_evident


def _stated_frequency(term: re.Match[str]) -> _Frequency | None:
    if term["british"]:
        return _DAILY
    if term.lastgroup in _FIXED_FREQUENCIES:
        return _FIXED_FREQUENCIES[term.lastgroup]
    if term["slots"]:
        return str(term[0].count("1")), "day"
    if term["divided"]:
        return (times, "day") if (times := _count(term["n_doses"] or "")) else None
    times = _count(term["count"] or term["word"] or "1")
    periods = _count(term["every"] or term["n_hours"] or term["gap"] or term["periods"] or "1")
    word = term["span"] or term["each"] or (term["adverb"] or "hour").lstrip()
    word = word.removeprefix("-")
    if term["every"] == "other" and not re.fullmatch(PERIOD, word):
        word = "day" if word in ("morning", "evening") else "week"
    period = period_name(word)
    if not (times and periods) or (term["days"] and period == "day"):
        return None
    return times, period if periods == "1" else f"{periods} {period}s"


def _count(words: str) -> str | None:
    return _WORD_COUNTS.get(" ".join(words.split())) or normal_number(words)


def _days(names: str) -> set[str]:
    """Returns the days that a list or a range names, or none if a letter could be either of two."""
    words = _DAY_OR_RANGE.findall(_DAY_SETS.get(names, names).replace("and", ","))
    has_thursday = any(word.startswith("th") and word not in ("thru", "through") for word in words)
    days = [
        next(day for day in _WEEK if day.startswith(word[:2]))
        for word in words
        if word not in ("-", "to", "thru", "through")
    ]
    if "t" in words and not has_thursday:
        return set()
    if len(days) == 2 and len(words) == 3:
        first, last = map(_WEEK.index, days)
        # "Mon-Fri" is a range, but "Mon-Thu" may as well be two days.
        if words[1] != "-" or days in (["mo", "fr"], ["mo", "sa"], ["sa", "su"]):
            return set((_WEEK * 2)[first : last + 1 + (7 if last < first else 0)])
        return set()
    return set(days)


def _parts_of_day(schedule: _Schedule) -> set[str]:
    """Returns the parts of the day that have a dose. In "daily with meals", the meals only say when it is taken."""
    named = schedule.times_of_day - {"meals"}
    is_one_meal = named & _MEALS or (_DAILY in schedule.frequencies and not named)
    return named | _MEALS if "meals" in schedule.times_of_day and not is_one_meal else named


def _times_a_day(schedule: _Schedule) -> int:
    """Returns the number of doses in a day. In "every morning at 8 am", the time only restates the morning."""
    n_parts, n_clock = len(_parts_of_day(schedule)), len(schedule.clock_times)
    return max(n_parts, n_clock) if n_parts == n_clock == 1 or n_parts > 1 else n_parts + n_clock


def _frequency(schedule: _Schedule) -> tuple[str, str | None]:
    if schedule.word:
        return schedule.word, None
    stated = schedule.frequencies - {_DAILY}
    if schedule.is_unclear or len(stated) > 1:
        return "", None
    n_times = _times_a_day(schedule)
    times, period = stated.pop() if stated else (str(max(1, n_times)), "day")
    if period != "day" or not times.isdecimal():
        is_restricted = schedule.days and period.endswith(("hour", "hours", "day"))
        return ("", None) if is_restricted or schedule.n_extra else (times, period)
    # "TID with meals and at bedtime" is four times, but "BID with meals" is twice.
    is_extended = times == "3" and _parts_of_day(schedule) > _MEALS
    n_daily = (n_times if is_extended else int(times)) + schedule.n_extra
    if 0 < len(schedule.days) < len(_WEEK):
        return str(n_daily * len(schedule.days)), "week"
    return str(n_daily), "day"
