//! Listings, patterns, and which files an input names.

use std::collections::BTreeSet;

use mr_engine::{
    result::{SUCCESS, is_part},
    wildcards::{Pattern, is_wild, no_match},
};
use mr_model::{Listed, StorePath, StoredFile};
use mr_net::protocol::List;
use mr_plan::{Result, is_hidden};

use crate::Client;

/// What a job reads of a file, a folder or a pattern.
#[derive(Default)]
pub struct Inputs {
    pub files: Vec<(StorePath, StoredFile)>,
    pub skipped: Vec<StorePath>,
}

impl Client {
    /// The path itself, and then what it holds down to `depth`. `None` if there is no such path.
    pub async fn try_list(&self, path: &StorePath, depth: u8) -> Result<Option<Vec<Listed>>> {
        let mut tries = 0;
        'again: loop {
            let (first, mut exchange) = self.link.start(List { path: path.clone(), depth }).await?;
            let Some(mut all) = first else { return Ok(None) };
            loop {
                match exchange.answer::<Vec<Listed>>().await {
                    Ok(page) if page.is_empty() => return Ok(Some(all)),
                    Ok(page) => all.extend(page),
                    Err(refusal) if tries == 3 => return Err(refusal.into()),
                    Err(_) => {
                        tries += 1;
                        continue 'again;
                    }
                }
            }
        }
    }

    pub async fn list(&self, path: &StorePath, depth: u8) -> Result<Vec<Listed>> {
        self.try_list(path, depth).await?.ok_or_else(|| path.not_found())
    }

    pub async fn is_folder(&self, path: &StorePath) -> Result<bool> {
        Ok(self.try_list(path, 0).await?.is_some_and(|found| found[0].file.is_none()))
    }

    /// Fails if one of them matches nothing.
    pub async fn expand_all(&self, patterns: &[StorePath], depth: u8) -> Result<Vec<Vec<Listed>>> {
        let mut all = Vec::new();
        for typed in patterns {
            match self.try_expand(typed, depth).await? {
                matches if !matches.is_empty() => all.extend(matches),
                _ if !typed.names().any(is_wild) => return Err(typed.not_found()),
                _ => return Err(no_match(typed)),
            }
        }
        Ok(all)
    }

    /// The listing of a path, or of each that matches it. A path that exists is never a pattern.
    pub async fn try_expand(&self, typed: &StorePath, depth: u8) -> Result<Vec<Vec<Listed>>> {
        if let Some(listing) = self.try_list(typed, depth).await? {
            return Ok(vec![listing]);
        }
        let fixed: Vec<&str> = typed.names().take_while(|name| !is_wild(name)).collect();
        let reach = match typed.names().count() - fixed.len() {
            0 => return Ok(Vec::new()),
            _ if typed.names().any(|name| name == "**") => u8::MAX,
            names => (names as u8).saturating_add(depth),
        };
        let pattern = Pattern::new(typed.as_str(), typed)?;
        let mut matches: Vec<Vec<Listed>> = Vec::new();
        for entry in self.try_list(&fixed.join("/").parse()?, reach).await?.into_iter().flatten() {
            let inside = |listing: &&mut Vec<Listed>| entry.path.below(&listing[0].path).is_some();
            if let Some(listing) = matches.last_mut().filter(inside) {
                if entry.path.names().count() - listing[0].path.names().count() <= depth.into() {
                    listing.push(entry);
                }
            } else if !entry.path.is_root() && pattern.matches(entry.path.as_str()) {
                matches.push(vec![entry]);
            }
        }
        Ok(matches)
    }

    /// By the rules for local inputs: hidden names and named outputs are read only if asked for.
    pub async fn find_inputs(&self, typed: &StorePath) -> Result<Inputs> {
        let hidden = |path: &StorePath| path.name().is_some_and(is_hidden);
        let mut inputs = Inputs::default();
        for listing in self.expand_all(std::slice::from_ref(typed), u8::MAX).await? {
            let (top, outputs) = (listing[0].path.clone(), outputs_in(&listing));
            let mut skipping: Option<StorePath> = None;
            for Listed { path, file } in listing {
                if skipping.as_ref().is_some_and(|folder| path.below(folder).is_some()) {
                    continue;
                }
                let is_named_output = || {
                    file.is_none()
                        && path.split().is_some_and(|(parent, _)| outputs.contains(&parent))
                };
                let is_asked_for = path == top && hidden(typed);
                if (hidden(&path) && !is_asked_for) || is_named_output() {
                    inputs.skipped.extend((path.name() != Some(SUCCESS)).then(|| path.clone()));
                    skipping = Some(path);
                } else {
                    inputs.files.extend(file.map(|file| (path, file)));
                }
            }
        }
        Ok(inputs)
    }
}

/// The folders that hold a job's main output.
fn outputs_in(listing: &[Listed]) -> BTreeSet<StorePath> {
    let holding = |is_wanted: fn(&[u8]) -> bool| -> BTreeSet<StorePath> {
        let places = listing.iter().filter_map(|entry| entry.path.split());
        places.filter(|(_, name)| is_wanted(name.as_bytes())).map(|(parent, _)| parent).collect()
    };
    &holding(|name| name == SUCCESS.as_bytes()) & &holding(is_part)
}
