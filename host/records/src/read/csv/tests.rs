use mr_plan::{InputFormat, Kind, Place, ReadPlan, Result};

use super::{
    dialect::Dialect,
    index::{Content, Index},
};
use crate::read::testing::{Read, assert_fails, by_position, plan, sweep, utf16};

fn keys_and_numbers(format: InputFormat) -> ReadPlan {
    plan(format, &[("k", Kind::Text), ("v", Kind::Float)])
}

fn csv(content: impl AsRef<[u8]>) -> Result<Read> {
    sweep("f", content.as_ref(), &keys_and_numbers(InputFormat::Csv))
}

fn texts(format: InputFormat, content: &str) -> Read {
    sweep("f", content.as_bytes(), &plan(format, &[("a", Kind::Text), ("b", Kind::Text)])).unwrap()
}

#[test]
fn a_quoted_line_break_is_no_boundary() {
    let read = texts(InputFormat::Csv, "a,b\n1,\"p\n9,q\"\n2,r\n");
    assert_eq!(read.text(), ["1|p\n9,q", "2|r"]);
    assert_eq!(read.places, [Place::Text(4), Place::Text(14)]);
}

#[test]
fn each_file_has_its_own_header_and_separator() {
    let x = |content| sweep("f", content, &plan(InputFormat::Csv, &[("x", Kind::Int)])).unwrap();
    assert_eq!(x(b"x,y\n1,2\n").text(), ["1"]);
    assert_eq!(x(b"Y; X\n4;3\n").text(), ["3"]);
    assert_eq!(x(b"X\n\ny;x\n6;5\n").text(), ["5"]);
    assert_eq!(x(b"Report\n\nx\n7\n").text(), ["7"]);
}

#[test]
fn a_spreadsheet_gives_the_clean_result() {
    for content in [
        &b"k,v\na,1.5\nb c,-2"[..],
        b"\xef\xbb\xbf\"k\",\"v\"\r\n\"a\",\"1.5\"\r\n\"b c\",\"-2\"\r\n",
        b"v|k\r1.5|a\r-2|b c\r",
        b"Sales, 2024\n\nk;v\na;1.5\n\n  \nb c;-2\n;\n;\n",
        b"Exported,today\n,\n# \"draft\n\"two\nlines\"\nK ,V \na,+1.5\nb c, -2 \n",
        b"sep=:\r\nk:v\r\na:1.5\r\nb c:-2\r\n",
        b"n, k, v\n1, a, 1.5\n\"2,\", \"b c\" , -2\n",
        b"k, v, n\na, 1.5,  \",\n\"\nb c, -2, 5\" nail\n",
        b",k,v,\n0,a,1.5,\n1,b c,-2,\n",
        &utf16("k\tv\r\na\t1.5\r\nb c\t-2\r\n", u16::to_le_bytes),
    ] {
        let read = csv(content).unwrap();
        assert_eq!(read.text(), ["a|1.5", "b c|-2"], "{}", content.escape_ascii());
        read.assert_rejects(&[]);
    }
    for content in ["k,v", "k,v\n", "\u{feff}", "\n \n,,\n"] {
        assert_eq!(csv(content).unwrap(), Read::default());
    }
}

#[test]
fn a_header_that_does_not_fit_names_the_cause() {
    for (content, expected) in [
        (&b"Report\nvv,k\na,1\n"[..], "f: unknown column `v`; did you mean `vv`?"),
        (b"Report\ncity,amount\nx,1\n", "choose from: city, amount"),
        (b"k:v\na:1\n", "give its --separator"),
        (b"k\xe9,v\n", "give its --encoding"),
        (b"k\0,\0v\0\n\0", "--encoding utf-16le"),
        (b"k,v,V,v\n", "columns 2 and 4 are both named `v`"),
        (b"a,1\nk,v\nb,2\n", "f, byte 0: this row looks like data"),
        (b"\"k,v\na,1\n", "f, byte 0: the quote that opens here is never closed"),
        (b"k,v\na,1\nb,\"2\nc,3\n", "f, byte 10: the quote that opens here is never closed"),
    ] {
        assert_fails(csv(content), expected);
    }
}

#[test]
fn bad_rows_are_left_out_with_their_place_and_reason() {
    let read = csv("k,v\na,1,5\nb\nc,n/a\nd,\"1,5\"\n\"e,1\n\"f\",2\ng,\nh,3\n").unwrap();
    assert_eq!(read.text(), ["h|3"]);
    assert_eq!(read.rejects[0].row, b"a,1,5");
    read.assert_rejects(&[
        "f, byte 4: this row has 3 cells, but the header has 2",
        "f, byte 10: this row has 1 cell",
        "f, byte 12: column `v` holds `n/a`, which is not a number; --missing 'n/a'",
        "--decimal-comma",
        "f, byte 26: a quoted cell goes on after its closing quote",
        "column `v` is empty",
    ]);
}

#[test]
fn the_options_read_what_is_refused_without_them() {
    let mut plan = keys_and_numbers(InputFormat::Csv);
    plan.options.separator = Some(b"\x01".into());
    plan.options.delimiter = Some(b"~".into());
    plan.options.decimal_comma = true;
    plan.options.missing.push("n/a".into());
    let read = sweep("f", b"k\x01v~a\n\x011,5~b\x01n/a~", &plan).unwrap();
    assert_eq!((read.text(), read.missing), (vec!["a\n|1.5"], 1));

    plan.options.separator = Some(b"::".into());
    assert_fails(sweep("f", b"k::v", &plan), "--separator is one byte");
}

