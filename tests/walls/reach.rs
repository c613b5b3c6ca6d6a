//! Guests that aim at a file and a listener of the test's own.

use std::{io::ErrorKind, net::TcpListener};

use super::{command, job};
use crate::support::{Desk, wat};

/// WASI's numbers for them.
const NOT_FOUND: u8 = 44;
const NOT_IMPLEMENTED: u8 = 52;
const ACCESS_DENIED: u8 = 1;

/// A command can read a side file by its name, and the same file by no other path. A job has no
/// folder to start from.
pub fn no_files(desk: &Desk) {
    desk.write("canary", "sings\n");
    let open = |path: &str| {
        let body = format!("(call $show_file (i32.const 1024) (i32.const {}))", path.len());
        let guest = wat::command(&format!("(data (i32.const 1024) \"{path}\")"), &body);
        command(desk, &guest).args("--side given=canary")
    };
    open("given").succeeds().prints("sings\n");
    let absolute = desk.path("canary").display().to_string();
    for path in [
        "canary",
        "../work/canary",
        "given/../canary",
        &absolute,
        &format!("../../../..{absolute}"),
    ] {
        open(path).fails(1, [&format!("exited with status {NOT_FOUND}")]);
    }

    let count_folders = wat::emitting("(call $folders (i32.const 0))", 8, &[4, 8, 0, 0], 2);
    job(desk, &count_folders)
        .args("--side given=canary --output-format raw")
        .succeeds()
        .prints([0; 4]);
}

pub fn no_network(desk: &Desk) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    let guest = include_str!("connect.wat").replace("$PORT", &port.to_string());
    job(desk, &guest).fails(1, [&format!("refused with error {ACCESS_DENIED}")]);

    // A command has no call that connects, and those that use a socket fail on every descriptor.
    let import = r#"(import "wasi_snapshot_preview1" "sock_accept" (func $accept (param i32 i32 i32) (result i32)))"#;
    let body = "(call $exit (call $accept (i32.const 3) (i32.const 0) (i32.const 0)))";
    let guest = wat::command("", body).replacen("(module", &format!("(module {import}"), 1);
    command(desk, &guest).fails(1, [&format!("exited with status {NOT_IMPLEMENTED}")]);

    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}
