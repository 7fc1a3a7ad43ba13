//! Patches a hazard in the machine code that ptxas and NVIDIA's driver write for `sm_90` and `sm_100`.
//!
//! A GPU does not check that an arithmetic result is ready: each instruction has a stall count, the cycles to wait
//! after it. Before 13.5, ptxas waits two cycles too few between writing a register and a predicated `IMAD.WIDE` to the
//! same one. Where the predicate is false, the next reader can then get what the register held before both. A slow load
//! nearby usually hides this, so the wrong result comes and goes. Waiting longer is always safe, so every predicated
//! `IMAD.WIDE` gets the two cycles that ptxas 13.5 gives those that need them.

use super::Release;
use std::ops::Range;

const FIXED_IN: Release = (13, 5);
/// The compute capabilities for which ptxas 13.5 waits longer than earlier releases.
const AFFECTED: Range<(u32, u32)> = (9, 0)..(12, 0);
const MISSING_CYCLES: u128 = 2;

/// Instructions have 128 bits. These are fields of them, as `nvdisasm -hex` shows.
const OPCODE: Range<u32> = 0..9;
const PREDICATE: Range<u32> = 12..16;
const STALL: Range<u32> = 105..109;
const NO_YIELD: Range<u32> = 109..110;
const REUSED_OPERANDS: Range<u32> = 122..126;

const IMAD_WIDE: u128 = 0x25;
const ALWAYS: u128 = 7;
/// A warp that stalls for longer must yield to another.
const MAX_STALL_WITHOUT_YIELD: u128 = 11;
const MAX_STALL: u128 = 15;

/// Whether what the compiler of `release` writes for that compute capability needs [`patch_imad_wide_hazard`].
pub fn has_imad_wide_hazard(release: Release, capability: (u32, u32)) -> bool {
    release < FIXED_IN && AFFECTED.contains(&capability)
}

/// Lengthens the stall counts in `cubin`. `None` if it is no ELF file.
pub fn patch_imad_wide_hazard(cubin: &mut [u8]) -> Option<()> {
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
        stall if stall + MISSING_CYCLES <= MAX_STALL_WITHOUT_YIELD => set(instruction, STALL, stall + MISSING_CYCLES),
        stall => {
            let yielding = set(set(instruction, NO_YIELD, 0), REUSED_OPERANDS, 0);
            set(yielding, STALL, (stall + MISSING_CYCLES).min(MAX_STALL))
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
fn code_sections(elf: &[u8]) -> Option<Vec<Range<usize>>> {
    const EXECUTABLE: usize = 4;
    let number = |at: usize, bytes: usize| {
        Some(elf.get(at..)?.get(..bytes)?.iter().rev().fold(0, |number, &byte| number << 8 | usize::from(byte)))
    };
    if !elf.starts_with(b"\x7fELF\x02\x01") {
        return None;
    }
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

    fn patched(mut cubin: Vec<u8>) -> Option<Vec<u8>> {
        patch_imad_wide_hazard(&mut cubin).map(|()| cubin)
    }

    #[test]
    fn the_instruction_before_waits_longer() {
        let yielding = |stall: u128| 0x7202 | stall << 105;
        for (stall, after) in [(0, writer(0)), (1, writer(3)), (9, writer(11)), (10, yielding(12)), (14, yielding(15))]
        {
            assert_eq!(patched(file(6, [writer(stall), PREDICATED])), Some(file(6, [after, PREDICATED])));
        }
    }

    #[test]
    fn all_else_is_left_alone() {
        for (flags, second) in [(6, UNPREDICATED), (2, PREDICATED)] {
            let cubin = file(flags, [writer(1), second]);
            assert_eq!(patched(cubin.clone()), Some(cubin));
        }
    }

    #[test]
    fn only_old_compilers_for_hopper_and_its_successor_have_the_hazard() {
        assert!(has_imad_wide_hazard((13, 0), (9, 0)) && has_imad_wide_hazard((13, 4), (10, 3)));
        for (release, capability) in [((13, 5), (9, 0)), ((13, 0), (8, 9)), ((13, 0), (12, 0))] {
            assert!(!has_imad_wide_hazard(release, capability));
        }
    }

    #[test]
    fn a_file_that_is_cut_short_is_refused() {
        let whole = file(6, [writer(1), PREDICATED]);
        assert!((0..whole.len()).all(|length| patched(whole[..length].to_vec()).is_none()));
    }
}
