//! What becomes of a product's sums.

use warploom::thread::unsynchronised;

/// Where a sum of a [`matmul`](crate::matmul) is in its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Position {
    /// Zero unless the factors have three axes.
    pub batch: usize,
    /// That of the left factor.
    pub row: usize,
    /// That of the right factor.
    pub column: usize,
}

/// Turns sums of type `S` into what a [`Matmul`](crate::Matmul) stores: [`Unchanged`], [`Mapped`] or [`Gated`].
pub trait Epilogue<S>: Copy + Send + Apply<S, Out = Self::Value> {
    /// What it gives.
    type Value;
}

/// No other crate can name this.
#[allow(unreachable_pub)]
pub trait Apply<S> {
    type Out;
    /// The right factors, and so the sums for each result.
    const FACTORS: usize = 1;
    /// Whether it may be applied outside the result.
    const IS_HARMLESS: bool = false;

    /// The second sum counts only with two factors.
    fn apply(&self, sums: [S; 2], at: Position) -> Self::Out;
}

/// The [`Epilogue`] that keeps each sum.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Unchanged;

/// The [`Epilogue`] of [`Matmul::map`](crate::Matmul::map), which follows `E`.
#[derive(Clone, Copy, Debug)]
pub struct Mapped<F, E = Unchanged>(pub(crate) F, pub(crate) E);

/// The [`Epilogue`] of [`Matmul::gated`](crate::Matmul::gated).
#[derive(Clone, Copy, Debug)]
pub struct Gated<F>(pub(crate) F);

impl<S: Copy> Epilogue<S> for Unchanged {
    type Value = S;
}

impl<S: Copy> Apply<S> for Unchanged {
    type Out = S;
    const IS_HARMLESS: bool = true;

    #[inline(always)]
    fn apply(&self, [sum, _]: [S; 2], _: Position) -> S {
        sum
    }
}

impl<S, V, F: Fn(E::Value, Position) -> V + Copy + Send, E: Epilogue<S>> Epilogue<S> for Mapped<F, E> {
    type Value = V;
}

impl<S, V, F: Fn(E::Value, Position) -> V, E: Epilogue<S>> Apply<S> for Mapped<F, E> {
    type Out = V;
    const FACTORS: usize = E::FACTORS;

    #[inline(always)]
    fn apply(&self, sums: [S; 2], at: Position) -> V {
        let value = self.1.apply(sums, at);
        unsynchronised(|| self.0(value, at))
    }
}

impl<S: Copy, V, F: Fn(S, S, Position) -> V + Copy + Send> Epilogue<S> for Gated<F> {
    type Value = V;
}

impl<S: Copy, V, F: Fn(S, S, Position) -> V> Apply<S> for Gated<F> {
    type Out = V;
    const FACTORS: usize = 2;

    #[inline(always)]
    fn apply(&self, [gate, up]: [S; 2], at: Position) -> V {
        unsynchronised(|| self.0(gate, up, at))
    }
}
