//! How a call of WASI preview 1 reaches the host, and the caller's memory.

use mr_plan::Failure;
use wasmtime::{Caller, Extern, Linker, Module, Val, ValType};
use wasmtime_wasi::I32Exit;

use super::Process;

const WASI: &str = "wasi_snapshot_preview1";

pub struct Call<'a> {
    pub memory: GuestMemory<'a>,
    pub process: &'a mut Process,
}

pub struct GuestMemory<'a>(&'a mut [u8]);

pub type Answer<T = ()> = Result<T, Refusal>;

pub enum Refusal {
    /// The command is told, and goes on.
    Errno(Errno),
    Failure(Failure),
}

#[derive(Clone, Copy)]
pub enum Errno {
    BadDescriptor = 8,
    BadAddress = 21,
    Invalid = 28,
    IsFolder = 31,
    TooManyFiles = 33,
    NotFound = 44,
    NotImplemented = 52,
    NotFolder = 54,
    ReadOnly = 69,
    NotSeekable = 70,
}

/// Links the calls that a command can use. The others, such as those for sockets, always fail.
pub fn link(linker: &mut Linker<Process>, module: &Module) -> wasmtime::Result<()> {
    linker.allow_shadowing(true);
    for import in module.imports().filter(|import| import.module() == WASI) {
        let Some(signature) = import.ty().func().cloned() else { continue };
        if matches!(signature.results().collect::<Vec<_>>()[..], [ValType::I32]) {
            linker.func_new(WASI, import.name(), signature, |_, _, results| {
                results[0] = Val::I32(Errno::NotImplemented as i32);
                Ok(())
            })?;
        }
    }
    macro_rules! provide {
        ($($name:ident($($argument:ident),*);)*) => {$(
            linker.func_wrap(WASI, stringify!($name), |caller: Caller<Process>, $($argument),*| {
                answer(caller, |call| call.$name($($argument),*))
            })?;
        )*};
    }
    provide! {
        args_get(pointers, text);
        args_sizes_get(count, bytes);
        clock_res_get(clock, out);
        clock_time_get(clock, precision, out);
        environ_get(pointers, text);
        environ_sizes_get(count, bytes);
        fd_close(fd);
        fd_fdstat_get(fd, out);
        fd_filestat_get(fd, out);
        fd_pread(fd, buffers, count, offset, out);
        fd_prestat_dir_name(fd, out, length);
        fd_prestat_get(fd, out);
        fd_pwrite(fd, buffers, count, offset, out);
        fd_read(fd, buffers, count, out);
        fd_readdir(fd, buffer, length, first, out);
        fd_seek(fd, offset, from, out);
        fd_tell(fd, out);
        fd_write(fd, buffers, count, out);
        path_filestat_get(fd, lookup, path, length, out);
        path_open(fd, lookup, path, length, how, rights, inherited, flags, out);
        poll_oneoff(subscriptions, events, count, out);
        random_get(buffer, length);
    }
    linker.func_wrap(WASI, "sched_yield", || 0)?;
    linker.func_wrap(WASI, "proc_exit", |status| {
        wasmtime::Result::<()>::Err(I32Exit(status).into())
    })?;
    Ok(())
}

fn answer(
    mut caller: Caller<Process>,
    serve: impl FnOnce(&mut Call) -> Answer,
) -> wasmtime::Result<u32> {
    let known = caller.data().memory;
    let memory = known.or_else(|| caller.get_export("memory").and_then(Extern::into_memory));
    // A start function that is itself an import has no instance behind it.
    let Some(memory) = memory else { return Ok(Errno::BadAddress as u32) };
    let (bytes, process) = memory.data_and_store_mut(&mut caller);
    process.memory = Some(memory);
    match serve(&mut Call { memory: GuestMemory(bytes), process }) {
        Ok(()) => Ok(0),
        Err(Refusal::Errno(errno)) => Ok(errno as u32),
        Err(Refusal::Failure(failure)) => Err(failure.into()),
    }
}

impl GuestMemory<'_> {
    pub fn slice(&mut self, address: impl Into<u64>, length: usize) -> Answer<&mut [u8]> {
        let rest = self.0.get_mut(address.into() as usize..);
        Ok(rest.and_then(|rest| rest.get_mut(..length)).ok_or(Errno::BadAddress)?)
    }

    pub fn put(&mut self, address: impl Into<u64>, bytes: &[u8]) -> Answer {
        self.slice(address, bytes.len())?.copy_from_slice(bytes);
        Ok(())
    }

    /// Writes a structure whose members each start a word of their own.
    pub fn put_words<const N: usize>(
        &mut self,
        address: impl Into<u64>,
        words: [u64; N],
    ) -> Answer {
        self.put(address, words.map(u64::to_le_bytes).as_flattened())
    }

    pub fn put_size(&mut self, address: impl Into<u64>, size: usize) -> Answer {
        self.put(address, &(size as u32).to_le_bytes())
    }

    pub fn words<const N: usize>(&mut self, address: u64) -> Answer<[u64; N]> {
        let words = self.slice(address, 8 * N)?.as_chunks().0;
        Ok(std::array::from_fn(|index| u64::from_le_bytes(words[index])))
    }

    /// Hands each of a list of buffers to `transfer` until it falls short, and returns the total.
    pub fn each_buffer(
        &mut self,
        list: u32,
        count: u32,
        mut transfer: impl FnMut(&mut [u8]) -> Answer<usize>,
    ) -> Answer<usize> {
        let mut total = 0;
        for index in 0..u64::from(count) {
            let [entry] = self.words(u64::from(list) + 8 * index)?;
            let length = (entry >> 32) as usize;
            let buffer = self.slice(entry as u32, length)?;
            // Buffers may overlap, and the total has to fit the answer.
            let done = transfer(&mut buffer[..length.min(i32::MAX as usize - total)])?;
            total += done;
            if done < length {
                break;
            }
        }
        Ok(total)
    }
}

impl From<Errno> for Refusal {
    fn from(errno: Errno) -> Self {
        Self::Errno(errno)
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        Self::Failure(failure)
    }
}
