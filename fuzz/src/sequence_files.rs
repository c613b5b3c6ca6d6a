//! Hadoop's SequenceFiles.

use std::io::Read;

use mr_plan::{InputFormat::Sequence, Kind};

use crate::files::{by_position, rows_of};

const SYNC: &[u8] = b"\xff\xff\xff\xffsixteen bytes id";

type Pack = fn(&[u8]) -> Vec<u8>;

/// Each class with one of its values.
const VALUES: [(&str, &[u8]); 6] = [
    ("BooleanWritable", b"\x01"),
    ("BytesWritable", b"\0\0\0\x01x"),
    ("FloatWritable", b"\x3f\0\0\0"),
    ("LongWritable", b"12345678"),
    ("NullWritable", b""),
    ("VLongWritable", b"\x8e\x01\x00"),
];

const CODECS: [(&str, Pack); 3] = [
    ("DefaultCodec", |bytes| {
        let mut packed = Vec::new();
        flate2::read::ZlibEncoder::new(bytes, <_>::default()).read_to_end(&mut packed).unwrap();
        packed
    }),
    ("SnappyCodec", |bytes| framed(bytes, &snap::raw::Encoder::new().compress_vec(bytes).unwrap())),
    // One short run of literals.
    ("Lz4Codec", |bytes| framed(bytes, &[&[(bytes.len() as u8) << 4], bytes].concat())),
];

/// Two records, with a sync mark before each, in every layout.
pub fn samples() -> Vec<Vec<u8>> {
    let mut samples = Vec::new();
    for ((class, value), (codec, pack)) in VALUES.into_iter().zip(CODECS.into_iter().cycle()) {
        let name = |name: &str| string(format!("org.apache.hadoop.io.{name}").as_bytes());
        let (key, codec) = (string(b"key"), name(&format!("compress.{codec}")));
        let record = |value: &[u8]| {
            [&int(key.len() + value.len())[..], &int(key.len()), &key, value].concat()
        };
        let pack = |bytes: &[u8]| if bytes.is_empty() { Vec::new() } else { pack(bytes) };
        let block =
            [&[key.len() as u8][..], &key, &[value.len() as u8], value].map(|it| string(&pack(it)));
        for (layout, body) in [
            (vec![0, 0], record(value)),
            ([&[1, 0], &codec[..]].concat(), record(&pack(value))),
            ([&[1, 1], &codec[..]].concat(), [vec![1], block.concat()].concat()),
        ] {
            let header =
                [&b"SEQ\x06"[..], &name("Text"), &name(class), &layout, &int(0), &SYNC[4..]];
            samples.push([&header.concat()[..], SYNC, &body, SYNC, &body].concat());
        }
    }
    samples
}

pub fn accepts(data: &[u8]) -> bool {
    rows_of(data, &by_position(Sequence, &[Kind::Bytes, Kind::Int]));
    rows_of(data, &by_position(Sequence, &[Kind::Msgpack]));
    rows_of(data, &by_position(Sequence, &[Kind::Text; 2])).is_some()
}

fn int(number: usize) -> [u8; 4] {
    (number as u32).to_be_bytes()
}

fn string(short: &[u8]) -> Vec<u8> {
    [&[short.len() as u8], short].concat()
}

fn framed(bytes: &[u8], chunk: &[u8]) -> Vec<u8> {
    [&int(bytes.len())[..], &int(chunk.len()), chunk].concat()
}
