import pytest

from visualize.tabs.index import TABS


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["small", "large"])
def test_every_tab(drive, tour, golden, size):
    @drive(tour, size)
    async def _(user):
        screens = []
        for line, tabs in ((13, "123"), (17, "456"), (21, "78")):
            user.app.replay.go(user.app.replay.alignment.position_of(line))
            for tab in tabs:
                await user.press(tab)
                screens.append(user.screen)
        assert len(screens) == len(TABS)
        await user.press("question_mark")
        golden(f"screens_{size[0]}x{size[1]}", "\n\n".join([*screens, user.screen]))


def test_steps_skip_quiet_lines_and_end_at_the_verdict(drive, tour):
    @drive(tour)
    async def _(user):
        assert user.line == 10
        await user.press("right", "right")
        assert user.line == 13
        await user.press("left")
        assert user.line == 11
        await user.press("4", "end", "right")
        assert "Source rows read" in user.screen
        await user.press("left")
        assert (user.line, user.app.replay.tab) == (22, "Storage")


def test_events_fill_the_cache_block_by_block_and_rewind(drive, tour):
    @drive(tour)
    async def _(user):
        await user.press("4", "right")
        replay = user.app.replay
        filled = []
        while replay.cursor.beat != 1:
            filled.append(replay.scenes[0].storage[0].cached_partitions)
            await user.pilot.press("comma")
        assert filled == sorted(filled, reverse=True)
        assert set(filled) == set(range(7))
        await user.press("full_stop")
        assert "event 2/" in user.screen


def test_a_pinned_step_stays_while_the_other_side_moves(drive, tour):
    @drive(tour)
    async def _(user):
        await user.press("right", "p", "right")
        assert "classic · line 11 · pinned" in user.screen
        assert "classic · line 13" in user.screen
        await user.press("s")
        assert "serverless · line 13" in user.screen
        await user.press("p")
        assert "pinned" not in user.screen


def test_plan_views_selection_and_folding(drive, tour):
    @drive(tour, (200, 70))
    async def _(user):
        await user.press("right", "right")
        assert "cached plan, not run" in user.screen
        await user.press("c")
        assert "cached plan, not run" not in user.screen
        await user.click("InMemoryTableScan")
        assert "Reads a cache." in user.screen
        await user.press("down")
        assert "Reads a cache." not in user.screen
        for title in (
            "AQE's initial plan",
            "Physical plan",
            "Optimized logical plan",
            "Analyzed logical plan",
        ):
            await user.press("v")
            assert title in user.screen


def test_mouse_differences_play_and_theme(drive, tour, monkeypatch):
    monkeypatch.setattr("visualize.widgets.replay.STEP_SECONDS", 0.01)
    monkeypatch.setattr("visualize.widgets.replay.EVENT_SECONDS", 0.01)

    @drive(tour)
    async def _(user):
        await user.click("Executors")
        assert user.app.replay.tab == "Executors"
        await user.click("print(orders.count())")
        assert user.line == 11
        await user.press("end", "D")
        assert user.line == 21  # The last line prints the same on both sides.
        await user.press("t", "home", "space")
        await user.sees("Source rows read")
        assert not user.app.replay.timeline.playing
        assert not user.app.current_theme.dark


def test_export_asks_before_it_overwrites(drive, tour, tmp_path):
    taken = tmp_path / "t.dot"
    taken.write_text("mine")

    @drive(tour)
    async def _(user):
        await user.press("right", "x", *"t.dot", "enter")
        assert "exists" in user.screen
        assert taken.read_text() == "mine"
        await user.press("enter")
        await user.sees("Wrote t.dot")
        assert "InMemoryTableScan" in taken.read_text(encoding="utf-8")
        await user.press("m")
        await user.sees("saved trace")


def test_a_long_script_is_coloured_before_its_end_is_shown(drive, compare):
    @drive(compare("".join(f"print('row {number}')\n" for number in range(1, 91)), modes=["classic"]))
    async def _(user):
        listing = user.app.replay.scripts[0].listing
        await user.until(lambda: len(listing._lines) > listing.length)
        await user.press("end")
        assert "print('row 90')" in user.screen
