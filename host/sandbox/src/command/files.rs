//! A command's descriptors: its standard streams, and one folder that holds the job's side files.
//! A path is only ever looked up among their names, so none leads to a file of the host.

use mr_plan::limits;

use super::call::{Answer, Call, Errno};

/// That of the folder, which a command finds open.
const ROOT: u32 = 3;
const ROOT_NAME: &[u8] = b"/";

pub struct Descriptors(Vec<Option<Open>>);

#[derive(Clone)]
enum Open {
    Input,
    Output,
    Errors,
    Folder,
    File(SideFile),
}

#[derive(Clone)]
struct SideFile {
    name: String,
    inode: u64,
    length: u64,
    position: u64,
}

impl Descriptors {
    pub fn new() -> Self {
        Self([Open::Input, Open::Output, Open::Errors, Open::Folder].map(Some).into())
    }

    fn get(&mut self, fd: u32) -> Answer<&mut Open> {
        Ok(self.0.get_mut(fd as usize).and_then(Option::as_mut).ok_or(Errno::BadDescriptor)?)
    }

    fn file(&mut self, fd: u32) -> Answer<&mut SideFile> {
        match self.get(fd)? {
            Open::File(file) => Ok(file),
            Open::Folder => Err(Errno::IsFolder.into()),
            _ => Err(Errno::NotSeekable.into()),
        }
    }

    fn folder(&mut self, fd: u32) -> Answer {
        if let Open::Folder = self.get(fd)? { Ok(()) } else { Err(Errno::NotFolder.into()) }
    }

    fn add(&mut self, open: Open) -> Answer<usize> {
        let fd = self.0.iter().position(Option::is_none).unwrap_or(self.0.len());
        if fd == limits::COMMAND_FILES {
            return Err(Errno::TooManyFiles.into());
        }
        self.0.resize(self.0.len().max(fd + 1), None);
        self.0[fd] = Some(open);
        Ok(fd)
    }
}

impl Open {
    /// Streams are of no known type: C would take a character device for a terminal, and write a
    /// line at a time.
    fn file_type(&self) -> u64 {
        match self {
            Self::Folder => 3,
            Self::File(_) => 4,
            _ => 0,
        }
    }

    /// Device, inode, type, links, size, and three times.
    fn status(&self) -> [u64; 8] {
        let (inode, size) =
            if let Self::File(file) = self { (file.inode, file.length) } else { (1, 0) };
        [0, inode, self.file_type(), 1, size, 0, 0, 0]
    }
}

