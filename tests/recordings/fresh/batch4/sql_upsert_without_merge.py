"""An upsert in SQL, through a staging view and INSERT OVERWRITE."""
spark.sql("CREATE SCHEMA IF NOT EXISTS crm")
spark.sql("CREATE TABLE IF NOT EXISTS crm.contacts (id INT COMMENT 'key', email STRING, score INT) USING parquet")
spark.sql("CREATE TABLE crm.contacts_new (id INT, email STRING, score INT) USING parquet")
spark.sql("INSERT INTO crm.contacts SELECT /*+ COALESCE(1) */ id, concat('user', id, '@x.org'), id * 10 FROM range(1, 6)")
spark.createDataFrame([(2, None, 99), (7, "new@x.org", 1)], "id int, email string, score int").createOrReplaceTempView("staged")

upsert = """
SELECT COALESCE(s.id, t.id) AS id, COALESCE(s.email, t.email) AS email, IFNULL(s.score, t.score) AS score
FROM crm.contacts t FULL OUTER JOIN staged s ON s.id = t.id"""
print(spark.sql("EXPLAIN " + upsert).first()[0])
spark.sql("INSERT OVERWRITE TABLE crm.contacts_new " + upsert)
spark.sql("SELECT * FROM crm.contacts_new ORDER BY id").show()
spark.sql("""
SELECT 'changed' AS what, count(*) AS n FROM (SELECT * FROM crm.contacts_new EXCEPT SELECT * FROM crm.contacts)
UNION ALL
SELECT 'kept', count(*) FROM (SELECT * FROM crm.contacts_new INTERSECT SELECT * FROM crm.contacts)
ORDER BY what""").show()
spark.sql("DESCRIBE TABLE crm.contacts").show()
spark.sql("SELECT email FROM crm.contacts_new WHERE score >= ? AND email LIKE ? ORDER BY 1", args=[50, "user%"]).show()
