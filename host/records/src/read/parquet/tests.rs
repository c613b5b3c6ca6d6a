use std::sync::Arc;

use fastrand::Rng;
use mr_plan::{InputFormat::Parquet, Kind, Place, Probed, Result};
use parquet::{
    basic::Encoding,
    data_type::{
        BoolType, ByteArray, ByteArrayType, DataType, DoubleType, FixedLenByteArrayType, FloatType,
        Int32Type, Int64Type, Int96Type,
    },
    file::{
        properties::{WriterProperties, WriterVersion},
        writer::{SerializedFileWriter, SerializedRowGroupWriter},
    },
    schema::parser::parse_message_type,
};

use crate::{
    Blob,
    read::{
        probe,
        testing::{Read, assert_fails, plan, read, said, sweep},
    },
};

/// A file of one column, with a row group for each list of values.
fn file<T: DataType>(column: &str, groups: &[&[Option<T::T>]]) -> Vec<u8> {
    let schema = Arc::new(parse_message_type(&format!("message m {{ {column} }}")).unwrap());
    let mut file = SerializedFileWriter::new(Vec::new(), schema, <_>::default()).unwrap();
    for rows in groups {
        let mut group = file.next_row_group().unwrap();
        write_column::<T>(&mut group, rows);
        group.close().unwrap();
    }
    file.into_inner().unwrap()
}

fn write_column<T: DataType>(group: &mut SerializedRowGroupWriter<Vec<u8>>, rows: &[Option<T::T>]) {
    let mut column = group.next_column().unwrap().unwrap();
    let values: Vec<_> = rows.iter().flatten().cloned().collect();
    let levels: Vec<i16> = rows.iter().map(|row| row.is_some().into()).collect();
    column.typed::<T>().write_batch(&values, Some(&levels), Some(&vec![0; rows.len()])).unwrap();
    column.close().unwrap();
}

fn column(content: &[u8], name: &str, kind: Kind) -> Result<Read> {
    sweep("f", content, &plan(Parquet, &[(name, kind)]))
}

/// How a value shows as text and as a float.
fn shown<T: DataType>(physical: &str, logical: &str, value: impl Into<T::T>) -> String {
    let content = file::<T>(&format!("optional {physical} v {logical};"), &[&[Some(value.into())]]);
    let read = |kind| read(&Blob::of("f", &content), &plan(Parquet, &[("v", kind)]), 1, 1).unwrap();
    let show = |kind| read(kind).text().first().unwrap_or(&"bad").to_string();
    [Kind::Text, Kind::Float].map(show).join(" ")
}

#[test]
fn every_flat_type_has_a_text_and_most_have_a_number() {
    let int32 = |logical, value: i32| shown::<Int32Type>("int32", logical, value);
    let int64 = |logical, value: i64| shown::<Int64Type>("int64", logical, value);
    let fixed = |logical, value: &[u8]| {
        let physical = format!("fixed_len_byte_array({})", value.len());
        shown::<FixedLenByteArrayType>(&physical, logical, value.to_vec())
    };
    for (shown, expected) in [
        (int32("(INT_8)", -1), "-1 -1"),
        (int32("(INTEGER(32,false))", -1), "4294967295 4294967295"),
        (int64("(UINT_64)", -1), "18446744073709551615 1.8446744073709552e+19"),
        (int32("(DECIMAL(5,3))", -50), "-0.050 -0.05"),
        (fixed("(DECIMAL(6,2))", &[0xff, 0xff, 0x06]), "-2.50 -2.5"),
        (int32("(DATE)", -1), "1969-12-31 -1"),
        (int32("(DATE)", 2_932_896), "9999-12-31 2932896"),
        (int32("(DATE)", i32::MAX), "bad 2147483647"),
        (int32("(TIME(MILLIS,false))", 61_500), "00:01:01.5 61500"),
        (int64("(TIMESTAMP(MICROS,true))", 1_500_000), "1970-01-01T00:00:01.5Z 1500000"),
        (int64("(TIMESTAMP(NANOS,false))", -1), "1969-12-31T23:59:59.999999999 -1"),
        (shown::<Int96Type>("int96", "", vec![5, 0, 2_440_588]), "1970-01-01T00:00:00.000000005 5"),
        (shown::<BoolType>("boolean", "", true), "true bad"),
        (shown::<FloatType>("float", "", 0.1f32), "0.1 0.10000000149011612"),
        (fixed("(FLOAT16)", &[0x00, 0x3e]), "1.5 1.5"),
        (fixed("(UUID)", &[0x0a; 16]), "0a0a0a0a-0a0a-0a0a-0a0a-0a0a0a0a0a0a bad"),
        (shown::<ByteArrayType>("binary", "(STRING)", "2.50"), "2.50 2.5"),
        (shown::<ByteArrayType>("binary", "(JSON)", "\"a\""), "a bad"),
    ] {
        assert_eq!(shown, expected);
    }
}

