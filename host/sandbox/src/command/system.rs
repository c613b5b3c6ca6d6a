//! A command's arguments, environment, clocks and randomness.

use rand_chacha::rand_core::Rng;

use super::call::{Answer, Call, Errno, GuestMemory};
use crate::clock::Clock;

const WALL_CLOCK: u32 = 0;

impl Call<'_> {
    pub fn args_sizes_get(&mut self, count: u32, bytes: u32) -> Answer {
        put_sizes(&mut self.memory, &self.process.arguments, count, bytes)
    }

    pub fn args_get(&mut self, pointers: u32, text: u32) -> Answer {
        put_strings(&mut self.memory, &self.process.arguments, pointers, text)
    }

    pub fn environ_sizes_get(&mut self, count: u32, bytes: u32) -> Answer {
        put_sizes(&mut self.memory, &self.process.variables, count, bytes)
    }

    pub fn environ_get(&mut self, pointers: u32, text: u32) -> Answer {
        put_strings(&mut self.memory, &self.process.variables, pointers, text)
    }

    pub fn random_get(&mut self, buffer: u32, length: u32) -> Answer {
        self.process.random.fill_bytes(self.memory.slice(buffer, length as usize)?);
        Ok(())
    }

    pub fn clock_res_get(&mut self, _clock: u32, out: u32) -> Answer {
        self.memory.put_words(out, [Clock::TICK])
    }

    pub fn clock_time_get(&mut self, clock: u32, _precision: u64, out: u32) -> Answer {
        self.process.clock.advance(Clock::TICK);
        self.memory.put_words(out, [self.now(clock)])
    }

    /// Streams are always ready, and waiting for a clock moves it.
    pub fn poll_oneoff(&mut self, subscriptions: u32, events: u32, count: u32, out: u32) -> Answer {
        let mut soonest = None;
        for index in 0..count {
            let (.., wait) = self.subscription(subscriptions, index)?;
            soonest = Some(wait.min(soonest.unwrap_or(wait)));
        }
        let (soonest, mut ready) = (soonest.ok_or(Errno::Invalid)?, 0);
        for index in 0..count {
            let (label, kind, wait) = self.subscription(subscriptions, index)?;
            if wait == soonest {
                let (event, bytes_ready) = (u64::from(events) + 32 * ready, 1);
                self.memory.put_words(event, [label, u64::from(kind) << 16, bytes_ready, 0])?;
                ready += 1;
            }
        }
        self.process.clock.advance(soonest);
        self.memory.put_size(out, ready as usize)
    }

    /// Its label, its kind, and the nanoseconds until it is ready.
    fn subscription(&mut self, list: u32, index: u32) -> Answer<(u64, u8, u64)> {
        let [label, kind, clock, time, _precision, flags] =
            self.memory.words(u64::from(list) + 48 * u64::from(index))?;
        let (is_clock, is_absolute) = (kind as u8 == 0, flags & 1 != 0);
        let wait = match (is_clock, is_absolute) {
            (true, true) => time.saturating_sub(self.now(clock as u32)),
            (true, false) => time,
            (false, _) => 0,
        };
        Ok((label, kind as u8, wait))
    }

    fn now(&self, clock: u32) -> u64 {
        let start = if clock == WALL_CLOCK { self.process.clock.start.as_nanos() } else { 0 };
        self.process.clock.advance(0).saturating_add(start as u64)
    }
}

fn put_sizes(memory: &mut GuestMemory, strings: &[String], count: u32, bytes: u32) -> Answer {
    memory.put_size(count, strings.len())?;
    memory.put_size(bytes, strings.iter().map(|string| string.len() + 1).sum())
}

fn put_strings(memory: &mut GuestMemory, strings: &[String], pointers: u32, text: u32) -> Answer {
    let mut next = u64::from(text);
    for (index, string) in (0..).zip(strings) {
        memory.put_size(u64::from(pointers) + 4 * index, next as usize)?;
        memory.put(next, &[string.as_bytes(), b"\0"].concat())?;
        next += string.len() as u64 + 1;
    }
    Ok(())
}
