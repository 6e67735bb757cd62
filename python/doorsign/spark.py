"""`doorsign filter --annotate` for Spark. Rows and captures meet by origin, so no machine holds all
captures."""

from __future__ import annotations

import math
import os
import warnings
from collections.abc import Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from doorsign import _core

__all__ = ["annotate"]

_RECORD = "url string, seconds long, outcome string, target string, body binary, digest string"
_ADDED = (
    "robots_verdict string, robots_agent string, robots_rule string, robots_line long, "
    "robots_captured timestamp"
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
    rows_per_task: int = 1_000_000,
) -> DataFrame:
    """Every row of `urls`, in no particular order, with the five `robots_` columns.

    `captures` is a WARC file or folder that every executor can read as a local path, or a DataFrame
    with the columns url, status and body, and perhaps location and time. A host with more than
    `rows_per_task` rows is spread over several tasks.
    """
    settings = (_listed(agents), purpose, _listed(uses), dialect, at, ever)
    # A mistake in the arguments is raised here, rather than in every task.
    _core.NativeFilter([], *settings)
    for name in filter(None, [column, time_column]):
        if name not in urls.columns:
            raise ValueError(f"there is no column {name!r}; the columns are {urls.columns}")
    if rows_per_task < 1:
        raise ValueError("rows_per_task must be at least 1")

    rows = _with_origins(urls, column)
    sizes = rows.groupBy(_ORIGIN).count().localCheckpoint()
    total = sizes.agg(F.sum("count")).collect()[0][0] or 0
    tasks = max(urls.sparkSession.sparkContext.defaultParallelism, math.ceil(total / rows_per_task))
    huge = sizes.where(F.col("count") > rows_per_task)
    huge = F.broadcast(huge.select(_ORIGIN, F.ceil(F.col("count") / rows_per_task).alias(_PARTS)))
    parts = F.coalesce(F.col(_PARTS), F.lit(1))
    task = F.pmod(F.xxhash64(_ORIGIN) % tasks + F.col(_PART), F.lit(tasks))

    rows = rows.join(huge, _ORIGIN, "left")
    rows = rows.withColumn(_PART, F.pmod(F.xxhash64(F.col(f"`{column}`")), parts))
    rows = rows.withColumn(_TASK, task).drop(_ORIGIN, _PARTS, _PART)
    records = _records_by_origin(_records(urls.sparkSession, captures), sizes.select(_ORIGIN))
    records = records.join(huge, _ORIGIN, "left")
    records = records.withColumn(_PART, F.explode(F.sequence(F.lit(0), parts - 1)))
    records = records.withColumn(_TASK, task).drop(_ORIGIN, _PARTS, _PART)

    def judge(some_rows: pa.Table, their_records: pa.Table) -> pa.Table:
        native = _core.NativeFilter(their_records, *settings)
        judged, _ = native.apply(some_rows.drop_columns(_TASK), column, time_column, True, True)
        return pa.table(judged)

    added = urls.sparkSession.createDataFrame([], _ADDED).schema
    schema = StructType(urls.schema.fields + added.fields)
    return rows.groupBy(_TASK).cogroup(records.groupBy(_TASK)).applyInArrow(judge, schema)


def _listed(names: Iterable[str]) -> list[str]:
    if isinstance(names, str):
        raise TypeError("give a list of names, not one string")
    return list(names)


def _with_origins(urls: DataFrame, column: str) -> DataFrame:
    def add(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            origins = pa.table(_core.origins(batch.select([column]))).column(0).combine_chunks()
            yield batch.append_column(_ORIGIN, origins.fill_null(""))

    return urls.mapInArrow(add, StructType(list(urls.schema.fields)).add(_ORIGIN, "string"))


def _batches(records: Any) -> list[pa.RecordBatch]:
    """Spark's binary type is Arrow's small one, so a batch of bodies must stay small."""
    table = pa.table(records)
    schema = table.schema.set(4, pa.field("body", pa.binary()))
    return [pa.concat_batches([batch]).cast(schema) for batch in table.to_batches(128)]


def _records(spark: SparkSession, captures: DataFrame | str | os.PathLike[str]) -> DataFrame:
    """Each captured answer, as the engine's status table reads it."""

    def from_tables(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield from _batches(_core.records_of_table(batch))

    def from_warcs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for path in (path for batch in batches for path in batch.column(0).to_pylist()):
            records, damage = _core.records_of_warc(path)
            if damage:
                warnings.warn(f"capture records: {damage}", stacklevel=1)
            yield from _batches(records)

    if isinstance(captures, DataFrame):
        if not {"url", "status", "body"} <= set(captures.columns):
            raise ValueError(f"captures need url, status and body; they have {captures.columns}")
        as_text = captures.withColumn("status", F.col("status").cast("int").cast("string"))
        return as_text.mapInArrow(from_tables, _RECORD).localCheckpoint()
    root = Path(captures).resolve()
    found = root.rglob("*") if root.is_dir() else [root]
    paths = [(str(path),) for path in found if _core.is_warc(str(path))]
    if not paths:
        raise ValueError(f"there is no WARC file at {captures}")
    files = spark.createDataFrame(paths, "path string").repartition(len(paths))
    return files.mapInArrow(from_warcs, _RECORD).localCheckpoint()


def _records_by_origin(records: DataFrame, origins: DataFrame) -> DataFrame:
    """For each origin, the records of its robots.txt and of every URL that this redirects to."""
    wanted = origins.select(_ORIGIN, F.concat(_ORIGIN, F.lit("/robots.txt")).alias("url"))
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
