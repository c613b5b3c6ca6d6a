use std::{
    os::unix::fs::FileExt,
    sync::{Arc, Mutex},
};

use fastrand::Rng;
use mr_plan::{BuiltIn, Cause, FileId, Fold, Operation, Partitioning, Tally};
use mr_records::Groups;

use super::{
    model::{self, Value, Values, compare, from_batch, random_fields, random_row, to_batch},
    rig::Rig,
};
use crate::{CombinePass, Grouper, Sampler};

type Group = (Values, Vec<Values>);

#[test]
fn reducers_get_what_a_stable_sort_in_memory_gives() {
    let mut seen = Tally::default();
    for seed in 0..400 {
        let rng = &mut Rng::with_seed(seed);
        let mut rig = random_rig(rng);
        let fields = [rig.schema.key.clone(), rig.schema.value.clone()].concat();
        let rows: Vec<_> = (0..rng.usize(..1200)).map(|_| random_row(rng, &fields)).collect();
        choose_partitioning(rng, &mut rig, &rows);
        for rows in rows.chunks(rng.usize(200..1200)) {
            seen.merge(&rig.map(&with_index(&rig, rows), None).unwrap()).unwrap();
        }

        let (mut all, key) = (Vec::new(), &rig.schema.key);
        for index in 0..rig.plan.reducers {
            let groups = groups_of(&rig, &mut rig.reducer(index).unwrap(), rng.usize(1..300));
            assert!(groups.is_sorted_by(|a, b| compare(key, &a.0, &b.0).is_lt()), "seed {seed}");
            let mut grouper = rig.reducer(index).unwrap();
            let flat = groups.iter().flat_map(|(k, vs)| vs.iter().map(|v| [&k[..], v].concat()));
            assert_eq!(rig.rows(&mut grouper).unwrap(), flat.collect::<Vec<_>>(), "seed {seed}");
            seen.merge(grouper.tally()).unwrap();
            all.extend(groups.into_iter().map(|group| (group, index)));
        }
        if !matches!(rig.plan.partitioning, Partitioning::Range { .. }) {
            all.sort_by(|(a, _), (b, _)| compare(key, &a.0, &b.0));
        }
        if let Partitioning::Hash { fields } = rig.plan.partitioning {
            let together =
                |[(a, x), (b, y)]: &[(Group, u32); 2]| a.0[..fields] != b.0[..fields] || x == y;
            assert!(all.array_windows().all(together), "seed {seed}");
        }
        let all: Vec<_> = all.into_iter().map(|(group, _)| group).collect();
        assert_eq!(all, expected(&rig, rows), "seed {seed}");
    }
    assert!(seen[BuiltIn::Spills] > 1000 && seen[BuiltIn::SpillBytes] > 1_000_000);
}

#[test]
fn a_huge_key_comes_in_pieces_that_can_be_read_again_or_left() {
    let mut rig = Rig::new(&["int"], &["int"]);
    let row = |key, value| vec![Value::Int(key), Value::Int(value)];
    let rows: Vec<_> = (0..100_000).map(|n| row(n % 2, n)).chain([row(2, 7)]).collect();
    rig.map(&rows, None).unwrap();
    for memory in [1 << 30, 200_000] {
        rig.plan.memory = memory;
        assert_eq!(groups_of(&rig, &mut rig.reducer(0).unwrap(), 9), expected(&rig, rows.clone()));

        let (mut grouper, mut groups) = (rig.reducer(0).unwrap(), Groups::default());
        for key in 0..3 {
            assert!(grouper.next_groups(&mut groups, 9).unwrap());
            assert_eq!(from_batch(groups.keys.view(), &rig.schema.key), [[Value::Int(key)]]);
            assert_eq!(groups.unfinished, key < 2);
        }
        assert_eq!(grouper.tally().heavy_keys, [(b"0".into(), 50_000), (b"1".into(), 50_000)]);
    }
}

