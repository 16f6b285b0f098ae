import json

import pytest

from course.progress import Progress, Score


def test_two_terminals_and_two_courses(tmp_path, progress_file):
    one, other, pack = Progress(pytest.fail), Progress(pytest.fail), Progress(pytest.fail, tmp_path)
    one.record("laziness", Score(1, 3))
    other.record("eviction", Score(3, 3))
    pack.record("laziness", Score(2, 2))
    assert Progress(pytest.fail).scores == {"laziness": Score(1, 3), "eviction": Score(3, 3)}

    one.forget()
    assert Progress(pytest.fail).scores == {}
    assert Progress(pytest.fail, tmp_path).scores == {"laziness": Score(2, 2)}
    assert json.loads(progress_file.read_text())["version"] == 1


@pytest.mark.parametrize(
    "damage",
    [b"", b'{"version": 1, "cour', b"\xff\x00", b"[]", b'{"version": 1, "courses": {"built-in": 3}}'],
)
def test_a_damaged_file_is_kept_aside(progress_file, damage):
    progress_file.parent.mkdir()
    for number in (1, 2):
        progress_file.write_bytes(damage)
        told, aside = [], progress_file.with_name(f"progress.damaged-{number}.json")
        Progress(told.append).record("laziness", Score(1, 3))
        assert len(told) == 1
        assert str(aside) in told[0]
        assert aside.read_bytes() == damage
    assert Progress(pytest.fail).scores == {"laziness": Score(1, 3)}


def test_a_newer_file_is_left_alone(progress_file):
    progress_file.parent.mkdir()
    progress_file.write_text('{"version": 2}')
    told = []
    Progress(told.append).record("laziness", Score(1, 3))
    assert "could not be saved: a newer cachelab wrote it" in told[-1]
    assert progress_file.read_text() == '{"version": 2}'


def test_a_failed_write_keeps_the_old_file(progress_file, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    told = []
    progress = Progress(told.append)
    progress.record("laziness", Score(1, 3))
    monkeypatch.setattr("os.fsync", full)
    progress.record("eviction", Score(3, 3))
    assert "No space left on device" in told[0]
    assert list(progress_file.parent.iterdir()) == [progress_file]
    assert list(Progress(pytest.fail).scores) == ["laziness"]
