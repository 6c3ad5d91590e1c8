"""Opening a zip that a user sent, within limits."""

import struct
import zipfile
import zlib
from typing import IO, Any

from semface_core.errors import RefusedInputError

DIRECTORY_BYTES_PER_FILE = 400
UTF8_FLAG, UNICODE_PATH_FIELD = 0x800, 0x7075


class _BoundedReads:
    """zipfile reads the whole directory and builds an object per entry before they can be counted."""

    def __init__(self, file: IO[bytes], limit: int, refusal: str) -> None:
        self.file, self.limit, self.refusal = file, limit, refusal

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)

    def read(self, size: int = -1) -> bytes:
        if self.refusal and size > self.limit:
            raise RefusedInputError(self.refusal)
        return self.file.read(size)


def open_zip(file: IO[bytes], name: str, *, max_files: int, max_bytes: int) -> zipfile.ZipFile:
    too_many = f"{name} holds more than {max_files:,} files."
    # The record at a zip's end may carry a comment of 64 KiB.
    reader = _BoundedReads(file, max_files * DIRECTORY_BYTES_PER_FILE + 2**17, too_many)
    try:
        archive = zipfile.ZipFile(reader)
    except (zipfile.BadZipFile, NotImplementedError, ValueError) as error:
        raise RefusedInputError(f"{name} is not a zip or xlsx file, or it is cut short.") from error
    reader.refusal = ""
    members = [member for member in archive.infolist() if not member.is_dir()]
    if len(members) > max_files:
        raise RefusedInputError(too_many)
    if sum(member.file_size for member in members) > max_bytes:
        raise RefusedInputError(f"{name} unpacks to more than {max_bytes // 10**6:,} MB.")
    return archive


def decode_name(name: bytes, otherwise: str) -> str:
    """A file's name, which nothing says the encoding of."""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode(otherwise)


def member_name(member: zipfile.ZipInfo) -> str:
    """As its author saw it. `member.filename` is another name on each version of Python."""
    if member.flag_bits & UTF8_FLAG:
        return member.orig_filename
    stored = member.orig_filename.encode("cp437")
    extra = member.extra
    while len(extra) >= 4:
        kind, size = struct.unpack("<HH", extra[:4])
        # APPNOTE 4.6.9: version 1, the checksum of the name that it stands for, then the name in UTF-8.
        if (
            kind == UNICODE_PATH_FIELD
            and size > 5
            and extra[4:9] == struct.pack("<BL", 1, zlib.crc32(stored))
        ):
            return extra[9 : 4 + size].decode(errors="replace")
        extra = extra[4 + size :]
    # macOS writes UTF-8 without saying so. Windows uses a DOS code page; 850 has all of 437's letters.
    return decode_name(stored, "cp850")
