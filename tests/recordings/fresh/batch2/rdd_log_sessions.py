"""Old RDD code that still runs every night."""
import json
from collections import Counter

sc = spark.sparkContext
skipped = sc.accumulator(0)

def parse(lines):
    for line in lines:
        e = json.loads(line)
        if e["tags"]:
            yield e["user"], e
        else:
            skipped.add(1)

events = sc.textFile("data/events.json", 3).mapPartitions(parse).partitionBy(4).persist()
print(events.glom().map(len).collect(), skipped.value)
kinds = events.groupByKey(4).mapValues(lambda es: Counter(e["kind"] for e in es).most_common(1)[0])
print(sorted(kinds.collect())[:4])
tags = events.flatMapValues(lambda e: e["tags"]).distinct().map(lambda kv: (kv[1], 1)).foldByKey(0, lambda a, b: a + b)
print(tags.sortBy(lambda kv: (-kv[1], kv[0])).collect())
vip = sc.parallelize([("u1", "gold"), ("u2", "gold"), ("u99", "new")])
print(sorted((k, len(a), list(b)) for k, (a, b) in events.cogroup(vip).filter(lambda kv: len(kv[1][1]) > 0).collect()))
print(events.subtractByKey(vip).count(), events.keys().distinct().count())
print(events.map(lambda kv: kv[1]["event_id"]).treeAggregate(0, max, max))
events.unpersist()
print(events.count(), skipped.value)
