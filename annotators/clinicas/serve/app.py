"""The routes."""

import datetime
import json
from codecs import BOM_UTF8
from collections.abc import Callable
from email.message import Message
from functools import partial
from importlib.metadata import version
from typing import Annotated, Literal

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect

from clinicas.document import Document
from clinicas.errors import ClinicasError
from clinicas.readers.files import starts_like_xmi
from clinicas.readers.options import MEGABYTE
from clinicas.serve import ctakes_json
from clinicas.serve.ctakes_fhir import write_bundle
from clinicas.serve.guard import check_caller
from clinicas.serve.uima_json import write_uima_json
from clinicas.text_files import decode
from clinicas.viewer.pages import form_page, note_page
from clinicas.workers.service import Responder, Service, annotated
from clinicas.writers import pretty

Reply = tuple[Callable[[Document], bytes], str]
_JSON, _XML, _TEXT = "application/json", "application/xml", "text/plain"
_OURS: dict[str, Reply] = {
    "json": (Document.to_json, _JSON),
    "xmi": (Document.to_xmi, _XML),
    "html": (note_page, "text/html"),
}
_TINY_REST: dict[str, Reply] = {
    "fhir": (write_bundle, _JSON),
    "pretty": (pretty.write_text, _TEXT),
    "property": (pretty.write_properties, _TEXT),
    "xmi": _OURS["xmi"],
    "cui": (ctakes_json.write_cui_counts, _TEXT),
    "umls": (ctakes_json.write_umls, _JSON),
}
_WEB_REST: dict[str, Reply] = {
    "": (ctakes_json.write_summary, _JSON),
    "full": (partial(write_uima_json, has_syntax=True), _JSON),
    "filtered": (partial(write_uima_json, has_syntax=False), _JSON),
    "xmi": (ctakes_json.write_wrapped_xmi, _JSON),
}
_HEADERS = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_BODY = {"requestBody": {"content": {kind: {"schema": {"type": "string"}} for kind in (_TEXT, _XML)}}}


async def _body(request: Request, max_megabytes: int) -> bytes:
    limit = max_megabytes * MEGABYTE
    refusal = HTTPException(413, f"the limit is {max_megabytes:,} MB; raise it with --max-request-megabytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    body = bytearray()
    try:
        async for chunk in request.stream():
            body += chunk
            if len(body) > limit:
                raise refusal
    except ClientDisconnect:
        raise HTTPException(400, "the request is cut short") from None
    return bytes(body)


def _content_type(request: Request) -> Message:
    header = Message()
    header["Content-Type"] = request.headers.get("content-type", _TEXT)
    return header


def _spans(body: bytes) -> tuple[str, list[tuple[int, int]]]:
    try:
        content = json.loads(body)
        text, spans = content["doc_text"], [(begin, end) for begin, end in content["entities"]]
        if isinstance(text, str) and all(type(offset) is int for span in spans for offset in span):
            return text, spans
    except (ValueError, KeyError, TypeError, RecursionError):
        pass
    raise HTTPException(400, 'send {"doc_text": TEXT, "entities": [[BEGIN, END], ...]}')


def create_app(service: Service, token: str | None, max_megabytes: int) -> FastAPI:
    async def guard(request: Request) -> None:
        check_caller(request, token)

    # FastAPI's pages of documentation load their scripts from the internet.
    app = FastAPI(
        title="clinicas", version=version("clinicas"), docs_url=None, redoc_url=None, dependencies=[Depends(guard)]
    )

    async def answer(
        content: bytes | str, respond: Responder, media_type: str, name: str = "", is_xmi: bool = False
    ) -> Response:
        try:
            outcome = await run_in_threadpool(service.answer, content, respond, is_xmi=is_xmi, name=name)
        except ClinicasError as error:
            raise HTTPException(503, str(error)) from None
        if outcome.error:
            raise HTTPException(400 if outcome.is_refusal else 500, outcome.error)
        return Response(outcome.result, media_type=media_type, headers=_HEADERS)

    async def note(request: Request) -> bytes | str:
        body, charset = await _body(request, max_megabytes), _content_type(request).get_content_charset()
        if not charset or starts_like_xmi(body):
            return body
        # A program that names its charset sent a string, and offsets must fit that string.
        return "\ufeff" * body.startswith(BOM_UTF8) + decode(body, charset)

    async def reply(content: bytes | str, kind: Reply) -> Response:
        return await answer(content, partial(annotated, kind[0]), kind[1])

    # This page holds nothing of anyone's, and is where a token is typed, so it is outside the guard.
    app.add_route(
        "/", lambda _: Response(form_page(), media_type="text/html", headers=_HEADERS | {"X-Frame-Options": "DENY"})
    )

    @app.get("/health", summary="Says that the server is up")
    async def health() -> dict[str, str]:
        return {"status": "ok", "version": app.version}

    @app.post("/annotate", summary="Annotates a note: text, RTF or XMI", openapi_extra=_BODY)
    async def annotate(
        request: Request,
        format: Literal["json", "xmi", "html"] = "json",
        id: Annotated[str, Query(max_length=500)] = "",
        date: datetime.date | None = None,
    ) -> Response:
        subtype = _content_type(request).get_content_subtype()
        if subtype in ("json", "form-data"):
            raise HTTPException(415, "send the note itself as the body, as text/plain or application/xml")
        content: bytes | str
        if subtype.endswith("xml"):
            content, is_xmi = await _body(request, max_megabytes), True
        else:
            is_xmi = isinstance(content := await note(request), bytes) and starts_like_xmi(content)
        return await answer(content, partial(annotated, _OURS[format][0], date=date), _OURS[format][1], id, is_xmi)

    @app.post("/service/process", summary="cTAKES' tiny-rest call", openapi_extra=_BODY)
    @app.post("/{context}/service/process", include_in_schema=False)
    async def process(request: Request, format: str = "") -> Response:
        content = await note(request)
        return (
            await reply(content, _TINY_REST.get(format.lower(), _TINY_REST["fhir"])) if content.strip() else Response()
        )

    @app.post("/service/analyze", summary="cTAKES' web-rest call", openapi_extra=_BODY)
    @app.post("/{context}/service/analyze", include_in_schema=False)
    async def analyze(request: Request, pipeline: str = "Default", format: str = "") -> Response:
        if pipeline.lower() != "default" or format.lower() not in _WEB_REST:
            raise HTTPException(400, "pipeline must be Default, and format one of full, filtered and xmi, or none")
        return await reply(await note(request), _WEB_REST[format.lower()])

    @app.post("/{question}/process", summary="Whether each span is negated, or exists, as ctakesclient asks")
    async def assess(request: Request, question: Literal["negation", "termexists"]) -> Response:
        text, spans = _spans(await _body(request, max_megabytes))
        return await answer(text, partial(ctakes_json.assess_spans, spans, question == "termexists"), _JSON)

    return app
