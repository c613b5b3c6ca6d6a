package bench.java;

import org.apache.spark.sql.SparkSession;

/** The workloads in Spark SQL. */
final class SparkSql {
  private static final String WORD_COUNT =
      """
      SELECT concat(word, '\\t', count(*))
      FROM (SELECT explode(split(value, ' ')) AS word FROM lines) GROUP BY word
      """;

  /** Takes the arguments of {@link Contest}. */
  void main(String[] arguments) throws Exception {
    Contest contest = Contest.of(arguments);
    String query = query(contest.workload());
    try (SparkSession spark = start(contest.threads())) {
      contest.time(
          (input, output) -> {
            spark.read().text(input).createOrReplaceTempView("lines");
            spark.sql(query).write().text(output);
          });
    }
  }

  /** One process, with a partition for each thread and nothing compressed. */
  static SparkSession start(int threads) {
    return SparkSession.builder()
        .master("local[" + threads + "]")
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.ui.enabled", false)
        .config("spark.log.level", "ERROR")
        .config("spark.serializer", "org.apache.spark.serializer.KryoSerializer")
        .config("spark.kryo.referenceTracking", false)
        .config("spark.shuffle.compress", false)
        .config("spark.shuffle.spill.compress", false)
        .config("spark.shuffle.file.buffer", "1m")
        .config("spark.sql.shuffle.partitions", threads)
        .config("spark.sql.files.maxPartitionBytes", "512m")
        .getOrCreate();
  }

  private static String query(String workload) {
    return switch (workload) {
      case "wordcount" -> WORD_COUNT;
      case "sort" -> "SELECT value FROM lines ORDER BY value";
      default -> throw new IllegalArgumentException(workload);
    };
  }
}
