package bench.hdfs;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.nio.file.Files;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.io.IOUtils;

/**
 * Puts a file into HDFS with three data nodes and gets it back, and prints the best seconds of
 * each. Takes {@code encrypted|plain RUNS FOLDER SAMPLE INPUT OUTPUT}; the sample warms it up.
 */
final class HdfsRoundTrip {
  private static final int BUFFER_BYTES = 1 << 20;
  private static final Path STORED = new Path("/data");

  void main(String[] arguments) throws Exception {
    Configuration settings = settings(arguments[0].equals("encrypted"));
    var builder = new MiniDFSCluster.Builder(settings, new File(arguments[2])).numDataNodes(3);
    var output = new File(arguments[5]);
    double put = Double.MAX_VALUE;
    double get = Double.MAX_VALUE;
    try (MiniDFSCluster cluster = builder.build()) {
      FileSystem hdfs = cluster.getFileSystem();
      for (int run = 0; run <= Integer.parseInt(arguments[1]); run++) {
        Files.deleteIfExists(output.toPath());
        empty(cluster);
        long start = System.nanoTime();
        put(hdfs, new File(arguments[run == 0 ? 3 : 4]));
        long between = System.nanoTime();
        get(hdfs, output);
        if (run > 0) {
          put = Math.min(put, (between - start) / 1e9);
          get = Math.min(get, (System.nanoTime() - between) / 1e9);
        }
      }
    }
    IO.println(put + " " + get);
    System.exit(0);
  }

  private static Configuration settings(boolean isEncrypted) {
    var settings = new Configuration();
    // As mr does. The early writeback and the larger packets make it faster.
    settings.setBoolean("dfs.datanode.synconclose", true);
    settings.setBoolean("dfs.datanode.sync.behind.writes", true);
    settings.setInt("dfs.client-write-packet-size", 512 << 10);
    settings.setInt("io.file.buffer.size", 128 << 10);
    settings.setInt("dfs.datanode.scan.period.hours", -1);
    settings.setBoolean("dfs.encrypt.data.transfer", isEncrypted);
    settings.setBoolean("dfs.block.access.token.enable", isEncrypted);
    // The default, 3DES, is many times slower.
    settings.set("dfs.encrypt.data.transfer.cipher.suites", "AES/CTR/NoPadding");
    return settings;
  }

  /** So that no run pays for deleting another's blocks. */
  private static void empty(MiniDFSCluster cluster) throws Exception {
    cluster.getFileSystem().delete(STORED, false);
    for (var node : cluster.getDataNodes()) {
      while (node.getFSDataset().getDfsUsed() > BUFFER_BYTES) {
        Thread.sleep(100);
      }
    }
    new ProcessBuilder("sync").start().waitFor();
  }

  private static void put(FileSystem hdfs, File input) throws Exception {
    IOUtils.copyBytes(
        new FileInputStream(input), hdfs.create(STORED, (short) 3), BUFFER_BYTES, true);
  }

  private static void get(FileSystem hdfs, File output) throws Exception {
    try (var from = hdfs.open(STORED);
        var to = new FileOutputStream(output)) {
      IOUtils.copyBytes(from, to, BUFFER_BYTES, false);
      to.getFD().sync();
    }
  }
}
