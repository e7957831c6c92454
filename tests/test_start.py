"""A process imports only the stages that it runs."""

import subprocess
import sys
from functools import partial
from pkgutil import resolve_name

import pytest

import clinicas
from clinicas.pipeline import catalog

PROGRAM = """
import sys, clinicas
clinicas.load("fast")("No fever.").to_xmi()
print(*sys.modules)
"""


def lazy_names(function):
    parts = [function.func, *function.args] if isinstance(function, partial) else [function]
    return [part.name for part in parts if isinstance(part, catalog.LazyFunction)]


def test_every_engine_names_functions_that_exist():
    stages = [stage for engines in catalog._ENGINES.values() for stage in engines.values()]
    functions = [function for stage in stages for function in (stage.run, stage.prepare, stage.complete)]
    names = [name for function in functions for name in lazy_names(function)]
    assert len(names) > len(stages)
    assert all(callable(resolve_name(name)) for name in names)


def test_fast_imports_no_stage_or_command_that_it_does_not_run():
    modules = set(subprocess.run([sys.executable, "-c", PROGRAM], capture_output=True, check=True).stdout.split())
    assert b"clinicas.stages.entities.stage" in modules
    unused = (
        "stages.relations.stage stages.templates.stage stages.time.stage stages.frames.stage batch.run learning.run"
    )
    assert not modules & {b"onnxruntime", *(f"clinicas.{name}".encode() for name in unused.split())}


def test_every_public_name_can_be_used_and_is_listed():
    assert all(getattr(clinicas, name).__name__ == name for name in clinicas.__all__)
    assert set(clinicas.__all__) <= set(dir(clinicas))
    with pytest.raises(AttributeError, match="no attribute 'anotate'"):
        _ = clinicas.anotate
