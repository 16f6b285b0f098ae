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
    workers, bosses = staff.alias("w"), staff.filter("id < 3")
    pairs = workers.join(bosses, workers.boss == bosses.id).select(workers.name, bosses.name)
    assert sorted(pairs.collect()) == [("Bo", "Ana"), ("Cy", "Bo")]


def test_a_parent_is_clear_only_in_the_condition_of_its_own_join(staff):
    bosses = staff.filter("id = 1")
    joined = staff.join(bosses, staff.boss == bosses.id)
    assert joined.select(bosses["*"]).collect() == [(1, "Ana", None)]
    assert joined.drop(bosses.id, bosses.name).collect() == [(2, "Bo", 1, None)]
    assert condition_of(joined.select(staff.name)) == "AMBIGUOUS_COLUMN_REFERENCE"


def test_a_union_and_a_stranger_hide_a_frame(staff, serverless):
    assert condition_of(staff.union(staff).select(staff.id)) == "CANNOT_RESOLVE_DATAFRAME_COLUMN"
    assert condition_of(staff.drop(serverless.range(1).id)) == "CANNOT_RESOLVE_DATAFRAME_COLUMN"


def test_made_up_names_differ_from_classic(staff):
    assert staff.select(1 + staff.id, staff.id.cast("long").cast("string")).columns == [
        "(1 + id)",
        "CAST(CAST(id AS BIGINT) AS STRING)",
    ]
    assert staff.agg({"id": "mean", "*": "count"}).columns == ["mean(id)", "count(1)"]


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
        lambda df: df.groupBy("id").pivot("nope").count(),
        lambda df: df.unionByName(df.toDF("a", "b", "c")),
        lambda df: df.describe("nope"),
    ],
)
def test_methods_that_need_the_schema_wait_for_an_action(staff, build):
    assert condition_of(build(staff)).startswith("UNRESOLVED_COLUMN")
