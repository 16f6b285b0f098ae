"""An iterative RDD job that caches its links and checkpoints its ranks."""

import tempfile
from operator import add

sc = spark.sparkContext
sc.setCheckpointDir(tempfile.mkdtemp())
links = (
    sc.parallelize([(f"p{i}", f"p{(i * i + j) % 7}") for i in range(7) for j in (1, 3)], 2)
    .distinct()
    .groupByKey()
    .cache()
)
ranks = links.mapValues(lambda _: 1.0)
for round_ in range(4):
    shares = links.join(ranks).flatMap(lambda page: [(to, page[1][1] / len(page[1][0])) for to in page[1][0]])
    ranks = shares.reduceByKey(add).mapValues(lambda rank: 0.15 + 0.85 * rank)
    if round_ % 2:
        ranks.cache()
        ranks.checkpoint()
        print(ranks.count(), ranks.getNumPartitions())
print(sorted(ranks.mapValues(lambda rank: round(rank, 6)).collect()))
print(ranks.take(1), ranks.isCheckpointed())
pairs = ranks.keys().cartesian(links.keys()).filter(lambda pair: pair[0] < pair[1])
print(pairs.count(), pairs.coalesce(3).glom().map(len).collect())
print(links.union(links).coalesce(3).keys().glom().collect())
