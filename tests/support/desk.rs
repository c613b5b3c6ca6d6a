//! A working folder and an `MR_HOME` for one test.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
};

use tempfile::TempDir;

use super::{Run, example_module, test_module};

pub struct Desk {
    root: TempDir,
}

impl Desk {
    /// Shares compiled modules with other tests, since compiling takes longer than most of them.
    pub fn new() -> Self {
        let desk = Self::with_own_cache();
        let shared = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compiled");
        fs::create_dir_all(&shared).unwrap();
        symlink(shared, desk.home().join("compiled")).unwrap();
        desk
    }

    pub fn with_own_cache() -> Self {
        Self::inside(&std::env::temp_dir())
    }

    /// For a cluster. On a busy disk a sync can take so long that its nodes elect another leader,
    /// which only the chaos test is prepared for.
    pub fn in_memory() -> Self {
        Self::inside(Path::new("/dev/shm"))
    }

    fn inside(folder: &Path) -> Self {
        let root = tempfile::Builder::new().prefix("mr-test-").tempdir_in(folder).unwrap();
        let desk = Self { root };
        fs::create_dir(desk.home()).unwrap();
        fs::create_dir(desk.path("")).unwrap();
        desk
    }

    /// `mr` with these arguments, which are separated by spaces.
    pub fn mr(&self, arguments: &str) -> Run {
        let mut command = Command::new(env!("CARGO_BIN_EXE_mr"));
        command.current_dir(self.path("")).env("MR_HOME", self.home());
        Run::new(command).args(arguments)
    }

    /// `mr submit` of an example.
    pub fn example(&self, name: &str) -> Run {
        self.mr("submit").arg(example_module(name))
    }

    /// `mr submit` of a scenario in `tests/jobs/features`.
    pub fn case(&self, name: &str) -> Run {
        self.mr("submit").arg(test_module("features")).args(&format!("--param case={name}"))
    }

    pub fn home(&self) -> PathBuf {
        self.root.path().join("home")
    }

    /// A path in the working folder. The other methods take names that are relative to it too.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.path().join("work").join(name)
    }

    /// Creates the folders that it needs.
    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Writes a module that is given as text.
    pub fn module(&self, name: &str, text: &str) {
        self.write(name, wat::parse_str(text).unwrap());
    }

    pub fn read(&self, name: impl AsRef<Path>) -> Vec<u8> {
        let path = self.path(name);
        fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    /// The names in a folder, in order.
    pub fn list(&self, folder: impl AsRef<Path>) -> Vec<String> {
        let name = |entry: fs::DirEntry| entry.file_name().to_string_lossy().into_owned();
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(Result::unwrap).map(name).collect();
        names.sort();
        names
    }

    /// The text of each part of an output folder, in order.
    pub fn parts(&self, folder: &str) -> Vec<String> {
        let names = self.list(folder).into_iter().filter(|name| name.starts_with("part-"));
        names
            .map(|name| String::from_utf8(self.read(format!("{folder}/{name}"))).unwrap())
            .collect()
    }

    /// The scratch folders of runs, live or dead.
    pub fn scratch(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.home().join("scratch")).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    /// The files in those folders.
    pub fn scratch_files(&self) -> Vec<PathBuf> {
        let entries = self.scratch().into_iter().flat_map(|folder| fs::read_dir(folder).unwrap());
        entries.map(|entry| entry.unwrap().path()).filter(|path| path.is_file()).collect()
    }

    /// Checks that the working folder holds only these names, and that no scratch is left.
    #[track_caller]
    pub fn holds_only<const N: usize>(&self, names: [&str; N]) {
        assert_eq!(self.list(""), names);
        assert_eq!(self.scratch(), [] as [PathBuf; 0]);
    }
}
