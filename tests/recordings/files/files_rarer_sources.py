"""JSON from an RDD, a CSV file in Latin-1, the _metadata column and a value too large for its table."""

import tempfile
from pathlib import Path

texts = spark.sparkContext.parallelize(['{"id": 1, "tags": ["a"]}', '{"id": 2}', "oops"])
spark.read.json(texts).show()
file = Path(tempfile.mkdtemp()) / "menu.csv"
file.write_text("drink\nthé\n", encoding="latin-1")
menu = spark.read.csv(str(file), header=True, encoding="ISO-8859-1")
menu.select("drink", "_metadata.file_name", "_metadata.file_size").show()
spark.createDataFrame([], "price decimal(6,2)").write.saveAsTable("prices")
spark.sql("SELECT 123456").write.insertInto("prices")