#[test]
fn in_a_file_of_one_column_a_decimal_comma_separates_nothing() {
    let mut plan = plan(InputFormat::Csv, &[("v", Kind::Float)]);
    sweep("f", b"v\n1,5\n", &plan).unwrap().assert_rejects(&["--decimal-comma"]);
    plan.options.decimal_comma = true;
    assert_eq!(sweep("f", b"v\n1,5\n", &plan).unwrap().text(), ["1.5"]);
}

#[test]
fn a_repeated_header_is_never_data_silently() {
    let read = csv("k,v\na,1\n\u{feff}\"K\",\"V\"\r\nb,2\nk,v\n").unwrap();
    assert_eq!(read.text(), ["a|1", "b|2"]);
    read.assert_rejects(&[]);
    assert_fails(csv("k,v\na,1\nv,k\n2,3\n"), "f, byte 8: the header comes again");

    let read = texts(InputFormat::Csv, "a,b\na,x\na,b\nB,A\n\"a\",b\n");
    assert_eq!(read.text(), ["a|x", "a|b"]);
    read.assert_rejects(&["byte 8: this row repeats the header", "repeats the header"]);
}

#[test]
fn a_totals_row_is_never_an_empty_key_silently() {
    let read = csv("id,k,v\n1,a,1\n2,,2\ntotal,b,3\n\"Total\",,4\nTotal:,,10\n").unwrap();
    assert_eq!(read.text(), ["a|1", "|2", "b|3", "|4"]);
    assert_eq!(read.rejects.len(), 1);
    assert!(read.rejects[0].reason.contains("a total of the others"));
}

#[test]
fn without_names_the_user_says_what_the_first_row_is() {
    let read = |mut plan: ReadPlan, header| {
        plan.options.header = header;
        sweep("f", b"k,1\nb,2\nk,1\n", &plan)
    };
    let texts = || by_position(InputFormat::Csv, &[Kind::Text, Kind::Text]);
    assert_fails(read(texts(), None), "may be a header or data; give --header");
    assert_eq!(read(texts(), Some(false)).unwrap().text(), ["k|1", "b|2", "k|1"]);
    assert_eq!(read(texts(), Some(true)).unwrap().text(), ["b|2"]);
    assert_fails(read(keys_and_numbers(InputFormat::Csv), Some(false)), "needs a header");
}

#[test]
fn tsv_unquotes_only_what_is_quoted_by_the_rules() {
    let content = "a\tb\n\"open\t5\" nail\n\"Al\" Y\t\"say \"\"hi\"\"\"\n\"x\" \"y\"\t\"\n";
    let read = texts(InputFormat::Tsv, content);
    assert_eq!(read.text(), ["\"open|5\" nail", "\"Al\" Y|say \"hi\"", "\"x\" \"y\"|\""]);

    let from_spreadsheet = "a\tb\n1\t\"p\tq\"\n";
    texts(InputFormat::Tsv, from_spreadsheet).assert_rejects(&["--format csv"]);
    assert_eq!(texts(InputFormat::Csv, from_spreadsheet).text(), ["1|p\tq"]);
}

/// Long enough, at times, for quotes to reach across blocks.
fn random_text(rng: &mut fastrand::Rng) -> String {
    let pieces =
        ["x", "x", ",", ",", "\"", "\"", "\"\"", ",\"", "\",", "\n", "\r\n", "\r", "0123456789"];
    (0..rng.usize(..70)).map(|_| rng.choice(pieces).unwrap()).collect()
}

#[test]
fn records_and_cells_are_those_of_the_csv_crate() {
    let dialect = Dialect { separator: b',', terminators: *b"\n\r", quoting: true, padded: false };
    let (mut rng, mut index) = (fastrand::Rng::with_seed(1), Index::default());
    for _ in 0..5000 {
        let text = random_text(&mut rng).into_bytes();
        index.build(&dialect, &text, true);
        let mut builder = csv::ReaderBuilder::new();
        let mut theirs = builder.has_headers(false).flexible(true).from_reader(&text[..]);
        let mut theirs = theirs.byte_records().map(Result::unwrap);
        for record in index.records().filter(|record| !record.span().is_empty()) {
            let expected = theirs.next().unwrap();
            assert_eq!(record.width(), expected.len(), "{}", text.escape_ascii());
            let cells = record.cells().map(|cell| Content::of(&text, cell, false).bytes(&text));
            assert!(index.is_flawed(record) || cells.eq(&expected), "{}", text.escape_ascii());
        }
        assert_eq!(theirs.count(), usize::from(index.open_quote.is_some()));
    }
}

#[test]
fn the_cutter_agrees_with_the_parser_at_every_split_size() {
    let mut rng = fastrand::Rng::with_seed(2);
    let plan = |format| plan(format, &[("a", Kind::Text), ("b", Kind::Text)]);
    for _ in 0..60 {
        let text = random_text(&mut rng);
        // Whatever the outcome, `sweep` asserts that it is always the same.
        let _ = sweep("f", format!("a,b\n{text}").as_bytes(), &plan(InputFormat::Csv));
        let padded = text.replace('x', " ");
        let _ = sweep("f", format!("a, b\n{padded}").as_bytes(), &plan(InputFormat::Csv));
        let tabbed = text.replace(',', "\t");
        sweep("f", format!("a\tb\n{tabbed}").as_bytes(), &plan(InputFormat::Tsv)).unwrap();
    }
}
