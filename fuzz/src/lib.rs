//! Feeds arbitrary bytes to the parsers of `mr`. `make fuzz` runs each under libFuzzer, and
//! `make test` on a few thousand damaged samples.
//!
//! Each module has `samples`, which are valid, and `accepts`, which panics on a fault.

pub mod batches;
mod files;
pub mod keyed_lines;
pub mod messages;
pub mod pairs;
pub mod sequence_files;
pub mod shuffle_files;
pub mod text_tables;
pub mod tokens;

use std::{fs, path::Path};

/// Makes a module a target of libFuzzer, which starts from its samples.
#[macro_export]
macro_rules! target {
    ($module:ident) => {
        libfuzzer_sys::fuzz_target!(
            init: $crate::add_to_corpus(stringify!($module), $crate::$module::samples()),
            |data: &[u8]| {
                $crate::$module::accepts(data);
            }
        );
    };
}

pub fn add_to_corpus(target: &str, samples: Vec<Vec<u8>>) {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("corpus").join(target);
    fs::create_dir_all(&folder).unwrap();
    for (number, sample) in samples.iter().enumerate() {
        fs::write(folder.join(format!("sample-{number}")), sample).unwrap();
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    fn survives_damage(samples: Vec<Vec<u8>>, accepts: fn(&[u8]) -> bool) {
        assert!(samples.iter().all(|sample| accepts(sample)));
        let rng = &mut Rng::with_seed(1);
        let mut damaged = || {
            let mut data = rng.choice(&samples).unwrap().clone();
            let (at, byte) = (rng.usize(..data.len()), rng.u8(..));
            match rng.u8(..4) {
                0 => data.truncate(at),
                1 => data.insert(at, byte),
                _ => data[at] = byte,
            }
            data
        };
        let refused = (0..1000).filter(|_| !accepts(&damaged())).count();
        assert!(refused > 50, "only {refused} were refused");
    }

    macro_rules! tests {
        ($($module:ident)+) => {$(
            #[test]
            fn $module() {
                survives_damage(crate::$module::samples(), crate::$module::accepts);
            }
        )+};
    }

    tests!(batches keyed_lines messages pairs sequence_files shuffle_files text_tables tokens);
}
