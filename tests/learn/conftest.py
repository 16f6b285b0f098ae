import pytest

from course.rehearsal import in_this_process, rehearse

SMALL = '''\
"""Count twice."""

ids = spark.range(0, 10, 1, 2)
print(ids.count())
print(ids.rdd.count())  # fails on serverless: NOT_IMPLEMENTED

# /// lesson
# sides = ["classic", "serverless"]
# puzzle = "Ten *ids*, in `ids`."
# explanation = "{count} read {count.source_rows}."
# lines = { count = "ids.count()", rdd = "ids.rdd" }
#
# [[predict]]
# ask = "How many rows does {count} read?"
# answer = "count.source_rows"
# guesses = [0, 20]
# because = "Nothing is stored."
# tab = "Jobs"
#
# [[predict]]
# ask = "Which side fails on {rdd}?"
# answer = "rdd.fails"
# because = "It uses an RDD."
# tab = "Output"
#
# [[what_if]]
# edit = { "0, 10," = "0, 30," }
# ask = "And now?"
# answer = "count.source_rows"
# guesses = ["{count.before.source_rows}"]
# because = "It was {count.before.source_rows:n}."
# ///
'''


@pytest.fixture(autouse=True)
def progress_file(tmp_path, monkeypatch):
    path = tmp_path / "data" / "progress.json"
    monkeypatch.setattr("course.progress.progress_path", lambda: path)
    return path


@pytest.fixture
def rehearsed(monkeypatch):
    """Rehearses in this process, which is quicker. The plain mode then does so too."""

    def rehearsed(lesson):
        return rehearse(lesson, in_this_process)

    monkeypatch.setattr("course.plain.rehearse", rehearsed)
    return rehearsed


@pytest.fixture
def pack(tmp_path):
    """pack((old, new), ...) writes a folder with one small lesson, changed so, and gives the folder."""

    def pack(*changes, name="01-twice.py"):
        source = SMALL
        for old, new in changes:
            assert old in source
            source = source.replace(old, new)
        path = tmp_path / "pack" / "lessons" / "01-first-steps" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(source.encode())
        return tmp_path / "pack"

    return pack
