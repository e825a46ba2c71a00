"""Keeps what is slow to make, under a hash of everything that it depends on."""

from __future__ import annotations

import hashlib
import json
import resource
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from .plan import CACHE, plan

PEER_SECONDS = 60  # of processor time, for one peer on one case
PEER_BYTES = 1_000_000  # of formula text; no peer finishes a larger one within the time limit


class Absent(Exception):
    """A contender has no result on a case. The message takes its place in the table."""


class OutOfTime(Absent):
    pass


@dataclass
class Usage:
    seconds: float = 0.0
    peak_bytes: int = 0


@dataclass
class Entry:
    folder: Path
    usage: Usage


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def run_limited(command: Sequence[str | Path], folder: Path, limit: int = PEER_SECONDS) -> Usage:
    """Runs a tool in `folder`. Processor time is what counts, so other load does not matter."""

    def set_limits() -> None:
        resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    # A child of this process would inherit its peak memory, so a small launcher measures that.
    timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", "peak", *command]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(timed, cwd=folder, capture_output=True, preexec_fn=set_limits)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if done.returncode == 128 + signal.SIGXCPU or (done.returncode and seconds > 0.95 * limit):
        raise OutOfTime(f"over {limit} s")
    if done.returncode:
        said = (done.stdout + done.stderr).decode(errors="replace")[-2000:]
        raise RuntimeError(f"{' '.join(map(str, command))}: status {done.returncode}\n{said}")
    return Usage(seconds, 1024 * int((folder / "peak").read_text()))


_made_in_this_run: set[Path] = set()


def stored(
    key: tuple[object, ...],
    make: Callable[[Path], Usage | None],
    *,
    peer: bool = False,
    timed: bool = False,
) -> Entry:
    """The folder that `make` fills, from the cache if it is there.

    An entry whose time is compared with another's (`timed`) is made anew once in each run, unless
    it ran out of time.
    """
    folder = CACHE / "entries" / digest(*key)
    if not folder.exists():
        if peer and not plan.build_peers:
            raise Absent("not prepared")
        _fill(folder, make)
    elif timed and plan.renew_times and folder not in _made_in_this_run:
        if not (folder / "out_of_time").exists():
            _fill(folder, make)
    if (folder / "out_of_time").exists():
        raise OutOfTime((folder / "out_of_time").read_text())
    return Entry(folder, Usage(**json.loads((folder / "usage.json").read_text())))


def _fill(folder: Path, make: Callable[[Path], Usage | None]) -> None:
    """An entry appears whole or not at all, as several runs may share the cache."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch) / "draft"
        draft.mkdir()
        try:
            (draft / "usage.json").write_text(json.dumps(vars(make(draft) or Usage())))
        except OutOfTime as reason:
            shutil.rmtree(draft)
            draft.mkdir()
            (draft / "out_of_time").write_text(str(reason))
        if folder.exists():
            folder.rename(Path(scratch) / "old")
        draft.rename(folder)
    _made_in_this_run.add(folder)
