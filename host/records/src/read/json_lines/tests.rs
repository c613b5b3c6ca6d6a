use mr_plan::{InputFormat::JsonLines, Kind, Place, Result};

use crate::read::testing::{Read, assert_fails, by_position, plan, sweep};

fn members(content: &str, columns: &[(&str, Kind)]) -> Result<Read> {
    sweep("f", content.as_bytes(), &plan(JsonLines, columns))
}

fn whole_lines(content: &[u8]) -> Result<Read> {
    sweep("f", content, &by_position(JsonLines, &[Kind::Json]))
}

#[test]
fn a_malformed_line_is_a_bad_row() {
    let read = whole_lines(b"{}\n{\n\n \r\n [1] \n1 2\n\"\xe9\"\n").unwrap();
    assert_eq!(read.text(), ["{}", "[1]"]);
    assert_eq!(read.places, [Place::Text(0), Place::Text(9)]);
    read.assert_rejects(&["f, byte 3: this line is not valid JSON", "trailing", "--encoding"]);
}

#[test]
fn bare_nan_and_infinity_are_named_as_the_cause() {
    let read = members("{\"v\": NaN}\n{\"v\": -Infinity}\n", &[("v", Kind::Float)]).unwrap();
    read.assert_rejects(&["JSON has no NaN or Infinity"; 2]);
}

#[test]
fn members_are_found_by_name_or_by_path() {
    let content = r#"{"k": "a\tb", "v": 1, "at": {"x": [1, 2]}}
        {"at.x": true, "V": "2.5", "\u006b": 7, "other": {"k": 0}}
        {"k": 1, "k": 2, "v": 3}
        [1]"#;
    let read = members(content, &[("k", Kind::Text), ("v", Kind::Float), ("at.x", Kind::Json)]);
    let read = read.unwrap();
    assert_eq!(read.text(), ["a\tb|1|[1, 2]", "7|2.5|true"]);
    read.assert_rejects(&["both named `k`", "not a JSON object"]);
}

#[test]
fn positions_are_those_of_the_first_object() {
    let plan = by_position(JsonLines, &[Kind::Text, Kind::Int]);
    let read = sweep("f", b"{\"k\":\"a\",\"v\":1}\n{\"v\":2,\"k\":\"b\"}", &plan).unwrap();
    assert_eq!(read.text(), ["a|1", "b|2"]);
}

#[test]
fn null_and_absent_are_alike() {
    let content = "{\"v\":null}\n{}\n{\"v\":1}\n";
    assert_eq!(members(content, &[("v", Kind::Json)]).unwrap().text(), ["null", "null", "1"]);
    assert_eq!(members(content, &[("v", Kind::Text)]).unwrap().text(), ["", "", "1"]);
    let mut plan = plan(JsonLines, &[("v", Kind::Int)]);
    sweep("f", content.as_bytes(), &plan).unwrap().assert_rejects(&["--missing 'null'"; 2]);
    plan.options.missing.push("null".into());
    let read = sweep("f", content.as_bytes(), &plan).unwrap();
    assert_eq!((read.text(), read.missing), (vec!["1"], 2));
}

#[test]
fn a_member_that_no_line_has_is_taken_for_a_misspelling() {
    let (content, mut plan) = (b"{\"city\":1}\n", plan(JsonLines, &[("cty", Kind::Text)]));
    assert_fails(sweep("f", content, &plan), "unknown column `cty`; did you mean `city`?");
    plan.options.missing.push("null".into());
    assert_eq!(sweep("f", content, &plan).unwrap().text(), [""]);
}

#[test]
fn a_file_that_is_one_document_says_so() {
    let columns = [("k", Kind::Int)];
    assert_fails(whole_lines(b"[\n  {\"k\": 1}\n]\n"), "f: this is a JSON array");
    assert_fails(members("[{\"k\": 1}]", &columns), "jq -c '.[]'");
    assert_eq!(whole_lines(b"[1]\n[2]\n").unwrap().text(), ["[1]", "[2]"]);
    members("{\n\"k\": 1\n}\n", &columns).unwrap().assert_rejects(&["span several lines", "", ""]);
}
