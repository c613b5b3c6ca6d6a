//! Lists the files of the SDKs and templates, which `mr new` carries inside the binary.

use std::{env, fmt::Write, fs, io, path::Path};

const FOLDERS: [(&str, &str); 2] =
    [("SDKS", "../guest-sdk"), ("TEMPLATES", "src/project/templates")];
/// What tools leave behind, and what a job has no use for.
const LEFT_OUT: [&str; 4] = ["__pycache__", "node_modules", "target", "tests"];

fn main() -> io::Result<()> {
    let mut code = String::new();
    for (name, folder) in FOLDERS {
        println!("cargo::rerun-if-changed={folder}");
        let (root, mut files) = (fs::canonicalize(folder)?, String::new());
        list(&root, Path::new(""), &mut files)?;
        writeln!(code, "const {name}: &[(&str, &str)] = &[\n{files}];").expect("it is a string");
    }
    fs::write(Path::new(&env::var_os("OUT_DIR").expect("cargo sets it")).join("files.rs"), code)
}

fn list(root: &Path, folder: &Path, files: &mut String) -> io::Result<()> {
    let entries = fs::read_dir(root.join(folder))?.map(|entry| Ok(entry?.file_name()));
    let mut names = entries.collect::<io::Result<Vec<_>>>()?;
    names.retain(|name| name != ".DS_Store" && !LEFT_OUT.iter().any(|left_out| name == left_out));
    names.sort();
    for name in names {
        let path = folder.join(name);
        match root.join(&path) {
            whole if whole.is_dir() => list(root, &path, files)?,
            whole => *files += &format!("({path:?}, include_str!({whole:?})),\n"),
        }
    }
    Ok(())
}
