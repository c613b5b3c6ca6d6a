//! Real Hadoop and real Spark, each in its local mode. `make test-hadoop` runs these.

mod sequences;

use std::{fs, process::Command};

use crate::support::{
    Desk, Run, example_module, project,
    samples::{counts, grouped, lines_of, numbered, prose},
    sorted_lines, test_module,
};

const MR: &str = env!("CARGO_BIN_EXE_mr");

/// Runs a class with the jars of `system`.
fn java(desk: &Desk, system: &str, class: &str) -> Run {
    let (classes, jars) = (project("target/test-classes"), project("target/jars").join(system));
    assert!(classes.exists() && jars.exists(), "the jars are missing; run `make test-hadoop`");
    let mut command = Command::new("java");
    command
        .current_dir(desk.path(""))
        .env("MR_HOME", desk.home())
        .env("SPARK_LOCAL_IP", "127.0.0.1");
    let class_path = format!("{}:{}/*", classes.display(), jars.display());
    let flags = format!("@{}", project("scripts/jars/java.flags").display());
    Run::new(command).arg(flags).args("-XX:TieredStopAtLevel=1 -cp").arg(class_path).arg(class)
}

fn rows(desk: &Desk, folder: &str) -> Vec<String> {
    sorted_lines(&desk.parts(folder).concat())
}

/// Streams `job`, which is a module with its flags, from `in` to `out` by two reducers.
fn hadoop_streaming(desk: &Desk, job: &str) -> Run {
    let stage = |name| format!("{MR} stream {name} {job}");
    java(desk, "hadoop", "org.apache.hadoop.streaming.HadoopStreaming")
        .args(&format!("-D hadoop.tmp.dir={}", desk.path("hadoop").display()))
        .args(&format!(
            "-D mapreduce.jobtracker.staging.root.dir={}",
            desk.path("staging").display()
        ))
        .args("-D fs.local.block.size=100000 -D mapreduce.client.completion.pollinterval=100")
        // Otherwise Hadoop ends a line that has no tab with one.
        .args("-D stream.reduce.output=keyonlytext")
        .args("-input in -output out -numReduceTasks 2")
        .arg("-mapper")
        .arg(stage("map"))
        .arg("-reducer")
        .arg(stage("reduce"))
}

#[test]
fn hadoop_streaming_counts_words() {
    let (desk, text) = (Desk::new(), prose(41, 10_000));
    desk.write("in", &text);
    fs::copy(example_module("wordcount"), desk.path("job.wasm")).unwrap();
    hadoop_streaming(&desk, "job.wasm").succeeds().says(["number of splits:4"]);
    assert_eq!(desk.parts("out").len(), 2);
    assert_eq!(rows(&desk, "out"), sorted_lines(&counts(text.split_ascii_whitespace()).join("\n")));
}

#[test]
fn hadoop_streaming_sorts_values_for_a_reducer() {
    let (desk, pairs) = (Desk::new(), numbered(42, 20_000));
    desk.write("in", lines_of(&pairs, |(key, number)| format!("{key} {number}")));
    fs::copy(test_module("features"), desk.path("job.wasm")).unwrap();
    hadoop_streaming(&desk, "job.wasm --param case=sorted_values").succeeds();
    let expected = lines_of(grouped(pairs), |(key, mut numbers)| {
        numbers.sort();
        format!("{key}\t{}", serde_json::json!(numbers))
    });
    assert_eq!(rows(&desk, "out"), sorted_lines(&expected));
}

#[test]
fn hadoop_streaming_adds_up_counters() {
    let desk = Desk::new();
    desk.write("in", "some line\n".repeat(30_000));
    fs::copy(test_module("features"), desk.path("job.wasm")).unwrap();
    hadoop_streaming(&desk, "job.wasm --param case=pause")
        .succeeds()
        .says(["\tmr\n\t\tlines=30000\n"]);
    assert_eq!(rows(&desk, "out"), ["some line\t30000"]);
}

#[test]
fn spark_pipes_through_both_stages() {
    let (desk, text) = (Desk::new(), prose(43, 10_000));
    desk.write("in", &text);
    let mut spark = java(&desk, "spark", "tests.hadoop.PipeThroughSpark").arg(MR).arg("in");
    for job in ["wordcount", "sort"] {
        spark = spark.arg(example_module(job)).arg(job);
    }
    spark.succeeds();
    assert_eq!(desk.parts("wordcount").len(), 3);
    assert_eq!(
        rows(&desk, "wordcount"),
        sorted_lines(&counts(text.split_ascii_whitespace()).join("\n"))
    );
    assert_eq!(rows(&desk, "sort"), sorted_lines(&text));
}
