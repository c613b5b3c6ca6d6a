use mr::prelude::*;
use rust_stemmers::{Algorithm, Stemmer};
use std::collections::{BTreeSet, HashSet};

/// Builds an inverted index: for each English word stem and file, the offsets of its lines there.
#[mr::main]
fn main(
    job: &Job,
    /// Words to leave out, between commas.
    #[default("a,an,and,are,as,at,be,by,for,in,is,it,of,on,or,that,the,to,was,with")]
    stop: String,
) -> Result<()> {
    let stop: HashSet<_> = stop.split(',').map(str::to_lowercase).collect();
    let stemmer = Stemmer::create(Algorithm::English);

    let postings = job.lines().map(move |line, out| {
        let line = line.to_str_lossy().to_lowercase();
        let words = line.split(|letter: char| !letter.is_alphanumeric());
        let words = words.filter(|word| !word.is_empty() && !stop.contains(*word));
        let origin = mr::origin();
        for stem in words.map(|word| stemmer.stem(word)).collect::<BTreeSet<_>>() {
            out.emit((stem, &origin.file), origin.offset);
        }
    });
    let index = postings.sorted().reduce(|(stem, file), offsets, out| {
        out.emit((stem, file), Json(offsets.collect::<Vec<_>>()));
    });
    index.columns(["stem", "file", "offsets"]).publish()
}