#[test]
fn the_five_heaviest_keys_of_all_reducers_are_named() {
    let mut rig = Rig::new(&["int"], &[]);
    rig.plan.reducers = 3;
    let rows: Vec<_> =
        (0..40).flat_map(|key| vec![vec![Value::Int(key)]; key as usize * 7 % 40]).collect();
    rig.map(&rows, None).unwrap();
    let mut tally = Tally::default();
    for index in 0..3 {
        let mut grouper = rig.reducer(index).unwrap();
        rig.rows(&mut grouper).unwrap();
        tally.merge(grouper.tally()).unwrap();
    }
    let heaviest = [("17", 39), ("34", 38), ("11", 37), ("28", 36), ("5", 35)];
    assert_eq!(tally.heavy_keys, heaviest.map(|(key, records)| (key.into(), records)));
}

#[test]
fn a_combiner_shrinks_each_buffer_and_may_not_change_keys() {
    let first_value = |shift: i64| {
        Box::new(move |mut pass: CombinePass| {
            let (mut groups, int) = (Groups::default(), ["int".parse().unwrap()]);
            while pass.next_groups(&mut groups)? {
                for key in from_batch(groups.keys.view(), &int) {
                    let Value::Int(key) = key[0] else { unreachable!() };
                    pass.emit(to_batch(&[vec![Value::Int(key + shift)]], 1).view())?;
                }
            }
            Ok(pass)
        })
    };
    let mut rig = Rig::new(&["int"], &[]);
    let rows: Vec<_> = (0..1000).map(|n| vec![Value::Int(n % 10)]).collect();
    let tally = rig.map(&rows, Some(first_value(0))).unwrap();
    assert_eq!((tally[BuiltIn::CombineInputRecords], tally[BuiltIn::ShuffleRecords]), (1000, 10));
    assert_eq!(rig.rows(&mut rig.reducer(0).unwrap()).unwrap(), rows[..10]);
    assert!(rig.map(&rows, Some(first_value(1))).unwrap_err().message.contains("not given"));
}

#[test]
fn any_damage_to_a_map_file_blames_that_map() {
    let mut rig = Rig::new(&["int"], &[]);
    rig.plan.reducers = 2;
    let rows: Vec<_> = (0..20).map(|n| vec![Value::Int(n)]).collect();
    (0..2).for_each(|_| _ = rig.map(&rows, None).unwrap());
    let causes = || -> Vec<Cause> {
        let read = |index| rig.rows(&mut rig.reducer(index)?);
        (0..2).filter_map(|index| Some(read(index).err()?.cause)).collect()
    };
    let (map, file) = &rig.maps[1];
    for offset in 0..map.len {
        let mut byte = [0];
        file.read_exact_at(&mut byte, offset).unwrap();
        file.write_all_at(&[byte[0] ^ 1 << (offset % 8)], offset).unwrap();
        assert_eq!(causes(), [Cause::Lost(FileId(1))], "byte {offset}");
        file.write_all_at(&byte, offset).unwrap();
    }
    assert_eq!(causes(), []);
    for length in [map.len / 2, map.len] {
        file.set_len(length).unwrap();
        assert_eq!(causes(), [Cause::Lost(FileId(1)); 2], "cut short, then filled with zeros");
    }
}

#[test]
fn damage_to_a_spill_is_found() {
    let mut rig = Rig::new(&["int"], &[]);
    rig.plan.memory = 100_000;
    rig.map(&(0..30_000).map(|n| vec![Value::Int(n)]).collect::<Vec<_>>(), None).unwrap();
    let spills = Arc::new(Mutex::new(tempfile::tempfile().unwrap()));
    let shared = spills.clone();
    rig.scratch = Arc::new(move || Ok(shared.lock().unwrap().try_clone()?));

    let mut grouper = rig.reducer(0).unwrap();
    assert!(grouper.next_groups(&mut Groups::default(), 1).unwrap());
    let spills = spills.lock().unwrap();
    spills.write_all_at(b"?", spills.metadata().unwrap().len() - 3).unwrap();
    assert!(rig.rows(&mut grouper).unwrap_err().message.contains("damaged"));
}

