"""The readers to fuzz. Each may raise a ClinicasError, and nothing else."""

from contextlib import suppress
from pathlib import Path

from benchmarks.ctakes.process import descriptor
from clinicas import ClinicasError, load
from clinicas.pipeline.job_file import read_job, write_job
from clinicas.pipeline.pipeline import build
from clinicas.piper.language import read_piper
from clinicas.piper.translation import translate
from clinicas.writers import FORMATS
from clinicas.xmi.reading import read_xmi
from clinicas.xmi.typesystem import ctakes_types
from clinicas.xmi.validation import find_problems
from tests.support import ROOT, SITE_BSV, SITE_SCRIPT, make_xmi

PIPELINES = [load(), load("fast", replace=["tokens"]), load("fast", replace=["assertion"])]


def xmi(data):
    find_problems(data, ctakes_types())
    for pipeline in PIPELINES:
        document = pipeline(read_xmi(data))
        for kind in FORMATS.values():
            kind.render(document)


def saved(name, data):
    Path(name).write_bytes(data)
    return name


def piper(data):
    folders = {"InputDirectory": "in", "OutputDirectory": "out"}
    for job in translate(read_piper(saved("a.piper", data), folders, {"l": "a.bsv"}), [], str).values():
        write_job(job, Path("out"))


def dictionary(name):
    def look_up(data):
        saved("site.bsv", SITE_BSV.encode())
        for engine in ("ctakes", "dictionary"):
            load("fast", dictionaries=[saved(name, data)], engines={"entities": engine})(
                "Chest pain, aspirin."
            ).to_xmi()

    return look_up


def job(data):
    parsed = read_job(saved("job.xml", data))
    write_job(parsed, Path("out"))
    build(parsed)


def seeds(name):
    match name:
        case "xmi":
            mention = '<textsem:MedicationMention @5 begin="3" end="8"/>'
            return [load()("No mild knee pain. Stop aspirin.").to_xmi(), make_xmi("No fever.", mention)]
        case "piper":
            settings = b'set A="$B c" minimumSpan=2\ncli LookupXml=l\npackage a.b\nthreads 2\nreadFiles x\nenv B=1\n'
            writer = b"load SectionedFastPipeline\nadd SemanticTableFileWriter SubDirectory=a TableType=CSV\n"
            return [settings + writer, (ROOT / "pipelines/ClinicasBridge.piper").read_bytes()]
        case "job":
            chosen = read_job("fast").updated(inputs="in", formats="xmi:a,omop", nlp_date="2024-01-31", cues=["a.tsv"])
            return [write_job(chosen, Path()), write_job(read_job("fast"), Path())]
    return [{"bsv": SITE_BSV, "script": SITE_SCRIPT, "descriptor": descriptor(bsvPath="site.bsv")}[name].encode()]


TARGETS = {
    "xmi": xmi,
    "piper": piper,
    "bsv": dictionary("a.bsv"),
    "script": dictionary("a.script"),
    "descriptor": dictionary("a.xml"),
    "job": job,
}


def attempt(name, data):
    with suppress(ClinicasError):
        TARGETS[name](data)
