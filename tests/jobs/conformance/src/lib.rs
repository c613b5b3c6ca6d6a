//! The conformance suite in Rust. `tests/languages/conformance.rs` says what each case does.

use fastrand::Rng;
use mr::prelude::*;

/// Runs a case of the conformance suite.
#[mr::main]
fn main(
    job: &Job,
    /// The name of the case.
    case: String,
    /// How often a word must occur.
    #[default(2)]
    least: i64,
) -> Result<()> {
    match case.as_str() {
        "wordcount" => words(job).count().publish(),
        "combine" => words(job).combine(add_up).reduce(add_up).publish(),
        "secondary_sort" => secondary_sort(job),
        "two_passes" => amounts(job).reduce(count_above).publish(),
        "join" => join(job),
        "driver" => driver(job, least),
        "halving" => halving(job),
        "stats" => stats(job),
        "semicolons" => {
            job.separator(";").format("csv").table::<BString, i64>(["city", "n"]).publish()
        }
        "origins" => origins(job),
        "generate" => generate(job),
        "dice" => dice(job),
        "echo" => job.lines().map(|line, out| out.emit(line, ())).publish(),
        "documents" => documents(job),
        _ => bail!("there is no case {case}"),
    }
}

fn words(job: &Job) -> Data<BString, i64> {
    job.lines().map(|line, out| line.words().for_each(|word| out.emit(word, 1)))
}

fn add_up(word: Text, counts: Values<i64>, out: &mut Out<BString, i64>) {
    out.emit(word, counts.sum::<i64>());
}

fn parse_amount((key, text): (Text, Text), out: &mut Out<BString, i64>) -> Result<()> {
    assert!(text.as_bytes() != b"boom", "it went boom");
    out.emit(key, text.parse::<i64>().ok().with_context(|| format!("not a number: {text}"))?);
    Ok(())
}

fn amounts(job: &Job) -> Data<BString, i64> {
    job.key_values().map(parse_amount)
}

fn secondary_sort(job: &Job) -> Result<()> {
    let falling = amounts(job).map(|(key, amount), out| out.emit(key, Desc(amount)));
    let ranked = falling.sort_values().sorted().reduce(|key, amounts, out| {
        (1..)
            .zip(amounts)
            .for_each(|(place, Desc(amount)): (i64, _)| out.emit(key, (place, amount)));
    });
    ranked.publish()
}

fn count_above(key: Text, amounts: Values<i64>, out: &mut Out<BString, (i64, i64)>) {
    let (total, count) = amounts.clone().fold((0, 0), |(total, count), n| (total + n, count + 1));
    assert!(total >= 0, "it is in debt");
    out.emit(key, (total, amounts.filter(|amount| amount * count > total).count() as i64));
}

fn join(job: &Job) -> Result<()> {
    let tagged = |side: &'static str| {
        job.input(side).key_values().map(move |(key, text), out| out.emit(key, (side, text)))
    };
    let joined = tagged("left").union(tagged("right")).reduce(|key, rows, out| {
        let mut lefts: Vec<BString> = Vec::new();
        for (side, text) in rows {
            if side == "left" {
                lefts.push(text);
            } else {
                lefts.iter().for_each(|left| out.emit(key, (left.as_bstr(), text.as_bstr())));
            }
        }
    });
    joined.publish()
}

fn driver(job: &Job, least: i64) -> Result<()> {
    let (stop_words, stopped) = (job.side_file("stop").read()?, job.output("stopped", &[]));
    let kept = job.lines().map(move |line, out| {
        for word in line.words() {
            if Text::new(&stop_words).words().any(|stop| stop == word.as_bytes()) {
                mr::count("stopped", 1);
                stopped.emit(word, ());
            } else {
                mr::add("halves", 0.5);
                out.emit(word, ());
            }
        }
    });
    let counts = kept.count();
    let (stopped, halves) = (counts.counter("stopped"), counts.total("halves"));
    let most = counts.collect()?.iter().map(|(_, count)| *count).max().context("no words")?;
    mr::log!("the most is {most}");
    let common = counts.map(move |(word, count), out| {
        if count >= least {
            out.emit(word, (most - count, stopped, halves));
        }
    });
    common.publish()
}

fn halving(job: &Job) -> Result<()> {
    let mut rows = amounts(job);
    loop {
        rows = rows.map(|(key, amount), out| {
            mr::count("large", i64::from(amount > 3));
            out.emit(key, amount / 2);
        });
        if rows.counter("large") == 0 {
            return rows.publish();
        }
    }
}

fn stats(job: &Job) -> Result<()> {
    let sales = job.table::<BString, (i64, f64)>(["city", "n", "price"]);
    sales.aggregate((Count, Sum.of::<0>(), Min.of::<1>(), Max.of::<1>(), Mean.of::<0>())).publish()
}

fn origins(job: &Job) -> Result<()> {
    let initials = job.folders("initial", &[]);
    let located = job.lines().map_task(move |lines, out| {
        let mut seen = 0;
        lines.each(out, |line, out| {
            mr::log!("saw {line}");
            seen += 1;
            initials.emit(char::from(line[0]), line, ());
            let origin = mr::origin();
            out.emit(origin.file, origin.offset);
        });
        out.emit("lines", seen);
    });
    located.publish()
}

fn generate(job: &Job) -> Result<()> {
    let places = job.generate(Some(3), |task, out| {
        out.emit(i64::from(task.index), (i64::from(task.count), mr::seed() as i64));
    });
    places.publish()
}

fn dice(job: &Job) -> Result<()> {
    let draw = |seed| Rng::with_seed(seed).i64(..);
    let shared = draw(mr::seed());
    job.generate(Some(3), move |task, out| out.emit(shared, draw(task.seed))).publish()
}

fn documents(job: &Job) -> Result<()> {
    let documents = job.json_lines::<serde_json::Value>();
    documents.map(|document, out| out.emit(&b"\0\xff"[..], document)).publish()
}
