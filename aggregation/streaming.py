"""Serve part of a stored file, which a browser needs before it lets anyone seek in a video."""

import re
from typing import Any

from django.http import FileResponse, HttpRequest, HttpResponse
from django.http.response import HttpResponseBase

LARGEST_PART = 4 * 2**20
"""A player asks for the whole rest of the file. A short answer frees the web worker, and it asks again."""


def ranged_response(request: HttpRequest, file: Any, content_type: str) -> HttpResponseBase:
    """One range as in RFC 9110, section 14. Any other Range header gets the whole file, as it allows."""
    asked = re.fullmatch(r"bytes=(\d{0,18})-(\d{0,18})", request.headers.get("Range", ""))
    headers = {"Accept-Ranges": "bytes"}
    if not asked or not any(asked.groups()):
        return FileResponse(file.open(), content_type=content_type, filename="video.mp4", headers=headers)
    size, (first, last) = file.size, asked.groups()
    start = int(first) if first else max(size - int(last), 0)
    end = min(int(last) + 1 if first and last else size, size, start + LARGEST_PART)
    if start >= end:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{size}"})
    headers["Content-Range"] = f"bytes {start}-{end - 1}/{size}"
    return HttpResponse(_read(file, start, end), content_type, status=206, headers=headers)


def _read(file: Any, start: int, end: int) -> bytes:
    with file.open() as stream:
        # A file in a bucket is downloaded whole as soon as it is read or sought in.
        if in_bucket := getattr(stream.file, "obj", None):
            return bytes(in_bucket.get(Range=f"bytes={start}-{end - 1}")["Body"].read())
        stream.seek(start)
        return bytes(stream.read(end - start))
