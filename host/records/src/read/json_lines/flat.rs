//! A shortcut for the commonest line: an object with no escapes, and nothing nested in it.

/// Gives each member's name and its value as written. `None`, perhaps after giving some, if the
/// text is anything else, valid or not.
#[inline]
pub fn members<'a>(text: &'a str, mut member: impl FnMut(&'a str, &'a str)) -> Option<()> {
    // No early exit, so that the loop is vectorised.
    if text.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'\\')) {
        return None;
    }
    let mut cursor = Cursor { bytes: text.as_bytes(), at: 0 };
    cursor.mark(b'{')?;
    loop {
        cursor.mark(b'"')?;
        let name = cursor.at..cursor.closing_quote()?;
        cursor.mark(b':')?;
        cursor.skip(|byte| byte == b' ');
        let start = cursor.at;
        cursor.value()?;
        member(&text[name], &text[start..cursor.at]);
        if cursor.mark(b',').is_none() {
            return cursor.mark(b'}').filter(|()| cursor.at == text.len());
        }
    }
}

struct Cursor<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl Cursor<'_> {
    #[inline(always)]
    fn value(&mut self) -> Option<()> {
        if self.take(b"\"") {
            return self.closing_quote().map(drop);
        }
        if self.bytes.get(self.at)?.is_ascii_lowercase() {
            return (self.take(b"null") || self.take(b"true") || self.take(b"false")).then_some(());
        }
        self.take(b"-");
        if !self.take(b"0") {
            self.digits()?;
        }
        if self.take(b".") { self.digits() } else { Some(()) }
    }

    /// Moves past the next quote, and says where it is.
    #[inline(always)]
    fn closing_quote(&mut self) -> Option<usize> {
        self.skip(|byte| byte != b'"');
        self.take(b"\"").then(|| self.at - 1)
    }

    #[inline(always)]
    fn digits(&mut self) -> Option<()> {
        (self.skip(|byte| byte.is_ascii_digit()) > 0).then_some(())
    }

    /// Moves past spaces and then `mark`.
    #[inline(always)]
    fn mark(&mut self, mark: u8) -> Option<()> {
        self.skip(|byte| byte == b' ');
        self.take(&[mark]).then_some(())
    }

    #[inline(always)]
    fn take<const N: usize>(&mut self, wanted: &[u8; N]) -> bool {
        let is_there = self.bytes[self.at..].first_chunk() == Some(wanted);
        if is_there {
            self.at += N;
        }
        is_there
    }

    #[inline(always)]
    fn skip(&mut self, is_skipped: impl Fn(u8) -> bool) -> usize {
        let start = self.at;
        while self.bytes.get(self.at).is_some_and(|&byte| is_skipped(byte)) {
            self.at += 1;
        }
        self.at - start
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use serde_json::value::RawValue;

    use super::*;

    #[test]
    fn whatever_it_takes_it_reads_as_the_full_parser_does() {
        let (mut rng, mut taken) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..100_000 {
            let mut line: Vec<char> =
                r#"{"a": -10.5,"é" :"x, y","c":null, "d":0,"":false}"#.chars().collect();
            for _ in 0..rng.u8(..3) {
                let (at, marks) = (rng.usize(..line.len()), "{}[]\":,\\ \t01-.eé".chars());
                let inserted = rng.choice(marks.collect::<Vec<_>>()).filter(|_| rng.bool());
                line.splice(at..at + rng.usize(..2), inserted);
            }
            let (line, mut short) = (String::from_iter(line), BTreeMap::new());
            if members(&line, |name, value| _ = short.insert(name, value)).is_some() {
                let full: BTreeMap<&str, &RawValue> = serde_json::from_str(&line).expect(&line);
                assert!(full.into_iter().map(|(name, raw)| (name, raw.get())).eq(short), "{line}");
                taken += 1;
            }
        }
        assert!((40_000..90_000).contains(&taken), "{taken}");
    }
}
