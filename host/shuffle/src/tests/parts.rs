use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use mr_plan::{Field, Kind, Partitioning};
use mr_records::Batch;

use super::{
    model::{Value, compare, from_batch, random_bytes, random_fields, random_row, to_batch},
    rig::Rig,
};
use crate::{
    Sampler,
    codec::Codec,
    hash,
    partition::Partitioner,
    prefetch::prefetch,
    radix::sort_entries,
    sort::SortedRun,
    table::{CHUNK, Room, Table},
};

#[test]
fn encoded_rows_compare_as_rows_do_and_decode_to_themselves() {
    let rng = &mut Rng::with_seed(1);
    for width in (1..4).cycle().take(20_000) {
        let fields = random_fields(rng, width);
        let (codec, leading) = (Codec::for_key(&fields), rng.usize(..=width));
        let rows = [random_row(rng, &fields), random_row(rng, &fields)];
        let (batch, mut scratch) = (to_batch(&rows, width), [Vec::new(), Vec::new()]);
        let [first, second] = &mut scratch;
        let a = codec.encode(batch.view().row(0), first);
        let b = codec.encode(batch.view().row(1), second);
        assert_eq!(a.cmp(&b), compare(&fields, &rows[0], &rows[1]), "{fields:?} {rows:?}");
        let share_prefix = *codec.prefix(a, leading) == *codec.prefix(b, leading);
        assert_eq!(share_prefix, rows[0][..leading] == rows[1][..leading]);

        let mut decoded = Batch::new(width);
        [a, b].into_iter().for_each(|row| codec.decode(row, &mut decoded));
        assert_eq!(from_batch(decoded.view(), &fields), rows);
    }
}

#[test]
fn extreme_floats_keep_their_order_and_zeros_and_nans_are_one_key_each() {
    let float = |float| {
        let (batch, mut out) = (to_batch(&[vec![Value::Float(float)]], 1), Vec::new());
        Codec::for_key(&[Kind::Float.into()]).append(batch.view().row(0), &mut out);
        out
    };
    let floats = [f64::NEG_INFINITY, f64::MIN, -5e-324, 0.0, 5e-324, f64::INFINITY, f64::NAN];
    assert!(floats.map(float).is_sorted_by(|a, b| a < b));
    assert_eq!([-0.0, -f64::NAN].map(float), [0.0, f64::NAN].map(float));
}

#[test]
fn integers_of_every_length_keep_their_order_and_value() {
    let edges = (0..63).flat_map(|bit| [(1 << bit) - 1, 1 << bit]).chain([i64::MAX]);
    let ints: BTreeSet<i64> = edges.flat_map(|int| [int, !int]).collect();
    let rows: Vec<_> = ints.into_iter().map(|int| vec![Value::Int(int)]).collect();
    for descending in [false, true] {
        let fields = [Field { kind: Kind::Int, descending }];
        let (codec, mut decoded) = (Codec::for_key(&fields), Batch::new(1));
        let encode = |row| codec.encode(row, &mut Vec::new()).to_vec();
        let batch = to_batch(&rows, 1);
        let encoded: Vec<_> = batch.view().rows().map(encode).collect();
        assert!(encoded.is_sorted_by(|a, b| if descending { a > b } else { a < b }));
        encoded.iter().for_each(|bytes| codec.decode(bytes[..].into(), &mut decoded));
        assert_eq!(from_batch(decoded.view(), &fields), rows);
    }
}

#[test]
fn entries_sort_whichever_of_their_bits_differ() {
    let rng = &mut Rng::with_seed(2);
    for _ in 0..300 {
        let differing = (0..rng.u8(..7)).fold(u128::MAX << 32, |bits, _| bits & rng.u128(..));
        let (common, count) = (rng.u128(..) << 32, 1 << rng.u8(..18));
        let mut entries: Vec<_> =
            (0..rng.u128(..count)).map(|low| common ^ rng.u128(..) & differing | low).collect();
        let mut plain = entries.clone();
        plain.sort_unstable();
        sort_entries(&mut entries, &mut <_>::default());
        assert_eq!(entries, plain);
    }
}

#[test]
fn a_run_is_sorted_stably_and_knows_where_keys_repeat() {
    let (rng, mut run) = (&mut Rng::with_seed(3), SortedRun::default());
    for by_value in [false, true].repeat(50) {
        let mut plain: Vec<_> =
            (0..rng.usize(..2000)).map(|_| (random_bytes(rng), random_bytes(rng))).collect();
        // Lengths of three bytes.
        plain.push((vec![b'a'; 20_000], (0..20_000).map(|n| n as u8).collect()));
        run.clear();
        for (key, value) in &plain {
            run.records.push(key[..].into(), |out| out.extend(value));
        }
        run.sort(by_value);
        plain.sort_by(|a, b| if by_value { a.cmp(b) } else { a.0.cmp(&b.0) });
        for (index, (key, value)) in plain.iter().enumerate() {
            let record = run.current().unwrap();
            assert_eq!((&*record.key, &*record.value), (&key[..], &value[..]));
            assert_eq!(run.advance(), plain.get(index + 1).is_some_and(|next| next.0 == *key));
        }
        assert!(run.current().is_none());
    }
}