fn three_groups() -> Vec<u8> {
    file::<Int64Type>("optional int64 V;", &[&[Some(1), None], &[], &[None, Some(4)], &[Some(5)]])
}

#[test]
fn row_groups_are_splits_and_rows_keep_their_numbers() {
    let (content, mut plan) = (three_groups(), plan(Parquet, &[("v", Kind::Int)]));
    let probed = probe(&Blob::of("f", &content), 0..content.len() as u64, &plan, 1).unwrap();
    assert!(matches!(probed, Probed::Splits(splits) if splits.len() == 3));

    let read = sweep("f", &content, &plan).unwrap();
    assert_eq!(read.text(), ["1", "4", "5"]);
    assert_eq!(read.places, [0, 3, 4].map(Place::Row));
    read.assert_rejects(&["f, row 2: column `v` holds `null`", "f, row 3"]);
    plan.options.missing.push("null".into());
    assert_eq!(sweep("f", &content, &plan).unwrap().missing, 2);
}

#[test]
fn null_is_empty_text_and_null_json() {
    assert_eq!(column(&three_groups(), "v", Kind::Text).unwrap().text(), ["1", "", "", "4", "5"]);
    assert_eq!(column(&three_groups(), "v", Kind::Json).unwrap().text()[..2], ["1", "null"]);
}

#[test]
fn of_nested_columns_only_members_of_structures_are_read() {
    let structure = file::<Int32Type>("required group s { optional int32 x; }", &[&[Some(1)]]);
    assert_eq!(column(&structure, "s.x", Kind::Int).unwrap().text(), ["1"]);
    assert_fails(column(&structure, "s", Kind::Json), "f: column `s` is nested");
    assert_fails(column(&structure, "s.y", Kind::Int), "did you mean `s.x`?");
    let list = file::<Int32Type>("repeated int32 v;", &[&[Some(1)]]);
    assert_fails(column(&list, "v", Kind::Int), "f: column `v` is nested");
}

#[test]
fn damage_is_a_failure_of_the_job_and_never_a_panic() {
    let strings = ["a", "", "bc", "a"].map(|text| Some(text.into()));
    survives_damage(&file::<ByteArrayType>("optional binary v;", &[&strings, &[None]]));
    survives_damage(&three_groups());
}

fn survives_damage(content: &[u8]) {
    let plan = plan(Parquet, &[("v", Kind::Text)]);
    let read = |bytes: &[u8]| read(&Blob::of("f", bytes), &plan, 50, 100);
    for at in 1..content.len() {
        assert_fails(read(&content[..at]), "f: this Parquet file is damaged or cut short");
        for flip in [0x01, 0x10, 0xff] {
            let mut damaged = content.to_vec();
            damaged[at] ^= flip;
            // With no checksums a value can change unnoticed, but no row may go missing.
            match read(&damaged) {
                Ok(read) => assert_eq!(read.rows.len() + read.rejects.len(), 5, "{at}"),
                Err(failure) => assert!(said(&failure).starts_with("f: "), "{at}"),
            }
        }
    }
}

