//! Numbers the pages, and finds the links that point at each.

use mr::prelude::*;
use mr::{Groups, Task};

/// For each page: its id, how many links it has, and the packed [`ids`] of those that link to it.
pub type Graph = Data<BString, (i64, i64, Vec<u8>)>;

/// Stands in place of a number of links, where the id is that of a page linking here.
const SOURCE: i64 = -1;

/// Also sets the counter `pages`, which includes those known only as the target of a link.
pub fn invert(lines: Data<BString, BString>) -> Graph {
    let trimmed = lines.map(|(page, links), out| out.emit(page.trim(), links));
    trimmed.reduce_task(number).name("number").reduce(gather).name("invert")
}

pub fn ids(packed: &[u8]) -> impl Iterator<Item = usize> {
    packed.as_chunks().0.iter().map(|&id| u32::from_le_bytes(id) as usize)
}

/// Tasks take turns at the ids, so they leave few gaps without having to agree on anything.
fn number(pages: Groups<BString, BString>, out: &mut Out<BString, (i64, i64)>) -> Result<()> {
    let task = Task::current();
    let mut id = i64::from(task.index);
    pages.each(out, |page, mut lines, out| {
        let mut links = 0;
        while let Some(line) = lines.next_view() {
            for link in line.split(b',').map(Text::trim).filter(|link| !link.is_empty()) {
                out.emit(link, (id, SOURCE));
                links += 1;
            }
        }
        out.emit(page, (id, links));
        id += i64::from(task.count);
    })
}

fn gather(
    page: Text,
    values: Values<(i64, i64)>,
    out: &mut Out<BString, (i64, i64, Vec<u8>)>,
) -> Result<()> {
    let (mut id, mut links) = (0, 0);
    let mut sources = Vec::with_capacity(4 * values.size_hint().0);
    for value in values {
        match value {
            (source, SOURCE) => sources.extend(u32::try_from(source)?.to_le_bytes()),
            own => (id, links) = own,
        }
    }
    mr::count("pages", 1);
    out.emit(page, (id, links, sources));
    Ok(())
}
