//! An instruction's modifiers. The decoder must consume each, so none is ever ignored by accident.

use super::function::{Decoded, malformed, unsupported};
use crate::float::Rounding;
use crate::lanes::Int;
use crate::ptx::Type;

#[derive(Default)]
pub(super) struct Modifiers<'a>(Vec<&'a str>);

impl<'a> Modifiers<'a> {
    pub(super) fn new(words: &[&'a str]) -> Self {
        Self(words.to_vec())
    }

    pub(super) fn any(&self, test: impl Fn(&str) -> bool) -> bool {
        self.0.iter().any(|word| test(word))
    }

    pub(super) fn has_float(&self) -> bool {
        self.any(|word| matches!(Type::named(word), Some(Type::Float(..))))
    }

    /// Takes the first modifier that `meaning` knows.
    pub(super) fn take_with<T>(&mut self, meaning: impl Fn(&'a str) -> Option<T>) -> Option<T> {
        let (index, value) = self.0.iter().enumerate().find_map(|(index, word)| Some((index, meaning(word)?)))?;
        self.0.remove(index);
        Some(value)
    }

    pub(super) fn take(&mut self, word: &str) -> bool {
        self.one_of(&[word]).is_some()
    }

    pub(super) fn one_of(&mut self, words: &[&str]) -> Option<&'a str> {
        self.take_with(|word| words.contains(&word).then_some(word))
    }

    pub(super) fn require(&mut self, words: &[&str]) -> Decoded<&'a str> {
        self.one_of(words).map_or_else(|| unsupported(format!("it needs `.{}`", words.join("` or `."))), Ok)
    }

    pub(super) fn require_all(&mut self, words: &[&str]) -> Decoded {
        words.iter().try_for_each(|word| self.require(&[word]).map(drop))
    }

    /// Takes the modifiers that change only speed.
    pub(super) fn discard(&mut self, test: impl Fn(&str) -> bool) {
        self.0.retain(|word| !test(word));
    }

    /// Takes the first type, which may have 128 bits.
    pub(super) fn wide_type(&mut self) -> Decoded<Type> {
        self.take_with(Type::named).map_or_else(|| unsupported("it lacks a type that the simulator knows"), Ok)
    }

    pub(super) fn ty(&mut self) -> Decoded<Type> {
        let ty = self.wide_type()?;
        if ty.bits() <= 64 { Ok(ty) } else { malformed("it does not take 128 bits") }
    }

    pub(super) fn int(&mut self) -> Decoded<Int> {
        match self.ty()? {
            Type::Float(..) => malformed("it does not take floats"),
            ty => Ok(int_of(ty)),
        }
    }

    /// Takes a rounding modifier such as `.rn` or, with the suffix "i", such as `.rni`.
    pub(super) fn rounding(&mut self, suffix: &str) -> Option<Rounding> {
        self.take_with(|word| match word.strip_suffix(suffix)? {
            "rn" => Some(Rounding::NearestEven),
            "rna" => Some(Rounding::NearestAway),
            "rz" => Some(Rounding::Zero),
            "rm" => Some(Rounding::Down),
            "rp" => Some(Rounding::Up),
            _ => None,
        })
    }

    pub(super) fn finish(&self) -> Decoded {
        self.0.first().map_or(Ok(()), |word| unsupported(format!("the simulator does not know `.{word}` here")))
    }
}

/// The integer with a type's bits, or with half of them if it has 128.
pub(super) fn int_of(ty: Type) -> Int {
    Int { bits: ty.bits().min(64), signed: ty.is_signed() }
}
