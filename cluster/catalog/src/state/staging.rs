//! Puts files together in a tree that pins their blocks.

use mr_model::{Piece, Quota, StoredFile, Timestamp, check_copies, limits};
use mr_plan::{Failure, Result};

use super::{
    Entry,
    needs::{Counter, Held},
};

impl Entry {
    /// After a failure some of the pieces are there, and the tree should be let go.
    pub(super) fn stage(
        &mut self,
        pieces: Vec<Piece>,
        now: Timestamp,
        counter: &mut Counter,
    ) -> Result<()> {
        pieces.into_iter().try_for_each(|piece| {
            self.stage_one(piece, now, counter)?;
            counter.check(Quota::Files, 0).and(counter.check(Quota::Storage, 0))
        })
    }

    fn stage_one(&mut self, piece: Piece, now: Timestamp, counter: &mut Counter) -> Result<()> {
        let (path, owner, copies, blocks) = match piece {
            Piece::Folder(path) => return self.folder_at(&path, counter).map(drop),
            // A reader of shared files does not decide how many copies they have.
            Piece::File { path, owner, blocks, .. } if owner != counter.tenant => {
                (path, owner, 1, blocks)
            }
            Piece::File { path, owner, copies, blocks } => (path, owner, copies, blocks),
        };
        check_copies(copies)?;
        let (parent, name) = path.split().ok_or_else(|| Failure::usage("a file needs a name"))?;
        let entry = self.folder_at(&parent, counter)?.entry(name.into()).or_insert_with(|| {
            let new = Self::File(StoredFile { owner, copies, modified: now, blocks: Vec::new() });
            counter.add(&new, Held::Pinned);
            new
        });
        let file = match entry {
            Self::File(file) if file.owner == owner => file,
            _ => return Err(Failure::usage(format!("{name} is given as two different things"))),
        };
        if file.blocks.len() + blocks.len() > limits::BLOCKS_PER_FILE {
            let most = limits::BLOCKS_PER_FILE;
            return Err(
                Failure::usage(format!("a file may have {most} blocks")).hint("raise --block-size")
            );
        }
        if !blocks.iter().all(|block| limits::BLOCK_BYTES.contains(&block.len.into())) {
            return Err(Failure::usage("a block is empty or too large"));
        }
        counter.extend(file, &blocks);
        // Most files have one block, and should not hold room for more.
        if file.blocks.is_empty() {
            file.blocks = blocks;
        } else {
            file.blocks.extend(blocks);
        }
        Ok(())
    }
}
