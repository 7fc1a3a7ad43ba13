//! The macros, documented here so that their examples can run.

/// Compiles a function for the GPU, and leaves a type of the same name to launch it.
///
/// | Item | What it is |
/// | --- | --- |
/// | `name::launch(&queue, grid, args…)` | Queues the kernel. It is safe unless the kernel is an `unsafe fn`. |
/// | `name::ptx("sm_90")` | The PTX built for that architecture, if any. |
/// | `name::resources("sm_90")` | The [`Resources`](crate::Resources) measured there, if any. |
/// | `name::resident_blocks(&device)` | How many of its blocks the device can run at once. |
/// | `name::preload(&device)` | Loads it now, so that its first launch does not wait for the GPU. |
/// | `name::BLOCK` | The block's shape. Where that depends on the kernel's generics, `name::block::<…>()`. |
///
/// The functions take the kernel's generics in their order.
///
/// | Parameter | At the launch |
/// | --- | --- |
/// | `T: Copy + Send`, with no host pointer inside, but for a [`GpuSlice`](crate::GpuSlice) or [`GpuSlots`](crate::GpuSlots) | `T` |
/// | `&[T]` | `&Span<T>` |
/// | [`Output<T>`](crate::Output), `&[Slot<T>]` | `&mut Span<T>` |
/// | [`View2d<T>`](crate::View2d) | `span.rows(width)?` |
/// | [`Output2d<T>`](crate::Output2d), `View2d<Slot<T>>` | `span.rows_mut(width)?` |
/// | [`ViewNd<T, RANK>`](crate::ViewNd) | `span.view(shape)?` |
/// | [`OutputNd<T, RANK>`](crate::OutputNd), `ViewNd<Slot<T>, RANK>` | `span.view_mut(shape)?` |
/// | [`OutputSegments<T>`](crate::OutputSegments) | `span.segments_mut(&offsets)?` |
/// | [`TextureView<T, D>`](crate::TextureView) | `&Texture<T, D>` |
/// | An `Option` of any of these, or an array of up to 64 | An `Option` or an array of what that takes |
/// | A struct `Name` of any of these, with [`#[derive(Param)]`](derive@Param) | `NameArgs` |
///
/// | Key | Meaning |
/// | --- | --- |
/// | `block` | Threads per block: `256`, the default, or `[32, 8]`. |
/// | `arch` | `"sm_90"` or a list. The default is `WARPLOOM_ARCH`, or else `sm_75`, `sm_80` and `sm_90`, with `sm_100` and `sm_120` in an optimised build. |
/// | `fma` | `false` keeps `a * b + c` from fusing, so that basic arithmetic gives the CPU's bits. |
/// | `fast_math` | `true` makes `f32` division, `sqrt`, `sin`, `exp` and the like the approximations in [`fast`](crate::fast), as nvcc's `--use_fast_math` does. |
/// | `variants` | `false` leaves out the faster variants that an optimised build adds, which saves most of its time. |
/// | `tuned` | `true` leaves out an instance that is over its budget, for a [`Tuner`](crate::Tuner) to pass over, where the build would fail. |
/// | `library` | `true`, for a generic kernel that other crates launch: one that lacks [`instantiate!`](crate::instantiate) then fails to link, where its launch would return an `Err`. |
/// | `allow`, `deny` | `"uneven_barriers"` silences the warning that threads reach a barrier or a warp operation unequally often, or makes it an error. |
/// | `carveout` | The share of L1 to prefer as shared memory, in percent. |
/// | `cluster` | Blocks per cluster, from `sm_90` on. |
/// | `max_registers` | Budget: registers per thread. |
/// | `max_shared`, `max_local`, `max_spill` | Budgets, in bytes. |
/// | `min_blocks_per_sm`, `min_occupancy` | Budgets: a count, and a share from 0 to 1. |
///
/// Numbers are constant expressions, and may use the kernel's const generics.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 128, max_registers = 32)]
/// fn map<T: Copy, F: Fn(T) -> T>(f: F, mut values: Output<T>) {
///     for (_, value) in values.iter_mut() {
///         *value = f(*value);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let (mut values, offset) = (gpu.upload(&[1, 2, 3])?, 10);
/// map::launch(&gpu, Grid::cover(3), move |x: i32| x + offset, &mut values)?;
/// assert_eq!(values.to_vec()?, [11, 12, 13]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub use gpu_macros::kernel;

