package bench.java;

import java.io.IOException;
import java.net.URI;
import java.util.StringTokenizer;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.InputSampler;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;
import org.apache.hadoop.mapreduce.lib.reduce.IntSumReducer;

/** The workloads in Hadoop's local runner. */
final class HadoopJobs {
  /** Takes the arguments of {@link Contest}. */
  void main(String[] arguments) throws Exception {
    Contest contest = Contest.of(arguments);
    contest.time((input, output) -> run(contest, new Path(input), new Path(output)));
  }

  private static void run(Contest contest, Path input, Path output) throws Exception {
    Job job = Job.getInstance(tuned(contest.threads()));
    FileSystem files = FileSystem.get(URI.create("file:///"), job.getConfiguration());
    FileInputFormat.addInputPath(job, input);
    FileInputFormat.setMinInputSplitSize(
        job, Math.min(files.getFileStatus(input).getLen() / contest.threads() + 1, 256 << 20));
    FileOutputFormat.setOutputPath(job, output);
    job.setNumReduceTasks(contest.threads());
    job.setOutputKeyClass(Text.class);
    switch (contest.workload()) {
      case "wordcount" -> countWords(job);
      case "sort" -> sort(job, output.suffix(".bounds"));
      default -> throw new IllegalArgumentException(contest.workload());
    }
    if (!job.waitForCompletion(false)) {
      throw new IOException("the job failed");
    }
  }

  /** Every core, few spills, and no waiting between polls. */
  private static Configuration tuned(int threads) {
    var settings = new Configuration();
    settings.setInt("mapreduce.local.map.tasks.maximum", threads);
    settings.setInt("mapreduce.local.reduce.tasks.maximum", threads);
    settings.setInt("mapreduce.task.io.sort.mb", Integer.getInteger("sort.mb"));
    settings.setInt("mapreduce.task.io.sort.factor", 100);
    settings.setFloat("mapreduce.reduce.input.buffer.percent", 0.7f);
    settings.setInt("mapreduce.client.completion.pollinterval", 10);
    settings.setInt("io.file.buffer.size", 128 << 10);
    settings.set("hadoop.tmp.dir", System.getProperty("java.io.tmpdir"));
    settings.set("mapreduce.jobtracker.staging.root.dir", "${hadoop.tmp.dir}/staging");
    return settings;
  }

  private static void countWords(Job job) {
    job.setMapperClass(Words.class);
    job.setCombinerClass(IntSumReducer.class);
    job.setReducerClass(IntSumReducer.class);
    job.setOutputValueClass(IntWritable.class);
  }

  private static void sort(Job job, Path bounds) throws Exception {
    job.setInputFormatClass(KeyValueTextInputFormat.class);
    job.setMapperClass(KeysAlone.class);
    job.setOutputValueClass(NullWritable.class);
    job.setPartitionerClass(TotalOrderPartitioner.class);
    TotalOrderPartitioner.setPartitionFile(job.getConfiguration(), bounds);
    InputSampler.writePartitionFile(job, new InputSampler.SplitSampler<Text, Text>(10_000));
  }

  static final class Words extends Mapper<LongWritable, Text, Text, IntWritable> {
    private final Text word = new Text();
    private final IntWritable one = new IntWritable(1);

    @Override
    protected void map(LongWritable offset, Text line, Context out)
        throws IOException, InterruptedException {
      for (var words = new StringTokenizer(line.toString()); words.hasMoreTokens(); ) {
        word.set(words.nextToken());
        out.write(word, one);
      }
    }
  }

  static final class KeysAlone extends Mapper<Text, Text, Text, NullWritable> {
    @Override
    protected void map(Text line, Text nothing, Context out)
        throws IOException, InterruptedException {
      out.write(line, NullWritable.get());
    }
  }
}
