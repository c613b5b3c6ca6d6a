//! Sends reducers their share of the map outputs on this node.

use std::{fs::File, ops::Range};

use bytes::Bytes;
use mr_net::{
    Answer, Exchange, frame,
    protocol::{FetchShuffle, Shuffled},
};
use mr_plan::{FileRef, Result};

use crate::{
    Node,
    blocks::{piece_lengths, send_from_thread},
    requests::check_count,
};

pub async fn serve_shuffle(
    node: &Node,
    mut wanted: FetchShuffle,
    exchange: &mut Exchange,
) -> Answer<()> {
    check_count(wanted.maps.len())?;
    let shelf = node.tasks.shelves.get(&wanted.run).map(|shelf| shelf.clone());
    exchange.reply(&()).await?;
    send_from_thread(exchange, move |send| {
        for map in &wanted.maps {
            let file = shelf.as_ref().and_then(|shelf| File::open(shelf.path(map.id)).ok());
            let Some((ranges, file)) =
                file.and_then(|file| Some((shares(&file, map, &wanted).ok()?, file)))
            else {
                return send(frame(&Shuffled::Lost)?);
            };
            for range in ranges {
                let mut offset = range.start;
                for length in piece_lengths(range.end - range.start) {
                    let Ok(bytes) = mr_files::read_at(&file, offset, length) else {
                        return send(frame(&Shuffled::Lost)?);
                    };
                    send_piece(offset, bytes, &mut wanted.may_compress, send)?;
                    offset += length as u64;
                }
            }
            send(frame(&Shuffled::End)?)?;
        }
        Ok(())
    })
    .await
}

/// In order, with neighbours joined.
fn shares(file: &File, map: &FileRef, wanted: &FetchShuffle) -> Result<Vec<Range<u64>>> {
    let mut ranges = Vec::new();
    for &reducer in &wanted.reducers {
        ranges.extend(mr_shuffle::ranges_of(file, map.len, reducer, wanted.count)?);
    }
    ranges.sort_by_key(|range| range.start);
    ranges.dedup_by(|next, range| {
        let touches = next.start <= range.end;
        range.end = if touches { range.end.max(next.end) } else { range.end };
        touches
    });
    Ok(ranges)
}

/// Stops compressing at the first large piece that does not shrink by a quarter.
fn send_piece(
    offset: u64,
    bytes: Vec<u8>,
    may_compress: &mut bool,
    send: &dyn Fn(Bytes) -> Answer<()>,
) -> Answer<()> {
    const WORTH_TRYING: usize = 4 << 10;
    let length = bytes.len() as u32;
    if *may_compress && bytes.len() >= WORTH_TRYING {
        let packed = zstd::bulk::compress(&bytes, 1)?;
        *may_compress = packed.len() < bytes.len() / 4 * 3;
        if *may_compress {
            return send(frame(&Shuffled::Zstd { offset, length, packed: packed.into() })?);
        }
    }
    send(frame(&Shuffled::Plain { offset, length })?)?;
    send(bytes.into())
}

#[cfg(test)]
mod tests {
    use std::cell::RefCell;

    use super::*;

    #[test]
    fn pieces_are_compressed_until_one_does_not_shrink() {
        let (text, mut noise) = (b"to be or not ".repeat(1000), vec![0; 13_000]);
        blake3::Hasher::new().finalize_xof().fill(&mut noise);
        let mut may_compress = true;
        for (piece, is_compressed) in [(&text, true), (&noise, false), (&text, false)] {
            let sent = RefCell::new(Vec::new());
            let send = |bytes| {
                sent.borrow_mut().push(bytes);
                Ok(())
            };
            send_piece(7, piece.clone(), &mut may_compress, &send).unwrap();
            let sent = sent.into_inner();
            let received = match mr_net::decode(&sent[0][4..]).unwrap() {
                Shuffled::Zstd { offset: 7, length, packed } if is_compressed => {
                    zstd::bulk::decompress(&packed, length as usize).unwrap()
                }
                Shuffled::Plain { offset: 7, .. } if !is_compressed => sent[1].to_vec(),
                other => panic!("{other:?}"),
            };
            assert_eq!(&received, piece);
        }
    }
}
