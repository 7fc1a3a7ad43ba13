//! One register across a warp, and computations on whole registers.
//!
//! A lane holds 64 bits whatever the register's type. The bits above the type's width are arbitrary, so each reader of
//! a register truncates it to the width that it needs. A predicate is bit 0.

pub(crate) const WARP: usize = 32;
/// In threads.
pub(crate) const WARPGROUP: usize = 4 * WARP;

pub(crate) type Lanes = [u64; WARP];

/// One bit for each lane.
pub(crate) type Mask = u32;

/// The lanes of `mask`, lowest first.
#[inline(always)]
pub(crate) fn lanes(mut mask: Mask) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        (mask != 0).then(|| {
            let lane = first(mask);
            mask &= mask - 1;
            lane
        })
    })
}

/// The lowest lane of a mask that is not empty.
#[inline(always)]
pub(crate) fn first(mask: Mask) -> usize {
    mask.trailing_zeros() as usize % WARP
}

/// The lanes whose value passes `test`.
#[inline(always)]
pub(crate) fn select(values: &Lanes, test: impl Fn(u64) -> bool) -> Mask {
    values.iter().enumerate().fold(0, |mask, (lane, &value)| mask | Mask::from(test(value)) << lane)
}

/// The lanes in which a predicate holds.
pub(crate) fn true_lanes(predicate: &Lanes) -> Mask {
    match is_uniform(predicate, 1) {
        true => (predicate[0] as Mask & 1).wrapping_neg(),
        false => select(predicate, |value| value & 1 != 0),
    }
}

/// Whether all lanes agree in these bits. It vectorises, so it is a cheap test for the usual case.
#[inline(always)]
pub(crate) fn is_uniform(values: &Lanes, bits: u64) -> bool {
    let mut differences = 0;
    for value in values {
        differences |= value ^ values[0];
    }
    differences & bits == 0
}

/// Calls `visit` for each lane of `mask`, without a search for each if that is all of them.
#[inline(always)]
pub(crate) fn for_lanes(mask: Mask, mut visit: impl FnMut(usize)) {
    if mask == Mask::MAX {
        for lane in 0..WARP {
            visit(lane);
        }
    } else {
        for lane in lanes(mask) {
            visit(lane);
        }
    }
}

/// Copies the lanes of `mask`.
#[inline]
pub(crate) fn assign(to: &mut Lanes, from: &Lanes, mask: Mask) {
    if mask == Mask::MAX {
        *to = *from;
    } else {
        lanes(mask).for_each(|lane| to[lane] = from[lane]);
    }
}

type WarpFn = dyn Fn(&mut Lanes, &[&Lanes; 4], Mask) + Send + Sync;

/// A function of up to four registers in which lanes do not interact. Lanes outside the mask get any value.
pub(crate) struct Compute(Box<WarpFn>);

impl Compute {
    /// For cheap functions: computes all lanes without a branch, so that the loop vectorises.
    pub(crate) fn vectorised(f: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static) -> Self {
        Self(Box::new(move |out, inputs, _| all_lanes(out, inputs, &f)))
    }

    /// As [`Self::vectorised`], for a function that calls `mul_add`, which is a library call on baseline x86-64.
    pub(crate) fn fused(f: impl Fn(u64, u64, u64) -> u64 + Send + Sync + 'static) -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") {
            #[target_feature(enable = "avx2,fma")]
            fn with_fma(out: &mut Lanes, inputs: &[&Lanes; 4], f: &impl Fn(u64, u64, u64) -> u64) {
                all_lanes(out, inputs, f);
            }
            // SAFETY: this CPU has both features, as was just detected.
            return Self(Box::new(move |out, inputs, _| unsafe { with_fma(out, inputs, &f) }));
        }
        Self::vectorised(f)
    }

    /// For costly or rare functions: computes only the active lanes.
    pub(crate) fn per_lane(f: impl Fn([u64; 4]) -> u64 + Send + Sync + 'static) -> Self {
        Self(Box::new(move |out, &[a, b, c, d], mask| {
            for lane in lanes(mask) {
                out[lane] = f([a[lane], b[lane], c[lane], d[lane]]);
            }
        }))
    }

    pub(crate) fn identity() -> Self {
        Self(Box::new(|out, inputs, _| *out = *inputs[0]))
    }

    #[inline(always)]
    pub(crate) fn apply(&self, out: &mut Lanes, inputs: &[&Lanes; 4], mask: Mask) {
        (self.0)(out, inputs, mask);
    }
}

#[inline(always)]
fn all_lanes(out: &mut Lanes, &[a, b, c, _]: &[&Lanes; 4], f: &impl Fn(u64, u64, u64) -> u64) {
    for lane in 0..WARP {
        out[lane] = f(a[lane], b[lane], c[lane]);
    }
}

/// The width and signedness of an integer of up to 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Int {
    pub bits: u32,
    pub signed: bool,
}

impl Int {
    pub(crate) fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// The sign bit, or zero if there is none.
    pub(crate) fn sign(self) -> u64 {
        u64::from(self.signed) << (self.bits - 1)
    }

    pub(crate) fn largest(self) -> u64 {
        self.mask() - self.sign()
    }

    /// Truncates a lane to this width and extends it to 64 bits.
    #[inline(always)]
    pub(crate) fn extend(self, lane: u64) -> u64 {
        self.rank(lane).wrapping_sub(self.sign())
    }

    /// A number whose unsigned order is this type's order.
    #[inline(always)]
    pub(crate) fn rank(self, lane: u64) -> u64 {
        (lane & self.mask()) ^ self.sign()
    }

    pub(crate) fn value(self, lane: u64) -> i128 {
        i128::from(self.rank(lane)) - i128::from(self.sign())
    }

    pub(crate) fn saturate(self, value: i128) -> u64 {
        value.clamp(-i128::from(self.sign()), i128::from(self.largest())) as u64
    }
}

/// Mixes `value` into a running hash.
#[inline(always)]
pub(crate) fn mix(hash: u64, value: u64) -> u64 {
    (hash.rotate_left(26) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
