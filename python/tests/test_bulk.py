"""Arrow, Parquet and Spark, each against the others."""

import multiprocessing
import os
import pickle
import random
import subprocess
import sys
from datetime import datetime, timezone
from decimal import Decimal
from hashlib import sha1

import doorsign
import duckdb
import polars
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from conftest import need

HOSTS = 81


def random_history(host):
    """Up to five captures of either scheme, with walls, outages and redirects among them."""
    pick = random.Random(host)
    for when in pick.sample(range(1, 29), pick.randint(1, 5)):
        scheme, other = pick.choice(["https", "https", "http"]), pick.randrange(28, HOSTS)
        status = pick.choice([200, 200, 200, 301, 301, 403, 404, 503])
        location = f"https://h{other}.example/robots.txt" if status == 301 else None
        texts = ["<html></html>", *(f"User-agent: *\nDisallow: /{digit}\n" for digit in "12")]
        body = pick.choice(texts) if status == 200 else ""
        yield f"{scheme}://h{host}.example/robots.txt", status, location, body, when


def capture(host):
    """URL, status, location, body and day. Sites block, fail, redirect or are missing."""
    robots = f"https://h{host}.example/robots.txt"
    blocking = f"User-agent: {'GPTBot' if host % 2 else '*'}\nDisallow: /{host % 3}\n"
    return [
        [(robots, 200, None, blocking, 1), (robots, 404, None, "", 20)],
        [(robots, 200, None, blocking, 5)],
        [(robots, 503, None, "", 5)],
        [(robots, 301, f"https://h{host - 2}.example/robots.txt", "", 5)],
        [(robots, 301, "/a", "", 5), (robots[:-10] + "a", 200, None, blocking, 5)],
        [(robots, 301, "/gone", "", 5)],
        [],
    ][host % 7]


CAPTURES = [
    one for host in range(HOSTS) for one in (capture if host < 28 else random_history)(host)
]


def day(number):
    return datetime(2024, 5, number, tzinfo=timezone.utc)


@pytest.fixture(scope="module")
def warcs(tmp_path_factory):
    folder, stored = tmp_path_factory.mktemp("warcs"), set()
    for number, (url, status, location, body, when) in enumerate(CAPTURES):
        # As in a deduplicated archive, each body is stored once.
        kind, kept = ("revisit", "") if body and body in stored else ("response", body)
        stored.add(body)
        block = f"HTTP/1.1 {status} -\r\nLocation: {location or ''}\r\n\r\n{kept}"
        head = f"WARC-Type: {kind}\r\nWARC-Target-URI: {url}\r\nWARC-Date: {day(when).isoformat()}"
        head += f"\r\nWARC-Payload-Digest: sha1:{sha1(body.encode()).hexdigest()}"
        with (folder / f"{number % 3}.warc").open("a", newline="") as file:
            file.write(f"WARC/1.0\r\n{head}\r\nContent-Length: {len(block)}\r\n\r\n{block}\r\n\r\n")
    return folder


@pytest.fixture(scope="module")
def table():
    # Half of the rows are on one host.
    urls = [f"https://H{row % HOSTS if row % 2 else 1}.example/{row}" for row in range(3000)]
    urls[7:10] = [None, "no url", "https://h4.example/1"]
    urls[100:200] = [f"https://h{row % HOSTS}.example/{row % 3}" for row in range(100)]
    seen = [day(1 + row % 28) for row in range(3000)]
    return pa.table({"id": range(3000), "url": urls, "seen": seen})


@pytest.fixture(scope="module")
def index(tmp_path_factory, warcs):
    path = tmp_path_factory.mktemp("index") / "robots.index"
    subprocess.run([sys.executable, "-m", "doorsign", "index", warcs, "-o", path], check=True)
    return path


def filtered(source, warcs, *flags):
    """The path of `source`'s rows, filtered into a file or folder beside it."""
    target = source.with_name(f"out{len(flags)}{source.suffix}")
    command = [sys.executable, "-m", "doorsign", "filter", source, "-o", target, "--robots", warcs]
    subprocess.run([*command, "--agent", "GPTBot", *flags], check=True)
    return str(target)


