use mr::prelude::*;

const COUNTERS: [&str; 4] = ["lines", "blank", "words", "bytes"];

/// Counts lines, blank lines, words and bytes (without line ends), and shuffles nothing.
#[mr::main]
fn main(job: &Job) -> Result<()> {
    let counted = job.lines().for_each(tally);
    job.rows(COUNTERS.map(|name| (name, counted.counter(name))))
        .columns(["what", "count"])
        .publish()
}

fn tally(line: Text) {
    let words = line.words().count() as i64;
    mr::count("lines", 1);
    mr::count("blank", i64::from(words == 0));
    mr::count("words", words);
    mr::count("bytes", line.len() as i64);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_of_spaces_is_blank() {
        let run = mr::test::lines("to be\n  \nor\n").for_each(tally);
        assert_eq!(COUNTERS.map(|name| run.counter(name)), [3, 1, 3, 9]);
    }
}