/// Counts keys in a table. Returns all that it drained, and the reason for each early drain.
fn count_in_table(keys: &[Vec<u8>], budget: usize) -> (Vec<(Vec<u8>, u64)>, Vec<Room>) {
    let mut table = Table::new(1, hash::FIXED).unwrap();
    let (mut drained, mut reasons, mut batch) = (Vec::new(), Vec::new(), Batch::new(1));
    let mut drain = |table: &mut Table| {
        let take = |key: mr_records::Padded, state: &[u64]| {
            drained.push((key.to_vec(), state[0]));
            Ok(())
        };
        table.drain(take).unwrap();
    };
    keys.iter().for_each(|key| batch.push_field(key));
    for chunk in batch.view().chunks(CHUNK) {
        let room = table.make_room(budget).unwrap();
        if room != Room::Made {
            reasons.push(room);
            drain(&mut table);
        }
        let mut starts = [0; CHUNK];
        let states = table.find_or_add(chunk, &mut starts);
        starts[..chunk.len()].iter().for_each(|&start| states[start] += 1);
    }
    drain(&mut table);
    (drained, reasons)
}

#[test]
fn the_table_counts_as_a_hash_map_does() {
    let rng = &mut Rng::with_seed(4);
    for (rows, budget) in [(1, 1 << 30), (300, 1 << 30), (60_000, 1 << 30), (60_000, 100_000)] {
        let keys: Vec<_> = (0..rows).map(|_| random_bytes(rng)).collect();
        let (mut plain, mut summed) = (HashMap::new(), HashMap::new());
        keys.iter().for_each(|key| *plain.entry(key).or_insert(0) += 1);
        let (drained, reasons) = count_in_table(&keys, budget);
        drained.iter().for_each(|(key, count)| *summed.entry(key).or_insert(0) += count);
        assert_eq!(summed, plain);
        match budget {
            100_000 => assert!(reasons.contains(&Room::OverBudget)),
            _ => assert_eq!(drained.len(), plain.len()),
        }
    }
}

#[test]
fn the_table_stays_small_for_distinct_keys_but_finds_a_long_cycle() {
    let cycle = |period: u32, rows: u32| {
        let keys: Vec<_> = (0..rows).map(|n| (n % period).to_le_bytes().into()).collect();
        count_in_table(&keys, 1 << 30)
    };
    let (drained, reasons) = cycle(u32::MAX, 300_000);
    assert_eq!(drained.len(), 300_000);
    assert_eq!(reasons, [Room::NotWorthIt, Room::NotWorthIt]);
    let (drained, _) = cycle(200_000, 2_000_000);
    assert_eq!(drained.iter().map(|(_, count)| count).sum::<u64>(), 2_000_000);
    assert!(drained.len() < 700_000, "{}", drained.len());
}

#[test]
fn ranges_agree_with_a_binary_search() {
    let (rng, mut plan) = (&mut Rng::with_seed(5), Rig::new(&["bytes"], &[]).plan);
    let path = |rng: &mut Rng| {
        let parts: [&[u8]; 5] =
            [b"\0", b"a", b"\0\0\0\0\0\0\0\0", b"one long part", b"one long pan"];
        (0..rng.usize(..5)).flat_map(|_| parts[rng.usize(..5)]).copied().collect::<Vec<u8>>()
    };
    for _ in 0..500 {
        let mut bounds: Vec<_> = (0..rng.usize(..40)).map(|_| path(rng)).collect();
        bounds.sort();
        plan.partitioning = Partitioning::Range { bounds: bounds.clone() };
        let partitioner = Partitioner::new(&plan, &Codec::for_key(&[])).unwrap();
        for key in (0..50).map(|_| path(rng)).chain(bounds.clone()) {
            let plain = bounds.partition_point(|bound| *bound <= key);
            assert_eq!(partitioner.partition(key[..].into()), plain);
        }
    }
}

#[test]
fn similar_keys_spread_evenly() {
    for width in [1, 8, 15, 16, 17, 32, 100] {
        let mut sizes = [0; 20];
        for n in 0..20_000 {
            let hash = hash::of_bytes(hash::FIXED, format!("{n:0width$}").as_bytes().into());
            sizes[hash::bucket(hash, sizes.len())] += 1;
        }
        assert!(sizes.iter().all(|size| (850..1150).contains(size)), "{width}: {sizes:?}");
    }
}

#[test]
fn a_sample_comes_from_all_of_its_input() {
    let (mut batch, mut sampler) = (Batch::new(1), Sampler::new(&[Kind::Bytes.into()], 1000));
    (0..100_000).for_each(|n| batch.push_field(&[(n / 10_000) as u8]));
    sampler.push(batch.view());
    let mut tenths = [0; 10];
    sampler.finish().iter().for_each(|key| tenths[usize::from(key[0])] += 1);
    assert!(tenths.iter().all(|size| (65..135).contains(size)), "{tenths:?}");
}

#[test]
fn a_prefetch_anywhere_changes_nothing() {
    let (mut rng, words) = (Rng::with_seed(6), vec![7u64; 100]);
    for shift in 0..usize::BITS {
        prefetch(&words, rng.usize(..) >> shift);
        prefetch(&words[..0], usize::MAX >> shift);
    }
    assert_eq!(words, [7; 100]);
}
