//! Texture fetches, in each dimension, filter, address mode and kind of texel.

use gpu_sim::{AddressMode, Channel, Filter, TextureLayout};

use super::kernel::Family;
use super::operands::scramble;

const SIZE: [u32; 3] = [13, 8, 5];

pub(super) fn textures() -> Family {
    let mut family = Family::new("textures", 75);
    for filter in [Filter::Nearest, Filter::Linear] {
        let layout = |axes: usize, channel, channels| {
            let mut layout =
                TextureLayout::new(std::array::from_fn(|i| if i < axes { SIZE[i] } else { 0 }), channel, channels);
            (layout.filter, layout.border) = (filter, [0.25, 0.5, 0.75, 1.0]);
            layout
        };
        for (axes, normalised) in [1, 2, 3].into_iter().flat_map(|axes| [(axes, false), (axes, true)]) {
            let modes = [AddressMode::Clamp, AddressMode::Border, AddressMode::Wrap, AddressMode::Mirror];
            for &mode in &modes[..if normalised { 4 } else { 3 }] {
                let mut layout = layout(axes, Channel::F32, 1);
                (layout.normalised_coordinates, layout.address) = (normalised, [mode; 3]);
                family = fetch(family, layout, "%r, %t1, %t2, %t3");
            }
        }
        for (channel, channels) in [
            (Channel::U8, 4),
            (Channel::I8, 2),
            (Channel::U16, 2),
            (Channel::I16, 4),
            (Channel::F16, 2),
            (Channel::F32, 4),
        ] {
            let mut layout = layout(2, channel, channels);
            layout.normalised_values = !matches!(channel, Channel::F16 | Channel::F32);
            family = fetch(family, layout, "%t0, %r, %t2, %t3");
        }
    }
    for channel in [Channel::U8, Channel::I8, Channel::I16, Channel::U32] {
        family = fetch(
            family,
            TextureLayout::new([SIZE[0], SIZE[1], 0], channel, 2),
            "(%t0, %r, %t2, %t3|%t0, %t1, %t2, %r)",
        );
    }
    family
}

pub(super) fn channel_bytes(channel: Channel) -> usize {
    match channel {
        Channel::U8 | Channel::I8 => 1,
        Channel::U16 | Channel::I16 | Channel::F16 => 2,
        _ => 4,
    }
}

/// Adds a texture of random texels, and a fetch from it.
fn fetch(mut family: Family, layout: TextureLayout, results: &str) -> Family {
    let axes = layout.size.iter().filter(|&&extent| extent > 0).count();
    let count = layout.channels * layout.size[..axes].iter().product::<u32>();
    let texel = |random: u64| match layout.channel {
        Channel::F32 => ((random >> 40) as f32 / (1 << 24) as f32).to_bits().into(),
        Channel::F16 => random & 0x0bff | 0x3000,
        _ => random,
    };
    let texels = (0..count)
        .flat_map(|i| texel(scramble(i.into())).to_le_bytes().into_iter().take(channel_bytes(layout.channel)));

    let scale = |axis: usize| if layout.normalised_coordinates { 1.0 } else { SIZE[axis] as f32 / 2.0 };
    let scaled: String = (0..axes).map(|i| format!("mul.rn.f32 %t{i}, %u{i}, {:?}; ", scale(i))).collect();
    let coordinates = ["%t0", "%t0, %t1", "%t0, %t1, %t2, %t2"][axes - 1];
    let floats = layout.normalised_values || matches!(layout.channel, Channel::F16 | Channel::F32);
    let (ty, handle) = (if floats { "f32" } else { "u32" }, family.textures.len());
    let TextureLayout { channel, filter, address: [mode, ..], .. } = layout;
    family.textures.push((layout, texels.collect()));
    let text = format!(
        "/* {channel:?} {filter:?} {mode:?} */ {scaled}tex.{axes}d.v4.{ty}.f32 {{{results}}}, [%tex{handle}, {{{coordinates}}}]"
    );
    family.exact(&text)
}
