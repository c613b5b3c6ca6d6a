package tests.hadoop;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.function.IntFunction;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BooleanWritable;
import org.apache.hadoop.io.ByteWritable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DoubleWritable;
import org.apache.hadoop.io.FloatWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.MapWritable;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.SequenceFile.Writer;
import org.apache.hadoop.io.ShortWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.VIntWritable;
import org.apache.hadoop.io.VLongWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Has Hadoop write SequenceFiles into the working folder, for sequences.rs to read. */
final class WriteSequences {
  private static final Configuration SETTINGS = new Configuration();

  private static final Map<String, IntFunction<Writable>> TYPES = Map.ofEntries(
      Map.entry("boolean", n -> new BooleanWritable(n % 2 == 0)),
      Map.entry("byte", n -> new ByteWritable((byte) n)),
      Map.entry("bytes", n -> new BytesWritable(("é" + n).getBytes(StandardCharsets.UTF_8))),
      Map.entry("double", n -> new DoubleWritable(n / 10.0)),
      Map.entry("float", n -> new FloatWritable(n / 10f)),
      Map.entry("int", n -> new IntWritable(n * 1_000_003)),
      Map.entry("long", n -> new LongWritable(n * 1_000_000_000_003L)),
      Map.entry("null", _ -> NullWritable.get()),
      Map.entry("other", _ -> new MapWritable()),
      Map.entry("short", n -> new ShortWritable((short) (n * 100))),
      Map.entry("vint", n -> new VIntWritable(n * n * n)),
      Map.entry("vlong", n -> new VLongWritable((long) n << Math.abs(n) % 55)));

  void main() throws IOException {
    SETTINGS.setInt("io.seqfile.compress.blocksize", 100_000);
    // So that a block of Snappy or LZ4 takes several chunks.
    SETTINGS.setInt("io.compression.codec.snappy.buffersize", 16_384);
    SETTINGS.setInt("io.compression.codec.lz4.buffersize", 16_384);
    var plain = Writer.compression(CompressionType.NONE);
    for (var type : TYPES.entrySet()) {
      write("types/" + type.getKey(), 300, type.getValue(), plain);
    }
    IntFunction<Writable> text =
        n -> new Text("é" + "ab".repeat(n == 7 ? 40_000 : Math.abs(n) % 150));
    write("packed/none", 3000, text, plain);
    for (String name : new String[] {"default", "deflate", "gzip", "bzip2", "snappy", "lz4"}) {
      CompressionCodec codec = new CompressionCodecFactory(SETTINGS).getCodecByName(name);
      write("packed/record-" + name, 3000, text, Writer.compression(CompressionType.RECORD, codec));
      write("packed/block-" + name, 3000, text, Writer.compression(CompressionType.BLOCK, codec));
    }
  }

  /** The keys count from {@code -half} up to {@code half}. */
  private static void write(
      String name, int half, IntFunction<Writable> value, Writer.Option compression)
      throws IOException {
    var metadata = new SequenceFile.Metadata();
    metadata.set(new Text("made by"), new Text("a test"));
    try (Writer writer = SequenceFile.createWriter(
        SETTINGS,
        Writer.file(new Path(name)),
        Writer.keyClass(IntWritable.class),
        Writer.valueClass(value.apply(0).getClass()),
        Writer.metadata(metadata),
        compression)) {
      for (int n = -half; n < half; n++) {
        writer.append(new IntWritable(n), value.apply(n));
      }
    }
  }
}