fn random_rig(rng: &mut Rng) -> Rig {
    let mut rig = Rig::new(&[], &[]);
    let widths = rng.choice([[1, 0], [1, 1], [1, 2], [2, 1], [3, 0], [0, 1]]).unwrap();
    [rig.schema.key, rig.schema.value] = widths.map(|width| random_fields(rng, width));
    rig.plan.memory = 1 << rng.u32(10..24);
    rig.plan.reducers = rng.u32(1..4);
    rig.plan.sort_values = rng.bool();
    if rng.bool() {
        let of_field =
            |field| Operation::ALL.iter().map(move |&operation| Fold::Of(operation, field));
        let folds = (0..widths[1]).flat_map(of_field).chain([Fold::Count]);
        let chosen =
            |fold: &Fold| fold.result(&rig.schema.value).is_ok() && (widths[0] == 0 || rng.bool());
        rig.plan.folds = Some(folds.filter(chosen).collect());
    }
    rig
}

fn choose_partitioning(rng: &mut Rng, rig: &mut Rig, rows: &[Values]) {
    let Rig { plan, schema, .. } = rig;
    plan.partitioning = match rng.u8(..3) {
        0 => Partitioning::Hash { fields: rng.usize(..=schema.key.len()) },
        1 => Partitioning::Index,
        _ => {
            plan.partitions_per_reducer = rng.u32(1..6);
            let mut sampler = Sampler::new(&schema.key, plan.partitions() as usize - 1);
            sampler.push(to_batch(rows, schema.width()).view());
            let mut bounds = sampler.finish();
            bounds.sort();
            Partitioning::Range { bounds }
        }
    };
}

/// Where the mapper chooses, each row is led by a number that follows from its key.
fn with_index(rig: &Rig, rows: &[Values]) -> Vec<Values> {
    let lead = |row: &Values| {
        let index = format!("{:?}", &row[..rig.schema.key.len()]).len() as i64 - 20;
        let index = (rig.plan.partitioning == Partitioning::Index).then_some(Value::Int(index));
        index.into_iter().chain(row.clone()).collect()
    };
    rows.iter().map(lead).collect()
}

fn expected(rig: &Rig, mut rows: Vec<Values>) -> Vec<Group> {
    let (key, value) = (&rig.schema.key, &rig.schema.value);
    rows.sort_by(|a, b| compare(key, a, b));
    let group = |rows: &[Values]| {
        let mut values: Vec<Values> = rows.iter().map(|row| row[key.len()..].into()).collect();
        if let Some(folds) = &rig.plan.folds {
            values = vec![folds.iter().map(|&fold| model::fold(fold, &values)).collect()];
        } else if rig.plan.sort_values {
            values.sort_by(|a, b| compare(value, a, b));
        }
        (rows[0][..key.len()].into(), values)
    };
    rows.chunk_by(|a, b| compare(key, a, b).is_eq()).map(group).collect()
}

/// Reads each further piece twice.
fn groups_of(rig: &Rig, grouper: &mut Grouper, most_keys: usize) -> Vec<Group> {
    let (mut all, mut groups, value) =
        (Vec::<Group>::new(), Groups::default(), rig.reduced_value());
    // Rows without fields take no room in a batch.
    let values_of = |groups: &Groups| {
        let values = from_batch(groups.values.view(), &value).into_iter();
        values.chain(std::iter::repeat(Vec::new()))
    };
    while grouper.next_groups(&mut groups, most_keys).unwrap() {
        assert!(groups.sizes.len() <= most_keys);
        let mut keys = from_batch(groups.keys.view(), &rig.schema.key).into_iter();
        let mut values = values_of(&groups);
        for &size in &groups.sizes {
            all.push((
                keys.next().unwrap_or_default(),
                values.by_ref().take(size as usize).collect(),
            ));
        }
        let mut further = || {
            let (mut piece, mut values) = (Groups::default(), Vec::new());
            for index in 0.. {
                if !grouper.more_values(index, &mut piece).unwrap() {
                    break;
                }
                values.extend(values_of(&piece).take(piece.sizes[0] as usize));
            }
            values
        };
        let (once, again) = (further(), further());
        assert!(once == again && once.is_empty() != groups.unfinished);
        all.last_mut().unwrap().1.extend(once);
    }
    all
}