def test_parquet_keeps_its_types_and_equals_arrow(tmp_path, warcs, table):
    table = table.append_column("tags", pa.array([[{"a": 1}], None] * 1500))
    table = table.append_column("price", pa.array([Decimal("1.10")] * 3000))
    table = table.set_column(1, "url", table["url"].dictionary_encode())
    pq.write_table(table, tmp_path / "in.parquet", row_group_size=300, compression="zstd")
    for annotate in [False, True]:
        flags = ["--time-column", "seen"] + ["--annotate"] * annotate
        written = pq.read_table(filtered(tmp_path / "in.parquet", warcs, *flags))
        robots = doorsign.Filter(warcs, ["GPTBot"])
        in_memory = robots.apply(table, time_column="seen", annotate=annotate)
        assert written.to_pylist() == in_memory.to_pylist()
        assert written.schema.types[:5] == pq.read_schema(tmp_path / "in.parquet").types
        assert robots.counts.total() == 3000 and min(robots.counts.values()) > 0
        assert len(written) == (3000 if annotate else robots.counts["allow"])


@pytest.mark.parametrize("codec", ["brotli", "gzip", "lz4", "uncompressed"])
def test_parquet_from_duckdb_keeps_types_that_arrow_would_change(tmp_path, warcs, codec):
    source = tmp_path / "in.parquet"
    columns = """'https://h1.example/' AS url, uuid() AS id, [uuid()] AS ids, '{}'::JSON AS meta,
        INTERVAL '14 months 3 days' AS age, TIMETZ '12:00:00+00' AS noon,
        -1.5::DECIMAL(20, 2) AS price, 1.5::DECIMAL(9, 2) AS tax,
        MAP {'a': {'b': [1, NULL]}} AS nested, {'a': 1}::VARIANT AS any"""
    options = f"COMPRESSION {codec}, KV_METADATA {{licence: 'CC0'}}"
    duckdb.sql(f"COPY (SELECT {columns} FROM range(3)) TO '{source}' ({options})")

    def seen(path):
        rows = duckdb.sql(f"FROM '{path}'")
        notes = duckdb.sql(f"SELECT key, value FROM parquet_kv_metadata('{path}')")
        return rows.types, rows.select("COLUMNS(*)::VARCHAR").fetchall(), notes.fetchall()

    assert seen(filtered(source, warcs)) == seen(source)


def test_polars_and_duckdb_give_the_same_rows(warcs, table):
    robots, urls = doorsign.Filter(warcs, purpose="ai-training"), table.select(["id", "url"])
    kept = [
        robots.apply(data, unknown="drop")["id"].to_pylist()
        for data in [urls, polars.from_arrow(urls), duckdb.from_arrow(urls)]
    ]
    assert kept[0] == kept[1] == kept[2] and 0 < len(kept[0]) < 3000
    with pytest.raises(ValueError, match='"id", "url"'):
        robots.apply(urls, column="link")
    with pytest.raises(TypeError, match="Arrow"):
        robots.apply(["https://h1.example/"])


def test_a_null_typed_column_passes_and_nested_ones_are_found(tmp_path, warcs):
    robots, urls = (
        doorsign.Filter(warcs, ["GPTBot"]),
        ["https://h1.example/1", "https://h1.example/"],
    )
    frame = polars.DataFrame({"url": urls, "nothing": [None, None]})
    assert robots.apply(frame).to_pylist() == [{"url": urls[1], "nothing": None}]

    structs = [{"b": {"url": url}} for url in urls] + [{"b": None}, None]
    maps = pa.array(
        [[("url", url)] for url in urls] + [[], None], pa.map_(pa.string(), pa.string())
    )
    pq.write_table(pa.table({"a": structs, "m": maps}), tmp_path / "in.parquet")
    for column in ["a.b.url", "m.url"]:
        out = pq.read_table(
            filtered(tmp_path / "in.parquet", warcs, "--annotate", "--column", column)
        )
        assert out["robots_verdict"].to_pylist() == ["disallow", "allow", "invalid", "invalid"]
        assert out["a"].to_pylist() == structs
    with pytest.warns(UserWarning, match="other of http and https"):
        assert robots.keeps(pa.array(["http://h1.example/"])) == [False]


