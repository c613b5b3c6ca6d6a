package tests.hadoop;

import java.util.List;
import org.apache.spark.HashPartitioner;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaSparkContext;
import scala.Tuple2;

/** Has Spark shuffle between the stages of jobs. */
final class PipeThroughSpark {
  /** Takes {@code MR INPUT JOB OUTPUT [JOB OUTPUT]...}. */
  void main(String[] arguments) {
    var settings = new SparkConf()
        .setAppName("pipe")
        .setMaster("local[2]")
        .set("spark.ui.enabled", "false")
        .set("spark.driver.host", "127.0.0.1")
        .set("spark.local.dir", "spark");
    try (var spark = new JavaSparkContext(settings)) {
      for (int at = 2; at < arguments.length; at += 2) {
        spark.textFile(arguments[1], 4)
            .pipe(List.of(arguments[0], "stream", "map", arguments[at]))
            .mapToPair(line -> new Tuple2<>(line.substring(0, line.indexOf('\t')), line))
            .partitionBy(new HashPartitioner(3))
            .values()
            .pipe(List.of(arguments[0], "stream", "reduce", arguments[at]))
            .saveAsTextFile(arguments[at + 1]);
      }
    }
  }
}
