"""Filtering Arrow tables by what sites allowed."""

from __future__ import annotations

import json
import os
import warnings
from collections import Counter
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any, Literal

from doorsign import _core

Path = str | os.PathLike[str]


class Filter:
    """Judges tables of URLs by captured robots.txt files, as `doorsign filter` does.

    `robots` is a folder of HOST.txt, a WARC file, a folder of those, a list of any, or an index.
    A forked child can go on using it. A pickle holds the paths and the settings, not the captures.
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
        max_age: timedelta | None = None,
    ) -> None:
        paths = [robots] if isinstance(robots, str | os.PathLike) else list(robots)
        self._paths = [os.path.abspath(path) for path in paths]
        self._settings = (_kept(agents), purpose, _kept(uses), dialect, at, ever, max_age)
        self._native = _core.NativeFilter(self._paths, *self._settings)
        self.counts: Counter[str] = Counter()
        """How many rows have had each verdict so far, in this process."""
        if self._native.damage:
            warnings.warn(f"capture records: {self._native.damage}", stacklevel=2)

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_native"}
        return {**state, "format": 1, "fingerprint": self._native.fingerprint}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if state.pop("format") != 1:
            raise ValueError("this Filter was pickled by a newer doorsign")
        fingerprint = state.pop("fingerprint")
        vars(self).update(state)
        self._native = _core.NativeFilter(self._paths, *self._settings)
        # The rest names the crawlers of a purpose, which a newer doorsign may know more of.
        if json.loads(self._native.fingerprint)["captures"] != json.loads(fingerprint)["captures"]:
            raise ValueError(f"the captures have changed since they were pickled: {self._paths}")

    def apply(
        self,
        data: Any,
        *,
        column: str = "url",
        time_column: str | None = None,
        unknown: Literal["keep", "drop"] = "drop",
        annotate: bool = False,
        evidence: bool = False,
        prefix: str = "robots_",
    ) -> Any:
        """The rows that stay, as a pyarrow Table. `data` is any Arrow table or batch, such as
        pyarrow's, a Polars DataFrame or a DuckDB relation."""
        import pyarrow

        if unknown not in ("keep", "drop"):
            raise ValueError(f"unknown must be 'keep' or 'drop', not {unknown!r}")
        if evidence and not annotate:
            raise ValueError("evidence needs annotate=True")
        if hasattr(data, "__arrow_c_stream__"):
            # Polars gives a column of nulls a buffer, which pyarrow forgives and arrow-rs does not.
            data = pyarrow.RecordBatchReader.from_stream(data)
        added = (evidence, prefix) if annotate else None
        kept, counts, doubt = self._native.apply(
            data, column, time_column, unknown == "keep", added
        )
        self.counts.update(dict(counts))
        if doubt:
            warnings.warn(doubt, stacklevel=2)
        return pyarrow.table(kept)

    def keeps(
        self,
        urls: Iterable[str | None],
        times: Iterable[Any] | None = None,
        *,
        unknown: Literal["keep", "drop"] = "drop",
    ) -> list[bool]:
        """Whether each URL's row stays, for tools that ask for a mask."""
        import pyarrow

        if isinstance(urls, str):
            raise TypeError("give a list of URLs, not one string")
        is_arrow = isinstance(urls, pyarrow.Array | pyarrow.ChunkedArray)
        listed: Any = urls if is_arrow else pyarrow.array(urls, pyarrow.large_string())
        columns = {"url": listed, "row": range(len(listed))}
        if times is not None:
            columns["time"] = (
                times if isinstance(times, pyarrow.ChunkedArray) else pyarrow.array(times)
            )
        time_column = None if times is None else "time"
        kept = self.apply(pyarrow.table(columns), time_column=time_column, unknown=unknown)
        rows = set(kept["row"].to_pylist())
        return [row in rows for row in range(len(listed))]


def _kept(names: Iterable[str]) -> Iterable[str]:
    """As a list, which can be read again. One string is left for the engine to refuse."""
    return names if isinstance(names, str) else list(names)
