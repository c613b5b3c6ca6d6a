use std::{assert_matches, fs, io::Read, path::Path, sync::Arc};

use mr_model::{
    BlockKey, CHUNK_BYTES, ClusterId, NodeId, Outline, Reign, Session, Stored, TenantId,
};

use crate::{Owner, Store, WriteError, disk::Reserve};

const OWNER: Owner = Owner { cluster: ClusterId(1), node: NodeId(2) };
const SIZES: [usize; 5] = [1, 16 << 10, (16 << 10) + 1, CHUNK_BYTES as usize, 700_000];

fn open(root: &Path, keep_free: u64) -> Store {
    let reserve = Arc::new(Reserve::open(&root.join("reserve"), 0).unwrap());
    Store::open(&[root.join("a"), root.join("b")], OWNER, keep_free, reserve).unwrap()
}

/// A block, and the bytes in which it travels.
fn block(len: usize) -> (BlockKey, Vec<u8>) {
    let content: Vec<u8> = (0..len).map(|at| (at % 251) as u8).collect();
    let outline = Outline::of(&content);
    (outline.block.of(TenantId(3)), [outline.as_bytes(), &content].concat())
}

fn read(store: &Store, key: BlockKey) -> Vec<u8> {
    let mut bytes = Vec::new();
    store.read(&key.whole()).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

#[test]
fn blocks_are_there_after_a_restart() {
    let root = tempfile::tempdir().unwrap();
    let blocks = SIZES.map(block);
    let stream: Vec<u8> = blocks.iter().flat_map(|(_, bytes)| bytes).copied().collect();
    open(root.path(), 0).write(blocks.iter().map(|(key, _)| *key), &mut &stream[..]).unwrap();

    let store = open(root.path(), 0);
    assert_eq!(store.report().changes.len(), SIZES.len());
    for (key, bytes) in blocks {
        assert!(store.check(key) && read(&store, key) == bytes);
    }
}

#[test]
fn a_file_is_adopted_as_a_block_unless_that_is_small_or_too_much() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("output");
    for (key, bytes) in SIZES.map(block) {
        let content = &bytes[key.block.outline_bytes()..];
        fs::write(&path, content).unwrap();
        let adopt = |store: Store| store.adopt(key.tenant, &Outline::of(content), &path);
        assert!(!adopt(open(root.path(), u64::MAX / 2)));
        let is_large = content.len() > 16 << 10;
        assert_eq!((adopt(open(root.path(), 0)), !path.exists()), (is_large, is_large));

        let store = open(root.path(), 0);
        assert_eq!(store.check(key), is_large);
        assert!(!is_large || read(&store, key) == bytes);
    }
}

#[test]
fn a_block_that_is_cut_or_wrong_or_too_much_leaves_nothing() {
    let root = tempfile::tempdir().unwrap();
    for (key, mut bytes) in SIZES.map(block) {
        let full = open(root.path(), u64::MAX / 2).write([key], &mut &bytes[..]);
        assert_matches!(full, Err(WriteError::Full));
        let store = open(root.path(), 0);
        let cut = store.write([key], &mut &bytes[..bytes.len() - 1]);
        assert_matches!(cut, Err(WriteError::Source(_)));
        *bytes.last_mut().unwrap() ^= 1;
        assert_matches!(store.write([key], &mut &bytes[..]), Err(WriteError::Damaged(_)));
        assert!(store.report().changes.is_empty());
        for folder in ["a", "b"] {
            assert_eq!(fs::read_dir(root.path().join(folder).join("incoming")).unwrap().count(), 0);
        }
    }
}

#[test]
fn damage_to_content_or_outline_is_found_and_mended_in_place() {
    let root = tempfile::tempdir().unwrap();
    let (store, (key, bytes)) = (open(root.path(), 0), block(700_000));
    store.write([key], &mut &bytes[..]).unwrap();
    let path = store.folders.iter().map(|folder| folder.path_of(key)).find(|path| path.exists());
    let (path, on_disk) = (path.clone().unwrap(), fs::read(path.unwrap()).unwrap());
    let flipped = |at: usize| [&on_disk[..at], &[!on_disk[at]], &on_disk[at + 1..]].concat();
    for damaged in [flipped(0), flipped(699_999), flipped(700_001), on_disk[..9].to_vec()] {
        fs::write(&path, damaged).unwrap();
        assert!(!store.check(key) && !store.has(key));
        store.write([key], &mut &bytes[..]).unwrap();
        assert!(store.has(key) && fs::read(&path).unwrap() == on_disk);
    }
}

#[test]
fn a_small_block_that_is_damaged_before_a_crash_is_the_only_one_lost() {
    let [root, crashed] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let (store, blocks) = (open(root.path(), 0), [block(100), block(2000), block(10)]);
    for (key, bytes) in &blocks {
        store.write([*key], &mut &bytes[..]).unwrap();
    }
    let (mut database, victim) =
        (fs::read(root.path().join("a/small-blocks")).unwrap(), &blocks[1].1);
    while let Some(at) = database.windows(victim.len()).position(|bytes| bytes == victim) {
        database[at + 1000] ^= 1;
    }
    fs::create_dir(crashed.path().join("a")).unwrap();
    fs::write(crashed.path().join("a/small-blocks"), database).unwrap();

    let store = open(crashed.path(), 0);
    assert_eq!(blocks.map(|(key, _)| store.check(key)), [true, false, true]);
}

#[test]
fn a_late_delete_is_refused() {
    let reign = |cluster, term| Reign { cluster: ClusterId(cluster), epoch: 0, term };
    for (key, bytes) in [block(10), block(100_000)] {
        let root = tempfile::tempdir().unwrap();
        let store = open(root.path(), 0);
        store.answered(Err(Session { reign: reign(1, 5), number: 1 }));
        store.write([key], &mut &bytes[..]).unwrap();
        let generation = || store.holdings().get(key).unwrap().generation;
        let early = generation();
        assert!(store.check(key));
        let late = [(reign(1, 5), early), (reign(1, 4), generation()), (reign(2, 5), generation())];
        store.delete(&late.map(|(reign, generation)| (key, reign, generation))).unwrap();
        assert_eq!(read(&store, key), bytes);

        store.delete(&[(key, reign(1, 5), generation())]).unwrap();
        drop(store);
        assert!(!open(root.path(), 0).has(key));
    }
}

#[test]
fn a_folder_of_another_node_or_format_is_refused() {
    let root = tempfile::tempdir().unwrap();
    let refusal = |mark: &[u8]| {
        fs::write(root.path().join("owner"), mark).unwrap();
        let reserve = Arc::new(Reserve::open(&root.path().join("reserve"), 0).unwrap());
        Store::open(&[root.path().into()], OWNER, 0, reserve).err().unwrap().to_string()
    };
    assert!(refusal(&Owner { node: NodeId(9), ..OWNER }.seal()).contains("belongs to node 9"));
    assert!(refusal(b"mr data-folder 2\n").contains("has format 2"));
}
