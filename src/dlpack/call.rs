//! Lends tensors to kernels, for the length of one call of an operator.

use super::addresses::{ALIGNMENT, address_range, for_each_run};
use super::element::{Element, data_type, describe};
use super::tensor::{Location, Tensor};
use crate::interop::ForeignSpan;
use crate::{Buffer, Error, Result, Span, Stream, Strided};
use std::cell::{Ref, RefCell, RefMut};
use std::fmt;
use std::ops::Range;

/// Runs `work`, which takes tensors as spans or views and queues kernels on `stream`.
///
/// It first returns any panic of an earlier kernel on the device, as
/// [`Device::poll`](crate::Device::poll) does, and then does not run `work`.
///
/// On a GPU it does not wait. On the simulator it waits, returns the errors of this call's own kernels, and writes the
/// outputs only if there is none.
pub fn call<'a, R>(stream: &'a Stream, work: impl FnOnce(&Call<'a>) -> Result<R>) -> Result<R> {
    let device = stream.device();
    device.poll()?;
    let (location, handle) = (Location::of(&device), stream.to_raw().ok().map(|handle| handle.addr()));
    let call = Call { stream, location, handle, arguments: RefCell::new(Vec::with_capacity(4)) };
    let result = work(&call);
    if call.location != Location::Cpu {
        return result;
    }
    let result = device.poll().and(result)?;
    for argument in call.arguments.into_inner() {
        if let (Memory::Copy(copy), Borrow::Write { .. }) = (argument.memory, &argument.borrow) {
            let results = copy[argument.bytes.start % ALIGNMENT..].to_vec()?;
            for_each_run(argument.tensor, results.len(), |run| {
                // SAFETY: these are the tensor's elements, which may be written, and no other argument overlaps them.
                unsafe {
                    ((argument.bytes.start + run.start) as *mut u8).copy_from(results[run.clone()].as_ptr(), run.len())
                }
            });
        }
    }
    Ok(result)
}

/// The arguments of one [`call`].
///
/// Each method takes the argument's name, for its errors: a wrong type, rank, device or alignment, a write to a
/// read-only tensor, and an output that overlaps another argument. Two tensors overlap if the ranges from their lowest
/// to their highest address do.
pub struct Call<'a> {
    stream: &'a Stream,
    location: Location,
    /// The stream's, on a GPU.
    handle: Option<usize>,
    arguments: RefCell<Vec<Argument<'a>>>,
}

struct Argument<'a> {
    name: &'a str,
    tensor: &'a Tensor,
    bytes: Range<usize>,
    borrow: Borrow<'a>,
    memory: Memory<'a>,
}

enum Borrow<'a> {
    Read { _held: Ref<'a, ()> },
    Write { _held: RefMut<'a, ()> },
}

enum Memory<'a> {
    Foreign(ForeignSpan<'a, u8>),
    Copy(Buffer<u8>),
}

#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Read,
    Write,
}

fn refuse(name: &str, why: impl fmt::Display) -> Error {
    Error::invalid_input(format_args!("`{name}` {why}"))
}

