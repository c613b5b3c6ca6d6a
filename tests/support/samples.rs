//! Inputs that follow from a seed, and what the plainest code makes of them.

use std::{collections::BTreeMap, io::Write};

use fastrand::Rng;

/// Lines of words, some frequent and most rare, between assorted spaces. Some lines are empty.
pub fn prose(seed: u64, lines: usize) -> String {
    let rng = &mut Rng::with_seed(seed);
    let mut text = String::new();
    for _ in 0..lines {
        for _ in 0..rng.usize(..9) {
            text += &word(rng);
            text += rng.choice([" ", " ", " ", "  ", "\t"]).unwrap();
        }
        text += "\n";
    }
    text
}

/// Words of many lengths, many of which start alike.
pub fn word(rng: &mut Rng) -> String {
    let stems = ["", "a", "The", "é", "understand", "internationalisation/"];
    let (stem, rarity) = (rng.choice(stems).unwrap(), rng.u32(..12));
    format!("{stem}{:x}", rng.u32(..=1 << rarity))
}

/// Pairs of a word and a number.
pub fn numbered(seed: u64, rows: usize) -> Vec<(String, i64)> {
    let rng = &mut Rng::with_seed(seed);
    (0..rows).map(|_| (word(rng), rng.i64(-1000..1000))).collect()
}

/// A line for each item.
pub fn lines_of<T>(items: impl IntoIterator<Item = T>, show: impl FnMut(T) -> String) -> String {
    items.into_iter().map(show).map(|line| line + "\n").collect()
}

/// Each key's values, in the order given.
pub fn grouped<K: Ord, V>(pairs: impl IntoIterator<Item = (K, V)>) -> BTreeMap<K, Vec<V>> {
    let mut groups = BTreeMap::<K, Vec<V>>::new();
    pairs.into_iter().for_each(|(key, value)| groups.entry(key).or_default().push(value));
    groups
}

/// `item<TAB>count`.
pub fn counts<'a>(items: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let groups = grouped(items.into_iter().map(|item| (item, ())));
    groups.iter().map(|(item, all)| format!("{item}\t{}", all.len())).collect()
}

/// Each codec's name, its suffix, and how to pack with it.
pub const CODECS: [(&str, &str, Pack); 3] =
    [("gzip", "gz", gzip), ("zstd", "zst", zstd), ("bzip2", "bz2", bzip2)];

type Pack = fn(&str) -> Vec<u8>;

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
}

fn zstd(text: &str) -> Vec<u8> {
    zstd::encode_all(text.as_bytes(), 0).unwrap()
}

fn bzip2(text: &str) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(text.as_bytes()).and_then(|()| encoder.finish()).unwrap()
}
