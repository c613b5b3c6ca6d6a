//! Output formats, folders and the commit.

use std::{fs, io, io::Read, os::unix::fs::symlink};

use crate::support::{Desk, Terminal, samples::CODECS};

#[test]
fn a_folder_holds_numbered_parts_and_a_mark_of_success() {
    let desk = Desk::new();
    let run = desk.example("sort").input("b\na\n").args("--reducers 2 --output new/out");
    run.succeeds().prints("").says(["read 4 B in 1 file, wrote 2 rows (4 B) to new/out"]);
    assert_eq!(desk.list("new/out"), ["_SUCCESS", "part-00000", "part-00001"]);
    assert_eq!(desk.parts("new/out").concat(), "a\nb\n");
    desk.holds_only(["new"]);
}

#[test]
fn each_text_format_has_its_spelling() {
    let desk = Desk::new();
    let write = |flags| desk.case("pairs_out").input("a,\" -3\n").args(flags).succeeds();
    let item = r#"{"name":"a,\"","size":-3}"#;
    write("--output-format text").prints(format!("a,\"\t-3\t-1.5\ta,\"\t{item}\t{item}\n"));
    write("--output-format jsonl").prints(format!(
        r#"{{"key":"a,\"","number":-3,"half":-1.5,"bytes":"YSwi","json":{item},"msgpack":{item}}}{}"#,
        "\n"
    ));
    let count = |flags| desk.example("wordcount").input("a,\"\n").args(flags).succeeds();
    count("--output-separator <->").prints("a,\"<->1\n");
    count("--output-format csv --reducers 3").prints("word,count\n\"a,\"\"\",1\n");
}

#[test]
fn text_refuses_a_field_that_it_could_not_give_back() {
    let desk = Desk::new();
    desk.case("awkward_key").args("--output out").fails(1, [r"q\nr", "csv, jsonl or pairs"]);
    desk.holds_only([]);
    let write = |format| desk.case("awkward_key").arg("--output-format").arg(format).succeeds();
    write("csv").prints("key,value\n\"p\tq\nr\",1\n");
    write("jsonl").prints("{\"key\":\"p\\tq\\nr\",\"value\":1}\n");
    desk.case("key_values")
        .input("k\ttabs\tat the end\n")
        .succeeds()
        .prints("k\ttabs\tat the end\n");
}

#[test]
fn csv_keeps_a_spreadsheet_from_running_text() {
    let (desk, csv) = (Desk::new(), "name,size,price\n=1+1,-1,-0.5\n\" @a,b\",2,3\n");
    let write = |flags| desk.case("table").input(csv).args("--output-format csv").args(flags);
    write("").fails(1, ["as a formula", "=1+1", "escape-formulas=true"]);
    write("--set escape-formulas=false").succeeds().prints(csv);
    let escaped = "name,size,price\n'=1+1,-1,-0.5\n\"' @a,b\",2,3\n";
    write("--set escape-formulas=true").succeeds().prints(escaped);
}

#[test]
fn columns_with_one_name_are_told_apart() {
    let desk = Desk::new();
    let run = desk.example("stats").input("count,n\na,2\n").args("--param by=count --param of=n");
    run.args("--output-format csv").succeeds().prints("count,count_2,min,max,mean\na,1,2,2,2\n");
}

#[test]
fn raw_output_is_the_bytes_alone() {
    let (desk, bytes) = (Desk::new(), Vec::from_iter(0..=255));
    desk.case("raw").input(&bytes).succeeds().prints(&bytes);
}

#[test]
fn compressed_output_unpacks_with_the_codecs_own_library() {
    let desk = Desk::new();
    for (codec, suffix, _) in CODECS {
        let sort = || desk.example("sort").input("b\na\nc\n").arg("--compress").arg(codec);
        let packed = sort().args("--reducers 3").succeeds().stdout;
        let unpacked: Box<dyn Read> = match codec {
            "gzip" => Box::new(flate2::read::MultiGzDecoder::new(&*packed)),
            "zstd" => Box::new(zstd::Decoder::new(&*packed).unwrap()),
            _ => Box::new(bzip2::read::MultiBzDecoder::new(&*packed)),
        };
        assert_eq!(io::read_to_string(unpacked).unwrap(), "a\nb\nc\n");
        sort().arg("--output").arg(codec).succeeds();
        assert_eq!(desk.list(codec), ["_SUCCESS", &format!("part-00000.{suffix}")]);
    }
}

#[test]
fn an_existing_folder_is_refused_or_swapped_whole() {
    let desk = Desk::new();
    let sort = |text, flags| desk.example("sort").input(text).args("--output out").args(flags);
    sort("old\n", "--reducers 3").succeeds();
    sort("new\n", "").fails(1, ["out already exists", "--overwrite"]);
    desk.case("map_panic").input("boom\n").args("--output out --overwrite").fails(1, ["fuse"]);
    assert_eq!(desk.parts("out").concat(), "old\n");
    sort("new\n", "--overwrite").succeeds();
    assert_eq!(desk.parts("out"), ["new\n"]);
    desk.holds_only(["out"]);
}

