"""JSON files with mixed types, broken records and nesting, with and without a schema."""

import tempfile
from pathlib import Path

file = Path(tempfile.mkdtemp()) / "in.json"


def read(content, **options):
    file.write_bytes(content.encode())
    frame = spark.read.json(str(file), **options)
    print(frame.schema.simpleString(), [tuple(row) for row in frame.collect()])


read('\ufeff{"b":1,"a":null,"c":[],"d":{},"e":12345678901234567890,"f":"2026-01-01","g":[1,"a"]}\r\n{"b":1.5,"e":1}\r\n')
read('{"a":1}\nbad\n\n{\'a\':2}\n')
read('{"h":1}\n{"h":""}\n')
read('{"a":1,"b":{"c":1}}\n{"a":"x","b":{"d":[{"e":true}]}}\n{"a":{"k": 2}}')
read('[\n{"a":1},\n{"a":2}\n]')
read('[\n{"a":1},\n{"a":2}\n]', multiLine=True)
read('{\n "é": "台北",\n "n": [1, 2.5]\n}\n', multiLine=True)
read("")
read('{"a":1,"b":true}', primitivesAsString=True)
read('{"a":1} {"a":2}\n{"A":3}', schema="a int")
mixed = '{"a":1,"b":"x"}\n{"a":"z","b":2}\nnope\n\n[{"a":3},{"a":4}]\n{"a":1.5}\n5\n{"a":"7"}'
read(mixed, schema="a int, b string, _corrupt_record string")
read(mixed, schema="a int, b string", mode="DROPMALFORMED")
read(mixed, schema="a int, b string", mode="FAILFAST")
read('{"t":1700000000,"d":"2026-01-02","m":{"k":1},"x":"1.5"}', schema="t timestamp, d date, m map<string,int>, x decimal(4,1)")
read('{"z":"NaN","n":{"p":"q","r":1},"a":true}', schema="z double, n struct<p:int,r:int>, a int")
read('{"d":"02/01/2026"}', schema="d date", dateFormat="dd/MM/yyyy")
spark.read.json("data/events.json").where("device.os = 'ios' and event_id < 9").select("user").explain()
