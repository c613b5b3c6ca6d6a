//! What one would write instead of using a framework: one thread, everything in memory.

use std::fs;
use std::io::Write;

use anyhow::{Context, Result};
use foldhash::HashMap;

const DAMPING: f64 = 0.85;

pub fn wordcount(path: &str, out: &mut impl Write) -> Result<()> {
    let text = fs::read(path)?;
    let mut counts: HashMap<&[u8], u64> = HashMap::default();
    // `is_ascii_whitespace` leaves out the vertical tab, which `[:space:]` has.
    for word in text.split(|byte| matches!(byte, b' ' | b'\t'..=b'\r')) {
        if !word.is_empty() {
            *counts.entry(word).or_default() += 1;
        }
    }
    for (word, count) in counts {
        out.write_all(word)?;
        writeln!(out, "\t{count}")?;
    }
    Ok(())
}

pub fn sort(path: &str, out: &mut impl Write) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let mut lines: Vec<&str> = text.split_terminator('\n').collect();
    lines.sort_unstable();
    for line in lines {
        out.write_all(line.as_bytes())?;
        out.write_all(b"\n")?;
    }
    Ok(())
}

/// Every page must have a line of its own.
pub fn pagerank(path: &str, iterations: usize, out: &mut impl Write) -> Result<()> {
    let text = fs::read_to_string(path)?;
    let pages: Vec<(&str, &str)> = text
        .lines()
        .map(|line| line.split_once("<->").context("a line has no <->"))
        .collect::<Result<_>>()?;
    let numbers: HashMap<&str, u32> = pages.iter().map(|&(name, _)| name).zip(0..).collect();
    let number = |name| numbers.get(name).copied().context("a link has no page");
    let links: Vec<Vec<u32>> = pages
        .iter()
        .map(|(_, links)| links.split_terminator(',').map(number).collect())
        .collect::<Result<_>>()?;

    let mut ranks = vec![1.0 / pages.len() as f64; pages.len()];
    for _ in 0..iterations {
        ranks = next_ranks(&ranks, &links);
    }
    for ((name, _), rank) in pages.iter().zip(ranks) {
        writeln!(out, "{name}\t{rank}")?;
    }
    Ok(())
}

fn next_ranks(ranks: &[f64], links: &[Vec<u32>]) -> Vec<f64> {
    let mut received = vec![0.0; ranks.len()];
    let mut shared_with_all = 0.0;
    for (rank, links) in ranks.iter().zip(links) {
        if links.is_empty() {
            shared_with_all += rank;
        }
        let share = rank / links.len() as f64;
        for &link in links {
            received[link as usize] += share;
        }
    }
    let base = (1.0 - DAMPING + DAMPING * shared_with_all) / ranks.len() as f64;
    received.into_iter().map(|rank| base + DAMPING * rank).collect()
}
