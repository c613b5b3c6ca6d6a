//! Files built byte by byte. Those of real Hadoop are read in `tests/hadoop`.

use mr_plan::{InputFormat, Kind, Result};

use super::wire;
use crate::read::testing::{Read, assert_fails, plan, sweep};

const SYNC: &[u8] = b"\xff\xff\xff\xffsixteen bytes id";

/// For what is shorter than 128 bytes.
fn string(bytes: impl AsRef<[u8]>) -> Vec<u8> {
    [&[bytes.as_ref().len() as u8], bytes.as_ref()].concat()
}

/// Of keys that are text and values that are ints.
fn header(layout: [u8; 2], codec: Option<&str>) -> Vec<u8> {
    let class = |name| string(format!("org.apache.hadoop.io.{name}"));
    let codec = codec.map_or(Vec::new(), |name| class(format!("compress.{name}")));
    let classes = [class("Text".into()), class("IntWritable".into())].concat();
    [&b"SEQ\x06"[..], &classes, &layout, &codec, &[0; 4], &SYNC[4..]].concat()
}

fn record(key: &str, value: &[u8]) -> Vec<u8> {
    let lengths = [key.len() + 1 + value.len(), key.len() + 1].map(|it| (it as u32).to_be_bytes());
    [lengths.as_flattened(), &string(key), value].concat()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 0).unwrap()
}

fn read(pieces: &[&[u8]]) -> Result<Read> {
    let columns = [("value", Kind::Int), ("key", Kind::Text)];
    sweep("f", &pieces.concat(), &plan(InputFormat::Table, &columns))
}

#[test]
fn each_layout_is_read_however_it_is_split() {
    let (one, two) = (1_i32.to_be_bytes(), (-2_i32).to_be_bytes());
    let plain = read(&[&header([0, 0], None), &record("a", &one), SYNC, &record("", &two), SYNC]);
    let codec = Some("ZStandardCodec");
    let by_value =
        read(&[&header([1, 0], codec), &record("a", &zstd(&one)), SYNC, &record("", &zstd(&two))]);
    let block = |key: &str, value: &[u8]| {
        let buffers =
            [&[key.len() as u8 + 1][..], &string(key), &[4], value].map(|it| string(zstd(it)));
        [SYNC, &[1], &buffers.concat()].concat()
    };
    let by_block = read(&[&header([1, 1], codec), &block("a", &one), &block("", &two)]);
    for read in [plain, by_value, by_block] {
        assert_eq!(read.unwrap().text(), ["1|a", "-2|"]);
    }
    assert_eq!(read(&[&header([0, 0], None)]).unwrap(), Read::default());
}

#[test]
fn damage_is_named() {
    let (plain, whole) = (header([0, 0], None), record("a", &[0; 4]));
    assert_fails(read(&[&plain[..plain.len() - 1]]), "damaged or cut short");
    assert_fails(read(&[&plain, &whole[..whole.len() - 1]]), "damaged or cut short");
    assert_fails(read(&[&plain, &SYNC.to_ascii_uppercase()]), "damaged or cut short");
    assert_fails(read(&[&plain, b"\x7f\xff\xff\xff\0\0\0\0"]), "more than 256.0 MiB");
    assert_fails(read(&[&header([1, 1], Some("LzoCodec"))]), "LzoCodec");
    assert_fails(read(&[&zstd(&plain)]), "this SequenceFile is packed with zstd");
    read(&[&plain, &record("a", &[0; 5]), &whole]).unwrap().assert_rejects(&["damaged"]);
}

#[test]
fn varints_have_a_sign_and_a_length() {
    let extreme = [0x80, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff];
    for (mut bytes, number) in
        [(&[0x90][..], -112), (&[0x8f, 0x80], 128), (&[0x87, 0x70], -113), (&extreme, i64::MIN)]
    {
        assert_eq!(wire::varint(&mut bytes).unwrap(), number);
    }
}
