"""On Spark Connect, `df["a"]` is looked up inside that DataFrame's part of the plan, and late."""

import pytest

from simulator.errors import AnalysisException


@pytest.fixture
def staff(serverless):
    return serverless.createDataFrame(
        [(1, "Ana", None), (2, "Bo", 1), (3, "Cy", 2)], "id int, name string, boss int"
    )


def condition_of(frame):
    with pytest.raises(AnalysisException) as raised:
        frame.collect()
    return raised.value.getCondition()


def test_each_side_of_a_self_join_is_told_apart(staff):
    bosses = staff.filter("id < 3")
    pairs = staff.join(bosses, staff.boss == bosses.id).select(staff.name, bosses.name)
    assert sorted(pairs.collect()) == [("Bo", "Ana"), ("Cy", "Bo")]


def test_star_and_drop_pick_one_side(staff):
    bosses = staff.filter("id = 1")
    joined = staff.join(bosses, staff.boss == bosses.id)
    assert joined.select(bosses["*"]).collect() == [(1, "Ana", None)]
    assert joined.drop(bosses.id, staff.name).collect() == [(2, 1, "Ana", None)]


def test_a_frame_joined_with_itself_is_ambiguous(staff):
    assert condition_of(staff.join(staff, staff.boss == staff.id)) == "AMBIGUOUS_COLUMN_REFERENCE"


def test_the_key_that_a_using_join_hides_is_found(staff):
    bosses = staff.filter("id = 1")
    assert staff.join(bosses, "id", "left").filter(bosses.id.isNull()).count() == 2


def test_a_filter_finds_a_dropped_column_and_a_select_does_not(staff):
    assert staff.select("name").filter(staff.id == 2).collect() == [("Bo",)]
    assert condition_of(staff.select("name").select(staff.id)) == "CANNOT_RESOLVE_DATAFRAME_COLUMN"


@pytest.mark.parametrize("cut", ["cache", "localCheckpoint"])
def test_a_cut_plan_forgets_its_ancestors(staff, cut):
    kept = getattr(staff.filter("id > 2"), cut)()
    assert kept.select(kept.name).collect() == [("Cy",)]
    assert condition_of(kept.select(staff.name)) == "CANNOT_RESOLVE_DATAFRAME_COLUMN"


@pytest.mark.parametrize(
    "build",
    [
        lambda df: df.fillna(0, ["nope"]),
        lambda df: df.dropna(subset=["nope"]),
        lambda df: df.dropDuplicates(["nope"]),
        lambda df: df.groupBy("id").sum("nope"),
        lambda df: df.groupBy("id").pivot("nope").count(),
        lambda df: df.unionByName(df.toDF("a", "b", "c")),
        lambda df: df.describe("nope"),
    ],
)
def test_methods_that_need_the_schema_wait_for_an_action(staff, build):
    assert condition_of(build(staff)).startswith("UNRESOLVED_COLUMN")
