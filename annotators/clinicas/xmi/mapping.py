"""Which cTAKES types and features each layer is. Reading, writing and replacing all run from this."""

from collections.abc import Callable
from dataclasses import dataclass, field

CTAKES = "org.apache.ctakes.typesystem.type."
EXTENSION = "org.clinicas.type."
GOLD_DISCOVERY = 2


@dataclass(frozen=True, eq=False)
class Table:
    """A type, with its subtypes, seen as named columns."""

    type: str
    # Our column's name, and the feature that holds it.
    features: dict[str, str] = field(default_factory=dict)
    # Features that are the same in everything we write.
    constants: dict[str, str] = field(default_factory=dict)


def _table(short_name: str, constants: dict[str, str] | None = None, **features: str) -> Table:
    return Table(CTAKES + short_name, features, constants or {})


def _span_table(short_name: str, constants: dict[str, str] | None = None, **features: str) -> Table:
    return _table(short_name, constants, begin="begin", end="end", **features)


DOCUMENT = Table("uima.tcas.DocumentAnnotation", {"begin": "begin", "end": "end"}, {"language": "x-unspecified"})
DOCUMENT_ID = _table("structured.DocumentID", name="documentID")
DOCUMENT_FOLDER = _table("structured.DocumentIdPrefix", folder="documentIdPrefix")
METADATA = _table("structured.Metadata", patient="patientIdentifier", source="sourceData")
SOURCE_DATA = _table("structured.SourceData", date="sourceOriginalDate", id="sourceInstanceId")
SECTION = _span_table("textspan.Segment", name="id", title="preferredText", heading="tagText")
SENTENCE = _span_table("textspan.Sentence", number="sentenceNumber")
TOKEN = _span_table(
    "syntax.BaseToken",
    number="tokenNumber",
    pos="partOfSpeech",
    lemma="normalizedForm",
    norm="canonicalForm",
    capitalization="capitalization",
    digit_position="numPosition",
    number_type="numType",
)
LINE_BREAK = _span_table("syntax.NewlineToken", number="tokenNumber")
CHUNK = _span_table("syntax.Chunk", label="chunkType")
ROOT_NODE = _span_table("syntax.ConllDependencyNode")
NODE = _span_table(
    "syntax.ConllDependencyNode",
    {"feats": "_", "pdeprel": "_"},
    number="id",
    word="form",
    lemma="lemma",
    coarse_pos="cpostag",
    pos="postag",
    head="head",
    deprel="deprel",
)
TREE_NODE = _span_table(
    "syntax.TreebankNode",
    label="nodeType",
    word="nodeValue",
    is_leaf="leaf",
    parent="parent",
    children="children",
    functions="nodeTags",
    head="headIndex",
    index="index",
    token_index="tokenIndex",
    brackets="treebankParse",
    leaves="terminals",
)
TREE_TOP, TREE_LEAF = (f"{CTAKES}syntax.{name}TreebankNode" for name in ("Top", "Terminal"))
PREDICATE = _span_table("textsem.Predicate", roleset="frameSet", links="relations")
ARGUMENT = _span_table("textsem.SemanticArgument", label="label", link="relation")
ROLE_LINK = _table(
    "textsem.SemanticRoleRelation",
    label="category",
    predicate="predicate",
    argument="argument",
    confidence="confidence",
)
CONCEPT = _table("refsem.UmlsConcept", name="preferredText", scheme="codingScheme", code="code", cui="cui", tui="tui")
STATUS = {
    "polarity": "polarity",
    "uncertainty": "uncertainty",
    "history": "historyOf",
    "conditional": "conditional",
    "generic": "generic",
    "subject": "subject",
}


def _modifier(name: str, constants: dict[str, str] | None = None, **features: str) -> Table:
    own = {"category": "category", "normal": "normalizedForm", "conditional": "conditional", "generic": "generic"}
    return _span_table(f"textsem.{name}Modifier", constants, **own, **features)


def _link(name: str, category: str) -> Table:
    return _table(f"relation.{name}Relation", {"category": category}, category="category", first="arg1", second="arg2")


def _quantity(name: str) -> Table:
    return _table(f"refsem.{name}", value="number", unit="unit")


def _word(name: str) -> Table:
    """A normal form without a place for the unit, which then follows the value."""
    return _table(f"refsem.{name}", value="value")


@dataclass(frozen=True)
class DetailForm:
    """How cTAKES holds one kind of attribute, or one flag."""

    modifier: Table
    normal: Table | None = None
    # The mention's feature, which refers to the modifier or, if there is one, to a relation with it.
    feature: str = ""
    relation: Table | None = None


