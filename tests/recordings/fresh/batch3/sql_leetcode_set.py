"""Five SQL exercises."""
spark.createDataFrame([(1, 1), (2, 1), (3, 1), (4, 2), (5, 1), (6, 2), (7, 2)], "id int, num int").createOrReplaceTempView("Logs")
spark.createDataFrame([(1, "2015-01-01", 10), (2, "2015-01-02", 25), (3, "2015-01-03", 20), (4, "2015-01-04", 30)],
                      ["id", "recordDate", "temperature"]).createOrReplaceTempView("Weather")

def run(sql):
    spark.sql(sql).show()

run("""SELECT DISTINCT num AS ConsecutiveNums
       FROM (SELECT num, LAG(num) OVER w AS p, LEAD(num) OVER w AS n FROM Logs WINDOW w AS (ORDER BY id)) t
       WHERE num = p AND num = n""")
run("""SELECT w1.id FROM Weather w1, Weather w2
       WHERE DATEDIFF(w1.recordDate, w2.recordDate) = 1 AND w1.temperature > w2.temperature ORDER BY w1.id""")
run("SELECT (SELECT DISTINCT temperature FROM Weather ORDER BY temperature DESC LIMIT 1 OFFSET 1) AS SecondHighest")
run("""SELECT CASE WHEN MOD(id, 2) = 0 THEN id - 1 WHEN id = (SELECT COUNT(*) FROM Logs) THEN id ELSE id + 1 END AS id, num
       FROM Logs ORDER BY id""")
run("""SELECT id, temperature, PERCENT_RANK() OVER (ORDER BY temperature) pr, CUME_DIST() OVER (ORDER BY temperature) cd,
              AVG(temperature) OVER (ORDER BY id ROWS BETWEEN 1 PRECEDING AND 1 FOLLOWING) smooth FROM Weather""")
run("SELECT num, COUNT(*) FROM Logs WHERE id IN (SELECT id FROM Weather WHERE temperature >= 20) GROUP BY num ORDER BY 1")
