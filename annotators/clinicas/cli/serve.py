"""`clinicas serve`."""

import argparse
import os
import signal
import socket
import sys
from contextlib import suppress

from clinicas.batch.executors import count_cores
from clinicas.cli.flags import NOTE_OPTIONS, add_job_flags, add_worker_flags, job_of
from clinicas.config.options import positive, whole_number
from clinicas.config.settings import EMBEDDED
from clinicas.errors import UsageError, require
from clinicas.workers.service import start_service

SUMMARY = "annotate over HTTP, also for clients of cTAKES' REST services"
DESCRIPTION = """\
Serve a page to paste a note into, and answer POST /annotate and the calls of cTAKES' tiny-rest and web-rest services.

It listens on this machine alone. To listen elsewhere, set CLINICAS_TOKEN to a secret that each
caller must send, and put a proxy with TLS in front: notes and the token travel as plain HTTP."""
EPILOG = """\
examples:
  clinicas serve
  curl --data-binary @note.txt 'http://localhost:8080/annotate?format=xmi'"""
_TOKEN = "CLINICAS_TOKEN"
_MIN_TOKEN_LENGTH = 16
# Each may hold a whole request in memory.
_MAX_CONNECTIONS = 256


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=whole_number, default=8080, metavar="N", help="0 picks a free one (default: %(default)s)")
    add("--max-request-megabytes", type=positive, default=16, metavar="N", help="refuse more (default: %(default)s)")
    add_worker_flags(parser, has_scheduler=False)
    add_job_flags(parser, NOTE_OPTIONS)


def run(options: argparse.Namespace) -> int:
    for module in ("fastapi", "uvicorn"):
        require(module, "serve", "the server")
    import uvicorn

    from clinicas.serve.app import create_app
    from clinicas.serve.guard import is_loopback

    host, job, token = options.host, job_of(options), os.environ.get(_TOKEN, "").strip()
    if (token or not is_loopback(host)) and len(token) < _MIN_TOKEN_LENGTH:
        raise UsageError(
            f"to listen on {host} with a token, set {_TOKEN} to a secret of {_MIN_TOKEN_LENGTH} characters or more"
        )
    try:
        listener = socket.create_server((host, options.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UsageError(f"cannot listen on {host}, port {options.port}: {error}") from error
    # uvicorn raises the signal again once it has shut down, and the workers' files must still be cleared.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, start_service(job, options.workers or count_cores()) as service, suppress(KeyboardInterrupt):
        if job.dictionaries == (EMBEDDED,):
            print(
                "clinicas: our dictionary has no SNOMED CT or RxNorm codes; --dictionary takes yours", file=sys.stderr
            )
        print(f"Listening on http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}", flush=True)
        app = create_app(service, token or None, options.max_request_megabytes)
        settings = uvicorn.Config(app, log_level="warning", access_log=False, limit_concurrency=_MAX_CONNECTIONS)
        uvicorn.Server(settings).run([listener])
    return 0