def _medication(name: str, normal: Callable[[str], Table]) -> DetailForm:
    return DetailForm(_modifier(f"Medication{name}"), normal(f"Medication{name}"), f"medication{name}")


ANY_MODIFIER = _modifier("", value="value", indicated="indicated")
QUANTITY = _quantity("LabValue")
# The change of a drug that is `stopped`.
STOP = "stop"
# The fields of a mention that are modifiers, with the modifier's value.
FLAGS = {"allergy": "", "stopped": STOP, "planned": "planned", "resolved": "resolved", "normal": "normal"}
_DEGREE = _link("DegreeOfText", "degree_of")
OTHER_DETAIL = DetailForm(_modifier(""))
DETAILS = {
    "allergy": DetailForm(_modifier("MedicationAllergy", {"indicated": "true"}), None, "medicationAllergy"),
    "stopped": _medication("StatusChange", _word),
    "resolved": DetailForm(_modifier("Course", {"typeID": "1"}), _word("Course"), "course", _DEGREE),
    "strength": _medication("Strength", _quantity),
    "dose": _medication("Dosage", _word),
    "form": _medication("Form", _word),
    "route": _medication("Route", _word),
    "frequency": _medication("Frequency", _quantity),
    "duration": _medication("Duration", _word),
    "change": _medication("StatusChange", _word),
    "rate": DetailForm(_modifier("Dose"), _quantity("Dose")),
    "value": DetailForm(_modifier("LabValue"), QUANTITY, "labValue", _link("ResultOfText", "result_of")),
    "flag": DetailForm(
        _modifier("LabInterpretation", {"typeID": "3"}, value="value"), None, "abnormalInterpretation", _DEGREE
    ),
    "range": DetailForm(_modifier("LabReferenceRange"), _word("LabReferenceRange"), "referenceRangeNarrative"),
    "side": DetailForm(_modifier("BodySide"), _word("BodySide"), "bodySide"),
    "relative": DetailForm(_modifier("Subject")),
}
_DETAIL_LINK, _INDICATION_LINK = _link("BinaryText", ""), _link("IsIndicatedForText", "is_indicated_for")
DETAIL_LINK_TYPES = {_DETAIL_LINK.type, _INDICATION_LINK.type}


def link_of_kind(kind: str) -> tuple[Table, str]:
    """Returns the relation, and its category, that links a mention to a detail for which it has no free feature."""
    if kind == "indication":
        return _INDICATION_LINK, _INDICATION_LINK.constants["category"]
    return _DETAIL_LINK, f"status_{kind}" if kind in FLAGS else f"attribute_{kind}"


def kind_of_link(category: str) -> str | None:
    """Returns the kind of detail that a relation's category names, if it names one."""
    kind = "indication" if category == _INDICATION_LINK.constants["category"] else category.partition("_")[2]
    return kind if link_of_kind(kind)[1] == category else None


MENTION = _span_table(
    "textsem.IdentifiedAnnotation",
    None,
    type_id="typeID",
    concepts="ontologyConceptArr",
    discovery="discoveryTechnique",
    event="event",
    location_of="bodyLocation",
    degree_of="severity",
    **{form.feature: form.feature for form in DETAILS.values() if form.feature},
    **STATUS,
)
MODIFIER = _span_table("textsem.Modifier", {"typeID": "2"})
RELATION = _table(
    "relation.BinaryTextRelation",
    category="category",
    first="arg1",
    second="arg2",
    polarity="polarity",
    uncertainty="uncertainty",
    conditional="conditional",
)
RELATION_END = _table("relation.RelationArgument", target="argument", role="role")

EVENT = _span_table("textsem.EventMention", event="event", polarity="polarity", subject="subject", type_id="typeID")
EVENT_ELEMENT = _table("refsem.Event", properties="properties", mentions="mentions")
EVENT_PROPERTIES = _table(
    "refsem.EventProperties", relative_to_note="docTimeRel", modality="contextualModality", polarity="polarity"
)
TIME = _span_table("textsem.TimeMention", kind="timeClass", time="time", date="date")
TIME_VALUE = _table("refsem.Time", value="normalizedForm")
DATE_VALUE = _table("refsem.Date", year="year", month="month", day="day")
TIME_LINK, ASPECT_LINK = (f"{CTAKES}relation.{name}TextRelation" for name in ("Temporal", "Aspectual"))
ASPECTS = ("INITIATES", "TERMINATES", "CONTINUES", "REINITIATES")
TIME_LINK_ROLES = ("Arg1", "Arg2")

