"""Only writes under the run's scratch folder reach the disk."""

import os
import socket

import pytest

from simulator.catalog.store import FileStore, resolve
from simulator.options import Options


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.fixture
def data(tmp_path, monkeypatch):
    """A working directory with the user's files, which must be as they were when the test ends."""
    (tmp_path / "home/in/day=1").mkdir(parents=True)
    (tmp_path / "home/in/day=1/a.csv").write_text("1\n2\n")
    (tmp_path / "home/notes.txt").write_text("keep")
    monkeypatch.chdir(tmp_path / "home")
    before = snapshot(tmp_path / "home")
    yield tmp_path / "home"
    assert snapshot(tmp_path / "home") == before


@pytest.fixture
def store(tmp_path, data):
    (tmp_path / "scratch").mkdir()
    return FileStore(
        tmp_path / "scratch", Options(mounts={"s3://lake/raw": "in", str(tmp_path / "scratch/m"): "in"})
    )


def printed(run):
    assert [step.error for step in run.steps if step.error] == []
    return "".join(step.stdout for step in run.steps).split()


@pytest.mark.parametrize("path", ["in", "in/day=1", ".", "file://{home}/in", "dbfs:{home}/in", "new/deep"])
@pytest.mark.parametrize("format", ["parquet", "csv", "delta"])
def test_overwrite_is_seen_by_spark_and_not_by_the_disk(simulate, data, path, format):
    script = f"""
        path = {path.format(home=data)!r}
        spark.range(5).write.format({format!r}).mode("overwrite").save(path)
        print(spark.read.format({format!r}).load(path).count())
    """
    assert printed(simulate(script)) == ["5"]


def test_append_adds_to_the_real_files_and_each_run_starts_afresh(simulate, data):
    script = """
        spark.sql("SELECT 3 n, 1 day").write.partitionBy("day").mode("append").csv("in")
        print(spark.read.csv("in").count())
    """
    assert printed(simulate(script)) == printed(simulate(script)) == ["3"]


def test_tables_and_streams_leave_nothing_behind(simulate, data):
    script = """
        spark.range(3).write.saveAsTable("managed")
        spark.range(3).write.option("path", "in").mode("overwrite").saveAsTable("external")
        stream = spark.readStream.table("managed").writeStream.trigger(availableNow=True)
        stream.start("out", "json", checkpointLocation="progress").awaitTermination()
        spark.sql("DROP TABLE managed")
        print(spark.table("external").count(), spark.read.json("out").count())
    """
    assert printed(simulate(script)) == ["3", "3"]


def test_writes_under_the_scratch_folder_are_real_and_then_removed(simulate, data):
    script = """
        import glob, tempfile
        folder = tempfile.mkdtemp()
        spark.range(0, 4, 1, 2).write.csv(folder + "/out")
        print(*(open(part).read() for part in sorted(glob.glob(folder + "/out/part-*"))))
    """
    assert printed(simulate(script)) == ["0", "1", "2", "3"]


@pytest.mark.parametrize("scheme", ["s3a", "http", "https", "abfss", "gs", "hdfs"])
def test_a_url_is_never_opened(simulate, data, scheme):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"{scheme}://127.0.0.1:{server.getsockname()[1]}/orders"
        script = f"""
            spark.read.parquet({url!r})
            spark.range(2).write.parquet({url!r})
            print(spark.read.parquet({url!r}).count())
        """
        missing, _, read = simulate(script, keep_going=True).steps[:3]
        assert (missing.error.condition, read.stdout) == ("PATH_NOT_FOUND", "2\n")
        assert f"--mount {url}=DIR" in missing.error.hint
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_mount_is_read_and_never_written(store, tmp_path):
    for mount in ("s3://lake/raw", f"{tmp_path}/scratch/m"):
        assert store.read(f"{mount}/day=1/a.csv") == b"1\n2\n"
        store.write(f"{mount}/day=1/a.csv", b"3")
        assert store.read(f"{mount}/day=1/a.csv") == b"3"
        assert store.delete(mount)
        assert not store.exists(f"{mount}/day=1")


def test_links_and_dots_do_not_lead_out_of_the_scratch_folder(store, data):
    scratch = store.scratch
    (scratch / "soft").symlink_to(data / "in")
    os.link(data / "notes.txt", scratch / "hard")
    for path in ("soft/day=1/a.csv", "hard", "../home/notes.txt"):
        store.write(f"{scratch}/{path}", b"new")
        assert store.read(f"{scratch}/{path}") == b"new"
    assert store.delete(f"{scratch}/soft/day=1")
    (scratch / "folder").mkdir()
    (scratch / "folder/soft").symlink_to(data / "in")
    assert store.delete(f"{scratch}/folder")
    assert not (scratch / "folder").exists()


def test_a_deleted_folder_stays_empty_when_it_is_made_again(store):
    store.delete("in")
    store.write("in/b.csv", b"")
    assert [entry.name for entry in store.list_folder("in")] == ["b.csv"]
    assert resolve("in") in store.changes()
