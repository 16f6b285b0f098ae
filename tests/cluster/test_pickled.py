"""How the elements of a Python RDD are pickled."""


def test_a_task_cannot_reach_the_scripts_class_through_an_element(simulate):
    run = simulate("""
        class Reading:
            seen = []

        readings = sc.parallelize([Reading()], 1)
        print(readings.map(lambda reading: reading.seen.append(1)).count(), Reading.seen)
    """)
    assert run.steps[-1].stdout == "1 []\n"


def test_an_element_may_be_a_function(spark):
    assert spark.sparkContext.parallelize([lambda: 7]).map(lambda function: function()).collect() == [7]
