use chrono::DateTime;
use mr::prelude::*;

/// When it began, how many seconds it took, its requests, and its first and last page.
type Visit = (String, i64, i64, BString, BString);

/// Finds each client's visits in a web server's log, in Common or Combined Log Format.
#[mr::main]
fn main(
    job: &Job,
    /// A pause of more than this many seconds ends a visit.
    #[default(1800)]
    gap: i64,
) -> Result<()> {
    job.lines()
        .map(request)
        .secondary_sort()
        .reduce(move |client, requests, out| visits(gap, client, requests, out))
        .columns(["client", "start", "seconds", "requests", "entry", "exit"])
        .publish()
}

/// Reads `client - - [time] "GET page HTTP/1.1" ...`.
fn request(line: Text, out: &mut Out<(BString, i64), BString>) -> Result<()> {
    let (client, rest) = line.split_once(b' ').context("no client")?;
    let (time, rest) =
        rest.split_once(b'[').and_then(|(_, rest)| rest.split_once(b']')).context("no [time]")?;
    let time =
        DateTime::parse_from_str(time.to_str()?, "%d/%b/%Y:%H:%M:%S %z").context("bad time")?;
    out.emit((client, time.timestamp()), rest.words().nth(1).context("no page")?);
    Ok(())
}

/// The requests come in order of time, so none has to be kept.
fn visits(
    gap: i64,
    client: Text,
    requests: Values<(i64, BString)>,
    out: &mut Out<BString, Visit>,
) -> Result<()> {
    let mut requests = requests.peekable();
    while let Some((start, entry)) = requests.next() {
        let (mut end, mut exit, mut count) = (start, entry.clone(), 1);
        while let Some(next) = requests.next_if(|(time, _)| time - end <= gap) {
            (end, exit) = next;
            count += 1;
        }
        let began = DateTime::from_timestamp(start, 0).context("time out of range")?;
        out.emit(client, (format!("{began:?}"), end - start, count, entry, exit));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_gives_its_client_time_and_page() {
        let log = "ann - - [01/Jan/1970:01:01:00 +0100] \"GET /a HTTP/1.1\" 200 5\nnot a request";
        let run = mr::test::lines(log).map(request);
        assert_eq!(run.rows, [(("ann".into(), 60), "/a".into())]);
        assert_eq!(run.rejects, [(1, "no [time]".into())]);
    }

    #[test]
    fn only_a_pause_longer_than_the_gap_ends_a_visit() {
        let requests =
            [(0, "/a"), (10, "/b"), (21, "/c")].map(|(time, page)| (time, Text::new(page)));
        let run = mr::test::groups([(Text::new("ann"), requests)])
            .reduce(|client, requests, out| visits(10, client, requests, out));
        let visits: Vec<_> = run.rows.into_iter().map(|(_, visit)| visit).collect();
        let first = ("1970-01-01T00:00:00Z".into(), 10, 2, "/a".into(), "/b".into());
        let second = ("1970-01-01T00:00:21Z".into(), 0, 1, "/c".into(), "/c".into());
        assert_eq!(visits, [first, second]);
    }
}
