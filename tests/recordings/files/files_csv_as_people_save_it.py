"""CSV files with a BOM, CRLF, odd quoting and dirty values, read with each of Spark's common options."""

import gzip
import tempfile
from pathlib import Path

folder = Path(tempfile.mkdtemp())


def read(content, name="in.csv", **options):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    frame = spark.read.csv(str(folder / name), **options)
    print(frame.schema.simpleString(), [tuple(row) for row in frame.collect()])


read('\ufeffa,b\r\n1,x\r\n\r\n  \r\n2,""\r\n3,\r\n,\r\n', header=True, inferSchema=True)
read("a,A,,b,b\n1,2,3,4,5\n", header=True)
read("1,2\n3\n4,5,6")
read('a,b\n"x ""y"" z",1\n"x \\"y\\" z",2\nab"c,3\n"ab"c,4\n "q,r",5\n"open,6\n"a\\\\b",7\na\\b,8', header=True)
read('a,b\n"x" ,9\n"p ""q"", r",10\n"a\\nb",11\n"""",12\n"e""",13\n"a,b","c,d"\n', header=True)
read('a,b\r\n"x ""y"" z",1\r\n"l1\r\nl2",2\r\n"a\\b",3\r\n', header=True, escape='"', multiLine=True)
read('a,b\n"l1\nl2",2\n', header=True, multiLine=True, inferSchema=True)
read("a,b\n1,2\na,b\n", header=True, inferSchema=True)
read("a,b,c,d,e\n1,3000000000,12345678901234567890,1.5,true\n,1,1,1,FALSE\n", header=True, inferSchema=True)
read("f,g,h\n2026-01-02,2026-01-02 03:04:05,2026-01-02T03:04:05+02:00\n,2026-01-02,\n", header=True, inferSchema=True)
read("i,j,k,l,m,o,p,q\n 1,1e3,007,NaN,2026-1-2,1d,2026-01,12 Main St\n2,1,+1,Inf,,1f,,02/01/2026\n", header=True, inferSchema=True)
read(' 1, 1.5, true, 2026-01-02,"1,000",1.0,2026-01-02 10:00:00,1.255', schema="a int,b double,c boolean,d date,e decimal(10,2),f int,g date,h decimal(5,2)")
read(' 1 , "x, y" ', schema="a int, b string", ignoreLeadingWhiteSpace=True, ignoreTrailingWhiteSpace=True)
read('a,b,c\nNA,,""\n', header=True, nullValue="NA")
read("")
read("a,b\n", header=True, inferSchema=True)
read("#c\na;b\n1;2,5\n#d\n", comment="#", sep=";", header=True, inferSchema=True)
read("名前\t都市\n花子\t台北\n", sep="\\t", header=True)
read(b"a\ncaf\xe9\n", header=True)
read(b"caf\xe9\n", schema="a string", encoding="ISO-8859-1")
read("a\r1\r2", header=True)
read("a||b\n1||2", sep="||", header=True)
read("x^y,z\n1,2", header=True)
read(gzip.compress(b"a,b\n1,2\n"), "in.csv.gz", header=True, inferSchema=True)
read("d,t\n02/01/2026,02/01/2026 10:11\n", dateFormat="dd/MM/yyyy", timestampFormat="dd/MM/yyyy HH:mm", header=True, inferSchema=True)

ragged = "1,2\nx,3\n4\n5,6,7\n"
read(ragged, schema="a int, b int, _corrupt_record string")
read(ragged, schema="a int, b int", mode="DROPMALFORMED")
read(ragged, schema="a int, b int", mode="FAILFAST")
dropping = spark.read.csv(str(folder / "in.csv"), "a int, b int", mode="DROPMALFORMED")
print(dropping.count(), dropping.select("b").collect())
marked = spark.read.csv(str(folder / "in.csv"), "a int, b int, _corrupt_record string")
print(marked.select("a", "_corrupt_record").collect())
marked.select("_corrupt_record").show()
