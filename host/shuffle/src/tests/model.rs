//! Rows as plain values, and what the shuffle should make of them.

use std::cmp::Ordering;

use fastrand::Rng;
use mr_plan::{Field, Fold, Kind, Operation};
use mr_records::{Batch, BatchView, number};

#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub enum Value {
    Int(i64),
    Float(f64),
    Bytes(Vec<u8>),
}

pub type Values = Vec<Value>;

/// Few letters and a long stem, so that zeros, ties and shared prefixes are all common.
pub fn random_bytes(rng: &mut Rng) -> Vec<u8> {
    let stem = rng.choice([0, 0, 0, 7, 10, 14, 30, 126]).unwrap();
    let letters = &[0, 0xff, b'a', 1, b'7', 0x80][..rng.usize(1..=6)];
    let tail = (0..rng.usize(..5)).map(|_| *rng.choice(letters).unwrap());
    std::iter::repeat_n(b'a', stem).chain(tail).collect()
}

pub fn random_fields(rng: &mut Rng, count: usize) -> Vec<Field> {
    let kinds = [Kind::Bytes, Kind::Text, Kind::Int, Kind::Float];
    (0..count).map(|_| Field { kind: rng.choice(kinds).unwrap(), descending: rng.bool() }).collect()
}

/// Numbers are such that their sums are exact.
pub fn random_row(rng: &mut Rng, fields: &[Field]) -> Values {
    let value = |field: &Field| match field.kind {
        Kind::Int => Value::Int(rng.i64(-3..=3) << rng.choice([0, 8, 40]).unwrap()),
        Kind::Float => Value::Float(f64::from(rng.i8(-20..20)) / 4.0),
        _ => Value::Bytes(random_bytes(rng)),
    };
    fields.iter().map(value).collect()
}

pub fn compare(fields: &[Field], a: &[Value], b: &[Value]) -> Ordering {
    let orders = fields.iter().zip(a.iter().zip(b)).map(|(field, (a, b))| {
        if field.descending { b.partial_cmp(a) } else { a.partial_cmp(b) }.unwrap()
    });
    orders.fold(Ordering::Equal, Ordering::then)
}

pub fn to_batch(rows: &[Values], width: usize) -> Batch {
    let mut batch = Batch::new(width);
    for value in rows.iter().flatten() {
        match value {
            Value::Int(int) => batch.push_number(*int as u64),
            Value::Float(float) => batch.push_number(float.to_bits()),
            Value::Bytes(bytes) => batch.push_field(bytes),
        }
    }
    batch
}

pub fn from_batch(rows: BatchView, fields: &[Field]) -> Vec<Values> {
    let value = |(field, bytes): (&Field, &[u8])| match field.kind {
        Kind::Int => Value::Int(number(bytes) as i64),
        Kind::Float => Value::Float(f64::from_bits(number(bytes))),
        _ => Value::Bytes(bytes.into()),
    };
    rows.rows().map(|row| fields.iter().zip(row.fields()).map(value).collect()).collect()
}

pub fn fold(fold: Fold, values: &[Values]) -> Value {
    let Fold::Of(operation, field) = fold else { return Value::Int(values.len() as i64) };
    let column = values.iter().map(|value| &value[field]);
    let order = |a: &&Value, b: &&Value| a.partial_cmp(b).unwrap();
    let as_float = |value: &Value| match *value {
        Value::Int(int) => int as f64,
        Value::Float(float) => float,
        Value::Bytes(_) => unreachable!("only numbers are summed"),
    };
    match (operation, &values[0][field]) {
        (Operation::First, first) => first.clone(),
        (Operation::Min, _) => column.min_by(order).unwrap().clone(),
        (Operation::Max, _) => column.max_by(order).unwrap().clone(),
        (Operation::Sum, Value::Int(_)) => Value::Int(column.map(as_float).sum::<f64>() as i64),
        (Operation::Sum, _) => Value::Float(column.map(as_float).sum()),
        (Operation::Mean, _) => {
            Value::Float(column.map(as_float).sum::<f64>() / values.len() as f64)
        }
    }
}
