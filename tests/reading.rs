//! Text files, and finding them.

use std::fs;

use crate::support::{
    Desk,
    samples::{CODECS, gzip, lines_of, prose},
};

/// Checks the lines that a mapper gets, at every split size.
#[track_caller]
fn sweep(content: impl AsRef<[u8]>, flags: &str, expected: impl AsRef<[u8]>) {
    let desk = Desk::new();
    desk.write("in", &content);
    for size in 1..=content.as_ref().len() {
        let run = desk.case("lines").args(&format!("--input in --split-size {size} {flags}"));
        run.succeeds().prints(&expected);
    }
}

#[test]
fn lf_crlf_and_cr_each_end_a_line() {
    for text in ["p\nq\nr\n", "p\r\nq\r\nr\r\n", "p\rq\rr", "p\r\nq\rr\n"] {
        sweep(text, "", "p\nq\nr\n");
    }
    sweep("\n\r\n\rp", "", "\n\n\np\n");
}

#[test]
fn a_delimiter_may_overlap_itself() {
    sweep("x<<<>y", "--delimiter <<>", "x<\ny\n");
    sweep("xaaayaaaaz", "--delimiter aa", "x\nay\n\nz\n");
    sweep("p\0q\0", r"--delimiter \0", "p\nq\n");
}

#[test]
fn a_byte_order_mark_is_dropped_at_the_start_only() {
    sweep("\u{feff}k\nk\n", "", "k\nk\n");
    sweep("k\n\u{feff}k\n", "", "k\n\u{feff}k\n");
}

#[test]
fn utf16_with_a_mark_reads_as_utf8_does() {
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let content: Vec<u8> = "\u{feff}é\r\n\u{a0a}😀\n".encode_utf16().flat_map(bytes).collect();
        sweep(content, "", "é\n\u{a0a}😀\n");
    }
}

#[test]
fn other_bytes_stay_as_they_are_unless_an_encoding_is_given() {
    let (desk, latin1) = (Desk::new(), b"d\xe9\nd\xe8\n");
    let count = || desk.example("wordcount").input(latin1);
    count().succeeds().prints(b"d\xe8\t1\nd\xe9\t1\n");
    count().args("--encoding latin1").succeeds().prints("dè\t1\ndé\t1\n");
    count().args("--encoding klingon").fails(2, ["unknown encoding `klingon`", "latin1"]);
    desk.case("utf8").input(latin1).fails(1, ["line 1", r"d\xe9"]);
}

#[test]
fn a_line_never_runs_on_into_the_next_file() {
    let desk = Desk::new();
    desk.write("in/a", "p\nq");
    desk.write("in/b", "r");
    let run = desk.case("lines").args("--input in --json").succeeds().prints("p\nq\nr\n");
    assert_eq!(run.json()["steps"][0]["tasks"], 1);
}

#[test]
fn a_line_longer_than_a_batch_and_a_split_is_one_record() {
    let (desk, text) = (Desk::new(), format!("a\n{}\nb\n", "x".repeat(3 << 20)));
    desk.case("lines").input(&text).args("--split-size 100KB").succeeds().prints(text);
}

#[test]
fn a_line_past_the_limit_is_refused_with_its_place() {
    let desk = Desk::new();
    desk.write("in", "a\n");
    let file = fs::File::options().write(true).open(desk.path("in")).unwrap();
    file.set_len(mr_plan::limits::RECORD_BYTES as u64 + 100).unwrap();
    let says = ["longer than the limit of 256", "at: in, byte 2", "--delimiter"];
    desk.case("lines").args("--input in").fails(1, says);
}

#[test]
fn compressed_files_joined_with_cat_are_read_to_the_end() {
    let desk = Desk::new();
    for (_, suffix, pack) in CODECS {
        for name in [format!("A.{}", suffix.to_uppercase()), "no-suffix".into()] {
            desk.write(&name, [pack("p\nq\n"), pack(""), pack("r\n")].concat());
            let run = desk.case("lines").args("--split-size 5 --input").arg(name);
            run.succeeds().prints("p\nq\nr\n");
        }
    }
}

