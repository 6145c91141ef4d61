"""Data files: read from the data folder, or fetched into it, and always verified."""

import hashlib
import os
import time
from functools import partial
from http import HTTPStatus
from pathlib import Path, PurePosixPath

import platformdirs

from causalbench.errors import InputError, locate
from causalbench.plugin.dataset import Dataset, Download

ATTEMPTS = 6
"""With waits that double from two seconds, these outlast a limit that is counted by the minute."""
LONGEST_WAIT_SECONDS = 120
SILENT_SECONDS = 30
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


def data_folder() -> Path:
    named = os.environ.get("CAUSALBENCH_DATA")
    return Path(named).expanduser() if named else platformdirs.user_cache_path("causalbench")


def files_of(dataset: Dataset) -> list[Download]:
    try:
        downloads = list(dataset.downloads())
    except Exception as error:
        raise InputError(f"{dataset.name} cannot list its files: {locate(error)}") from error
    if not all(isinstance(download, Download) for download in downloads):
        raise InputError(f"{dataset.name} cannot list its files: `downloads` must return a list of cb.Download")
    return list({download.path: download for download in map(_or_stand_in, downloads)}.values())


def _or_stand_in(download: Download) -> Download:
    if download.stand_in is None or local_path(download).exists():
        return download
    path, sha256 = download.stand_in
    stand_in = Download(path, download.url, sha256)
    return stand_in if local_path(stand_in).exists() else download


def local_path(download: Download) -> Path:
    relative = PurePosixPath(download.path)
    if relative.is_absolute() or ".." in relative.parts:
        raise InputError(f"the download path {download.path!r} must stay inside the data folder")
    return data_folder() / relative


def fetch(download: Download) -> bytes:
    """The file's content. A file that is already there is never changed."""
    path = local_path(download)
    if not path.exists():
        _retrieve(download, path)
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; put a copy of {download.url} there") from None
    if hashlib.sha256(content).hexdigest() != download.sha256.lower():
        raise InputError(
            f"{path} does not have the expected checksum; delete it to download it again from {download.url}"
        )
    return content


def _retrieve(download: Download, path: Path) -> None:
    import pooch

    over_http = partial(_download, download.sha256) if download.url.startswith(("http://", "https://")) else None
    try:
        pooch.retrieve(download.url, f"sha256:{download.sha256}", path.name, path.parent, downloader=over_http)
    except (OSError, ValueError) as error:
        cause = "it has another checksum" if type(error) is ValueError else type(error).__name__
        if (response := getattr(error, "response", None)) is not None:
            cause = f"HTTP {response.status_code} {response.reason}"
        raise InputError(
            f"could not download {path.name} ({cause}). Files that arrived are kept, so the same command resumes. "
            f"Or get it from {download.url} and save it as {path}, or set CAUSALBENCH_DATA to a folder that has it"
        ) from None


def _download(sha256: str, url: str, file: str, _: object, check_only: bool = False) -> None:
    """Waits when the server is busy, and continues a transfer that breaks off. Without a network it fails at once."""
    import pooch
    import requests
    from urllib3.exceptions import MaxRetryError

    target = Path(file)
    target.touch()
    for attempt in range(1, ATTEMPTS + 1):
        have = target.stat().st_size
        # Ranges count the bytes as they are sent, so those must be the file's own.
        headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={have}-"} if have else {})
        asked_wait = ""
        try:
            with requests.get(url, headers=headers, stream=True, timeout=SILENT_SECONDS) as response:
                asked_wait = response.headers.get("Retry-After", "")
                response.raise_for_status()
                with target.open("ab" if response.status_code == HTTPStatus.PARTIAL_CONTENT else "wb") as output:
                    output.writelines(response.iter_content(2**16))
            # Where the server gives no length, a transfer that breaks off looks like one that has ended.
            has_length = {"Content-Length", "Transfer-Encoding"} & set(map(str.title, response.headers))
            if has_length or target.stat().st_size == have or pooch.file_hash(file) == sha256.lower():
                return
        except requests.RequestException as error:
            if error.response is not None and error.response.status_code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return  # Nothing is left to send, and the checksum decides.
            # Only a connection that was never made has this cause.
            offline = attempt == 1 and any(isinstance(cause, MaxRetryError) for cause in error.args)
            refused = error.response is not None and error.response.status_code not in _PASSING_STATUSES
            if attempt == ATTEMPTS or offline or refused:
                raise
        time.sleep(min(int(asked_wait) if asked_wait.isdecimal() else 2**attempt, LONGEST_WAIT_SECONDS))