/// A file in a random layout, and what its column `s` holds.
fn random_file(rng: &mut Rng) -> (Vec<u8>, Vec<Vec<u8>>) {
    fn rows<T>(rng: &mut Rng, nulls: u8, value: impl Fn(&mut Rng) -> T) -> Vec<Option<T>> {
        (0..100).map(|_| (rng.u8(..100) >= nulls).then(|| value(rng))).collect()
    }
    let nulls = rng.choice([0, 0, 1, 30]).unwrap();
    let repetition = if nulls == 0 && rng.bool() { "required" } else { "optional" };
    let columns =
        ["binary s", "int32 i", "int64 l", "int64 d (DECIMAL(18,3))", "float f", "double g"];
    let columns = columns.map(|column| format!("{repetition} {column};")).concat();
    let schema = Arc::new(parse_message_type(&format!("message m {{ {columns} }}")).unwrap());
    let encodings = [Encoding::PLAIN, Encoding::PLAIN, Encoding::DELTA_BYTE_ARRAY];
    let versions = [WriterVersion::PARQUET_1_0, WriterVersion::PARQUET_2_0];
    let layout = WriterProperties::builder()
        .set_writer_version(rng.choice(versions).unwrap())
        .set_dictionary_enabled(rng.bool())
        .set_dictionary_page_size_limit(rng.usize(1..3000))
        .set_column_encoding("s".into(), rng.choice(encodings).unwrap())
        .set_write_batch_size(rng.usize(1..20))
        .set_data_page_row_count_limit(rng.usize(1..120));
    let mut file = SerializedFileWriter::new(Vec::new(), schema, layout.build().into()).unwrap();
    let mut all_strings = Vec::new();
    for _ in 0..2 {
        let (mut group, shift) = (file.next_row_group().unwrap(), rng.u32(5..64));
        let strings =
            rows(rng, nulls, |rng| ByteArray::from(vec![rng.u8(b'0'..b'4'); rng.usize(..40)]));
        write_column::<ByteArrayType>(&mut group, &strings);
        write_column::<Int32Type>(&mut group, &rows(rng, nulls, |rng| rng.i32(-3..50)));
        write_column::<Int64Type>(&mut group, &rows(rng, nulls, |rng| rng.i64(..)));
        write_column::<Int64Type>(&mut group, &rows(rng, nulls, |rng| rng.i64(..) >> shift));
        write_column::<FloatType>(&mut group, &rows(rng, nulls, Rng::f32));
        write_column::<DoubleType>(
            &mut group,
            &rows(rng, nulls, |rng| f64::from_bits(rng.u64(..))),
        );
        group.close().unwrap();
        all_strings
            .extend(strings.iter().map(|it| it.as_ref().map_or(&[][..], ByteArray::data).to_vec()));
    }
    (file.into_inner().unwrap(), all_strings)
}

#[test]
fn whole_columns_give_what_single_cells_do() {
    let rng = &mut Rng::with_seed(1);
    for _ in 0..500 {
        let (content, strings) = random_file(rng);
        let blob = Blob::of("f", &content);
        let target = rng.choice([1, 200, 1000, crate::BATCH_TARGET]).unwrap();
        let read = |plan: &_, target| read(&blob, plan, 1, target).unwrap();
        assert_eq!(read(&plan(Parquet, &[("s", Kind::Bytes)]), target).rows, strings);

        let kinds = [Kind::Float, Kind::Float, Kind::Int, Kind::Text, Kind::Json];
        let columns: Vec<_> = (0..rng.usize(1..4))
            .map(|_| {
                (rng.choice(["s", "i", "l", "d", "f", "g"]).unwrap(), rng.choice(kinds).unwrap())
            })
            .collect();
        let (mut plan, is_marked) = (plan(Parquet, &columns), rng.u8(..4) == 0);
        plan.options.missing.extend(is_marked.then(|| "-1".into()));
        let quick = read(&plan, target);
        // With a mark to look for, numbers go cell by cell, even if no cell has it.
        plan.options.missing.push("never".into());
        assert_eq!(quick, read(&plan, 1), "{columns:?}");
    }
}
