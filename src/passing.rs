//! The host's half of each kind of kernel parameter. `gpu_device::param` has the kernel's half.

use crate::{Rows, Segments, Span, Strided, Texture};
use gpu_abi::layout::Layout;
use gpu_device::param::{
    ByValue, Optional, Param, Reads, ReadsRows, Rectangle, Samples, Several, WithLayout, Writes, WritesRows,
    WritesSegments,
};
use gpu_runtime::launch::Arguments;

/// Sends what a `Param` with this `Passing` receives.
pub trait Pass {
    /// What `launch` takes.
    type Argument<'a>;

    /// Adds it to a launch. The lifetimes differ, since a derived struct of arguments is invariant in its own.
    fn send<'a: 'launch, 'launch>(arguments: &mut Arguments<'launch>, argument: Self::Argument<'a>);

    /// Adds parameters of the same sizes that stand for nothing, in place of what an `Option` lacks.
    fn send_none(arguments: &mut Arguments<'_>);
}

/// How a parameter of type `P` is passed.
pub type Passing<P, const REFERENCE: bool> = <P as Param<REFERENCE>>::Passing;

/// What `launch` takes for a parameter of type `P`.
pub type Argument<'a, P, const REFERENCE: bool> = <Passing<P, REFERENCE> as Pass>::Argument<'a>;

/// Adds the argument for a parameter of type `P` to a launch.
#[inline]
pub fn send<'a: 'launch, 'launch, P, const REFERENCE: bool>(
    arguments: &mut Arguments<'launch>,
    argument: Argument<'a, P, REFERENCE>,
) where
    P: Param<REFERENCE, Passing: Pass>,
{
    P::Passing::send(arguments, argument);
}

/// Implements [`Pass`]: `[generics] Passing => Argument, |arguments, argument| send, none`.
macro_rules! pass {
    ($([$($generics:tt)*] $passing:ty => $argument:ty, |$arguments:ident, $value:ident| $send:expr, $none:expr;)*) => {$(
        impl<$($generics)*> $crate::passing::Pass for $passing {
            type Argument<'a> = $argument;

            #[inline]
            fn send<'a: 'launch, 'launch>($arguments: &mut Arguments<'launch>, $value: Self::Argument<'a>) {
                $send;
            }

            #[inline]
            fn send_none($arguments: &mut Arguments<'_>) {
                $none;
            }
        }
    )*};
}
pub(crate) use pass;

pass! {
    [T: Copy] ByValue<T> => T, |arguments, value| arguments.value(value), arguments.no_value::<T>();
    [T: 'static] Reads<T> => &'a Span<T>, |arguments, span| arguments.reads(span), arguments.no_span();
    [T: 'static] Writes<T> => &'a mut Span<T>, |arguments, span| arguments.writes(span), arguments.no_span();

    [T: 'static] ReadsRows<T> => Rows<&'a Span<T>>, |arguments, rows| {
        let shape = rectangle(&rows);
        let (span, covered) = rows.into_parts();
        arguments.reads(&span[covered]);
        arguments.value(shape)
    }, no_view::<Rectangle>(arguments);

    [T: 'static] WritesRows<T> => Rows<&'a mut Span<T>>, |arguments, rows| {
        let shape = rectangle(&rows);
        let (span, covered) = rows.into_parts();
        arguments.writes(&mut span[covered]);
        arguments.value(shape)
    }, no_view::<Rectangle>(arguments);

    [T: 'static, const RANK: usize] WithLayout<Reads<T>, RANK> => Strided<&'a Span<T>, RANK>, |arguments, view| {
        let (span, covered, layout) = view.into_parts();
        arguments.reads(&span[covered]);
        arguments.value(layout)
    }, no_view::<Layout<RANK>>(arguments);

    [T: 'static, const RANK: usize] WithLayout<Writes<T>, RANK> => Strided<&'a mut Span<T>, RANK>, |arguments, view| {
        let (span, covered, layout) = view.into_parts();
        arguments.writes(&mut span[covered]);
        arguments.value(layout)
    }, no_view::<Layout<RANK>>(arguments);

    [T: 'static, O: 'static] WritesSegments<T, O> => Segments<'a, T, O>, |arguments, segments| {
        let (span, offsets) = segments.into_parts();
        arguments.writes(span);
        arguments.reads(offsets)
    }, {
        arguments.no_span();
        arguments.no_span()
    };

    [T: crate::Texel, const D: usize] Samples<T, D> => &'a Texture<T, D>, |arguments, texture| {
        arguments.texture(texture);
        arguments.value(texture.size())
    }, {
        arguments.no_value::<u64>();
        arguments.no_value::<[usize; D]>()
    };

    [P: Pass] Optional<P> => Option<P::Argument<'a>>, |arguments, option| match option {
        Some(argument) => {
            arguments.value(true);
            P::send(arguments, argument)
        }
        None => Self::send_none(arguments),
    }, {
        arguments.value(false);
        P::send_none(arguments)
    };

    [P: Pass, const N: usize] Several<P, N> => [P::Argument<'a>; N],
        |arguments, array| array.into_iter().for_each(|argument| P::send(arguments, argument)),
        (0..N).for_each(|_| P::send_none(arguments));
}

fn rectangle<S>(rows: &Rows<S>) -> Rectangle {
    Rectangle { width: rows.width(), height: rows.height(), pitch: rows.pitch() }
}

fn no_view<Shape: Copy>(arguments: &mut Arguments<'_>) {
    arguments.no_span();
    arguments.no_value::<Shape>();
}
