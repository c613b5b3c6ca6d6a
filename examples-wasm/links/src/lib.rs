use html5gum::{DefaultEmitter, Token, Tokenizer};
use mr::prelude::*;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode, percent_encode};
use std::collections::BTreeSet;

/// What would break a line of `page<->link,link` if it were in a name.
const ESCAPED: &AsciiSet = &CONTROLS.add(b',').add(b'<').add(b'%');

/// Lists the links between HTML files as `page<->link,link`, which `pagerank` reads.
#[mr::main]
fn main(
    job: &Job,
    /// The folder that a link starting with `/` is under.
    #[default("")]
    root: String,
) -> Result<()> {
    let pages = job.files().map(move |(file, html), out| {
        let name = file.to_ascii_lowercase();
        if name.ends_with(b".html") || name.ends_with(b".htm") {
            let links = hrefs(html).filter_map(|href| resolve(root.as_bytes(), &file, &href));
            out.emit(page_name(&file), Vec::from_iter(BTreeSet::from_iter(links)).join(","));
        }
    });
    pages.set("output-separator", "<->").publish()
}

fn hrefs(html: &[u8]) -> impl Iterator<Item = Vec<u8>> {
    let mut emitter = DefaultEmitter::default();
    // Otherwise what looks like a tag in a script would count as one.
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).filter_map(|token| match token {
        Ok(Token::StartTag(tag)) if *tag.name == b"a" => {
            tag.attributes.get(b"href".as_slice()).map(|href| href.trim_ascii().to_vec())
        }
        _ => None,
    })
}

/// The page that `href` in `file` points at, unless that is another site or a place in `file`.
fn resolve(root: &[u8], file: &[u8], href: &[u8]) -> Option<String> {
    let path = &href[..href.find_byteset("?#").unwrap_or(href.len())];
    let has_scheme = path.split_str("/").next()?.contains(&b':');
    if path.is_empty() || has_scheme || path.starts_with(b"//") {
        return None;
    }
    let folder = &file[..file.rfind_byte(b'/').map_or(0, |slash| slash + 1)];
    let mut target = if path.starts_with(b"/") { root } else { folder }.to_vec();
    target.extend(percent_decode(path));
    if target.ends_with(b"/") {
        target.extend(b"index.html");
    }
    Some(page_name(&target))
}

/// `path` without `.`, `..` and empty steps, so that a page has one name.
fn page_name(path: &[u8]) -> String {
    let mut steps = Vec::new();
    for step in path.split_str("/") {
        match step {
            b"" | b"." => {}
            b".." if steps.last().is_some_and(|last| last != b"..") => drop(steps.pop()),
            _ => steps.push(step),
        }
    }
    let root = if path.starts_with(b"/") { "/" } else { "" };
    format!("{root}{}", percent_encode(&steps.join(&b'/'), ESCAPED))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn links_are_resolved_within_the_site() {
        let html = br##"<A HREF=b.html#top><a href="../c%20d,e.html?x"><a href='/f/'><a href="#g">
            <a href="https://example.com/h"><script>"<a href=i.html>"</script>
            <!-- <a href=j> -->"##;
        let links = hrefs(html).filter_map(|href| resolve(b"site", b"./site/x/a.html", &href));
        let expected = ["site/x/b.html", "site/c d%2Ce.html", "site/f/index.html"];
        assert_eq!(links.collect::<Vec<_>>(), expected);
    }
}