impl Call<'_> {
    pub fn fd_read(&mut self, fd: u32, buffers: u32, count: u32, out: u32) -> Answer {
        let total = match self.process.descriptors.get(fd)? {
            Open::Input => {
                let stdio = &mut self.process.stdio;
                self.memory.each_buffer(buffers, count, |buffer| Ok(stdio.read(buffer)?))?
            }
            &mut Open::File(SideFile { position, .. }) => {
                let total = self.read_side(fd, buffers, count, position)?;
                self.process.descriptors.file(fd)?.position += total as u64;
                total
            }
            Open::Folder => return Err(Errno::IsFolder.into()),
            Open::Output | Open::Errors => return Err(Errno::BadDescriptor.into()),
        };
        self.memory.put_size(out, total)
    }

    pub fn fd_pread(&mut self, fd: u32, buffers: u32, count: u32, offset: u64, out: u32) -> Answer {
        let total = self.read_side(fd, buffers, count, offset)?;
        self.memory.put_size(out, total)
    }

    pub fn fd_write(&mut self, fd: u32, buffers: u32, count: u32, out: u32) -> Answer {
        let (open, stdio) = (self.process.descriptors.get(fd)?, &mut self.process.stdio);
        let total = self.memory.each_buffer(buffers, count, |bytes| {
            match open {
                Open::Output => stdio.write(bytes)?,
                Open::Errors => stdio.write_error(bytes)?,
                _ => return Err(Errno::BadDescriptor.into()),
            }
            Ok(bytes.len())
        })?;
        self.memory.put_size(out, total)
    }

    pub fn fd_pwrite(&mut self, fd: u32, _: u32, _: u32, _: u64, _: u32) -> Answer {
        self.process.descriptors.file(fd).and(Err(Errno::BadDescriptor.into()))
    }

    pub fn fd_seek(&mut self, fd: u32, offset: i64, from: u32, out: u32) -> Answer {
        let file = self.process.descriptors.file(fd)?;
        let base = [0, file.position, file.length].get(from as usize).copied();
        let target = base.and_then(|base| base.checked_add_signed(offset));
        file.position = target.ok_or(Errno::Invalid)?;
        self.memory.put_words(out, [file.position])
    }

    pub fn fd_tell(&mut self, fd: u32, out: u32) -> Answer {
        self.memory.put_words(out, [self.process.descriptors.file(fd)?.position])
    }

    pub fn fd_close(&mut self, fd: u32) -> Answer {
        self.process.descriptors.get(fd)?;
        self.process.descriptors.0[fd as usize] = None;
        Ok(())
    }

    /// It claims every right, so that libraries ask and get the exact refusal.
    pub fn fd_fdstat_get(&mut self, fd: u32, out: u32) -> Answer {
        const RIGHTS: u64 = (1 << 30) - 1;
        self.memory.put_words(out, [self.process.descriptors.get(fd)?.file_type(), RIGHTS, RIGHTS])
    }

    pub fn fd_filestat_get(&mut self, fd: u32, out: u32) -> Answer {
        self.memory.put_words(out, self.process.descriptors.get(fd)?.status())
    }

    pub fn fd_prestat_get(&mut self, fd: u32, out: u32) -> Answer {
        check_root(fd)?;
        self.memory.put_words(out, [(ROOT_NAME.len() as u64) << 32])
    }

    pub fn fd_prestat_dir_name(&mut self, fd: u32, out: u32, length: u32) -> Answer {
        check_root(fd)?;
        self.memory.put(out, ROOT_NAME.get(..length as usize).unwrap_or(ROOT_NAME))
    }

    pub fn fd_readdir(&mut self, fd: u32, buffer: u32, room: u32, first: u64, out: u32) -> Answer {
        self.process.descriptors.folder(fd)?;
        let mut listing = Vec::new();
        for (next, file) in (1..).zip(self.side_files()).skip(first as usize) {
            let (inode, name) = (file.inode, file.name.clone());
            let head = [next, inode, name.len() as u64 | Open::File(file).file_type() << 32];
            listing.extend([head.map(u64::to_le_bytes).as_flattened(), name.as_bytes()].concat());
        }
        listing.truncate(room as usize);
        self.memory.put(buffer, &listing)?;
        self.memory.put_size(out, listing.len())
    }

    pub fn path_filestat_get(
        &mut self,
        fd: u32,
        _: u32,
        path: u32,
        length: u32,
        out: u32,
    ) -> Answer {
        let status = self.find(fd, path, length)?.status();
        self.memory.put_words(out, status)
    }

    #[expect(clippy::too_many_arguments, reason = "WASI's signature")]
    pub fn path_open(
        &mut self,
        fd: u32,
        _lookup: u32,
        path: u32,
        length: u32,
        how: u32,
        rights: u64,
        _inherited: u64,
        _flags: u32,
        out: u32,
    ) -> Answer {
        const CREATE_OR_TRUNCATE: u32 = 0b1001;
        const MUST_BE_FOLDER: u32 = 0b10;
        const RIGHT_TO_WRITE: u64 = 1 << 6;
        if how & CREATE_OR_TRUNCATE != 0 {
            return Err(Errno::ReadOnly.into());
        }
        let fd = match self.find(fd, path, length)? {
            Open::File(_) if how & MUST_BE_FOLDER != 0 => return Err(Errno::NotFolder.into()),
            Open::File(_) if rights & RIGHT_TO_WRITE != 0 => return Err(Errno::ReadOnly.into()),
            open => self.process.descriptors.add(open)?,
        };
        self.memory.put_size(out, fd)
    }

    fn find(&mut self, fd: u32, path: u32, length: u32) -> Answer<Open> {
        self.process.descriptors.folder(fd)?;
        let path = str::from_utf8(self.memory.slice(path, length as usize)?).unwrap_or("\0");
        let name = path.trim_start_matches('/').trim_start_matches("./");
        if matches!(name, "" | ".") {
            return Ok(Open::Folder);
        }
        let found = self.process.environment.job.side_files.keys().position(|side| side == name);
        Ok(Open::File(found.and_then(|at| self.side_files().nth(at)).ok_or(Errno::NotFound)?))
    }

    fn side_files(&self) -> impl Iterator<Item = SideFile> {
        (2..).zip(&self.process.environment.job.side_files).map(|(inode, (name, file))| SideFile {
            name: name.clone(),
            inode,
            length: file.len,
            position: 0,
        })
    }

    fn read_side(&mut self, fd: u32, buffers: u32, count: u32, mut offset: u64) -> Answer<usize> {
        let name = &self.process.descriptors.file(fd)?.name;
        let services = &self.process.environment.services;
        self.memory.each_buffer(buffers, count, |buffer| {
            let bytes = services.read_side(name, offset, buffer.len())?;
            buffer[..bytes.len()].copy_from_slice(&bytes);
            offset += bytes.len() as u64;
            Ok(bytes.len())
        })
    }
}

fn check_root(fd: u32) -> Answer {
    if fd == ROOT { Ok(()) } else { Err(Errno::BadDescriptor.into()) }
}
