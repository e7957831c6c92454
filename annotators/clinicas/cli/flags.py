"""The flags that several commands share."""

import argparse
from collections.abc import Container
from typing import Any

from clinicas.options import declared, positive
from clinicas.pipeline.job import Job
from clinicas.readers.options import ReadOptions


def add_job_flags(parser: argparse.ArgumentParser, only: Container[str] | None = None) -> None:
    """Adds a flag for each of a job's options. One that is not given leaves the job file's value."""
    reading = {item.field for item in declared(ReadOptions)}
    group = parser.add_argument_group("tables and limits")
    for item in declared(Job):
        if item.field != "inputs" and (only is None or item.field in only):
            default = ",".join(item.default) if item.takes_many else item.default and f"{item.default:,}"
            (group if item.field in reading else parser).add_argument(
                f"--{item.flag}",
                dest=item.field,
                action="append" if item.takes_many else "store",
                metavar=item.option.metavar,
                help=item.option.help + (f" (default: {default})" if default else ""),
            )


def job_values(options: argparse.Namespace) -> dict[str, Any]:
    return {item.field: value for item in declared(Job) if (value := getattr(options, item.field, None))}


def add_worker_flags(parser: argparse.ArgumentParser) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=positive, metavar="N", help="processes to use (default: one a core)")
    where.add_argument("--scheduler", metavar="URL", help="run on this Dask cluster, which must see OUT too")
