//! The parts of a panic's message, which the host formats as `core::fmt` would have.

use alloc::{format, string::String};
use core::fmt::{Debug, Display, LowerExp};
use serde::{Deserialize, Serialize};

/// Part of a panic's message.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Piece {
    /// Text known at build time.
    Text(String),
    /// The panic record's value at this index. A 128-bit integer goes on in the next.
    Value(u8, Shown, Style),
}

/// The type of a value, whose bits are zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Shown {
    Integer { bits: u32, signed: bool },
    F32,
    F64,
    Bool,
    Char,
}

/// The formatting trait.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Notation {
    #[default]
    Display,
    Debug,
    LowerHex,
    UpperHex,
    Octal,
    Binary,
    LowerExp,
    UpperExp,
}

/// What follows the colon in a placeholder.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[allow(missing_docs)]
pub struct Style {
    pub notation: Notation,
    pub plus: bool,
    pub alternate: bool,
    pub zeros: bool,
    pub width: u16,
    pub precision: Option<u16>,
    /// The fill, and how many halves of it go before the value.
    pub align: Option<(char, u8)>,
}

impl Piece {
    pub(crate) fn render(&self, values: &[u64]) -> String {
        let (index, shown, style) = match *self {
            Piece::Text(ref text) => return text.clone(),
            Piece::Value(index, shown, style) => (usize::from(index), shown, style),
        };
        let word = |index: usize| values.get(index).copied().unwrap_or_default();
        let low = word(index);
        match shown {
            Shown::Integer { bits, signed } => {
                let high = if bits > 64 { word(index + 1) } else { 0 };
                style.number(style.integer(u128::from(high) << 64 | u128::from(low), 128 - bits, signed))
            }
            Shown::F32 => style.number(style.decimal(f32::from_bits(low as u32))),
            Shown::F64 => style.number(style.decimal(f64::from_bits(low))),
            Shown::Bool => style.text(low != 0),
            Shown::Char => style.text(char::from_u32(low as u32).unwrap_or(char::REPLACEMENT_CHARACTER)),
        }
    }
}

impl Style {
    /// A string, a `char` or a `bool` in this style.
    pub fn text(self, value: impl Display + Debug) -> String {
        match (self.notation, self.precision) {
            (Notation::Debug, _) => format!("{value:?}"),
            (_, Some(most)) => self.pad(format!("{value:.*}", most.into()), 0),
            _ => self.pad(format!("{value}"), 0),
        }
    }

    fn integer(self, value: u128, unused_bits: u32, signed: bool) -> String {
        let prefix = |prefix| if self.alternate { prefix } else { "" };
        match self.notation {
            Notation::LowerHex => format!("{}{value:x}", prefix("0x")),
            Notation::UpperHex => format!("{}{value:X}", prefix("0x")),
            Notation::Octal => format!("{}{value:o}", prefix("0o")),
            Notation::Binary => format!("{}{value:b}", prefix("0b")),
            _ if signed => self.decimal((value << unused_bits).cast_signed() >> unused_bits),
            _ => self.decimal(value),
        }
    }

    fn decimal(self, value: impl Display + Debug + LowerExp) -> String {
        let text = match (self.notation, self.precision.map(usize::from)) {
            (Notation::LowerExp | Notation::UpperExp, Some(digits)) => format!("{value:.digits$e}"),
            (Notation::LowerExp | Notation::UpperExp, None) => format!("{value:e}"),
            (_, Some(digits)) => format!("{value:.digits$}"),
            (Notation::Debug, None) => format!("{value:?}"),
            _ => format!("{value}"),
        };
        if self.notation == Notation::UpperExp { text.replace('e', "E") } else { text }
    }

    fn number(self, mut text: String) -> String {
        if self.plus && !text.starts_with(['-', 'N']) {
            text.insert(0, '+');
        }
        if self.zeros {
            let sign = usize::from(text.starts_with(['+', '-']));
            let prefix = if ["0x", "0o", "0b"].iter().any(|prefix| text[sign..].starts_with(prefix)) { 2 } else { 0 };
            text.insert_str(sign + prefix, &"0".repeat(usize::from(self.width).saturating_sub(text.len())));
        }
        self.pad(text, 2)
    }

    fn pad(self, text: String, halves_before: u8) -> String {
        let (fill, halves) = self.align.unwrap_or((' ', halves_before));
        let room = usize::from(self.width).saturating_sub(text.chars().count());
        let (before, fill) = (room * usize::from(halves) / 2, String::from(fill));
        fill.repeat(before) + &text + &fill.repeat(room - before)
    }
}