// A `&mut Span` borrows nothing but the call: each is of memory that no other argument overlaps.
#[allow(clippy::mut_from_ref)]
impl<'a> Call<'a> {
    /// Where to queue the work.
    pub fn stream(&self) -> &'a Stream {
        self.stream
    }

    /// The elements of a contiguous, row-major tensor of any rank.
    pub fn span<T: Element>(&self, name: &'a str, tensor: &'a Tensor) -> Result<&Span<T>> {
        check_contiguous(name, tensor)?;
        self.take(name, tensor, Mode::Read).map(|span| &*span)
    }

    /// As [`span`](Self::span), for an output.
    pub fn span_mut<T: Element>(&self, name: &'a str, tensor: &'a Tensor) -> Result<&mut Span<T>> {
        check_contiguous(name, tensor)?;
        self.take(name, tensor, Mode::Write)
    }

    /// A tensor with any strides, for a kernel's `ViewNd`.
    pub fn view<T: Element, const RANK: usize>(
        &self,
        name: &'a str,
        tensor: &'a Tensor,
    ) -> Result<Strided<&Span<T>, RANK>> {
        let (shape, span) = (shape_of(name, tensor)?, self.take(name, tensor, Mode::Read)?);
        match tensor.strides() {
            Some(strides) => span.view_with_strides(shape, std::array::from_fn(|axis| strides[axis])),
            None => span.view(shape),
        }
    }

    /// As [`view`](Self::view), for an `OutputNd`. It is also an error if the tensor may overlap itself.
    pub fn view_mut<T: Element, const RANK: usize>(
        &self,
        name: &'a str,
        tensor: &'a Tensor,
    ) -> Result<Strided<&mut Span<T>, RANK>> {
        let (shape, span) = (shape_of(name, tensor)?, self.take(name, tensor, Mode::Write)?);
        let view = match tensor.strides() {
            Some(strides) => span.view_mut_with_strides(shape, std::array::from_fn(|axis| strides[axis])),
            None => span.view_mut(shape),
        };
        view.map_err(|error| refuse(name, format_args!("cannot be an output: {error}")))
    }

    /// From the tensor's lowest element to its highest.
    fn take<T: Element>(&self, name: &'a str, tensor: &'a Tensor, mode: Mode) -> Result<&mut Span<T>> {
        let bytes = self.check::<T>(name, tensor, mode)?;
        let mut arguments = self.arguments.borrow_mut();
        let overlaps = |other: &&Argument| {
            (mode == Mode::Write || matches!(other.borrow, Borrow::Write { .. }))
                && bytes.start.max(other.bytes.start) < bytes.end.min(other.bytes.end)
        };
        if let Some(other) = arguments.iter().find(overlaps) {
            let (output, other) = if mode == Mode::Write { (name, other.name) } else { (other.name, name) };
            return Err(refuse(output, format_args!("is an output, and overlaps `{other}`")));
        }
        let borrow = match mode {
            Mode::Read => tensor.borrow.try_borrow().ok().map(|_held| Borrow::Read { _held }),
            Mode::Write => tensor.borrow.try_borrow_mut().ok().map(|_held| Borrow::Write { _held }),
        };
        let borrow = borrow.ok_or_else(|| refuse(name, "is an output and another argument at once"))?;

        let (mut memory, skipped) = if self.location == Location::Cpu {
            let skipped = bytes.start % ALIGNMENT;
            let copy = self.stream.unzeroed(skipped + bytes.len());
            let mut copy =
                copy.map_err(|error| refuse(name, format_args!("spans too much for the simulator: {error}")))?;
            let mut staged = vec![0; bytes.len()];
            for_each_run(tensor, bytes.len(), |run| {
                // SAFETY: by the tensor's contract, it has these elements and nothing is writing them.
                let elements = unsafe { std::slice::from_raw_parts((bytes.start + run.start) as *const u8, run.len()) };
                staged[run].copy_from_slice(elements);
            });
            copy[skipped..].write(&staged)?;
            (Memory::Copy(copy), skipped)
        } else {
            // SAFETY: the tensor's contract is the span's, and it is written only if the checks above allow it.
            (Memory::Foreign(unsafe { self.stream.span_from_raw(bytes.start as u64, bytes.len()) }?), 0)
        };
        let span: *mut Span<T> = match &mut memory {
            Memory::Foreign(span) => span.cast_mut()?,
            Memory::Copy(copy) => copy[skipped..].cast_mut()?,
        };
        arguments.push(Argument { name, tensor, bytes, borrow, memory });
        // SAFETY: a span stays valid when its owner moves, the call keeps that owner, and this is its only reference.
        Ok(unsafe { &mut *span })
    }

    /// Returns the addresses that the tensor spans.
    fn check<T: Element>(&self, name: &str, tensor: &Tensor, mode: Mode) -> Result<Range<usize>> {
        let why = match address_range::<T>(tensor) {
            _ if tensor.location() != self.location => {
                format!("is on {}, and the call is on {}", tensor.location(), self.location)
            }
            _ if !tensor.is::<T>() => {
                format!("holds {}, and must hold {}", describe(tensor.raw().dtype), describe(data_type::<T>()))
            }
            _ if mode == Mode::Write && tensor.is_read_only() => "is an output, and is read-only".into(),
            _ if mode == Mode::Write && tensor.is_copy() => "is an output, and its producer gave only a copy".into(),
            _ if tensor.stream.zip(self.handle).is_some_and(|(own, ours)| own != ours) => {
                "is on another stream than the call".into()
            }
            None => "has no memory, or strides that leave the address space".into(),
            Some(bytes) if !bytes.start.is_multiple_of(align_of::<T>()) => {
                format!("is not aligned to {} bytes", align_of::<T>())
            }
            Some(bytes) => return Ok(bytes),
        };
        Err(refuse(name, why))
    }
}

fn shape_of<const RANK: usize>(name: &str, tensor: &Tensor) -> Result<[usize; RANK]> {
    let shape = tensor.shape();
    shape.try_into().map_err(|_| refuse(name, format_args!("has the shape {shape:?}, and must have {RANK} axes")))
}

fn check_contiguous(name: &str, tensor: &Tensor) -> Result<()> {
    let (shape, Some(strides)) = (tensor.shape(), tensor.strides()) else { return Ok(()) };
    let next = |count: usize, (&length, &stride): (&usize, &isize)| {
        (length == 1 || stride as usize == count).then(|| count.saturating_mul(length))
    };
    if shape.contains(&0) || shape.iter().zip(strides).rev().try_fold(1, next).is_some() {
        return Ok(());
    }
    Err(refuse(name, format_args!("must be contiguous, and has the shape {shape:?} with strides {strides:?}")))
}

impl fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Call(on {})", self.location)
    }
}