#[test]
fn a_compressed_file_that_is_cut_short_fails_by_name() {
    let desk = Desk::new();
    for (codec, suffix, pack) in CODECS {
        let (name, packed) = (format!("cut.{suffix}"), pack(&prose(1, 500)));
        for length in [packed.len() / 2, packed.len() - 1] {
            desk.write(&name, &packed[..length]);
            desk.case("lines").arg("--input").arg(&name).fails(1, [&name, codec, "cut short"]);
        }
    }
}

#[test]
fn empty_inputs_have_no_records() {
    let desk = Desk::new();
    desk.write("file", "");
    desk.write("zero.gz", "");
    desk.write("packed.gz", gzip(""));
    fs::create_dir(desk.path("folder")).unwrap();
    for input in ["file", "zero.gz", "packed.gz", "folder", "-"] {
        for case in ["lines", "sum", "descending", "table", "json_lines"] {
            desk.case(case).arg("--input").arg(input).succeeds().prints("");
        }
    }
}

#[test]
fn hidden_files_are_skipped_aloud_unless_they_are_named() {
    let desk = Desk::new();
    for name in ["a", "_b", "_SUCCESS"] {
        desk.write(format!("_d/{name}"), name);
    }
    let run = desk.case("lines").args("--input _d").succeeds();
    run.prints("a\n").says(["skipping _d/_b;"]);
    desk.case("lines").args("--input _d/_b").succeeds().prints("_b\n");
}

#[test]
fn a_path_that_exists_is_never_a_pattern_or_a_name() {
    let (desk, names) = (Desk::new(), ["r[1]", "r1", "t 09:30,%20", "day=1/x", "a=b", "r*"]);
    names.iter().for_each(|name| desk.write(name, name));
    for name in names {
        desk.case("lines").arg("--input").arg(name).succeeds().prints(format!("{name}\n"));
    }
}

#[test]
fn patterns_folders_and_repeated_inputs_are_read_in_order() {
    let desk = Desk::new();
    for name in ["logs/b.log", "logs/a.log", "logs/old/c.log", "logs/d.txt"] {
        desk.write(name, &name[name.len() - 5..][..1]);
    }
    let read = |inputs| desk.case("lines").args(inputs);
    read("--input logs").succeeds().prints("a\nb\nd\nc\n");
    read("--input logs/*.log").succeeds().prints("a\nb\n");
    read("--input logs/**/*.log").succeeds().has_rows(["a", "b", "c"]);
    read("--input logs/d.txt --input logs/old").input("e").succeeds().prints("d\nc\ne\n");
    read("--input logs/*.gz").fails(1, ["no file matches logs/*.gz"]);
}

#[test]
fn many_small_files_make_few_tasks() {
    let desk = Desk::new();
    (0..20_000).for_each(|number| desk.write(format!("in/{number:05}"), format!("{number}\n")));
    let run = desk.case("lines").args("--input in --slots 2 --json").succeeds();
    assert!(run.json()["steps"][0]["tasks"].as_u64().unwrap() <= 16, "{run}");
    run.prints(lines_of(0..20_000, |number| number.to_string()));
}

#[test]
fn two_named_inputs_may_be_one_file_or_one_pipe() {
    let desk = Desk::new();
    desk.write("in", "k\tv\n");
    desk.example("join").args("--input left=in --input right=in").succeeds().prints("k\tv\tv\n");
    let piped = desk.case("inputs").args("--input a=- --input b=-").stdin("p\nq\n");
    piped.succeeds().has_rows(["a\t2", "b\t2"]);
}

#[test]
fn an_input_that_changes_while_the_job_runs_fails_it() {
    let desk = Desk::new();
    for changed in ["a\n", "a\nboom\nb\nc\n"] {
        desk.write("in", "a\nboom\nb\n");
        let mut job = desk.case("pause").args("--input in --output out").start();
        job.wait_for("paused");
        desk.write("in", changed);
        job.finish().exited(1).says(["in changed while the job ran"]);
        desk.holds_only(["in"]);
    }
}

