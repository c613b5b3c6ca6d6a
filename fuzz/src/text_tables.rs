//! CSV, TSV and JSON lines.

use mr_plan::{InputFormat, Kind};

use crate::files::{by_name, rows_of};

const COLUMNS: [(&str, Kind); 2] = [("k", Kind::Text), ("v", Kind::Float)];

pub fn samples() -> Vec<Vec<u8>> {
    let samples = [
        "k,v\n\"a,\n\"\"b\"\"\",1.5\n5\" nail,-2\n\nk,v\nc,3e1\n",
        "\u{feff}sep=;\r\nA title\r\nv; k\r\n1; \"a;b\"\r\n;\r\n2; c\r\n",
        "k\tv\n\"a\"\t1\n\"b\" c\t2\n",
        "{\"k\":\"a\",\"v\":1.5}\n{\"v\":\"2\",\"k\":[\"\\u00e9\",{}]}\n",
    ];
    samples.map(Into::into).into()
}

pub fn accepts(data: &[u8]) -> bool {
    let is_read_as = |format| rows_of(data, &by_name(format, &COLUMNS)).is_some();
    [InputFormat::Table, InputFormat::Tsv].map(is_read_as).contains(&true)
}
