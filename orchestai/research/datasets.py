"""The data sets that `data/datasets.yaml` lists, fetched by checksum."""

import os
import shutil
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from orchestai.core.errors import InputError, OrchestAIError, explain, unknown
from orchestai.core.inputs import PathLike
from orchestai.core.settings.base import Section
from orchestai.storage.extras import require
from orchestai.storage.files import read_document

HOST = "https://raw.githubusercontent.com/"
LISTING = Path("data/datasets.yaml")


class File(Section):
    """A file to download, by `url` and `sha256`, or a local file or folder, by its `path` from the listing."""

    url: str | None = None
    sha256: str | None = None
    path: Path | None = None


class Dataset(Section):
    licence: str
    labelled_by: str
    source: str
    status: Literal["measured", "not yet measured"] = "measured"
    format: str = "examples"
    files: dict[str, File] = Field(default_factory=dict)
    folders: dict[str, dict[str, str]] = Field(default_factory=dict)  # under an address, each path and its sha256


def find_listing(path: PathLike | None = None) -> Path:
    """The listing given, or else the nearest `data/datasets.yaml` in or above the current folder."""
    if path is not None:
        return Path(path)
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / LISTING).is_file():
            return folder / LISTING
    raise InputError(f"no {LISTING} in this folder or above it; work in a clone of the project, or name a listing")


def read_listing(listing: Path) -> dict[str, Dataset]:
    try:
        return TypeAdapter(dict[str, Dataset]).validate_python(read_document(listing))
    except ValidationError as error:
        raise InputError(f"{listing}: {explain(error)}") from None


def fetch(name: str, listing: PathLike | None = None) -> tuple[Dataset, dict[str, Path]]:
    """A data set's entry, and its files on this machine. Each is downloaded once, and checked on every use."""
    listing = find_listing(listing)
    datasets = read_listing(listing)
    if name not in datasets:
        raise InputError(f"{listing}: {unknown('data set', name, datasets)}")
    paths = {}
    for role, file in datasets[name].files.items():
        if file.path is not None:
            paths[role] = listing.parent / file.path
        elif file.url and file.sha256:
            paths[role] = _download(file.url, file.sha256)
        else:
            raise InputError(f"{listing}: {name}.files.{role} needs a path, or a url and its sha256")
    for address, sums in datasets[name].folders.items():
        paths |= {path: _download(address + path, sha256) for path, sha256 in sums.items()}
    return datasets[name], paths


def _download(url: str, sha256: str) -> Path:
    """`ORCHESTAI_DATA_MIRROR`, a folder or a URL, stands in for the host."""
    require("notebooks", "pooch")
    import pooch

    if (mirror := os.environ.get("ORCHESTAI_DATA_MIRROR")) and url.startswith(HOST):
        url = f"{mirror.rstrip('/')}/{url.removeprefix(HOST)}"

    def copy(source: str, destination: str, _: Any) -> None:
        shutil.copyfile(source, destination)

    pooch.get_logger().setLevel("WARNING")
    try:
        downloader = pooch.HTTPDownloader(timeout=60) if "://" in url else copy
        return Path(pooch.retrieve(url, f"sha256:{sha256}", sha256, pooch.os_cache("orchestai"), downloader=downloader))
    except ValueError:
        raise OrchestAIError(f"{url} does not match its checksum, so it was not kept") from None
    except OSError as error:
        raise OrchestAIError(
            f"{url} could not be fetched ({type(error).__name__}); check the connection, or set ORCHESTAI_DATA_MIRROR"
        ) from None
