"""What the command line asked for, and where things are."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

BENCH = Path(__file__).resolve().parent.parent
ROOT = BENCH.parent
BUILD = ROOT / "build"
CACHE = Path(os.environ.get("FEWOP_BENCH_CACHE", BUILD / "bench-cache"))


@dataclass
class Plan:
    cases: list[str] = field(default_factory=lambda: ["*"])
    peers: list[str] = field(default_factory=lambda: ["*"])
    public: Path | None = None
    worst: int = 0
    rounds: int = 21
    sample_seconds: float = 0.002
    build_peers: bool = True  # otherwise a peer that is not in the cache sits out
    renew_times: bool = True  # otherwise the times of slow tools come from the cache

    def wants_case(self, *names: str) -> bool:
        return any(fnmatch(name, pattern) for name in names for pattern in self.cases)

    def wants_contender(self, name: str) -> bool:
        patterns = ["fewop", *self.peers]
        return any(fnmatch(name.lower(), f"*{pattern.lower()}*") for pattern in patterns)


plan = Plan()
