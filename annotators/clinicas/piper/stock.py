"""What the pipers that come with cTAKES amount to, so that their names resolve without it."""

import re

_PIECES = {
    "DefaultTokenizerPipeline": "add SimpleSegmentAnnotator|add SentenceDetector|add TokenizerAnnotatorPTB",
    "FullTokenizerPipeline": "add BsvRegexSectionizer|add SentenceDetector|add ParagraphAnnotator|add ListAnnotator|"
    "add TokenizerAnnotatorPTB",
    "ChunkerSubPipe": "add Chunker|addDescription ChunkAdjuster NP,NP 1",
    "DictionarySubPipe": "cli LookupXml=l|add DefaultJCasTermAnnotator",
    "AttributeCleartkSubPipe": "add ClearNLPSemanticRoleLabelerAE|add PolarityCleartkAnalysisEngine",
    "WindowedAttributeCleartkSubPipe": "load AttributeCleartkSubPipe",
    "AssertionSubPipe": "load AttributeCleartkSubPipe",
    "NeContextsSubPipe": "add ContextAnnotator",
    "RelationSubPipe": "add LocationOfRelationExtractorAnnotator",
    "TemporalSubPipe": "add EventAnnotator",
    "CorefSubPipe": "add ConstituencyParser|add MentionClusterCoreferenceAnnotator",
    "PbjStarter": "add ArtemisStarter",
    "PbjStopper": "add ArtemisStopper",
}
_CLINICAL = (
    "add ContextDependentTokenizerAnnotator|add POSTagger|load ChunkerSubPipe|load DictionarySubPipe|"
    "load AttributeCleartkSubPipe"
)
_PIPELINE = re.compile(r"(Default|Sectioned)(?:Fast|(Advanced)|(?!Pipeline)(Relation)?(Temporal)?(Coref)?)Pipeline")


def stock_lines(name: str) -> list[str] | None:
    """Returns the lines that stand for a stock piper, or None if the name is not one of them."""
    # A thread-safe piper, whose name starts with Ts, is the same as its plain twin.
    plain = name.removeprefix("Ts")
    if plain in _PIECES:
        return _PIECES[plain].split("|")
    if not (match := _PIPELINE.fullmatch(plain)):
        return None
    extras = ["Relation", "Temporal", "Coref"] if match[2] else filter(None, match.groups()[2:])
    tokenizer = f"load {'Default' if match[1] == 'Default' else 'Full'}TokenizerPipeline"
    return [tokenizer, *_CLINICAL.split("|"), *(f"load {extra}SubPipe" for extra in extras)]
