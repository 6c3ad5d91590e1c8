"""Receiving hundreds of files at once. Django keeps each one open, and macOS allows a process 256."""

import io
import os
import tempfile
from typing import IO, Any

from django.conf import settings
from django.core.files.uploadedfile import UploadedFile
from django.core.files.uploadhandler import FileUploadHandler, StopFutureHandlers

FILES_OF_THEIR_OWN = 8
"""A file of its own, such as a long video, is moved into the storage where the rest must be copied."""


class SharedFileUploadHandler(FileUploadHandler):
    """Writes all but a request's first files, one after another, into a single temporary file."""

    count, start = 0, 0
    shared: IO[bytes] | None = None

    def new_file(self, *args: Any, **kwargs: Any) -> None:
        super().new_file(*args, **kwargs)
        self.count += 1
        if self.count > FILES_OF_THEIR_OWN:
            self.shared = self.shared or tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115
            self.start = self.shared.tell()
            raise StopFutureHandlers

    def receive_data_chunk(self, raw_data: bytes, start: int) -> bytes | None:
        if self.shared is None:
            return raw_data
        self.shared.write(raw_data)
        return None

    def file_complete(self, file_size: int) -> UploadedFile | None:
        if self.shared is None:
            return None
        self.shared.flush()
        part = io.BufferedReader(_Part(self.shared, self.start, file_size))
        return UploadedFile(part, self.file_name, self.content_type, file_size, self.charset)


class _Part(io.RawIOBase):
    def __init__(self, whole: IO[bytes], start: int, size: int) -> None:
        self.whole, self.start, self.size, self.position = whole, start, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.position = max(0, offset + (0, self.position, self.size)[whence])
        return self.position

    def readinto(self, buffer: Any) -> int:
        wanted = max(0, min(len(buffer), self.size - self.position))
        data = os.pread(self.whole.fileno(), wanted, self.start + self.position)
        buffer[: len(data)] = data
        self.position += len(data)
        return len(data)
