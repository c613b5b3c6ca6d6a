//! A command's standard error: counters, signs of life, and otherwise its log.

use std::sync::Arc;

use mr_plan::{Result, Tally, limits};
use mr_sandbox::Services;

pub struct Reporter {
    services: Arc<dyn Services>,
    line: Vec<u8>,
}

impl Reporter {
    pub fn new(services: Arc<dyn Services>) -> Self {
        Self { services, line: Vec::new() }
    }

    pub fn write(&mut self, tally: &mut Tally, bytes: &[u8]) -> Result<()> {
        let chunks = bytes.chunks(limits::MESSAGE_BYTES);
        for piece in chunks.flat_map(|chunk| chunk.split_inclusive(|&byte| byte == b'\n')) {
            self.line.extend_from_slice(piece);
            if piece.ends_with(b"\n") || self.line.len() >= limits::MESSAGE_BYTES {
                self.flush(tally)?;
            }
        }
        Ok(())
    }

    pub fn flush(&mut self, tally: &mut Tally) -> Result<()> {
        let line = String::from_utf8_lossy(&self.line);
        if let Some((name, amount)) = counter(&line) {
            tally.count(&name, amount)?;
            self.services.progress();
        } else if line.starts_with("reporter:status:") {
            self.services.progress();
        } else if !line.is_empty() {
            self.services.log(&format!("{}\n", line.trim_end_matches(['\r', '\n'])));
        }
        self.line.clear();
        Ok(())
    }
}

/// Reads `reporter:counter:GROUP,NAME,AMOUNT`.
fn counter(line: &str) -> Option<(String, i64)> {
    let (group, rest) = line.strip_prefix("reporter:counter:")?.split_once(',')?;
    let (name, amount) = rest.rsplit_once(',')?;
    Some((format!("{}.{}", group.trim(), name.trim()), amount.trim().parse().ok()?))
}
