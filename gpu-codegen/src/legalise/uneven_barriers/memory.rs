//! The numbers that a thread computes, and the bytes of its local variables.

use super::program::Program;
use rustc_hash::FxHashMap;

/// What a number was computed from: a bit for each input, and one for data.
#[derive(Clone, Copy, Default)]
pub(super) struct Sources(u64);

impl Sources {
    pub(super) const DATA: Sources = Sources(1 << 63);

    pub(super) fn input(index: usize) -> Sources {
        Sources(1 << index.min(62))
    }

    pub(super) fn with(self, other: Sources) -> Sources {
        Sources(self.0 | other.0)
    }

    fn has(self, other: Sources) -> bool {
        self.0 & other.0 != 0
    }

    pub(super) fn shares_input(self, other: Sources) -> bool {
        self.has(Sources(other.0 & !Sources::DATA.0))
    }

    pub(super) fn has_input(self, index: usize) -> bool {
        self.has(Sources::input(index))
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Number {
    pub(super) value: Option<u64>,
    pub(super) sources: Sources,
}

impl Number {
    /// Its value, if no data had a part in that.
    pub(super) fn decided(self) -> Option<u64> {
        self.value.filter(|_| !self.sources.has(Sources::DATA))
    }
}

/// It has the bytes that are known.
#[derive(Default)]
pub(super) struct Memory(FxHashMap<u64, (u8, Sources)>);

impl Memory {
    fn byte(&self, program: &Program, at: u64) -> Option<(u8, Sources)> {
        let in_table = || program.tables.iter().find_map(|(start, bytes)| bytes.get(at.wrapping_sub(*start) as usize));
        self.0.get(&at).copied().or_else(|| Some((*in_table()?, Sources::default())))
    }

    pub(super) fn load(&self, program: &Program, at: Number, size: u64) -> Option<Number> {
        let (mut value, mut sources) = (0, at.sources);
        for offset in (0..size).rev() {
            let (byte, own) = self.byte(program, at.value?.wrapping_add(offset))?;
            (value, sources) = (value << 8 | u64::from(byte), sources.with(own));
        }
        Some(Number { value: Some(value), sources })
    }

    pub(super) fn store(&mut self, at: Number, number: Number, size: u64) {
        let byte = |offset: u64| Some((*number.value?.to_le_bytes().get(offset as usize)?, number.sources));
        self.write(at, (0..size).map(byte).collect());
    }

    pub(super) fn copy(&mut self, program: &Program, to: Number, from: Number, size: u64) {
        let byte = |offset: u64| {
            self.byte(program, from.value?.wrapping_add(offset))
                .map(|(byte, sources)| (byte, sources.with(from.sources)))
        };
        self.write(to, (0..size).map(byte).collect());
    }

    fn write(&mut self, to: Number, bytes: Vec<Option<(u8, Sources)>>) {
        let Some(start) = to.decided() else { return self.forget() };
        for (at, byte) in (0..).map(|offset| start.wrapping_add(offset)).zip(bytes) {
            match byte {
                Some(byte) => self.0.insert(at, byte),
                None => self.0.remove(&at),
            };
        }
    }

    pub(super) fn forget(&mut self) {
        self.0.clear();
    }
}
