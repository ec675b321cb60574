"""What is known about raw files, remembered so that an unchanged file is read only once."""

import json
import os
import sqlite3
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from mepipe import limits
from mepipe.console import progress
from mepipe.errors import SampleError
from mepipe.media.folders import is_picture
from mepipe.store.hashing import code_digest, digest_file

BATCH = 512


class FileFacts(NamedTuple):
    digest: str = ""
    fault: str = ""
    seconds: list[float] | None = None  # of each frame of a video
    stated_frames: int = 0


def _examine(name: str) -> FileFacts:
    """A file that cannot be decoded is no fault here: `align` finds that out for certain."""
    path = Path(name)
    try:
        if is_picture(path.name):
            from mepipe.media.pictures import picture_size

            limits.check_picture_size(*picture_size(path))
            return FileFacts(digest_file(path))
        from mepipe.media.video import UndecodableError, probe

        try:
            video = probe(path)
        except UndecodableError:
            return FileFacts(digest_file(path))
        return FileFacts(digest_file(path), "", video.seconds, video.stated_frames)
    except SampleError as error:
        return FileFacts(fault=str(error))
    except OSError as error:
        return FileFacts(fault=f"{path.name} cannot be read ({error.strerror})")


def _stamp(name: str) -> str:
    try:
        status = os.stat(name)  # noqa: PTH116 (a Path per frame would double the time)
    except OSError:
        return ""
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def _open(database: Path) -> sqlite3.Connection:
    database.parent.mkdir(parents=True, exist_ok=True)
    connection = sqlite3.connect(database, timeout=600)
    connection.execute("PRAGMA synchronous = OFF")
    connection.execute("CREATE TABLE IF NOT EXISTS facts (path BLOB PRIMARY KEY, stamp TEXT, facts TEXT)")
    return connection


def _look_up(names: list[str], database: Path) -> dict[str, FileFacts]:
    found, unknown, version = {}, {}, code_digest(__name__)[:8]
    with closing(_open(database)) as connection:
        for name in names:
            stamp = f"{_stamp(name)} {version}"
            query = "SELECT facts FROM facts WHERE path = ? AND stamp = ?"
            if known := connection.execute(query, (os.fsencode(name), stamp)).fetchone():
                found[name] = FileFacts(*json.loads(known[0]))
            else:
                unknown[name] = stamp
        waiting = list(unknown)
        batches = [waiting[start : start + BATCH] for start in range(0, len(waiting), BATCH)]
        with ThreadPoolExecutor(4) as pool:
            for batch in progress(batches, "ingest", len(batches)):
                # Threads speed up videos; on small pictures they only get in each other's way.
                found.update(zip(batch, (map if is_picture(batch[0]) else pool.map)(_examine, batch), strict=True))
                fresh = [(os.fsencode(n), unknown[n], json.dumps(found[n])) for n in batch if not found[n].fault]
                with connection:
                    connection.executemany("REPLACE INTO facts VALUES (?, ?, ?)", fresh)
    return found


def file_facts(paths: Iterable[str], database: Path) -> dict[str, FileFacts]:
    names = list(dict.fromkeys(paths))
    try:
        return _look_up(names, database)
    except (sqlite3.DatabaseError, ValueError) as error:
        if isinstance(error, sqlite3.OperationalError):
            raise OSError(f"{database}: {error}") from None
        database.unlink()  # damaged, and only a memory aid
        return _look_up(names, database)