/// Lets a helper function use [`#[shared]`](shared) and [`#[unroll]`](unroll), and marks it `#[inline]` so that
/// other crates' kernels can call it. Other helpers need no attribute.
///
/// ```
/// use warploom::prelude::*;
///
/// #[device]
/// fn polynomial(x: u32, coefficients: &[u32; 3]) -> u32 {
///     let mut sum = 0;
///     #[unroll]
///     for c in coefficients {
///         sum = sum * x + c;
///     }
///     sum
/// }
///
/// assert_eq!(polynomial(10, &[1, 2, 3]), 123);
/// ```
pub use gpu_macros::device;

/// Puts a `static` in constant memory, where a warp that reads one address reads it at once.
///
/// Kernels read it as they would the static. The host changes it with [`Constant::write`](crate::Constant::write),
/// and panics if it reads it. The type must be [`Pod`](trait@crate::Pod). The [crate's example](crate) has one.
pub use gpu_macros::constant;

/// Declares a variable in the block's shared memory, inside a [`#[kernel]`](kernel) or [`#[device]`](device) function.
///
/// `#[shared] let name: T;` binds a `&Slot<T>`, which holds nothing until a thread writes it.
/// `#[shared(max = 1024)] let name: [T];` binds a `&[Slot<T>]` as long as the launch asks for. Budgets count its
/// maximum, and a kernel can have one such slice.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 32)]
/// fn reverse(values: &[Slot<u32>]) {
///     #[shared(max = 32)]
///     let copy: [u32];
///
///     let t = thread::index().x;
///     if t < copy.len() {
///         copy[t].set(values[t].get());
///     }
///     block::sync();
///     if t < copy.len() {
///         values[t].set(copy[copy.len() - 1 - t].get());
///     }
/// }
///
/// let gpu = Device::open()?;
/// let mut values = gpu.upload(&[1u32, 2, 3])?;
/// reverse::launch(&gpu, Grid::blocks(1).with_shared(3), &mut values)?;
/// assert_eq!(values.to_vec()?, [3, 2, 1]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub use gpu_macros::shared;

/// Unrolls a loop inside a [`#[kernel]`](kernel) or [`#[device]`](device) function: `#[unroll]` fully if its trip count
/// is known, `#[unroll(4)]` four times, and `#[unroll(1)]` not at all.
///
/// A loop is unrolled fully only if that makes fewer than 16,384 instructions, and a count over 1,024 is treated as
/// plain `#[unroll]`. A loop with a barrier or a warp operation is unrolled only if the threads that meet there have
/// the same trip count. A hint that cannot be honoured gives a warning.
///
/// ```
/// use warploom::prelude::*;
///
/// #[kernel(block = 1)]
/// fn sum(values: &[u32], total: &[Slot<u32>]) {
///     let mut sum = 0;
///     #[unroll(4)]
///     for value in values {
///         sum += value;
///     }
///     total[0].set(sum);
/// }
///
/// let gpu = Device::open()?;
/// let mut total = gpu.zeros(1)?;
/// sum::launch(&gpu, Grid::blocks(1), &gpu.upload(&[1, 2, 3, 4, 5])?, &mut total)?;
/// assert_eq!(total.to_vec()?, [15]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub use gpu_macros::unroll;

