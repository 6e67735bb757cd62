"""Filtering Arrow tables by what sites allowed."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any, Literal

from doorsign import _core

Path = str | os.PathLike[str]


class Filter:
    """Judges tables of URLs by captured robots.txt files, as `doorsign filter` does.

    `robots` is a folder of HOST.txt, a WARC file, a folder of those, or a list of any.
    """

    def __init__(
        self,
        robots: Path | Iterable[Path],
        agents: Iterable[str] = (),
        *,
        purpose: str | None = None,
        uses: Iterable[str] = (),
        dialect: str = "standard",
        at: datetime | None = None,
        ever: bool = False,
    ) -> None:
        paths = [robots] if isinstance(robots, str | os.PathLike) else list(robots)
        self._native = _core.NativeFilter(paths, agents, purpose, uses, dialect, at, ever)
        self.counts: Counter[str] = Counter()
        """How many rows have had each verdict so far."""
        if self._native.damage:
            warnings.warn(f"capture records: {self._native.damage}", stacklevel=2)

    def apply(
        self,
        data: Any,
        *,
        column: str = "url",
        time_column: str | None = None,
        unknown: Literal["keep", "drop"] = "keep",
        annotate: bool = False,
    ) -> Any:
        """The rows that stay, as a pyarrow Table. `data` is any Arrow table or batch, such as
        pyarrow's, a Polars DataFrame or a DuckDB relation."""
        import pyarrow

        if unknown not in ("keep", "drop"):
            raise ValueError(f"unknown must be 'keep' or 'drop', not {unknown!r}")
        kept, counts = self._native.apply(data, column, time_column, unknown == "keep", annotate)
        self.counts.update(dict(counts))
        return pyarrow.table(kept)
