"""A saved API response: one JSON document with pages of nested records."""
import json
import tempfile
from pathlib import Path

from pyspark.sql import functions as F

doc = {"page": 1, "results": [
    {"id": "r1", "owner": {"login": "ann", "site-admin": False}, "stars": 12, "topics": ["spark", "etl"], "releases": [{"tag": "v1", "size": 1.5}, {"tag": "v2", "size": 2}]},
    {"id": "r2", "owner": {"login": "bob"}, "stars": None, "topics": [], "releases": None}]}
base = Path(tempfile.mkdtemp())
(base / "page1.json").write_text(json.dumps(doc, indent=2))

print(spark.read.json(str(base / "page1.json")).columns)
pages = spark.read.option("multiLine", True).json(str(base / "*.json"))
pages.printSchema()
repos = pages.select("page", F.explode("results").alias("r"))
repos.select("r.id", "r.owner.login", F.col("r.owner.`site-admin`"), F.element_at("r.releases.tag", -1).alias("latest")).show()
repos.select("r.id").explain()
releases = repos.select("r.id", F.explode_outer("r.releases").alias("rel")).select("id", "rel.*")
releases.show()
nested = releases.groupBy("id").agg(F.collect_list(F.struct("tag", "size")).alias("releases"))
for line in nested.orderBy("id").select(F.to_json(F.struct("*"))).collect():
    print(line[0])
variant = spark.createDataFrame([(json.dumps(doc),)], ["j"]).select(F.parse_json("j").alias("v"))
variant.select(F.variant_get("v", "$.results[0].stars", "int").alias("stars")).show()