@pytest.mark.parametrize("source", ["warcs", "index"])
def test_a_filter_works_in_a_forked_child_and_after_pickling(request, table, source):
    robots = doorsign.Filter(request.getfixturevalue(source), iter(["GPTBot"]))
    urls = table["url"].to_pylist()
    mask = robots.keeps(urls)
    assert sum(mask) == len(robots.apply(table)) < len(urls)
    child = multiprocessing.get_context("fork").Process(
        target=lambda: sys.exit(robots.keeps(urls) != mask), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0
    assert pickle.loads(pickle.dumps(robots)).keeps(urls) == mask


def test_a_pickle_is_refused_once_its_captures_have_changed(tmp_path):
    (tmp_path / "a.example.txt").write_text("User-agent: *\nDisallow: /\n")
    pickled = pickle.dumps(doorsign.Filter(tmp_path, ["GPTBot"]))
    (tmp_path / "a.example.txt").write_text("")
    with pytest.raises(ValueError, match="changed"):
        pickle.loads(pickled)


@pytest.fixture(scope="module")
def spark():
    need("java")
    from pyspark.sql import SparkSession

    loopback = "127.0.0.1"
    os.environ.update(
        SPARK_LOCAL_IP=loopback, SPARK_LOCAL_HOSTNAME=loopback, PYSPARK_PYTHON=sys.executable
    )
    settings = {
        "spark.driver.host": loopback,
        "spark.driver.bindAddress": loopback,
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": "4",
    }
    session = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
    session = session.getOrCreate()
    yield session
    session.stop()


@pytest.mark.parametrize(
    ("source", "zone", "large_types"),
    [("index", "Asia/Shanghai", True), ("warcs", "+02:00", True), ("dataframe", None, False)],
)
def test_spark_equals_one_machine_row_for_row(
    spark, request, warcs, index, table, source, zone, large_types
):
    import doorsign.spark

    for name, value in [
        ("session.timeZone", zone),
        ("execution.arrow.useLargeVarTypes", large_types),
    ]:
        if value:
            spark.conf.set(f"spark.sql.{name}", value)
            request.addfinalizer(lambda name=name: spark.conf.unset(f"spark.sql.{name}"))

    rows = [(*fields, day(when)) for *fields, when in CAPTURES]
    columns = "url string, status int, location string, body string, time timestamp"
    captures = {"index": index, "warcs": warcs}.get(source) or spark.createDataFrame(rows, columns)
    options = {"time_column": "seen"} if source != "dataframe" else {}
    options |= {"evidence": True, "prefix": "then_"}
    urls = spark.createDataFrame(table)
    spread = doorsign.spark.annotate(urls, captures, ["GPTBot"], rows_per_task=400, **options)
    alone = doorsign.Filter(warcs, ["GPTBot"]).apply(table, annotate=True, **options)
    assert spread.toArrow().sort_by("id").to_pylist() == alone.to_pylist()


def test_spark_reads_its_own_parquet_after_filtering(spark, tmp_path, warcs):
    rows = spark.sql("""SELECT 'https://h1.example/' AS url, TIMESTAMP '9999-12-31' AS until,
        array(TIMESTAMP '2024-05-01 12:00:00.123456') AS seen,
        CAST(-1.5 AS DECIMAL(30, 2)) price""")
    source = tmp_path / "in"
    rows.write.parquet(str(source))
    assert pq.ParquetFile(next(source.glob("*.parquet"))).schema[1].physical_type == "INT96"
    plain, annotated = (
        spark.read.parquet(filtered(source, warcs, *flags)) for flags in [[], ["--annotate"]]
    )
    assert plain.dtypes == rows.dtypes and plain.toArrow().to_pylist() == rows.toArrow().to_pylist()
    assert annotated.select("robots_verdict").first()[0] == "allow"


@pytest.mark.parametrize(
    ("name", "why"),
    [("ai-training", "purpose"), ("GPTBot,CCBot", "one robot"), ("Googlbot", "but Googlebot is")],
)
def test_what_is_no_robots_name_gets_a_warning(tmp_path, name, why):
    (tmp_path / "a.example.txt").write_text("")
    with pytest.warns(UserWarning, match=why):
        doorsign.Filter(tmp_path, [name])
    with pytest.warns(UserWarning, match=why):
        doorsign.diff("", "", agents=[name])


def test_each_row_of_parquet_is_either_kept_or_rejected(tmp_path):
    (tmp_path / "sites").mkdir()
    (tmp_path / "sites/a.example.txt").write_text("User-agent: *\nDisallow: /no")
    urls = ["https://a.example/yes", "https://a.example/no", "https://b.example/"]
    pq.write_table(pa.table({"url": urls}), tmp_path / "in.parquet")
    line = "filter in.parquet --robots sites --agent Bot -o kept.parquet --rejected out.parquet"
    subprocess.run([sys.executable, "-m", "doorsign", *line.split()], cwd=tmp_path, check=True)
    assert pq.read_table(tmp_path / "kept.parquet").to_pydict() == {"url": urls[:1]}
    rejected = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert (rejected["url"], rejected["robots_verdict"]) == (urls[1:], ["disallow", "unknown"])
