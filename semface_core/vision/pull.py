"""Download model files through the user's package index and the Hugging Face hub."""

import ast
import os
import shutil
import ssl
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import huggingface_hub
from filelock import FileLock
from unearth import PackageFinder
from unearth.auth import MultiDomainBasicAuth
from unearth.fetchers import PyPIClient

from semface_core.errors import MissingModelError
from semface_core.vision import manifest, packs
from semface_core.vision.manifest import Archive, ModelFile

Progress = Callable[[str, int, int], None]
"""Called with the name of a download, the bytes received and the bytes expected."""


def pull(pack: str = packs.DEFAULT_PACK, progress: Progress = lambda *_: None) -> list[ModelFile]:
    """Fetch the files of `pack` that are missing or damaged, and return those."""
    if all(file.is_intact() for file in packs.files_of(pack)):
        return []  # Before the lock, so that a full folder may be read-only.
    folder = manifest.models_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / ".lock"), tempfile.TemporaryDirectory(dir=folder) as scratch:
            wanted = [file for file in packs.files_of(pack) if not file.is_intact()]
            for file in wanted:
                _install(file, Path(scratch), progress)
    except OSError as error:
        raise MissingModelError(
            f"`semface pull_models` cannot write to {folder} ({error.strerror}). "
            "Set SEMFACE_MODELS to another folder."
        ) from error
    return wanted


def _install(file: ModelFile, scratch: Path, progress: Progress) -> None:
    try:
        if isinstance(file.source, Archive):
            fetched = _extract(_download(file.source, scratch, progress), file.member, scratch / file.name)
        else:
            name, revision = file.source.name, file.source.revision
            fetched = Path(
                huggingface_hub.hf_hub_download(name, file.member, revision=revision, local_dir=scratch)
            )
    except Exception as error:  # The two clients share no base class for their network errors.
        raise MissingModelError(
            f"Could not download {file.name}: {error}\nRun `semface pull_models {file.pack}` again, "
            f"or copy the file into {manifest.models_folder()}."
        ) from error
    if manifest.sha256_of(fetched) != file.sha256:
        raise MissingModelError(
            f"The download of {file.name} does not have the expected SHA-256 and was discarded. "
            f"Run `semface pull_models {file.pack}` again."
        )
    fetched.replace(file.path)


def _download(archive: Archive, scratch: Path, progress: Progress) -> Path:
    target = scratch / archive.sha256
    if target.exists():
        return target
    finder = _finder()
    matches = finder.find_matches(archive.requirement, hashes={"sha256": [archive.sha256]})
    if not matches:
        raise LookupError(f"the package index cannot be reached or does not offer {archive.requirement}.")
    with finder.session.get_stream(matches[0].link.normalized) as response, target.open("wb") as out:
        response.raise_for_status()
        for chunk in response.iter_bytes(1 << 20):
            out.write(chunk)
            progress(archive.requirement, out.tell(), archive.size)
    if manifest.sha256_of(target) != archive.sha256:
        raise ValueError(f"{archive.requirement} does not have the expected SHA-256.")
    return target


def _extract(archive: Path, member: str, target: Path) -> Path:
    if zipfile.is_zipfile(archive):
        target.write_bytes(zipfile.Path(archive, member).read_bytes())
    else:
        with tarfile.open(archive) as tar, target.open("wb") as out:
            shutil.copyfileobj(tar.extractfile(member), out)  # type: ignore[arg-type]
    return target


def _finder() -> PackageFinder:
    options = _pip_options()
    indexes = [
        options.get("index-url", "https://pypi.org/simple/"),
        *options.get("extra-index-url", "").split(),
    ]
    trusted = options.get("trusted-host", "").split()
    verify = ssl.create_default_context(cafile=options["cert"]) if "cert" in options else True
    session = PyPIClient(trusted_hosts=trusted, verify=verify, timeout=60)
    session.auth = MultiDomainBasicAuth(prompting=False, index_urls=indexes)
    # Only data is read from the wheel, so one platform's serves all.
    return PackageFinder(
        session,  # type: ignore[arg-type]
        index_urls=indexes,
        find_links=options.get("find-links", "").split(),
        trusted_hosts=trusted,
        ignore_compatibility=True,
    )


def _pip_options() -> dict[str, str]:
    """What `pip install` would use: the environment over [install] over [global]."""
    # pip prints the listing through its logger, so the user's own verbosity would hide it or add to it.
    plain = os.environ | {"PIP_QUIET": "0", "PIP_VERBOSE": "0"}
    command = [sys.executable, "-m", "pip", "config", "list"]
    listing = subprocess.run(command, capture_output=True, text=True, env=plain)
    entries = dict(line.split("=", 1) for line in listing.stdout.splitlines())
    return {
        name.removeprefix(section): ast.literal_eval(value)
        for section in ("global.", "install.", ":env:.")
        for name, value in entries.items()
        if name.startswith(section)
    }
