//! Mends a fault in the machine code that ptxas and NVIDIA's driver write for `sm_90` and later.
//!
//! A GPU does not check that an arithmetic result is ready: each instruction says how many cycles to wait after it.
//! Before 13.5, ptxas waits two cycles too few between writing a register and a predicated `IMAD.WIDE` to the same
//! one. Where the predicate is false, the next reader can then get what the register held before both. A slow load
//! nearby usually hides this, so the wrong result comes and goes. Waiting longer is always safe, so every predicated
//! `IMAD.WIDE` gets the two cycles that ptxas 13.5 gives those that need them.

use core::ops::Range;

const FIRST_AFFECTED: (u32, u32) = (9, 0);
const MISSING_CYCLES: u128 = 2;

/// Instructions have 128 bits. These are fields of them, as `nvdisasm -hex` shows.
const OPCODE: Range<u32> = 0..9;
const PREDICATE: Range<u32> = 12..16;
const STALL: Range<u32> = 105..109;
const KEEPS_SCHEDULER: Range<u32> = 109..110;
const REUSED_OPERANDS: Range<u32> = 122..126;

const IMAD_WIDE: u128 = 0x25;
const ALWAYS: u128 = 7;
/// A warp that waits longer must let another run.
const LONGEST_KEPT: u128 = 11;
const LONGEST: u128 = 15;

/// Lengthens the waits in `cubin`, which is for that compute capability. `None` if it is no ELF file.
pub fn mend(cubin: &mut [u8], capability: (u32, u32)) -> Option<()> {
    if capability < FIRST_AFFECTED {
        return Some(());
    }
    for section in code_sections(cubin)? {
        let code = cubin.get_mut(section)?.as_chunks_mut::<16>().0;
        for at in 1..code.len() {
            let instruction = u128::from_le_bytes(code[at]);
            if get(instruction, OPCODE) == IMAD_WIDE && get(instruction, PREDICATE) != ALWAYS {
                code[at - 1] = wait_longer(u128::from_le_bytes(code[at - 1])).to_le_bytes();
            }
        }
    }
    Some(())
}

fn wait_longer(instruction: u128) -> u128 {
    match get(instruction, STALL) {
        // Zero waits for everything in flight.
        0 => instruction,
        stall if stall + MISSING_CYCLES <= LONGEST_KEPT => set(instruction, STALL, stall + MISSING_CYCLES),
        stall => {
            let yielding = set(set(instruction, KEEPS_SCHEDULER, 0), REUSED_OPERANDS, 0);
            set(yielding, STALL, (stall + MISSING_CYCLES).min(LONGEST))
        }
    }
}

fn get(instruction: u128, field: Range<u32>) -> u128 {
    instruction >> field.start & ((1 << field.len()) - 1)
}

fn set(instruction: u128, field: Range<u32>, value: u128) -> u128 {
    instruction ^ (get(instruction, field.clone()) ^ value) << field.start
}

/// Where the executable sections of a 64-bit ELF file lie.
fn code_sections(elf: &[u8]) -> Option<alloc::vec::Vec<Range<usize>>> {
    const EXECUTABLE: usize = 4;
    let number = |at: usize, bytes: usize| {
        Some(elf.get(at..)?.get(..bytes)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    elf.starts_with(b"\x7fELF\x02\x01").then_some(())?;
    let (table, entry_size, entries) = (number(0x28, 8)?, number(0x3a, 2)?, number(0x3c, 2)?);
    elf.get(table..)?.get(..entry_size * entries)?;
    let section = |entry: usize| {
        let (flags, start, size) = (number(entry + 8, 8)?, number(entry + 0x18, 8)?, number(entry + 0x20, 8)?);
        Some(if flags & EXECUTABLE == 0 { 0..0 } else { start..start.checked_add(size)? })
    };
    (0..entries).map(|index| section(table + index * entry_size)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use alloc::vec::Vec;

    /// `@P0 IMAD.WIDE` of three registers.
    const PREDICATED: u128 = 0x0225;
    const UNPREDICATED: u128 = 0x7225;

    /// A `MOV` that keeps the scheduler, and offers an operand for reuse.
    fn writer(stall: u128) -> u128 {
        0x7202 | stall << 105 | 1 << 109 | 1 << 122
    }

    /// An ELF file of one section.
    fn file(flags: u8, code: [u128; 2]) -> Vec<u8> {
        let mut headers = [0; 128];
        headers[..6].copy_from_slice(b"\x7fELF\x02\x01");
        for (at, byte) in [(0x28, 64), (0x3a, 64), (0x3c, 1), (64 + 8, flags), (64 + 0x18, 128), (64 + 0x20, 32)] {
            headers[at] = byte;
        }
        headers.into_iter().chain(code.into_iter().flat_map(u128::to_le_bytes)).collect()
    }

    fn mended(mut cubin: Vec<u8>, capability: (u32, u32)) -> Option<Vec<u8>> {
        mend(&mut cubin, capability).map(|()| cubin)
    }

    #[test]
    fn the_instruction_before_waits_longer() {
        let yielding = |stall: u128| 0x7202 | stall << 105;
        for (stall, after) in [(0, writer(0)), (1, writer(3)), (9, writer(11)), (10, yielding(12)), (14, yielding(15))]
        {
            assert_eq!(mended(file(6, [writer(stall), PREDICATED]), (9, 0)), Some(file(6, [after, PREDICATED])));
        }
    }

    #[test]
    fn all_else_is_left_alone() {
        for (flags, second, capability) in [(6, UNPREDICATED, (9, 0)), (2, PREDICATED, (9, 0)), (6, PREDICATED, (8, 9))]
        {
            let cubin = file(flags, [writer(1), second]);
            assert_eq!(mended(cubin.clone(), capability), Some(cubin));
        }
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let whole = file(6, [writer(1), PREDICATED]);
        assert!((0..whole.len()).all(|length| mended(whole[..length].to_vec(), (9, 0)).is_none()));
    }
}
