//! A pseudo-terminal, for what `mr` does only when a person watches.

use std::{
    fs::File,
    io::Read,
    os::fd::{FromRawFd, OwnedFd},
    ptr::null_mut,
};

use bstr::ByteSlice;

pub struct Terminal {
    /// What a program writes to.
    pub device: OwnedFd,
    screen: File,
}

impl Terminal {
    #[allow(unsafe_code)]
    pub fn new() -> Self {
        let (mut screen, mut device) = (0, 0);
        let mut size = libc::winsize { ws_row: 24, ws_col: 120, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the pointers are valid or null, and nothing else owns the new descriptors.
        unsafe {
            let status =
                libc::openpty(&mut screen, &mut device, null_mut(), null_mut(), &raw mut size);
            assert_eq!(status, 0, "cannot open a pseudo-terminal");
            Self { device: OwnedFd::from_raw_fd(device), screen: File::from_raw_fd(screen) }
        }
    }

    /// All that has been written, once that includes `text`.
    #[track_caller]
    pub fn read_until(&mut self, text: &str) -> String {
        rustix::io::ioctl_fionbio(&self.screen, true).unwrap();
        let mut shown = Vec::new();
        super::wait_until(&format!("the terminal shows {text:?}"), || {
            // It fails once there is nothing more for now, and keeps what it has read.
            let _ = self.screen.read_to_end(&mut shown);
            shown.contains_str(text)
        });
        shown.to_str_lossy().into()
    }
}
