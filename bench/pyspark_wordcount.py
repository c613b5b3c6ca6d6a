"""Usage: pyspark_wordcount.py THREADS INPUT OUTPUT SAMPLE

Prints the seconds that counting took, once Spark has started and has been through the sample.
"""

import os
import shutil
import sys
import time
from operator import add

# It has a virtual environment of its own, since it is large and only this needs it.
from pyspark import SparkConf, SparkContext  # type: ignore[import-not-found]


def main() -> None:
    threads, source, output, sample = sys.argv[1:]
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    settings = {
        "spark.driver.extraJavaOptions": "-XX:+UseCompactObjectHeaders",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.memory": "8g",
        "spark.local.dir": os.environ["TMPDIR"],
        "spark.python.worker.memory": "4g",
        "spark.ui.enabled": "false",
        # Few large tasks combine the most.
        "spark.hadoop.fs.local.block.size": str(1 << 30),
    }
    with SparkContext(
        f"local[{threads}]", "count", conf=SparkConf().setAll(settings.items())
    ) as sc:
        for path in (sample, source):
            shutil.rmtree(output)
            start = time.perf_counter()
            words = sc.textFile(path, int(threads)).flatMap(str.split)
            counts = words.map(lambda word: (word, 1)).reduceByKey(add, int(threads))
            counts.map(lambda row: f"{row[0]}\t{row[1]}").saveAsTextFile(output)
        print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
