"""Which files a job writes, given its formats and its stages."""

from clinicas.pipeline.job import Job
from clinicas.pipeline.pipeline import wanted_stages
from clinicas.viewer import index, pages
from clinicas.writers import find_format, tables
from clinicas.writers.format import NoteFormat, RunFormat
from clinicas.xmi.typesystem import merged_descriptor

_TYPE_SYSTEM = RunFormat(("TypeSystem.xml",), lambda _: [b""], lambda g: g.file.writelines([merged_descriptor()]))


def _index(job: Job) -> RunFormat:
    return RunFormat(
        (pages.INDEX,),
        lambda document: [index.index_row(document)],
        lambda g: g.file.writelines(index.index_page(g.parts(), g.failures(), job.dictionaries)),
    )


def formats_of(job: Job) -> list[NoteFormat | RunFormat]:
    """Returns a job's formats, with the index that pages need and the type system that extended XMI needs."""
    stages = wanted_stages(job)
    chosen = [
        tables.table_format(name, stages, job.dictionaries) if name in tables.KINDS else find_format(name)
        for name in job.formats
    ]
    if "html" in job.formats:
        chosen.append(_index(job))
    if job.extensions and any(name.partition(":")[0] == "xmi" for name in job.formats):
        chosen.append(_TYPE_SYSTEM)
    return chosen
