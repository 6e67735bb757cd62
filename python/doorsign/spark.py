"""`doorsign filter --annotate` for Spark. Each executor opens an index in place. Other captures
meet the rows by origin, so that no machine holds them all."""

from __future__ import annotations

import functools
import math
import os
import warnings
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType

from doorsign import _core

__all__ = ["annotate"]

_RECORD = (
    "url string, seconds long, outcome string, target string, body binary, digest string, "
    "id binary, status long"
)
_ORIGIN, _PARTS, _PART, _TASK = (f"_robots_{name}" for name in ("origin", "parts", "part", "task"))


def annotate(
    urls: DataFrame,
    captures: DataFrame | str | os.PathLike[str],
    agents: Iterable[str] = (),
    *,
    column: str = "url",
    time_column: str | None = None,
    purpose: str | None = None,
    uses: Iterable[str] = (),
    dialect: str = "standard",
    at: datetime | None = None,
    ever: bool = False,
    max_age: timedelta | None = None,
    evidence: bool = False,
    prefix: str = "robots_",
    rows_per_task: int = 1_000_000,
) -> DataFrame:
    """Every row of `urls`, in no particular order, with the `robots_` columns.

    `captures` is an index, a WARC file or a folder that every executor can read as a local path, or
    a DataFrame with the columns url, status and body, and perhaps location and time. Without an
    index, a host with more than `rows_per_task` rows is spread over several tasks.
    """
    settings = (_listed(agents), purpose, _listed(uses), dialect, at, ever, max_age)
    if rows_per_task < 1:
        raise ValueError("rows_per_task must be at least 1")
    spark, job = urls.sparkSession, (column, time_column, True, (evidence, prefix))
    read = _outermost(urls, [column, time_column])
    # A mistake in the arguments is raised here, rather than in every task.
    no_rows = to_arrow_schema(urls.schema, timezone="UTC").empty_table()
    sample = pa.table(_core.NativeFilter([], *settings).apply(no_rows, *job)[0])
    added = from_arrow_schema(sample.select(range(len(urls.columns), sample.num_columns)).schema)
    schema = StructType(urls.schema.fields + added.fields)
    arrow_schema = _arrow_schema(spark, schema)

    def judged(native: _core.NativeFilter, rows: pa.Table) -> pa.Table:
        found = pa.table(native.apply(rows.select(read), *job)[0])
        columns = rows.columns + found.columns[len(read) :]
        return pa.table(columns, names=schema.names).cast(arrow_schema)

    if not isinstance(captures, DataFrame) and _core.is_index(os.fspath(captures)):
        path = os.path.abspath(captures)
        fingerprint = _core.NativeFilter([path], *settings).fingerprint

        def by_index(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            native = _opened(path, fingerprint, settings)
            for batch in batches:
                yield from judged(native, pa.table(batch)).to_batches()

        return urls.mapInArrow(by_index, schema)

    rows = _with_origins(urls, column, read)
    sizes = rows.groupBy(_ORIGIN).count().localCheckpoint()
    total = sizes.agg(F.sum("count")).collect()[0][0] or 0
    tasks = max(urls.sparkSession.sparkContext.defaultParallelism, math.ceil(total / rows_per_task))
    huge = sizes.where(F.col("count") > rows_per_task)
    huge = F.broadcast(huge.select(_ORIGIN, F.ceil(F.col("count") / rows_per_task).alias(_PARTS)))
    parts = F.coalesce(F.col(_PARTS), F.lit(1))
    task = F.pmod(F.xxhash64(_ORIGIN) % tasks + F.col(_PART), F.lit(tasks))

    url = F.col(f"`{column}`" if column in urls.columns else column)
    rows = rows.join(huge, _ORIGIN, "left")
    rows = rows.withColumn(_PART, F.pmod(F.xxhash64(url), parts))
    rows = rows.withColumn(_TASK, task).drop(_ORIGIN, _PARTS, _PART)
    records = _records_by_origin(_records(urls.sparkSession, captures), sizes.select(_ORIGIN))
    records = records.join(huge, _ORIGIN, "left")
    records = records.withColumn(_PART, F.explode(F.sequence(F.lit(0), parts - 1)))
    records = records.withColumn(_TASK, task).drop(_ORIGIN, _PARTS, _PART)

    def judge(some_rows: pa.Table, their_records: pa.Table) -> pa.Table:
        return judged(_core.NativeFilter(their_records, *settings), some_rows.drop_columns(_TASK))

    return rows.groupBy(_TASK).cogroup(records.groupBy(_TASK)).applyInArrow(judge, schema)


@functools.lru_cache(maxsize=1)
def _opened(path: str, fingerprint: str, settings: tuple[Any, ...]) -> _core.NativeFilter:
    """A worker keeps its compiled rules from one task to the next."""
    native = _core.NativeFilter([path], *settings)
    if native.fingerprint != fingerprint:
        raise ValueError(f"{path} is not the index that the driver opened")
    return native


def _listed(names: Iterable[str]) -> tuple[str, ...]:
    if isinstance(names, str):
        raise TypeError("give a list of names, not one string")
    return tuple(names)


def _outermost(urls: DataFrame, paths: Iterable[str | None]) -> list[str]:
    """The columns in which paths such as `metadata.url` may start."""
    starts = [f"{path.strip().lower()}." for path in paths if path]
    return [
        name
        for name in urls.columns
        if any(start.startswith(f"{name.strip().lower()}.") for start in starts)
    ]


def _arrow_schema(spark: SparkSession, schema: StructType) -> pa.Schema:
    """What Spark wants back, which is in UTC whatever the session's zone."""
    is_large = spark.conf.get("spark.sql.execution.arrow.useLargeVarTypes", "false") or ""
    return to_arrow_schema(schema, timezone="UTC", prefers_large_types=is_large.lower() == "true")


def _with_origins(urls: DataFrame, column: str, read: list[str]) -> DataFrame:
    schema = StructType(list(urls.schema.fields)).add(_ORIGIN, "string")
    arrow_schema = _arrow_schema(urls.sparkSession, schema)

    def add(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            origins = pa.table(_core.origins(batch.select(read), column)).column(0).combine_chunks()
            yield batch.append_column(_ORIGIN, origins.fill_null("")).cast(arrow_schema)

    return urls.mapInArrow(add, schema)


def _batches(records: Any, schema: pa.Schema) -> list[pa.RecordBatch]:
    """Spark's binary type may be Arrow's small one, so a batch of bodies must stay small."""
    return [pa.concat_batches([batch]).cast(schema) for batch in pa.table(records).to_batches(128)]


def _records(spark: SparkSession, captures: DataFrame | str | os.PathLike[str]) -> DataFrame:
    """Each captured answer, as the engine's status table reads it."""
    schema = _arrow_schema(spark, spark.createDataFrame([], _RECORD).schema)

    def from_tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from _batches(_core.records_of_table(batch), schema)

    def from_warcs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for path in (path for batch in batches for path in batch.column(0).to_pylist()):
            records, damage = _core.records_of_warc(path)
            if damage:
                warnings.warn(f"capture records: {damage}", stacklevel=1)
            yield from _batches(records, schema)

    if isinstance(captures, DataFrame):
        if not {"url", "status", "body"} <= set(captures.columns):
            raise ValueError(f"captures need url, status and body; they have {captures.columns}")
        as_text = captures.withColumn("status", F.col("status").cast("int").cast("string"))
        return as_text.mapInArrow(from_tables, _RECORD).localCheckpoint()
    root = Path(captures).resolve()
    found = root.rglob("*") if root.is_dir() else [root]
    paths = [(str(path),) for path in found if _core.is_warc(str(path))]
    if not paths:
        raise ValueError(f"there is no WARC file or index at {captures}")
    files = spark.createDataFrame(paths, "path string").repartition(len(paths))
    return files.mapInArrow(from_warcs, _RECORD).localCheckpoint()


def _records_by_origin(records: DataFrame, origins: DataFrame) -> DataFrame:
    """For each origin, its robots.txt records over both schemes, and where they redirect."""
    # What was fetched with a password has a key of its own.
    place = F.regexp_replace(_ORIGIN, "^https?", "")
    keys = [F.concat(F.lit(start), place, F.lit("/robots.txt")) for start in ("http", "https")]
    keys.append(F.concat(F.lit("signed-in:"), _ORIGIN, F.lit("/robots.txt")))
    wanted = origins.select(_ORIGIN, F.explode(F.array(*keys)).alias("url"))
    # So does what a page or a tdmrep.json says of a use.
    terms = records.select(F.regexp_extract("url", "^terms:([^ ]*) ", 1).alias(_ORIGIN), "url")
    wanted = wanted.union(
        terms.where(F.col(_ORIGIN) != "").join(origins, _ORIGIN, "semi").distinct()
    )
    redirects = records.where(F.col("target").isNotNull()).select("url", "target").distinct()
    newest = wanted
    for _ in range(_core.MOST_REDIRECTS):
        onward = newest.join(redirects, "url").select(_ORIGIN, F.col("target").alias("url"))
        newest = onward.subtract(wanted).localCheckpoint()
        if newest.isEmpty():
            break
        wanted = wanted.union(newest)
    # A revisit record leads to a digest, under which any one copy of the body will do.
    bodies = records.join(redirects.select(F.col("target").alias("digest")), "digest", "semi")
    bodies = bodies.dropDuplicates(["digest"]).withColumn("url", F.col("digest"))
    return wanted.join(records.unionByName(bodies), "url")
