def test_an_empty_broadcast_that_a_join_still_needs_is_not_planned_again(spark):
    spark.range(3).createOrReplaceTempView("t")
    query = "SELECT id FROM t WHERE id = 1 OR id IN (SELECT id FROM range(4) WHERE id > 9)"
    assert [row.id for row in spark.sql(query).collect()] == [1]
