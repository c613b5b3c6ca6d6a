//! Checking names, and saying which one was probably meant.

use crate::{Failure, Result, limits};

/// A failure for `name`, which is not one of the `known` names of a `what`.
pub fn unknown_name<'a>(
    what: &str,
    name: &str,
    known: impl IntoIterator<Item = &'a str>,
) -> Failure {
    const LISTED: usize = 40;
    let known: Vec<&str> = known.into_iter().collect();
    let distance = |other: &str| strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase());
    let nearest = known.iter().min_by_key(|other| distance(other));
    let failure = Failure::usage(format!("unknown {what} `{name}`"));
    match nearest {
        None => failure.hint("there is none to choose from"),
        Some(nearest) if distance(nearest) <= name.len().div_ceil(3) => {
            failure.hint(format!("did you mean `{nearest}`?"))
        }
        Some(_) => {
            let more = if known.len() > LISTED { ", ..." } else { "" };
            let listed = known[..known.len().min(LISTED)].join(", ");
            failure.hint(format!("choose from: {listed}{more}"))
        }
    }
}

/// Bounds a name that a guest chose and the host keeps.
pub fn check_name(what: &str, name: &str) -> Result<()> {
    if name.len() > limits::NAME_BYTES {
        let limit = limits::NAME_BYTES;
        return Err(Failure::job(format!("the name of {what} is longer than {limit} bytes")));
    }
    Ok(())
}

/// Whether reading a folder leaves out a file or folder of this name.
pub fn is_hidden(name: impl AsRef<[u8]>) -> bool {
    matches!(name.as_ref(), [b'.' | b'_', ..])
}

/// Checks that an output's name is a folder inside the result, and one that reading will not skip.
pub fn check_output_name(name: &str) -> Result<()> {
    check_name("an output", name)?;
    let is_folder = |part: &str| {
        !part.is_empty()
            && !is_hidden(part)
            && !part.starts_with("part-")
            && !part.contains(|c: char| steers_terminal(c) || c == '\\')
    };
    if name.split('/').all(is_folder) {
        return Ok(());
    }
    Err(Failure::job(format!("{name:?} cannot name an output")).hint(
        "each folder in the name must not be empty, start with `.`, `_` or `part-`, \
         or hold a backslash or a control character",
    ))
}

/// Whether it is a control character, or one that reorders the text around it.
pub fn steers_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Defines an enum together with the one spelling of each case.
macro_rules! spelled {
    ($(#[$doc:meta])* $name:ident as $what:literal {
        $($(#[$case_doc:meta])* $case:ident = $spelling:literal,)*
    }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
        pub enum $name {
            $($(#[$case_doc])* $case,)*
        }

        impl $name {
            pub const ALL: &[Self] = &[$(Self::$case),*];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(match self {
                    $(Self::$case => $spelling,)*
                })
            }
        }

        impl std::str::FromStr for $name {
            type Err = crate::Failure;

            fn from_str(text: &str) -> crate::Result<Self> {
                match text.to_ascii_lowercase().as_str() {
                    $($spelling => Ok(Self::$case),)*
                    _ => Err(crate::unknown_name($what, text, [$($spelling),*])),
                }
            }
        }
    };
}
pub(crate) use spelled;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_a_near_name_and_lists_the_others() {
        let hint = |name| unknown_name("parameter", name, ["pattern", "limit"]).hint.clone();
        assert_eq!(hint("patern").unwrap(), "did you mean `pattern`?");
        assert_eq!(hint("colour").unwrap(), "choose from: pattern, limit");
    }

    #[test]
    fn output_names_stay_inside_the_result() {
        for good in ["errors", "day/2024-01-01", "day=1/a b"] {
            assert!(check_output_name(good).is_ok(), "{good}");
        }
        for bad in
            ["", "/x", "x/", "a/../b", "_SUCCESS", "part-00000", "a\nb", "a\u{202e}b", "a\\b"]
        {
            assert!(check_output_name(bad).is_err(), "{bad}");
        }
    }
}
