package bench.java;

import java.util.Arrays;
import org.apache.spark.HashPartitioner;
import org.apache.spark.Partitioner;
import org.apache.spark.api.java.JavaPairRDD;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.SparkSession;
import scala.Tuple2;

/** The workloads on Spark's RDDs. */
final class SparkRdd {
  private static final int ITERATIONS = 10;
  private static final double DAMPING = 0.85;

  /** Takes the arguments of {@link Contest}. */
  void main(String[] arguments) throws Exception {
    Contest contest = Contest.of(arguments);
    try (SparkSession spark = SparkSql.start(contest.threads())) {
      var context = new JavaSparkContext(spark.sparkContext());
      // The more a task sees, the better it combines.
      context.hadoopConfiguration().setLong("fs.local.block.size", 512 << 20);
      contest.time(
          (input, output) ->
              run(contest, context.textFile(input, contest.threads())).saveAsTextFile(output));
    }
  }

  private static JavaRDD<String> run(Contest contest, JavaRDD<String> lines) {
    int threads = contest.threads();
    return switch (contest.workload()) {
      case "wordcount" ->
          lines
              .flatMap(line -> Arrays.asList(line.split(" ")).iterator())
              .mapToPair(word -> new Tuple2<>(word, 1))
              .reduceByKey(Integer::sum, threads)
              .map(SparkRdd::tabbed);
      case "sort" ->
          lines.mapToPair(line -> new Tuple2<>(line, true)).sortByKey(true, 8 * threads).keys();
      case "pagerank" -> rank(lines, new HashPartitioner(threads)).map(SparkRdd::tabbed);
      default -> throw new IllegalArgumentException(contest.workload());
    };
  }

  /** Links are cached, and partitioned as the ranks are, so that only shares are shuffled. */
  private static JavaPairRDD<String, Double> rank(JavaRDD<String> lines, Partitioner byPage) {
    JavaPairRDD<String, String[]> links =
        lines.mapToPair(SparkRdd::pageAndLinks).partitionBy(byPage).cache();
    long pages = links.count();
    JavaPairRDD<String, Page> ranked = links.mapValues(own -> new Page(own, 1.0 / pages));
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
      JavaRDD<Page> before = ranked.cache().values();
      double unlinked = before.filter(page -> page.links.length == 0).mapToDouble(Page::rank).sum();
      double base = (1 - DAMPING + DAMPING * unlinked) / pages;
      JavaPairRDD<String, Double> received =
          before
              .flatMapToPair(page -> Arrays.stream(page.links).map(page::shareFor).iterator())
              .reduceByKey(byPage, Double::sum);
      ranked =
          links
              .leftOuterJoin(received, byPage)
              .mapValues(both -> new Page(both._1, base + DAMPING * both._2.or(0.0)));
    }
    return ranked.mapValues(Page::rank);
  }

  private static Tuple2<String, String[]> pageAndLinks(String line) {
    int arrow = line.indexOf("<->");
    String links = line.substring(arrow + "<->".length());
    return new Tuple2<>(
        line.substring(0, arrow), links.isEmpty() ? new String[0] : links.split(","));
  }

  private static String tabbed(Tuple2<String, ?> row) {
    return row._1 + "\t" + row._2;
  }

  private record Page(String[] links, double rank) {
    Tuple2<String, Double> shareFor(String link) {
      return new Tuple2<>(link, rank / links.length);
    }
  }
}