MARKABLE = _span_table("textsem.Markable")
CHAIN = _table("relation.CollectionTextRelation", {"category": "Identity"}, members="members")
CHAIN_MEMBER = _table(
    "relation.CollectionTextRelationIdentifiedAnnotationRelation",
    {"category": "CoreferenceClusterMember"},
    chain="cluster",
    member="mention",
)

FRAME = Table(f"{EXTENSION}Frame", {name: name for name in ("begin", "end", "name", "elements")})
FRAME_ELEMENT = Table(
    f"{EXTENSION}FrameElement", {name: name for name in ("begin", "end", "name", "confidence")} | {"is_core": "core"}
)

LIST = _span_table("textspan.List", items="items")
LIST_ENTRY = _span_table("textspan.ListEntry")
LIST_NODE = Table("uima.cas.NonEmptyFSList", {"head": "head", "tail": "tail"})
LIST_END = Table("uima.cas.EmptyFSList")
QUANTITIES = [f"{n}Annotation" for n in "Date Time Range Fraction Measurement RomanNumeral PersonTitle".split()]
MARKS = {"Paragraph": _span_table("textspan.Paragraph")} | {kind: _span_table(f"textsem.{kind}") for kind in QUANTITIES}

# A group's type and typeID.
GROUPS = {
    group: (f"{CTAKES}textsem.{name}", type_id)
    for group, name, type_id in [
        ("drug", "MedicationMention", 1),
        ("disorder", "DiseaseDisorderMention", 2),
        ("finding", "SignSymptomMention", 3),
        ("procedure", "ProcedureMention", 5),
        ("anatomy", "AnatomicalSiteMention", 6),
        ("device", "EntityMention", 8),
        ("lab", "LabMention", 9),
    ]
}
# Those that have an `event`, and are not mistaken for the events of the `time` layer.
DATED_MENTION_TYPES = {name for group, (name, _) in GROUPS.items() if group not in ("anatomy", "device")}
# Mentions of these types can be of any other group.
GENERAL_MENTION_TYPES = {
    f"{CTAKES}textsem.{name}"
    for name in ("IdentifiedAnnotation", "EntityMention", "EventMention", "MedicationEventMention")
}
RELATION_TYPES = {
    category: f"{CTAKES}relation.{name}TextRelation"
    for category, name in {
        "location_of": "LocationOf",
        "degree_of": "DegreeOf",
        "treats": "ManagesTreats",
        "causes": "CausesBringsAbout",
        "diagnoses": "Diagnoses",
        "manifestation_of": "ManifestationOf",
        "result_of": "ResultOf",
        "prevents": "Prevents",
        "complicates": "ComplicatesDisrupts",
        "affects": "Affects",
        "indicates": "Indicates",
        "contraindicates": "Contraindicates",
    }.items()
}
# A mention refers to its first relation of each of these.
OWNED_RELATIONS = ("location_of", "degree_of")
RELATION_ROLES = ("Argument", "Related_to")

MARK_LAYERS = {
    "paragraphs": [MARKS["Paragraph"].type],
    "lists": [LIST.type, LIST_ENTRY.type],
    "quantities": [MARKS[kind].type for kind in QUANTITIES],
}
# The types that make up a layer. `selection.py` picks those that layers share: mentions, events and results.
LAYER_TYPES = {
    "sections": [SECTION.type],
    "sentences": [SENTENCE.type],
    "tokens": [TOKEN.type],
    "chunks": [CHUNK.type],
    "dependencies": [NODE.type],
    "constituents": [TREE_NODE.type],
    "time": [TIME.type, TIME_LINK, ASPECT_LINK],
    "coreference": [MARKABLE.type, CHAIN.type, CHAIN_MEMBER.type],
    "frames": [FRAME.type, FRAME_ELEMENT.type],
    "roles": [PREDICATE.type, ARGUMENT.type, ROLE_LINK.type],
    "relations": list(RELATION_TYPES.values()),
} | MARK_LAYERS
# Layers that are columns of another layer's table.
LAYER_COLUMNS = {
    "pos": [(TOKEN, "pos")],
    "lemmas": [(NODE, "lemma"), (TOKEN, "lemma")],
    "norms": [(TOKEN, "norm")],
    "relations": [(MENTION, category) for category in OWNED_RELATIONS],
    "assertion": [(MENTION, column) for column in STATUS],
}
# Indexed types that exist only for whatever points at them, and go when it goes.
PART_TYPES = {
    RELATION_END.type,
    EVENT_ELEMENT.type,
    EVENT_PROPERTIES.type,
    MODIFIER.type,
    *(form.modifier.type for form in DETAILS.values()),
}
