//! Gives each tile the combined total of all tiles before it, within one launch: decoupled look-back, on two levels.
//!
//! A tile publishes its total as soon as it has it. Tiles form *groups* of 32, so one warp reads all that a tile needs
//! at once: the earlier totals of its group, and the *prefix* of all earlier groups. Only the last tile of a group
//! looks further. It publishes the group's total, reads the groups back to the nearest prefix, and publishes its own.
//! If every tile did that, the many that wait would keep the few that publish from their cache lines.
//!
//! - **Progress.** Blocks take tiles in the order in which they start, so none waits for one that is not running.
//! - **Determinism.** The tiles of a group are combined in a fixed tree, and groups from left to right. The result is
//!   the same from whichever prefix a tile starts, even for floats.
//! - **No fences.** Each 32 bits of a value share an atomic word with a flag, and each word is written once.

use super::exchange::Words;
use super::{WARPS, lifted, of_lane, scan_rows, sync_block};
use crate::element::{Bits, Element};
use std::{marker::PhantomData, mem::MaybeUninit};
use warploom::{GpuSlots, Queue, Result, WARP_SIZE, prelude::*};

const GROUP: usize = WARP_SIZE;
/// The entries start in another cache line than the count of tiles.
const FIRST_ENTRY: usize = 16;
const IS_WRITTEN: u64 = 1 << 32;

/// Where the tiles of one launch publish values of type `T`.
#[derive(Clone, Copy)]
pub(crate) struct Board<'a, T> {
    /// The next tile to hand out, and then the entries: each group's total and prefix, and each tile's total.
    words: GpuSlots<'a, u64>,
    groups: usize,
    values: PhantomData<T>,
}

#[inline(always)]
fn group_total(group: usize) -> usize {
    group.wrapping_mul(2)
}

#[inline(always)]
fn group_prefix(group: usize) -> usize {
    group_total(group).wrapping_add(1)
}

