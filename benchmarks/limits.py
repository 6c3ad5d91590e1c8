"""Gives each command input that is over a limit, under a memory cap, and reports what the refusal cost.

python -m benchmarks.limits [WORD]
"""

import io
import os
import resource
import struct
import subprocess
import sys
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import PIL.Image

from semface_core import synthetic
from tests.installation import MANAGE, Installation
from tests.video.clips import encode

MEMORY_CAP = 1_000_000_000
CPU_CAP_SECONDS = 30
REFERENCES = 10
LABELS = b"worker,attribute,left,right,label\n"
ANSWERS = b"witness,attribute,reference,answer\n"


def claimed_png(path: Path, side: int) -> None:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 1, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(bytes((1 + side // 8) * side), 1))
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b""))


def sparse(path: Path, start: bytes) -> None:
    with path.open("wb") as file:
        file.write(start)
        file.truncate(10**10)


def zip_listing(path: Path, count: int, size: int = 1) -> None:
    """A zip whose directory lists one member `count` times, each said to unpack to `size` bytes."""
    with zipfile.ZipFile(one := io.BytesIO(), "w") as archive:
        archive.writestr("a.jpg", "x")
    member, mark, rest = one.getvalue().partition(b"PK\x01\x02")
    entry = bytearray(mark + rest[:-22])
    struct.pack_into("<I", entry, 24, size)
    end = struct.pack(
        "<4s4H2IH", b"PK\x05\x06", 0, 0, *[min(count, 0xFFFF)] * 2, len(entry) * count, len(member), 0
    )
    path.write_bytes(member + bytes(entry) * count + end)


def rows(path: Path, header: bytes, row: bytes) -> None:
    path.write_bytes(header + row * 6_000_000)


def long_video(path: Path) -> None:
    path.write_bytes(encode([np.zeros((48, 64, 3), np.uint8)] * 3, "matroska", times=[0, 1, 3 * 3600]))


def wide_video(path: Path) -> None:
    path.write_bytes(encode([np.zeros((4400, 8400, 3), np.uint8)], "avi", "mjpeg"))


ENROL, IMPORT, RANK = ["enrol", "faces"], ["import_comparisons", "faces"], ["rank", "faces"]
CASES: list[tuple[str, list[str], str, Callable[[Path], None]]] = [
    ("A PNG of 1,600 megapixels", ENROL, "png", partial(claimed_png, side=40_000)),
    ("A photo of 10 GB", ENROL, "jpg", partial(sparse, start=b"\xff\xd8\xff")),
    ("A zip of 3 million files", ENROL, "zip", partial(zip_listing, count=3_000_000)),
    ("A zip that unpacks to 400 GB", ENROL, "zip", partial(zip_listing, count=100, size=4 * 10**9)),
    (
        "A manifest of 6 million rows",
        ENROL,
        "csv",
        partial(rows, header=b"subject,path\n", row=b"ann,ann.jpg\n"),
    ),
    ("A label file of 10 GB", IMPORT, "csv", partial(sparse, start=LABELS)),
    (
        "A label file of 6 million rows",
        IMPORT,
        "csv",
        partial(rows, header=LABELS, row=b"w,nose_width,r0,r1,r1\n"),
    ),
    ("A workbook that unpacks to 4 GB", IMPORT, "xlsx", partial(zip_listing, count=1, size=4 * 10**9)),
    (
        "An answer file of 6 million rows",
        RANK,
        "csv",
        partial(rows, header=ANSWERS, row=b"w,nose_width,r0,more\n"),
    ),
    ("A video of 3 hours", ["analyse_video"], "mkv", long_video),
    ("A video of 10 GB", ["analyse_video"], "mp4", partial(sparse, start=b"")),
    ("A video of 37 megapixels a frame", ["analyse_video"], "avi", wide_video),
]


def apply_caps() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_CAP_SECONDS, CPU_CAP_SECONDS))


def prepare(site: Installation) -> None:
    manifest = ["subject,path,role"]
    for number, face in enumerate(synthetic.reference_faces(REFERENCES + 2, np.random.default_rng(0))):
        PIL.Image.fromarray(face.image).save(site.folder / f"r{number}.jpg")
        manifest.append(f"r{number},r{number}.jpg,{'reference' if number < REFERENCES else 'search'}")
    (site.folder / "faces.csv").write_text("\n".join(manifest))
    site.run(*ENROL, site.folder / "faces.csv")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Installation(Path(folder))
        prepare(site)
        for name, command, suffix, write in CASES:
            if sys.argv[1:] and sys.argv[1] not in name:
                continue
            write(path := site.folder / f"input.{suffix}")
            process = subprocess.Popen(
                [sys.executable, MANAGE, *command, path],
                env=site.environment,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                preexec_fn=apply_caps,
            )
            said = [line.strip() for line in process.stdout or []]
            _pid, status, used = os.wait4(process.pid, 0)
            is_refusal = os.waitstatus_to_exitcode(status) == 1 and not any(
                "Traceback" in line for line in said
            )
            outcome = "refused" if is_refusal else "NOT REFUSED"
            print(
                f"{name}: {outcome} in {used.ru_utime + used.ru_stime:.1f} s of CPU",
                *said[-2:],
                sep="\n  ",
                flush=True,
            )


if __name__ == "__main__":
    main()
