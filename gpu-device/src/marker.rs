//! The calls that the compiler replaces with GPU code.
//!
//! The device pass sees only their declarations, and the compiler knows them by their paths. Their bodies are for
//! the host, where most panic. Arguments called constant must be so once the caller has been inlined.
//!
//! The compiler of another version in the same build takes these for its own. So a marker whose arguments change their
//! meaning needs a new name.
#![allow(unused_variables, improper_ctypes_definitions, clippy::missing_safety_doc)]

pub use crate::versioned::{constant, instance, operation, shared};
pub use gpu_abi::descriptor::{AtomicOp, CacheOperator, Operation, Position, Scope, Space};

macro_rules! markers {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty),*) $(-> $result:ty)?;)*) => {$(
        $(#[$doc])*
        #[inline(never)]
        pub unsafe extern "C-unwind" fn $name($($argument: $ty),*) $(-> $result)? {
            // The name keeps the bodies distinct, or LLVM would merge them.
            core::hint::black_box(stringify!($name));
            $crate::marker::on_the_host()
        }
    )*};
}
pub(crate) use markers;

#[cold]
pub(crate) fn on_the_host() -> ! {
    panic!("this works only inside a kernel: the host has no GPU threads, and cannot read shared or constant memory")
}

/// Asks for the innermost loop around it to be unrolled a constant number of times; 0 means fully. It does nothing
/// on the host.
#[inline(never)]
pub extern "C-unwind" fn unroll(times: u32) {
    core::hint::black_box(times);
}

/// The architecture being compiled for, as in 80 for `sm_80`, or 0 on the host. Branches on it are resolved before any
/// check.
#[inline(never)]
pub extern "C-unwind" fn arch() -> u32 {
    core::hint::black_box(0)
}

/// False on the host. Unlike [`arch`], it does not make the kernel's code depend on the architecture.
#[inline(never)]
pub extern "C-unwind" fn in_kernel() -> bool {
    core::hint::black_box(false)
}

/// Prefetches into L1 if the constant `into_l1` says so, and otherwise into L2. It does nothing on the host.
#[inline(never)]
pub extern "C-unwind" fn prefetch(address: *const u8, into_l1: bool) {
    core::hint::black_box((address, into_l1));
}

macro_rules! copies {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty)?);)*) => {$(
        $(#[$doc])*
        #[inline(never)]
        pub unsafe extern "C-unwind" fn $name(from: *const u8, to: *mut u8, size: usize, align: usize $(, $argument: $ty)?) {
            core::hint::black_box(stringify!($name));
            // SAFETY: the caller's guarantee. On the host, a slot belongs to one thread.
            unsafe { to.copy_from_nonoverlapping(from, size) }
        }
    )*};
}

copies! {
    /// Copies from memory that other threads may write. The bytes that arrive are initialised, whatever happens.
    fn load();
    /// Copies to memory that other threads may use.
    fn store();
    /// [`load`] with a constant cache operator.
    fn hinted_load(operator: CacheOperator);
    /// [`store`] with a constant cache operator.
    fn hinted_store(operator: CacheOperator);
}

markers! {
    /// Adds a parameter of constant size and alignment to the kernel, and gives its address.
    fn value_parameter(size: usize, align: usize) -> *const u8;
    /// Says, by a constant, whether the elements of the pointer parameters that follow are known to be `Pod`.
    fn pod_elements(is_pod: bool);
    /// Names the parameters up to the matching `leave_parameter`, within any name that they have already: as a field by
    /// a constant string, or if that is empty, as an element by a constant index.
    fn enter_parameter(name: *const u8, length: usize, index: usize);
    /// See `enter_parameter`.
    fn leave_parameter();
    /// Adds a parameter that points to global memory. If `read_only`, nothing writes there during the launch.
    fn pointer_parameter(align: usize, read_only: bool) -> *mut u8;
    /// Adds a parameter that counts elements of constant size `element`.
    fn length_parameter(element: usize) -> usize;
    /// The device address of the launch's `Mailbox`.
    fn mailbox() -> *mut u8;
    /// One axis of a special register. Both arguments are constant.
    fn position(register: Position, axis: u32) -> u32;
    /// The number of elements that the launch gave its shared slice.
    fn shared_length() -> usize;
    /// A relaxed access of `size` bytes, which returns the old bits. The first three arguments are constant.
    /// `expected` serves only `CompareExchange`.
    fn atomic(op: AtomicOp, scope: Scope, size: usize, at: *mut u8, value: u64, expected: u64) -> u64;
    /// An acquire-release fence, or a sequentially consistent one. Both arguments are constant.
    fn fence(scope: Scope, sequential: bool);
    /// An acquire-release fence that the source asked to be only one of the two. Both arguments are constant.
    fn one_way_fence(scope: Scope, acquires: bool);
    /// The address of `pointer` within the window of the constant `space`.
    fn address_in(space: Space, pointer: *const u8) -> u64;
}

/// Executes the constant `what`.
///
/// # Safety
///
/// `I` and `O` match its operands, and executing it is sound.
#[inline(always)]
pub unsafe fn operate<const I: usize, const O: usize>(what: &'static Operation, inputs: [u64; I]) -> [u64; O] {
    let mut outputs = [0; O];
    // SAFETY: the caller's guarantee.
    unsafe { operation(what, (&raw const inputs).cast(), (&raw mut outputs).cast()) };
    outputs
}

/// Goes before an operation that threads execute together.
///
/// A dependency's MIR was optimised for the host, where jump threading may copy a call into both arms of a branch.
/// It never copies across inline assembly.
#[inline(always)]
pub fn converge() {
    // SAFETY: it is empty.
    unsafe { core::arch::asm!("", options(nomem, nostack, preserves_flags)) }
}

/// [`operate`] on an operation that is written in place: `execute!(code, constraints, FLAG | FLAG; inputs…)`.
macro_rules! execute {
    ($code:expr, $constraints:expr $(, $($flag:ident)|+)?; $($input:expr),*) => {{
        use $crate::marker::Operation;
        let what = const { &Operation::new($code, $constraints, 0 $($(| Operation::$flag)+)?) };
        $crate::marker::operate(what, [$(u64::from($input)),*])
    }};
}
pub(crate) use execute;
