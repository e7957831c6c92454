"""Tells a report's tumours apart, so that a case describes one of them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, pairwise

from clinicas.document.annotations import Finding
from clinicas.stages.templates.claims import Claim, Claims
from clinicas.stages.templates.report import Report
from clinicas.stages.templates.template import Field, Template, Tumours
from clinicas.stages.templates.values import is_same_code

Settle = Callable[[Claims], dict[str, Finding]]
# No report has more. Each description is compared with each tumour, so this keeps the time linear.
_MAX_TUMOURS = 12
# A label this near another is a second name for the same tumour, as in "Tumor 1 (proximal mass)".
_SECOND_NAME_REACH = 40


def leading_tumour(report: Report, template: Template, claims: Claims, settle: Settle) -> tuple[Claims, list[str]]:
    """Leaves out what is claimed of all tumours but the one with the highest stage.

    Args:
        report: The report that makes the claims.
        template: Its `tumours` say how to tell them apart.
        claims: All of the report's claims.
        settle: Gives the findings that follow from some claims.

    Returns:
        The claims that hold, and the columns whose claims could be of any of several tumours.
    """
    if not (settings := template.tumours):
        return claims, []
    fields = {field.column: field for field in template.fields}
    is_several = settings.several is not None and report.affirms(settings.several)
    tumours, shared = _labelled(report, settings, claims) or _Descriptions(settings, settle, is_several).divide(claims)
    if len(tumours) < 2:
        if not is_several:
            return claims, _of_either(settings, claims, settle)
        highest = {column: _highest(fields[column], claims[column]) for column in settings.depth + settings.spread}
        unclear = [c for c in settings.columns if c not in highest and not _holds_for_all(fields[c], claims[c])]
        return claims | highest, unclear

    # A stage that is given once, after the last tumour and at odds with it, is that of the case.
    stage = settings.depth[0]
    staged = [tumour for tumour in tumours if stage in tumour]
    if len(staged) == 1 and settle(staged[0])[stage].basis in ("disputed", "contradictory"):
        shared.setdefault(stage, []).extend(staged[0].pop(stage))
    # So are nodes, unless each tumour has its own.
    spread = [column for column in settings.spread if all(column in tumour for tumour in tumours)]
    ranking = [fields[column] for column in (*spread, *settings.depth, settings.size) if column]
    stages = _stages([settle(tumour) for tumour in tumours], ranking)
    # A tumour whose depth could not be read may be the deepest.
    if any(all(settle(tumour)[column].value is None for column in settings.depth) for tumour in tumours):
        unclear = [column for column in settings.columns if not (column == stage and stage in shared)]
        return claims | {stage: shared.get(stage, claims[stage])}, unclear
    leader = tumours[stages.index(max(stages))]
    kept, unclear = {column: leader.get(column, []) for column in (*settings.columns, *spread)}, []
    for column in settings.columns:
        if any(column in tumour for tumour in tumours):
            continue
        kept[column] = shared.get(column, [])
        if column in settings.depth:
            kept[column] = _highest(fields[column], kept[column])
        elif not _holds_for_all(fields[column], kept[column]):
            unclear.append(column)
    if settings.site and not kept[settings.site] and _holds_for_all(fields[settings.site], claims[settings.site]):
        kept[settings.site] = _only_derived(claims[settings.site])
    return claims | kept, unclear


def _of_either(settings: Tumours, claims: Claims, settle: Settle) -> list[str]:
    """Returns the columns that could be of either of two tumours that were not told apart.

    The signs of two are stated stages or sites that conflict, or one section with two sites, sizes and depths.
    """
    case = settle(claims)
    clear = {column: [claim for claim in claims[column] if claim.is_clear] for column in settings.columns}
    signs = (column for column in (settings.depth[0], settings.site) if column and clear[column])
    is_conflict = any(case[c].basis == "contradictory" and not _best(clear[c])[0].rule.is_derived for c in signs)
    described = (settings.site, settings.size, settings.depth[-1])
    if not (is_conflict or all(_varies_in_a_section(clear.get(column or "", [])) for column in described)):
        return []
    values = {column: {claim.value for claim in own} for column, own in clear.items() if column not in settings.depth}
    return [column for column, own in values.items() if len(own) > (0 if column == settings.size else 1)]


def _varies_in_a_section(claims: list[Claim]) -> bool:
    return any(
        first.section == second.section and first.sentence != second.sentence and first.value != second.value
        for first, second in pairwise(claims)
    )


def _only_derived(claims: list[Claim]) -> list[Claim]:
    """Keeps what is not also said of one tumour, such as the name of the specimen that holds them all."""
    stated = {claim.sentence for claim in claims if not claim.rule.is_derived}
    return [claim for claim in claims if claim.sentence not in stated]


def _best(claims: list[Claim]) -> list[Claim]:
    rank = min((claim.rule.rank for claim in claims), default=0)
    return [claim for claim in claims if claim.rule.rank == rank]


def _holds_for_all(field: Field, claims: list[Claim]) -> bool:
    """A grade that is given once is that of every tumour. A size is that of one."""
    return len({claim.value for claim in _best(claims)}) <= (1 if field.values else 0)


def _highest(field: Field, claims: list[Claim]) -> list[Claim]:
    top = max((_size(field, claim.value) for claim in _best(claims)), default=0)
    return [claim for claim in _best(claims) if _size(field, claim.value) == top]


def _by_column(pairs: Iterable[tuple[str, Claim]]) -> Claims:
    found: Claims = {}
    for column, claim in pairs:
        found.setdefault(column, []).append(claim)
    return found


def _pairs(claims: Claims) -> Iterator[tuple[str, Claim]]:
    return ((column, claim) for column, own in claims.items() for claim in own)


def _labelled(report: Report, settings: Tumours, claims: Claims) -> tuple[list[Claims], Claims] | None:
    """Divides the claims by labels such as "Tumor 2". Returns each tumour's, and those under no label."""
    namings = [
        sorted((begin, end, name) for name, pattern in naming.items() for begin, end, _ in report.find(pattern))
        for naming in settings.labels
    ]
    ends = sorted([0, *report.headings, *(begin for begin, _, _ in report.find(settings.until))])
    for naming, labels in zip(settings.labels, namings, strict=True):
        if not labels:
            continue
        begins = [begin for begin, _, _ in labels]
        # Nothing says which of them a name of another kind means.
        renamed = [
            begin
            for other in namings
            for begin, _, _ in other
            if (count := bisect_right(begins, begin)) > 1 and begin - begins[count - 1] > _SECOND_NAME_REACH
        ]
        passages = [*((begin, "") for begin in ends + renamed), *_passages(report, labels)]
        # "A second tumor" follows one that has no label.
        if (first := next(iter(naming))) not in {name for _, _, name in labels}:
            before = ends[: bisect_right(ends, begins[0])]
            is_in_addendum = bisect_right(report.corrections, begins[0]) > 0
            passages += ((begin, first) for begin in (before if is_in_addendum else before[-1:]))
        passages.sort()
        starts = [begin for begin, _ in passages]
        said = defaultdict(list)
        for column, claim in _pairs(claims):
            said[passages[bisect_right(starts, claim.end - 1) - 1][1]].append((column, claim))
        shared = _by_column(said.pop("", []))
        parts = map(_by_column, said.values())
        tumours = [part for part in parts if part.keys() & {*settings.depth, settings.kind}]
        if len(tumours) > 1:
            return tumours, shared
    return None


