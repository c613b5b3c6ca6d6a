//! Seeded input data: the same count always gives the same bytes.

use std::io::Write;

use anyhow::Result;
use foldhash::HashSet;
use rand::rngs::Xoshiro256PlusPlus as Random;
use rand::seq::SliceRandom;
use rand::{Rng, RngExt, SeedableRng};
use rand_distr::weighted::WeightedAliasIndex;

const VOCABULARY: usize = 1_000_000;
const ZIPF_EXPONENT: f64 = 1.07;
const LINE_BYTES: usize = 100;
const TABLE_KEYS: u32 = 20_000;
const RIGHT_LINES_PER_LEFT_LINE: usize = 4;
const MEAN_LINKS_PER_PAGE: usize = 10;

/// At least `bytes` of Zipf-distributed words.
pub fn words(bytes: usize, out: &mut impl Write) -> Result<()> {
    zipf_text(vocabulary, bytes, out)
}

/// The same, with addresses of 50 to 90 bytes for words.
pub fn long_words(bytes: usize, out: &mut impl Write) -> Result<()> {
    let addresses = |random: &mut Random| {
        let folders = folders(random);
        (0..VOCABULARY).map(|_| address(&folders, random)).collect()
    };
    zipf_text(addresses, bytes, out)
}

/// Words of which hardly any two are equal.
pub fn distinct_words(bytes: usize, out: &mut impl Write) -> Result<()> {
    text(bytes, &mut Random::seed_from_u64(7), out, |random| letters(12, random))
}

/// Words of which nine in ten are the same one.
pub fn hot_words(bytes: usize, out: &mut impl Write) -> Result<()> {
    let word = |random: &mut Random| match random.random_range(0..10) {
        0 => letters(4, random),
        _ => "the".into(),
    };
    text(bytes, &mut Random::seed_from_u64(8), out, word)
}

/// Lines that all share 30 bytes, and many of which share up to 80.
pub fn addresses(lines: usize, out: &mut impl Write) -> Result<()> {
    let random = &mut Random::seed_from_u64(9);
    let folders = folders(random);
    (0..lines).try_for_each(|_| Ok(writeln!(out, "{}", address(&folders, random))?))
}

/// Lines of 100 random bytes, newline included, from an alphabet that needs no quoting.
pub fn random_lines(lines: usize, out: &mut impl Write) -> Result<()> {
    const ALPHABET: &[u8; 64] = b"+/0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    let mut random = Random::seed_from_u64(2);
    let mut line = [0; LINE_BYTES];
    for _ in 0..lines {
        random.fill_bytes(&mut line);
        line = line.map(|byte| ALPHABET[usize::from(byte) % ALPHABET.len()]);
        line[LINE_BYTES - 1] = b'\n';
        out.write_all(&line)?;
    }
    Ok(())
}

/// CSV with the columns `size`, `name`, `day` and `price`.
pub fn table(rows: usize, out: &mut impl Write) -> Result<()> {
    let mut random = Random::seed_from_u64(3);
    writeln!(out, "size,name,day,price")?;
    for _ in 0..rows {
        let size = random.random_range(0..3_000_000);
        let key = random.random_range(0..TABLE_KEYS);
        let (month, day) = (random.random_range(1..=12), random.random_range(1..=28));
        let cents = random.random_range(0..100_000);
        let (whole, fraction) = (cents / 100, cents % 100);
        writeln!(out, "{size},key{key:05},2024-{month:02}-{day:02},{whole}.{fraction:02}")?;
    }
    Ok(())
}

/// CSV with the columns `name` and `price` among 48 others.
pub fn wide_table(rows: usize, out: &mut impl Write) -> Result<()> {
    let random = &mut Random::seed_from_u64(10);
    let others: Vec<String> = (0..24).map(|pair| format!("n{pair},t{pair}")).collect();
    writeln!(out, "name,{},price", others.join(","))?;
    for _ in 0..rows {
        write!(out, "key{:05},", random.random_range(0..TABLE_KEYS))?;
        for _ in &others {
            write!(out, "{},{},", random.random_range(0..100_000), letters(7, random))?;
        }
        writeln!(out, "{}", f64::from(random.random_range(0..100_000)) / 100.0)?;
    }
    Ok(())
}