/// Inline PTX, written like [`asm!`](core::arch::asm). It is `unsafe`, and works only inside a kernel.
///
/// | Operand | Meaning |
/// | --- | --- |
/// | `in(reg) value` | A register that the PTX only reads. |
/// | `out(reg) place` | One that it writes. |
/// | `inout(reg) place` | One that it reads and writes. |
/// | `const value` | An integer known at build time, put in the text. |
///
/// The operand's type chooses the register: `.pred` for `bool`, and 16, 32 or 64 bits for numbers, packed pairs and raw
/// pointers. A pointer is a generic address. The text names operands as `{}`, `{0}` or, after `name = in(reg) …`,
/// `{name}`; PTX's own braces are `{{` and `}}`. Several strings are several lines. Put labels and `.reg` inside
/// braces, as the text may be copied.
///
/// By default the PTX may use any memory and work with other threads. `options(nomem)` declares that it touches no
/// memory. `options(pure)` declares that its outputs depend on its inputs alone, so that it can be moved or dropped.
/// What ptxas rejects, such as an instruction that an architecture lacks, is a build error at this line; branch on
/// [`target_sm`](crate::target_sm) to do without it there.
///
/// ```
/// use warploom::{prelude::*, ptx};
///
/// #[kernel(block = 1)]
/// fn dot(a: u32, b: u32, out: &[Slot<u32>]) {
///     let mut sum = 1000u32;
///     // SAFETY: it only computes.
///     unsafe { ptx!("dp4a.u32.u32 {sum}, {}, {}, {sum};", in(reg) a, in(reg) b, sum = inout(reg) sum, options(pure)) };
///     out[0].set(sum);
/// }
///
/// let gpu = Device::open()?;
/// let mut out = gpu.zeros(1)?;
/// dot::launch(&gpu, Grid::blocks(1), 0x01_02_03_04, 0x01_01_01_0a, &mut out)?;
/// assert_eq!(out.to_vec()?, [1046]);
/// # Ok::<(), warploom::Error>(())
/// ```
pub use gpu_macros::ptx;

/// Compiles the instances of other crates' generic kernels that this crate launches.
///
/// A generic kernel is compiled in the crate that fixes its types. Any `#[kernel]` there does that; a crate with no
/// kernel of its own writes this once.
///
/// ```
/// warploom::instantiate!();
/// ```
#[macro_export]
macro_rules! instantiate {
    // A crate that depends on two versions has renamed at least one.
    ($($input:tt)*) => { $crate::__private::instantiate! { $crate $($input)* } };
}

/// Lets a kernel take a struct of buffers and values. Each field is passed as a parameter of its own would be.
///
/// For a struct `Name`, it writes `NameArgs`, whose fields are what `launch` would take for each. That is `Copy` if it
/// lends nothing for writing. The struct may be generic, and may hold others that have this derive.
///
/// ```
/// use warploom::prelude::*;
///
/// #[derive(Clone, Copy, Param)]
/// struct Layer<'a> {
///     weights: &'a [f32],
///     bias: Option<&'a [f32]>,
///     gain: f32,
/// }
///
/// #[kernel]
/// fn apply(layer: Layer, mut values: Output<f32>) {
///     for (i, x) in values.iter_mut() {
///         *x = layer.gain * layer.weights[i] * *x + layer.bias.map_or(0.0, |bias| bias[i]);
///     }
/// }
///
/// let gpu = Device::open()?;
/// let (weights, mut values) = (gpu.upload(&[1.0, 2.0])?, gpu.upload(&[3.0, 4.0])?);
/// apply::launch(&gpu, Grid::cover(2), LayerArgs { weights: &weights, bias: None, gain: 0.5 }, &mut values)?;
/// assert_eq!(values.to_vec()?, [1.5, 4.0]);
/// # Ok::<(), warploom::Error>(())
/// ```
///
/// Where its type arguments are a kernel's own generics, name the struct itself, and not an alias of it.
pub use gpu_macros::Param;

/// Derives [`Pod`](trait@crate::Pod) and [`Zeroable`](trait@crate::Zeroable) for a `#[repr(C)]` struct of `Pod` fields
/// with no padding.
///
/// `Pod` is *plain old data*: a type for which any bits are a valid value. A [`Slot`](crate::Slot) needs it, since a
/// race can mix the bytes of two values. `&[T]` and [`Output`](crate::Output) do not.
///
/// ```
/// #[derive(Clone, Copy, warploom::Pod)]
/// #[repr(C)]
/// struct Particle {
///     position: [f32; 3],
///     mass: f32,
/// }
/// ```
pub use gpu_macros::Pod;

/// Allows the customary `#[derive(Pod, Zeroable)]`. [`Pod`](derive@Pod) does the work, and this needs it.
pub use gpu_macros::Zeroable;