#[test]
fn overwriting_takes_nothing_but_a_result_that_the_job_does_not_read() {
    let desk = Desk::new();
    desk.write("data/in", "a\n");
    desk.write("file", "b\n");
    symlink("data", desk.path("link")).unwrap();
    let sort = |output| desk.example("sort").args("--overwrite --output").arg(output);
    for output in ["data", "link", "data/in", "./data/../data/"] {
        sort(output).args("--input data").fails(1, ["which the job reads"]);
    }
    sort("file").input("").fails(1, ["is a file"]);
    sort("data").input("").fails(1, ["is not the result of a job", "remove this one yourself"]);
    sort(".").input("").fails(1, ["working"]);
    assert_eq!([desk.read("data/in"), desk.read("file")], [b"a\n", b"b\n"]);
}

#[test]
fn a_folder_that_another_job_is_writing_is_refused() {
    let desk = Desk::new();
    let mut first = desk.case("pause").input("boom\n").args("--output out").start();
    first.wait_for("paused");
    let second = desk.example("sort").input("a\n").args("--output out --overwrite");
    second.fails(1, ["being written by another job"]);
    first.finish().exited(0);
    assert_eq!(desk.parts("out"), ["boom\t1\n"]);
}

#[test]
fn named_outputs_are_subfolders_that_the_next_job_does_not_read() {
    let desk = Desk::new();
    let job = || desk.case("outputs").input("u 10\nv 1\nu -3\n");
    job().fails(2, ["needs a folder", "--output"]);
    job().args("--output out").succeeds();
    for (folder, rows) in [("negative", "u\t-3\n"), ("key/u", "7\n"), ("key/v", "1\n")] {
        assert_eq!(desk.parts(&format!("out/{folder}")).concat(), rows);
    }
    desk.case("lines").args("--input out").succeeds().has_rows(["u\t7", "v\t1"]);
}

#[test]
fn a_name_from_the_data_cannot_leave_the_output_folder() {
    let desk = Desk::new();
    desk.case("outputs")
        .input("../../x 1\n")
        .args("--output out")
        .fails(1, ["cannot name an output"]);
    desk.holds_only([]);
}

#[test]
fn only_the_folders_that_were_written_can_be_replaced() {
    let desk = Desk::new();
    let bin = |lines, flags| desk.example("binning").input(lines).args("--output days").args(flags);
    bin("2024-01-01 a\n2024-01-02 b\n2024-01-02 c\n", "--split-size 1").succeeds();
    bin("2024-01-02 d\n2024-01-03 e\n", "--overwrite-written").succeeds();
    for (day, letter) in [("2024-01-01", 'a'), ("2024-01-02", 'd'), ("2024-01-03", 'e')] {
        assert_eq!(desk.parts(&format!("days/bin/{day}")), [format!("{day} {letter}\n")]);
    }
}

#[test]
fn a_closed_pipe_is_not_an_error() {
    let desk = Desk::new();
    let mut run = desk.example("sort").input("a\n".repeat(100_000)).arg("--quiet");
    run.command.stdout(io::pipe().unwrap().1);
    assert_eq!(run.succeeds().stderr, "");
}

#[test]
fn a_result_that_cannot_be_written_is_an_error() {
    let desk = Desk::new();
    desk.write("file", "");
    desk.example("sort")
        .input("a\n")
        .args("--output file/out")
        .fails(1, ["cannot write to file/out"]);
    if cfg!(target_os = "linux") {
        let mut run = desk.example("sort").input("a\n");
        run.command.stdout(fs::File::create("/dev/full").unwrap());
        run.fails(1, ["cannot write to standard output"]);
    }
}

#[test]
fn rows_cannot_steer_a_terminal() {
    let (desk, mut terminal) = (Desk::new(), Terminal::new());
    let mut run = desk.case("lines").input("\x1b[2Ja\tb\n");
    run.command.stdout(terminal.device.try_clone().unwrap());
    run.succeeds();
    assert_eq!(terminal.read_until("\n"), "\\u{1b}[2Ja\tb\r\n");
}

#[test]
fn overwriting_keeps_a_folder_private_and_what_else_the_user_put_there() {
    use std::os::unix::fs::PermissionsExt;
    let desk = Desk::new();
    ["part-00007", "notes.txt", "_metadata"]
        .iter()
        .for_each(|name| desk.write(format!("out/{name}"), ""));
    std::fs::set_permissions(desk.path("out"), std::fs::Permissions::from_mode(0o700)).unwrap();
    desk.example("sort").input("a\n").args("--output out --overwrite-written").succeeds();
    assert_eq!(desk.list("out"), ["_SUCCESS", "_metadata", "notes.txt", "part-00000"]);
    desk.example("sort").input("a\n").args("--output out --overwrite").succeeds();
    assert_eq!(std::fs::metadata(desk.path("out")).unwrap().permissions().mode() & 0o777, 0o700);
}
