"""An inverted index and bigrams with RDDs."""
import re
import tempfile

sc = spark.sparkContext
books = sc.parallelize([("a.txt", "To be or not to be"), ("b.txt", "To do is to be"), ("c.txt", "Do be do be do"), ("d.txt", "")], 2)
words = books.flatMapValues(lambda text: re.findall(r"\w+", text.lower()))
index = words.map(lambda x: (x[1], x[0])).distinct().groupByKey().mapValues(sorted).sortByKey()
for word, files in index.collect():
    print(word, files)

def bigrams(text):
    tokens = text.lower().split()
    return zip(tokens, tokens[1:])

counts = books.values().flatMap(bigrams).map(lambda b: (" ".join(b), 1)).reduceByKey(lambda a, b: a + b).cache()
print(counts.top(3, key=lambda x: (x[1], x[0])))
print(counts.values().sum(), counts.count(), dict(sorted(words.countByKey().items())))
out = tempfile.mkdtemp() + "/bigrams"
counts.map(lambda x: f"{x[0]}\t{x[1]}").saveAsTextFile(out)
print(sorted(sc.textFile(out).collect())[:3])
print(sorted(sc.parallelize(range(6)).subtract(sc.parallelize([1, 2])).cartesian(sc.parallelize("x")).collect()))
