//! Code that some release of LLVM's back end miscompiles.

use crate::agree;
use warploom::prelude::*;

#[test]
fn a_guard_on_a_shift_tests_all_of_a_wide_count() {
    let counts = [0, 1, 31, 32, 63, 64, 128, 1 << 16, 1 << 32, 1 << 32 | 1, 1 << 63, u64::MAX];
    let inputs = counts.map(|n| [0x8765_4321_8765_c321, n]);
    agree(&inputs, |[x, n]| if n < 64 { x << n } else { 0 });
    agree(&inputs, |[x, n]| if n >= 32 { 0 } else { x as u32 >> n });
    agree(&inputs, |[x, n]| x.unbounded_shr(n.min(64) as u32));
}

#[test]
fn a_choice_between_zeros_keeps_its_sign() {
    macro_rules! choices {
        ($($float:ident)*) => {$(
            let inputs: [$float; 5] = [0.0, -0.0, 1.0, -1.0, $float::NAN];
            choices!(@ inputs $float: < <= > >=);
        )*};
        (@ $inputs:ident $float:ident: $($test:tt)*) => {$(
            agree(&$inputs, |x| (if x $test 0.0 { x } else { 0.0 }).to_bits());
            agree(&$inputs, |x| (if x $test -0.0 { x } else { -0.0 }).to_bits());
            agree(&$inputs[..4], |x| (if x $test 0.0 { 0.0 } else { x }).to_bits());
            agree(&$inputs[..4], |x| (if x $test -0.0 { -0.0 } else { x }).to_bits());
        )*};
    }
    choices!(f32 f64);
    agree(&[0.0, -0.0, 2.0], |x: f32| x.clamp(0.0, 1.0).to_bits());
    agree(&[0.0, -0.0, 2.0], |x: f32| x.clamp(-1.0, 0.0).to_bits());
}

static TABLE: [Float4; 128] = {
    let (mut table, mut i) = ([Float4::new([0.0; 4]); 128], 0);
    while i < 128 {
        let first = 4.0 * i as f32;
        table[i] = Float4::new([first, first + 1.0, first + 2.0, first + 3.0]);
        i += 1;
    }
    table
};

fn table() -> &'static [f32; 512] {
    bytemuck::cast_ref(&TABLE)
}

#[test]
fn loads_at_narrow_indices_stay_apart() {
    let bytes = Vec::from_iter(0..=u8::MAX);
    agree(&bytes, |n| [0, 64].map(|more| table()[usize::from((n & 62) + more)]));
    agree(&bytes, |n| [0, 65].map(|more| table()[usize::from((n & 62) + more)]));
    agree(&bytes, |n| [0, 65, 130, 195].map(|more| table()[usize::from((n & 60) + more)]));
    agree(&bytes, |n| [0, 1, 2, 3].map(|more| table()[usize::from((n << 2 | 2).wrapping_add(more))]));
    agree(&bytes, |n| [0, 1].map(|more| table()[usize::from((n | 1).wrapping_add(more)) + 1]));
}

#[test]
fn a_narrow_index_wraps_before_it_extends() {
    let bytes = Vec::from_iter(i8::MIN..=i8::MAX);
    let at = |index: i8| table()[(256 + isize::from(index)).cast_unsigned()];
    // SAFETY: the table has 256 elements on either side of its middle.
    let offset = |index: i8| unsafe { *table().as_ptr().add(256).offset(index.into()) };
    agree(&bytes, move |n| [at(n), at(n.wrapping_add(100)), at(n ^ i8::MIN), at(n.wrapping_add(3))]);
    agree(&bytes, move |n| [offset(n), offset(n.wrapping_add(100)), offset(n ^ i8::MIN), offset(n.wrapping_add(3))]);
    agree(&bytes, move |n| offset((n & 127).wrapping_add(3)));
    agree(&bytes, move |n| {
        let sum = i32::from(n) + 5;
        [offset(sum as i8), sum as f32, (sum * sum) as f32]
    });
    agree(&Vec::from_iter(245..260u32), |n| [table()[usize::from((n + 5) as u8)], (n + 5) as f32]);
}

#[test]
fn bytes_of_a_word_compare_as_signed() {
    let words = [0x80_7f_ff_01u32, 0x7f_80_01_ff, 0].map(|word| Vector::<i8, 4>::new(bytemuck::cast(word)));
    let pairs = Vec::from_iter(words.iter().flat_map(|&a| words.map(|b| [a, b])));
    agree(&pairs, |[a, b]| std::array::from_fn::<_, 4, _>(|i| u32::from(a[i] < b[i]) * 7));
    agree(&pairs, |[a, b]| std::array::from_fn::<_, 4, _>(|i| u32::from((a[i] as u8) < b[i] as u8) * 7));
}

#[test]
fn integer_masks_keep_the_payload_of_a_nan() {
    let nans = [0x7fc0_1234, 0xffc0_1234].map(f32::from_bits);
    agree(&nans, |x| [(-x).to_bits(), x.abs().to_bits(), x.copysign(-1.0).to_bits()]);
    agree(&nans, |x| f32::from_bits(x.to_bits() ^ 1 << 31).to_bits());
}
