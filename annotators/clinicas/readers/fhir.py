"""Takes the note out of a FHIR DocumentReference."""

from base64 import b64decode
from email.message import Message
from typing import Any

from clinicas.errors import InputError
from clinicas.text_files import decode

# In order of preference. A resource's attachments are all the same document.
_MEDIA_TYPES = ("text/plain", "text/rtf", "application/rtf")
_FULL_DATE = len("2024-01-31")


def document_reference_cells(resource: dict[str, Any]) -> dict[str, Any] | None:
    """Returns its id, text, patient and date, or None if it is not a note that stands."""
    if resource["resourceType"] == "Bundle":
        raise InputError("it is a FHIR Bundle; save its resources one on each line, as a bulk export does")
    is_error = "entered-in-error" in (resource.get("status"), resource.get("docStatus"))
    if resource["resourceType"] != "DocumentReference" or is_error:
        return None
    try:
        attachment, charset = _choose([content["attachment"] for content in resource["content"]])
        text = decode(b64decode("".join(attachment["data"].split()), validate=True), charset)
        subject = resource.get("subject") or {}
        period = (resource.get("context") or {}).get("period") or {}
        dates = [resource.get("date"), attachment.get("creation"), period.get("start")]
        return {
            "id": resource.get("id"),
            "text": text,
            "patient": subject.get("reference") or (subject.get("identifier") or {}).get("value"),
            "date": next((day for day in dates if day and len(day) >= _FULL_DATE), None),
        }
    except (KeyError, TypeError, AttributeError, ValueError):
        raise InputError("it is not a valid DocumentReference, or its data is not base64") from None


def _choose(attachments: list[dict[str, Any]]) -> tuple[dict[str, Any], str | None]:
    readable = {}
    for attachment in reversed(attachments):
        header = Message()
        header["Content-Type"] = attachment.get("contentType", _MEDIA_TYPES[0])
        if "data" in attachment:
            readable[header.get_content_type()] = attachment, header.get_content_charset()
    if not readable:
        raise InputError("its attachment has no data, and a URL is never fetched; export it with the data inline")
    if not (usable := [readable[name] for name in _MEDIA_TYPES if name in readable]):
        raise InputError(f"it has no attachment of the types {', '.join(_MEDIA_TYPES)}")
    return usable[0]