#[test]
fn a_key_ends_at_the_first_tab_or_arrow() {
    let desk = Desk::new();
    let run =
        desk.case("key_values").input("a\tb\tc\nd<->e,f\n\n  \ng\n").args("--output-format csv");
    run.succeeds().prints("key,value\na,b\tc\nd,\"e,f\"\ng,\n");
}

#[test]
fn keys_and_values_with_another_separator_are_not_taken_for_keys() {
    let desk = Desk::new();
    let read = |text, flags| desk.case("key_values").input(text).args(flags);
    read("a;1,5\nb;2,5\n", "").fails(1, ["no tab or `<->`", "--separator ';'"]);
    read("a;1,5\nb;2,5\n", "--separator ;").succeeds().prints("a\t1,5\nb\t2,5\n");
    read("a b\nc d\n", r"--separator \t").succeeds().prints("a b\t\nc d\t\n");
    read("a b\nc\n", "").succeeds().prints("a b\t\nc\t\n");
}

#[test]
fn tables_and_archives_are_not_taken_for_lines() {
    let desk = Desk::new();
    for (format, says) in [("pairs", "a pairs file"), ("parquet", "a Parquet file")] {
        let flags = format!("--output-format {format} --output {format}");
        desk.example("sort").input("a\n").args(&flags).succeeds();
        let read = || desk.case("lines").arg("--input").arg(format);
        read().fails(1, [says, "part-00000", "--format table"]);
        read().args("--format table").succeeds().prints("a\n");
    }
    desk.case("lines").input(b"\xfd7zXZ\0a\n").fails(1, ["an xz file", "unpack it"]);
    desk.case("key_values").input("PK\x03\x04a\tb\n").fails(1, ["a zip file"]);
    for text in ["PAR1 is a gene\n", "PAR1\tgene\n", "PAR1\n"] {
        desk.case("lines").input(text).succeeds().prints(text);
    }
}

#[test]
fn the_users_flags_win_over_the_jobs_way_of_reading() {
    let desk = Desk::new();
    desk.case("delimited").input(b"\xe9=1;b=2").succeeds().prints("é\t1\nb\t2\n");
    let run = desk.case("delimited").input("é:1|b:2");
    run.args("--delimiter | --separator : --encoding utf-8").succeeds().prints("é\t1\nb\t2\n");
}

#[test]
fn a_mapper_knows_where_its_row_comes_from() {
    let desk = Desk::new();
    desk.write("a", "p\r\nqq\nr");
    desk.write("b", "s\n");
    let run = desk.case("origins").args("--input a --input b --split-size 3");
    run.succeeds().prints("a\t0\tp\na\t3\tqq\na\t6\tr\nb\t0\ts\n");
}

#[test]
fn whole_files_are_never_split() {
    let desk = Desk::new();
    desk.write("in/a", "p\nq\n".repeat(100));
    desk.write("in/empty", "");
    let run = desk.case("files").args("--input in --split-size 10");
    run.succeeds().prints("in/a\t400\nin/empty\t0\n");
}

#[test]
fn byte_ranges_cover_a_file_exactly_once() {
    let (desk, text) = (Desk::new(), prose(2, 40));
    for size in ["7", "100", "1MB"] {
        desk.case("ranges").input(&text).arg("--split-size").arg(size).succeeds().prints(&text);
    }
}

#[test]
fn a_pattern_matches_names_that_are_not_utf8() {
    let desk = Desk::new();
    desk.write(
        <std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(b"d/caf\xe9.txt"),
        "a\n",
    );
    desk.write("d/e/b.txt", "b\n");
    desk.example("sort").args("--input d/*.txt").succeeds().prints("a\n");
    desk.example("sort").args("--input **/*.txt").succeeds().prints("a\nb\n");
}
