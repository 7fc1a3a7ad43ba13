//! The calls of `warploom-algorithms`, beside CUB's.

mod cub;
mod passes;
mod sorts;
mod sums;

use crate::Case;
use crate::harness::Program;

/// How a case's input is distributed.
#[derive(Clone, Copy, PartialEq)]
enum Data {
    Random,
    Skewed,
}

macro_rules! cases {
    ($($name:literal: $run:expr;)* both: $($both:literal: $run_both:expr;)*) => {&[
        $(Case { name: $name, needs: Some(Program::Cub), run: $run },)*
        $(
            Case { name: $both, needs: Some(Program::Cub), run: |bench| $run_both(bench, Data::Random) },
            Case { name: concat!($both, "_skewed"), needs: Some(Program::Cub), run: |bench| $run_both(bench, Data::Skewed) },
        )*
    ]};
}

// The time of the first three does not depend on their data.
pub(crate) const CASES: &[Case] = cases! {
    "sum": sums::sum;
    "dot": sums::dot;
    "inclusive_scan": passes::scan;
    both:
    "select": passes::select;
    "partition": passes::partition;
    "bins_u8": passes::bins_u8;
    "bins_u32": passes::bins_u32;
    "segments_16": sums::segments::<16>;
    "segments_256": sums::segments::<256>;
    "segments_4096": sums::segments::<4096>;
    "sort_u32": sorts::keys::<28>;
    "sort_pairs": sorts::pairs;
    "sort_u64": sorts::wide_keys;
    "sort_small": sorts::keys::<20>;
    "merge_sort": sorts::merge;
};
