package bench.java;

import java.nio.file.Files;
import java.nio.file.Path;

/**
 * The arguments that every peer takes: {@code WORKLOAD THREADS INPUT OUTPUT [SAMPLE]}.
 *
 * @param sample a small input on which to warm the JVM up first, or null
 */
record Contest(String workload, int threads, String input, String output, String sample) {
  /** Leaves its result in a folder that it creates. */
  interface Workload {
    void run(String input, String output) throws Exception;
  }

  static Contest of(String[] arguments) {
    String sample = arguments.length > 4 ? arguments[4] : null;
    return new Contest(
        arguments[0], Integer.parseInt(arguments[1]), arguments[2], arguments[3], sample);
  }

  /** Prints how many seconds it takes, once the system is up and warm. */
  void time(Workload run) throws Exception {
    if (sample != null) {
      run.run(sample, output + ".sample");
    }
    Files.delete(Path.of(output));
    long start = System.nanoTime();
    run.run(input, output);
    IO.println((System.nanoTime() - start) / 1e9);
  }
}