/// `key<TAB>value` lines with each key once, in random order.
pub fn join_left(lines: usize, out: &mut impl Write) -> Result<()> {
    let random = &mut Random::seed_from_u64(4);
    let mut keys: Vec<usize> = (0..lines).collect();
    keys.shuffle(random);
    keys.into_iter().try_for_each(|key| join_line(key, random, out))
}

/// `key<TAB>value` lines, of which ten in eleven match a left side a quarter as long.
pub fn join_right(lines: usize, out: &mut impl Write) -> Result<()> {
    let random = &mut Random::seed_from_u64(5);
    let left_keys = lines / RIGHT_LINES_PER_LEFT_LINE;
    (0..lines).try_for_each(|_| {
        join_line(random.random_range(0..=left_keys + left_keys / 10), random, out)
    })
}

/// `page<->link,link` lines with about `edges` links. A few pages get many, and some give none.
pub fn graph(edges: usize, out: &mut impl Write) -> Result<()> {
    let random = &mut Random::seed_from_u64(6);
    let pages = edges.div_ceil(MEAN_LINKS_PER_PAGE);
    let mut by_popularity: Vec<usize> = (0..pages).collect();
    by_popularity.shuffle(random);

    for page in 0..pages {
        let mut links = Vec::new();
        for _ in 0..random.random_range(0..=2 * MEAN_LINKS_PER_PAGE) {
            let link = by_popularity[(random.random::<f64>().powi(3) * pages as f64) as usize];
            if link != page && !links.contains(&link) {
                links.push(link);
            }
        }
        let links: Vec<String> = links.iter().map(|link| format!("p{link}")).collect();
        writeln!(out, "p{page}<->{}", links.join(","))?;
    }
    Ok(())
}

fn zipf_text(
    words_by_rank: impl FnOnce(&mut Random) -> Vec<String>,
    bytes: usize,
    out: &mut impl Write,
) -> Result<()> {
    let random = &mut Random::seed_from_u64(1);
    let words = words_by_rank(random);
    let weights = (1..=words.len()).map(|rank| (rank as f64).powf(-ZIPF_EXPONENT)).collect();
    let ranks = WeightedAliasIndex::new(weights)?;
    text(bytes, random, out, |random| &words[random.sample(&ranks)])
}

/// At least `bytes` of lines, with single spaces between their words.
fn text<W: AsRef<str>>(
    bytes: usize,
    random: &mut Random,
    out: &mut impl Write,
    next_word: impl Fn(&mut Random) -> W,
) -> Result<()> {
    let mut written = 0;
    while written < bytes {
        for words_left in (0..random.random_range(5..=20)).rev() {
            let word = next_word(random);
            out.write_all(word.as_ref().as_bytes())?;
            out.write_all(if words_left == 0 { b"\n" } else { b" " })?;
            written += word.as_ref().len() + 1;
        }
    }
    Ok(())
}

/// The 4,096 leaves of a tree that is four folders deep.
fn folders(random: &mut Random) -> Vec<String> {
    (0..4).fold(vec!["https://www.example.org/files/".into()], |parents, _| {
        let children = parents.iter().flat_map(|parent| [parent; 8]);
        let name = |random: &mut Random| letters(random.random_range(3..=12), random);
        children.map(|parent| format!("{parent}{}/", name(random))).collect()
    })
}

fn address(folders: &[String], random: &mut Random) -> String {
    format!("{}{}", folders[random.random_range(0..folders.len())], letters(8, random))
}

/// Distinct words by rank. As in real text, the rarer are the longer.
fn vocabulary(random: &mut Random) -> Vec<String> {
    let mut seen = HashSet::default();
    let mut words = Vec::new();
    while words.len() < VOCABULARY {
        let shortest = 1 + (words.len() + 1).ilog(7);
        let word = letters(shortest as usize + random.random_range(0..=2), random);
        if seen.insert(word.clone()) {
            words.push(word);
        }
    }
    words
}

fn join_line(key: usize, random: &mut Random, out: &mut impl Write) -> Result<()> {
    Ok(writeln!(out, "user{key}\t{}", letters(random.random_range(8..=24), random))?)
}

fn letters(length: usize, random: &mut Random) -> String {
    (0..length).map(|_| char::from(random.random_range(b'a'..=b'z'))).collect()
}