impl<T: Element> Board<'_, T> {
    /// Even a value of no size needs a flag.
    const WORDS: usize = super::larger(Words::<T>::COUNT, 1);

    /// Lends `launch` an empty board for `tiles` blocks.
    pub(crate) fn with(queue: &dyn Queue, tiles: usize, launch: impl FnOnce(Board<T>) -> Result<()>) -> Result<()> {
        let groups = tiles.div_ceil(GROUP);
        let mut words = Buffer::unzeroed_on(&queue, FIRST_ENTRY + (2 * groups + tiles) * Self::WORDS)?;
        words.fill_on(&queue, 0)?;
        launch(Board { words: GpuSlots::new(&mut words), groups, values: PhantomData })
    }

    /// The block's tile. Every thread calls it, once.
    #[device]
    pub(crate) fn claim(self) -> usize {
        #[shared]
        let tile: u32;

        if thread::index().x == 0 {
            tile.set(self.word(0).atomic().fetch_add(1) as u32);
        }
        block::sync();
        tile.get() as usize
    }

    /// All that comes before this warp, combined. Every thread calls it, once; the last lane's `total` is the warp's.
    #[device]
    pub(crate) fn before_warp(self, tile: usize, total: Option<T>, combine: impl Fn(T, T) -> T + Copy) -> Option<T> {
        #[shared]
        let of_warps: [Bits<Option<T>>; WARPS];

        let (lane, join) = (warp::lane(), lifted(combine));
        if lane == WARP_SIZE - 1 {
            of_warps[warp::index()].set(Bits::new(total));
        }
        sync_block();
        if warp::index() == 0 {
            let (mut in_tile, mut of_tile) = (None, None);
            for (warp, of_warp) in of_warps.iter().enumerate() {
                if lane == warp {
                    in_tile = of_tile;
                }
                // SAFETY: each warp has written its own.
                of_tile = join(of_tile, unsafe { of_warp.get().assume_valid() });
            }
            let before_tile = of_tile.and_then(|of_tile| self.before_tile(tile, of_tile, combine));
            warp::sync();
            if lane < WARPS {
                of_warps[lane].set(Bits::new(join(before_tile, in_tile)));
            }
        }
        sync_block();
        // SAFETY: the first warp has written it.
        unsafe { of_warps[warp::index()].get().assume_valid() }
    }

    /// Publishes the tile's `total`, and waits for those before it. One warp calls it.
    #[device]
    fn before_tile(self, tile: usize, total: T, combine: impl Fn(T, T) -> T + Copy) -> Option<T> {
        let (lane, group, place) = (warp::lane(), tile / GROUP, tile % GROUP);
        let is_last = place == GROUP - 1;
        self.publish(self.tile_total(tile), total);

        // The last lane never has a tile to read, so it reads the prefix. Lanes with nothing to read keep `total`.
        let entry =
            if lane < place { self.tile_total(tile - place + lane) } else { group_prefix(group.wrapping_sub(1)) };
        let (mut value, mut is_missing) = (total, lane < place || lane == GROUP - 1 && group > 0 && !is_last);
        while warp::any(is_missing) {
            if is_missing && let Some(found) = self.peek(entry) {
                (value, is_missing) = (found, false);
            }
        }
        let [through] = scan_rows([value], GROUP, |a, b| if lane <= place { combine(a, b) } else { b });
        let (in_group, of_last_lane) = (of_lane(through, place.saturating_sub(1)), of_lane(through, GROUP - 1));
        let before_group = if is_last { self.before_group(group, of_last_lane, combine) } else { Some(of_last_lane) };
        lifted(combine)(before_group.filter(|_| group > 0), (place > 0).then_some(in_group))
    }

    /// Publishes the group's `total`, waits for those before it, and publishes its prefix. One warp calls it.
    #[device]
    fn before_group(self, group: usize, total: T, combine: impl Fn(T, T) -> T) -> Option<T> {
        if group == 0 {
            self.publish(group_prefix(0), total);
            return None;
        }
        self.publish(group_total(group), total);
        // Lane 0 looks at the group before this one, lane 1 at the one before that, and so on.
        let (lane, earlier) = (warp::lane(), group.saturating_sub(warp::lane() + 1));
        let (value, nearest) = loop {
            let (prefix, found) = (self.peek(group_prefix(earlier)), self.peek(group_total(earlier)));
            let nearest = warp::ballot(prefix.is_some()).trailing_zeros();
            if (nearest as usize) < WARP_SIZE && warp::all(lane >= nearest as usize || found.is_some()) {
                break (prefix.or(found).unwrap_or(total), nearest);
            }
        };
        let mut before = of_lane(value, nearest as usize);
        #[unroll(1)]
        for from in (0..nearest).rev() {
            before = combine(before, of_lane(value, from as usize));
        }
        self.publish(group_prefix(group), combine(before, total));
        Some(before)
    }

    #[inline(always)]
    fn tile_total(self, tile: usize) -> usize {
        2 * self.groups + tile
    }

    #[inline(always)]
    fn word(&self, index: usize) -> &Slot<u64> {
        // SAFETY: a launch has a block for each tile that the board was made for, and each claims one.
        unsafe { self.words.get_unchecked(index) }
    }

    #[inline(always)]
    fn publish(self, entry: usize, value: T) {
        let mut words = Words::new(MaybeUninit::new(value));
        let slots = words.slots();
        if warp::lane() == 0 {
            for i in 0..Self::WORDS {
                let word = IS_WRITTEN | u64::from(slots.get(i).map_or(0, Slot::get));
                self.word(FIRST_ENTRY + entry * Self::WORDS + i).atomic().store(word);
            }
        }
    }

    #[inline(always)]
    fn peek(self, entry: usize) -> Option<T> {
        let (mut words, mut flags) = (Words::new(MaybeUninit::uninit()), IS_WRITTEN);
        let slots = words.slots();
        for i in 0..Self::WORDS {
            let word = self.word(FIRST_ENTRY + entry * Self::WORDS + i).atomic().load();
            slots.get(i).inspect(|slot| slot.set(word as u32));
            flags &= word;
        }
        // SAFETY: each word is from the entry's one value.
        (flags != 0).then(|| unsafe { words.bits().assume_valid() })
    }
}
