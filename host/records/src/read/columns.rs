//! Finds the columns that a mapper asked for among those that a file has.

use mr_plan::{Cause, Column, Failure, Result, unknown_name};

use crate::print::excerpt;

/// The index in `names` of each wanted column. One with no name follows the one before it.
pub fn find_columns(wanted: &[Column], names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
    let names = || names.iter().map(AsRef::as_ref);
    let mut found: Vec<usize> = Vec::new();
    for column in wanted {
        let (next, width) = (found.last().map_or(0, |last| last + 1), names().len());
        found.push(match &column.name {
            Some(name) => find_name(name, names())?.ok_or_else(|| unknown_column(name, names()))?,
            None if next < width => next,
            None => {
                let problem = format!("the job reads column {}, but there are {width}", next + 1);
                return Err(Failure::job(problem));
            }
        });
    }
    Ok(found)
}

/// Looks for the exact name first, then for one that [`is_alike`].
#[inline]
pub fn find_name<'a>(
    name: &str,
    names: impl Iterator<Item = &'a str> + Clone,
) -> Result<Option<usize>> {
    match find_only(name, names.clone(), |a, b| a == b)? {
        None => find_only(name, names, is_alike),
        exact => Ok(exact),
    }
}

/// Whether two names differ at most in letter case and in the space around them.
pub fn is_alike(a: &str, b: &str) -> bool {
    let (a, b) = (a.trim(), b.trim());
    if a.is_ascii() && b.is_ascii() {
        return a.eq_ignore_ascii_case(b);
    }
    // Not lower case, in which `STRASSE` and `Straße` would differ.
    a.chars().flat_map(char::to_uppercase).eq(b.chars().flat_map(char::to_uppercase))
}

pub fn unknown_column<'a>(name: &str, names: impl Iterator<Item = &'a str>) -> Failure {
    let shown: Vec<_> = names.map(|name| excerpt(name.as_bytes())).collect();
    unknown_name("column", name, shown.iter().map(String::as_str)).because(Cause::Job)
}

/// What messages call one of the wanted columns.
pub fn label(wanted: &[Column], column: usize) -> String {
    match &wanted[column].name {
        Some(name) => format!("column `{name}`"),
        None => format!("column {}", column + 1),
    }
}

#[inline]
fn find_only<'a>(
    name: &str,
    names: impl Iterator<Item = &'a str>,
    is_match: impl Fn(&str, &str) -> bool,
) -> Result<Option<usize>> {
    let mut matches = names.enumerate().filter(|(_, other)| is_match(name, other));
    match (matches.next(), matches.next()) {
        (Some((first, _)), Some((second, _))) => {
            let (first, second) = (first + 1, second + 1);
            Err(Failure::job(format!("columns {first} and {second} are both named `{name}`"))
                .hint("rename one of them"))
        }
        (only, _) => Ok(only.map(|(index, _)| index)),
    }
}

#[cfg(test)]
mod tests {
    use mr_plan::Kind;

    use super::*;

    fn find(wanted: &[Option<&str>]) -> Result<Vec<usize>> {
        let column = |name: &Option<&str>| Column { name: name.map(Into::into), kind: Kind::Text };
        let names = ["id", "ID", " GRÖSSE ", "city", "x", "x"];
        find_columns(&wanted.iter().map(column).collect::<Vec<_>>(), &names)
    }

    #[test]
    fn exact_names_win_over_alike_ones() {
        assert_eq!(find(&[Some("ID"), Some("größe"), None, Some("id")]).unwrap(), [1, 2, 3, 0]);
        assert_eq!(find(&[None, None]).unwrap(), [0, 1]);
    }

    #[test]
    fn unknown_and_ambiguous_columns_are_errors() {
        assert_eq!(
            find(&[Some("cty")]).unwrap_err().hint.as_ref().unwrap(),
            "did you mean `city`?"
        );
        assert_eq!(find(&[Some("x")]).unwrap_err().message, "columns 5 and 6 are both named `x`");
        assert!(find(&[Some("Id")]).unwrap_err().message.contains("both named"));
        assert_eq!(
            find(&[None; 7]).unwrap_err().message,
            "the job reads column 7, but there are 6"
        );
    }
}
