//! CSV, TSV, JSON lines, Parquet and pairs as input.

use crate::support::{
    Desk,
    samples::{gzip, lines_of, numbered},
};

const CLEAN: &str = "name,size,price\nnail,2,1.5\nsaw,-3,20\n";
const ROWS: &str = "nail\t2\t1.5\nsaw\t-3\t20\n";

#[test]
fn csv_splits_with_its_quoted_line_breaks() {
    let (desk, csv) = (Desk::new(), "a,b\n1,\"p\n9,q\"\n2,r\n");
    desk.write("in.csv", csv);
    for size in 1..=csv.len() {
        let run = desk.example("distinct").args("--input in.csv --param column=a --split-size");
        run.arg(size.to_string()).succeeds().has_rows(["1", "2"]);
    }
}

#[test]
fn a_large_csv_file_is_shared_among_maps() {
    let desk = Desk::new();
    let rows = lines_of(0..3000, |size| format!("\"p\n\"\"{size}\"\",1,1\n\",{size},0.5"));
    let csv = format!("name,size,price\n{rows}");
    let run = desk.case("table").input(&csv).args("--split-size 10KB --output-format csv --json");
    let run = run.succeeds().prints(&csv);
    assert!(run.json()["steps"][0]["tasks"].as_u64().unwrap() >= 7, "{run}");
}

#[test]
fn each_file_has_its_own_header_and_separator() {
    let desk = Desk::new();
    desk.write("in/1.csv", "x,y\n1,2\n");
    desk.write("in/2.csv", "Y; X\n4;3\n");
    desk.example("distinct").args("--input in --param column=x").succeeds().has_rows(["1", "3"]);
}

#[test]
fn a_spreadsheets_csv_gives_the_clean_files_rows() {
    let desk = Desk::new();
    let forms = [
        CLEAN.into(),
        CLEAN.replace(',', ";"),
        CLEAN.replace(',', "\t"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\n\n,,\n"),
        CLEAN.replace("name,size,price", "Name, SIZE ,\"Price\""),
        format!("\u{feff}{CLEAN}"),
        format!("Stock list\n\n{CLEAN}"),
        format!("Stock list,,\n,,\n{CLEAN}"),
        format!("sep=;\n{}", CLEAN.replace(',', ";")),
        "note,price,size,name\nx,1.5,2,nail\n,20,-3,saw".into(),
    ];
    for form in forms {
        for size in ["7", "1MB"] {
            desk.case("table").input(&form).arg("--split-size").arg(size).succeeds().prints(ROWS);
        }
    }
}

#[test]
fn a_cell_that_is_no_number_names_its_place_and_the_option_that_reads_it() {
    let desk = Desk::new();
    let read = |cell: &str| {
        desk.write("in.csv", format!("name;size;price\nsaw;-3;20\nnail;2;{cell}\n"));
        desk.case("table").args("--input in.csv")
    };
    read("1,5").fails(1, ["in.csv, line 3", "`price`", "`1,5`", "--decimal-comma"]);
    read("1,5").args("--decimal-comma").succeeds().prints("saw\t-3\t20\nnail\t2\t1.5\n");
    read("n/a").fails(1, ["in.csv, line 3", "`price`", "`n/a`", "--missing"]);
    read("").fails(1, ["in.csv, line 3", "`price`", "--missing"]);
    let skipped = read("n/a").args("--missing n/a --quiet").succeeds().prints("saw\t-3\t20\n");
    skipped.says(["skipped 1 row with a missing number"]);
}

#[test]
fn a_job_can_say_how_its_numbers_are_written() {
    let desk = Desk::new();
    let run = desk.case("lenient_table").input("name;size;price\nnail;2;1,5\nsaw;n/a;2\n");
    run.succeeds().prints("nail\t2\t1.5\n");
}

#[test]
fn a_misspelt_column_gets_a_suggestion() {
    let desk = Desk::new();
    let run = desk.example("stats").input(CLEAN).args("--param by=name --param of=prise");
    run.fails(1, ["`prise`", "did you mean `price`?"]);
}

#[test]
fn malformed_json_is_never_dropped_silently() {
    let desk = Desk::new();
    desk.write("in.jsonl", "{}\n{\n");
    let run = desk.example("distinct").args("--input in.jsonl --param column=a --missing null");
    run.fails(1, ["in.jsonl, line 2"]);
    desk.write("in.jsonl", "{\"name\":\"a\",\"size\":1}\n{\n");
    desk.case("json_lines").args("--input in.jsonl").fails(1, ["in.jsonl, line 2"]);
}

#[test]
fn json_lines_become_the_authors_own_type() {
    let desk = Desk::new();
    let items = "{\"name\":\"é\",\"size\":1,\"other\":[]}\n\n{\"size\":-2,\"name\":\"b\"}\n";
    desk.case("json_lines").input(items).succeeds().has_rows(["é\t1", "b\t-2"]);
    desk.case("json_lines").input("{\"name\":\"a\"}").fails(1, ["line 1", "missing field `size`"]);
}

#[test]
fn one_input_may_mix_formats() {
    let desk = Desk::new();
    desk.write("in/a.csv.gz", gzip("name,size,price\na,1,0.5\n"));
    desk.write("in/b.TSV", "price\tname\tsize\n1.5\tb,\"\t2\n");
    desk.write("in/c.jsonl", r#"{"name": "c", "size": 3, "price": 2.5}"#);
    for format in ["parquet", "pairs"] {
        let flags = format!("--output-format {format} --output in/{format}");
        desk.case("table").input(CLEAN).args(&flags).succeeds();
    }
    let rows = format!("a\t1\t0.5\nb,\"\t2\t1.5\nc\t3\t2.5\n{ROWS}{ROWS}");
    desk.case("table").args("--input in").succeeds().prints(rows);
}

#[test]
fn every_table_format_reads_back_what_it_wrote() {
    let desk = Desk::new();
    let row =
        |(name, size): (String, i64)| format!("\"{name},\n\"\"\",{size},{}", size as f64 / 8.0);
    let csv = format!("name,size,price\n{}", lines_of(numbered(3, 5000), row));
    for format in ["csv", "jsonl", "parquet", "pairs"] {
        for codec in ["none", "gzip", "zstd"] {
            let flags = format!("--output-format {format} --compress {codec} --split-size 50KB");
            desk.case("table").input(&csv).args(&flags).args("--output out --overwrite").succeeds();
            let back = desk.case("table").args("--input out --output-format csv --split-size 9KB");
            back.succeeds().prints(&csv);
        }
    }
}

#[test]
fn pairs_keep_every_kind_of_field() {
    let desk = Desk::new();
    let pairs = desk.case("pairs_out").input("a 1\né -9007199254740993\n").succeeds().stdout;
    desk.case("pairs_in").input(&pairs).succeeds().prints("a\t1\né\t-9007199254740993\n");
    desk.case("pairs_in").input(&pairs[..pairs.len() - 1]).fails(1, ["cut short"]);
}

#[test]
fn a_damaged_parquet_file_fails_by_name() {
    let desk = Desk::new();
    desk.case("table").input(CLEAN).args("--output out --output-format parquet").succeeds();
    let whole = desk.read("out/part-00000.parquet");
    desk.write("cut.parquet", &whole[..whole.len() - 9]);
    desk.case("table").args("--input cut.parquet").fails(1, ["cut.parquet", "cut short"]);
}
