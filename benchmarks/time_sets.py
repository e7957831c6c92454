"""Reads the sets that events, times, links and chains are scored on."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from clinicas.document.annotations import Event, Relation, Span, Time
from clinicas.xmi.offsets import Offsets
from clinicas.xmi.xmi_file import XMI_ID
from training.corpora.files import read_archive

_DEMO = "ctakes/data/gold/knowtator_annotated/ID000_clinic_demo/ID000_clinic_demo"


@dataclass
class Timed:
    text: str
    events: list[Event]
    times: list[Time]
    links: list[Relation]


def _timed(
    text: str,
    events: dict[str, tuple[int, int]],
    times: dict[str, tuple[int, int, str]],
    links: list[tuple[str, str, str]],
) -> Timed:
    own_events = {key: Event(begin, end, text[begin:end]) for key, (begin, end) in events.items()}
    own_times = {key: Time(begin, end, text[begin:end], kind) for key, (begin, end, kind) in times.items()}
    spans: dict[str, Span] = {**own_events, **own_times}
    # cTAKES' types, like the guidelines that they follow, count SIMULTANEOUS as OVERLAP.
    relations = [
        Relation(category.replace("SIMULTANEOUS", "OVERLAP"), spans[a], spans[b])
        for category, a, b in links
        if a in spans and b in spans
    ]
    return Timed(text, list(own_events.values()), list(own_times.values()), relations)


def e3c_cases(data: Path, split: str) -> Iterator[Timed]:
    """It has no dev split, so its train split, which nothing trains on, stands for one."""
    for content in read_archive(
        data / f"clinical/e3c-en/layer1-{'test' if split == 'test' else 'train'}.tar.xz"
    ).values():
        root = etree.fromstring(content.encode())
        text, by_id = (
            next(root.iter("{*}Sofa")).get("sofaString", ""),
            {element.get(XMI_ID, ""): element for element in root},
        )
        offsets = Offsets(text)
        spans = {
            tag: {
                e.get(XMI_ID, ""): offsets.span_from_utf16(int(e.get("begin", 0)), int(e.get("end", 0)))
                for e in root.iter(f"{{*}}{tag}")
            }
            for tag in ("EVENT", "TIMEX3")
        }
        links = [
            (by_id[link].get("role", ""), key, by_id[link].get("target", ""))
            for key, element in by_id.items()
            for link in f"{element.get('TLINK', '')} {element.get('timexLink', '')}".split()
        ]
        times = {key: (*span, by_id[key].get("timex3Class", "")) for key, span in spans["TIMEX3"].items()}
        yield _timed(text, spans["EVENT"], times, links)


def _anafora(data: Path, layer: str) -> tuple[etree._Element, dict[str, tuple[int, int]]]:
    root = etree.parse(data / f"{_DEMO}.{layer}.gold.completed.xml").getroot()
    edges = {e.findtext("id", ""): e.findtext("span", "").replace(";", ",").split(",") for e in root.iter("entity")}
    return root, {key: (int(numbers[0]), int(numbers[-1])) for key, numbers in edges.items() if numbers[0]}


def demo_note(data: Path) -> tuple[Timed, list[list[tuple[int, int]]]]:
    """Returns cTAKES' annotated demo note, and its chains."""
    root, spans = _anafora(data, "Temporal-Relation")
    kinds = {
        e.findtext("id", ""): (e.findtext("type"), e.findtext("properties/Class", "")) for e in root.iter("entity")
    }
    events = {key: span for key, span in spans.items() if kinds[key][0] == "EVENT"}
    times = {key: (*span, kinds[key][1]) for key, span in spans.items() if kinds[key][0] == "TIMEX3"}
    links = [
        (r.findtext("properties/Type", ""), r.findtext("properties/Source", ""), r.findtext("properties/Target", ""))
        for r in root.iter("relation")
        if r.findtext("type") == "TLINK"
    ]
    root, markables = _anafora(data, "Coreference")
    members = (
        [m.text for m in r.iterfind("properties/*")] for r in root.iter("relation") if r.findtext("type") == "Identical"
    )
    chains = [[markables[key] for key in keys if key in markables] for keys in members]
    return _timed((data / f"{_DEMO}.txt").read_text(), events, times, links), [chain for chain in chains if chain]
