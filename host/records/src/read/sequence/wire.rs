//! Numbers and byte strings as Hadoop writes them.

use std::io::{self, Read};

use mr_plan::{Failure, Result, limits, show_size};

pub fn damaged() -> Failure {
    Failure::job("the SequenceFile is damaged or cut short").hint("copy or write the file again")
}

fn too_long() -> Failure {
    let limit = show_size(limits::RECORD_BYTES as u64);
    Failure::job(format!("a record or block of the SequenceFile holds more than {limit}"))
        .hint("write it with smaller records or blocks; or it may be damaged")
}

pub fn array<const N: usize>(stream: &mut impl Read) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => damaged(),
        _ => error.into(),
    })?;
    Ok(bytes)
}

pub fn int(stream: &mut impl Read) -> Result<i64> {
    Ok(i32::from_be_bytes(array(stream)?).into())
}

/// A first byte from -112 up is the number. Others give its sign, and how many bytes follow.
pub fn varint(stream: &mut impl Read) -> Result<i64> {
    let (length, flipped_bits) = match i8::from_be_bytes(array(stream)?) {
        small @ -112.. => return Ok(small.into()),
        first @ -120.. => (-112 - first, 0),
        first => (-120 - first, -1),
    };
    let append = |number: i64, _| Ok(number << 8 | i64::from(array::<1>(stream)?[0]));
    (0..length).try_fold(0, append).map(|number| number ^ flipped_bits)
}

pub fn length(number: i64) -> Result<usize> {
    match usize::try_from(number) {
        Ok(length @ ..=limits::RECORD_BYTES) => Ok(length),
        Ok(_) => Err(too_long()),
        Err(_) => Err(damaged()),
    }
}

/// Refills `bytes`. Memory grows with what arrives, not with what the length claims.
pub fn fill(stream: &mut impl Read, claimed: i64, bytes: &mut Vec<u8>) -> Result<()> {
    let length = length(claimed)?;
    bytes.clear();
    if stream.take(length as u64).read_to_end(bytes)? == length { Ok(()) } else { Err(damaged()) }
}

/// Refills `bytes` with a string that follows its length.
pub fn string(stream: &mut impl Read, bytes: &mut Vec<u8>) -> Result<()> {
    let length = varint(stream)?;
    fill(stream, length, bytes)
}
