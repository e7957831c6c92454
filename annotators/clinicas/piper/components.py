"""Which of our stages or formats stands in for each of cTAKES' components."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StandIn:
    """What we run for one of cTAKES' components: a stage with its engine, output formats, or nothing."""

    stage: str | None = None
    engine: str | None = None
    formats: tuple[str, ...] = ()


_ATTRIBUTES = "Polarity Uncertainty History Conditional Generic Subject".split()
_NAMES = {
    StandIn("sections", "single"): "SimpleSegmentAnnotator",
    StandIn("sections"): "BsvRegexSectionizer",
    # Our sentences already keep within paragraphs and list entries, which is what the fixers see to.
    StandIn("sentences"): "SentenceDetector SentenceDetectorAnnotatorBIO ThreadSafeSentenceDetector "
    "ThreadSafeSentenceDetectorBio ParagraphSentenceFixer ListSentenceFixer EolSentenceFixer MrsDrSentenceJoiner",
    StandIn("paragraphs"): "ParagraphAnnotator",
    StandIn("lists"): "ListAnnotator",
    StandIn("tokens"): "TokenizerAnnotatorPTB",
    StandIn("quantities"): "ContextDependentTokenizerAnnotator",
    StandIn("pos"): "POSTagger ThreadSafePosTagger",
    StandIn("norms"): "LvgAnnotator ThreadSafeLvg LvgBaseTokenAnnotator",
    StandIn("chunks"): "Chunker ThreadSafeChunker",
    StandIn("chunks", "adjusted"): "ChunkAdjuster",
    StandIn("dependencies"): "ClearNLPDependencyParserAE ThreadSafeClearNlpDepParser",
    StandIn("entities", "ctakes"): "DefaultJCasTermAnnotator OverlapJCasTermAnnotator ThreadSafeFastLookup",
    StandIn("assertion"): " ".join(
        f"{name}CleartkAnalysisEngine{end}" for name in _ATTRIBUTES for end in ("", "Windowed")
    )
    + " AssertionAnalysisEngine AssertionAnalysisEngineFit ConceptConverterAnalysisEngine "
    "GenericAttributeAnalysisEngine SubjectAttributeAnalysisEngine",
    StandIn("assertion", "rules"): "ContextAnnotator",
    StandIn("attributes"): "DrugMentionAnnotator LabValueFinder",
    StandIn("roles"): "ClearNLPSemanticRoleLabelerAE ThreadSafeClearNlpSemRoleLabeler",
    StandIn("relations"): "ModifierExtractorAnnotator DegreeOfRelationExtractorAnnotator ThreadSafeDegreeExtractor "
    "LocationOfRelationExtractorAnnotator ThreadSafeModifierExtractor ThreadSafeLocationExtractor",
    StandIn("constituents"): "ConstituencyParser ThreadSafeConstituencyParser",
    StandIn("time"): "EventAnnotator BackwardsTimeAnnotator DocTimeRelAnnotator EventTimeRelationAnnotator "
    "EventEventRelationAnnotator ThreadSafeEventAnnotator ThreadSafeBackTimeAnnotator ThreadSafeDocTimeRelAnnotator "
    "ThreadSafeEventTimeRelAnnotator ThreadSafeEventEventRelAnnotator",
    StandIn(
        "coreference"
    ): "DeterministicMarkableAnnotator MarkableSalienceAnnotator MentionClusterCoreferenceAnnotator "
    "ThreadSafeMarkableSalienceAnnotator ThreadSafeMentionClusterCoreferencer",
    StandIn(formats=("xmi",)): "FileTreeXmiWriter XmiWriterCasConsumerCtakes",
    StandIn(formats=("semantic-{}",)): "SemanticTableFileWriter",
    StandIn(formats=("token-{}",)): "TokenTableFileWriter",
    # It writes the first in cTAKES 7, and the second in 5.1 and 6.
    StandIn(formats=("cui-list", "cui-table")): "CuiListFileWriter",
    StandIn(formats=("pretty-text",)): "PrettyTextWriterFit PrettyTextWriterUima",
    StandIn(formats=("properties",)): "PropertyTextWriterFit PropertyTextWriterUima",
    StandIn(formats=("pretty-html",)): "HtmlTextWriter",
    # The progress bar and the summary do their job.
    StandIn(): "FinishedLogger StartFinishLogger DocumentIdPrinterAnalysisEngine ExitForcer",
}
STAND_INS = {name: stand_in for stand_in, names in _NAMES.items() for name in names.split()}
READERS = ("FileTreeReader", "XmiTreeReader", "FilesInDirectoryCollectionReader")

_ADVICE = {
    "Pbj Artemis PythonRunner PythonPipper CtakesRunner": "run it in cTAKES, with `clinicas bridge` as a stage",
    "Fhir": "`clinicas annotate --format fhir` writes FHIR R4",
}


def advice_on(name: str) -> str:
    """Returns what to do about a component that we lack, for an error message."""
    fitting = (advice for starts, advice in _ADVICE.items() if name.startswith(tuple(starts.split())))
    return next(fitting, "write XMI with the components before it, and run it in cTAKES with `reader XmiTreeReader`")