def _passages(report: Report, labels: list[tuple[int, int, str]]) -> Iterator[tuple[int, str]]:
    """Yields where each label's passage starts. One in brackets is of the words before it, as in "4 cm (tumor 2)"."""
    done = 0
    for begin, end, name in labels:
        if report.text[begin - 1 : begin] != "(":
            yield begin, name
        else:
            count = bisect_right(report.sentence_ends, begin)
            yield max(done + 1, report.sentence_ends[count - 1] if count else 0), name
            if not report.text.startswith("):", end):
                yield end, ""
        done = end


class _Descriptions:
    """Finds tumours that have no labels: a report describes one after another, and the descriptions differ."""

    def __init__(self, settings: Tumours, settle: Settle, is_several: bool) -> None:
        self._settings, self._settle, self._is_several = settings, settle, is_several

    def divide(self, claims: Claims) -> tuple[list[Claims], Claims]:
        """Returns each tumour's claims, and those that could be of any."""
        settings = self._settings
        groups: list[list[Claims]] = []
        loose = []
        for part in self._descriptions(claims):
            # A site and a size alone could be those of a polyp or a metastasis.
            if not (part.keys() & settings.depth and (settings.kind in part or self._is_several)):
                loose.append(part)
            elif same := [group for group in groups if not self._are_two(group[0], part)]:
                max(same, key=lambda group: self._likeness(group[0], part)).append(part)
            elif len(groups) < _MAX_TUMOURS:
                groups.append([part])
        shared: list[Claims] = []
        for part in loose:
            same = [g for g in groups if self._likeness(g[0], part) and not self._differences(g[0], part)]
            (same[0] if len(same) == 1 else shared).append(part)
        *tumours, rest = (_by_column(p for part in group for p in _pairs(part)) for group in (*groups, shared))
        return tumours, rest

    def _descriptions(self, claims: Claims) -> Iterator[Claims]:
        columns = {*self._settings.columns, *self._settings.spread}
        pairs = sorted((pair for pair in _pairs(claims) if pair[0] in columns), key=lambda pair: pair[1].end)
        for _, section in groupby(pairs, key=lambda pair: pair[1].section):
            current: Claims = {}
            for _, sentence in groupby(section, key=lambda pair: pair[1].sentence):
                said = _by_column(sentence)
                if self._starts_afresh(current, said):
                    yield current
                    current = {}
                for column, own in said.items():
                    current.setdefault(column, []).extend(own)
            yield current

    def _starts_afresh(self, current: Claims, said: Claims) -> bool:
        """A sentence does if it gives another size, or introduces a tumour after the last one's depth."""
        settings = self._settings
        if (size := settings.size) in current and size in said and current[size][-1].value != said[size][-1].value:
            return True
        opening = (claim for column in (settings.site, settings.kind) for claim in said.get(column or "", []))
        return bool(current.keys() & settings.depth) and not all(claim.is_definite for claim in opening)

    def _compared(self, first: Claims, second: Claims) -> dict[str, bool]:
        """Returns whether they agree on each column that both give. Of the depth, only the weightiest counts."""
        cases = self._settle(first), self._settle(second)
        same: dict[str, bool] = {}
        for column in (*self._settings.depth, *self._settings.columns):
            own, other = (case[column].value for case in cases)
            # A derived site may be only that of the specimen.
            if column == self._settings.site and own != other and any(c[column].basis == "derived" for c in cases):
                continue
            if own and other and not (column in self._settings.depth and same.keys() & self._settings.depth):
                same[column] = is_same_code(own, other)
        return same

    def _likeness(self, first: Claims, second: Claims) -> int:
        return sum(self._compared(first, second).values())

    def _differences(self, first: Claims, second: Claims) -> set[str]:
        return {column for column, is_same in self._compared(first, second).items() if not is_same}

    def _are_two(self, first: Claims, second: Claims) -> bool:
        """One tumour is often restated a little differently, as to its site or kind, or in another section."""
        differences = self._differences(first, second)
        if self._is_several:
            return bool(differences)
        own, other = (next(_pairs(part))[1] for part in (first, second))
        if own.revision != other.revision:
            return False
        measures = differences & {self._settings.size, *self._settings.depth}
        return bool(measures) and (own.section == other.section or len(differences) > 2)


def _stages(cases: list[dict[str, Finding]], fields: list[Field]) -> list[list[float]]:
    """Returns a sort key for each. A size decides only between tumours of one stage."""
    return [[_size(field, case[field.column].value) for field in fields] for case in cases]


def _size(field: Field, value: str | None) -> float:
    if value is None:
        return -1
    if field.values:
        return list(field.values).index(value) if value in field.values else -1
    return float(value) if value.replace(".", "", 1).isdecimal() else -1
