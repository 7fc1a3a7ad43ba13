//! Addresses for the instructions that reach only shared or only global memory.
//!
//! A reference does not say which memory it is in, so each is checked. The compiler nearly always knows the answer,
//! and then the check costs nothing.

use crate::Slot;
use crate::marker::{self, Operation, Space};

/// The address of `slot` in the block's shared memory.
#[inline(always)]
#[track_caller]
pub(crate) fn shared<T>(slot: &Slot<T>, align: usize) -> u64 {
    const IS_SHARED: &Operation = &Operation::new("llvm.nvvm.isspacep.shared", "", Operation::PURE);
    let pointer = slot.as_ptr().cast_const().cast::<u8>();
    // SAFETY: both only look at the address.
    let address = unsafe {
        let [inside] = marker::operate(IS_SHARED, [pointer as u64]);
        assert!(inside != 0, "this operation needs the block's own shared memory, and was given other memory");
        marker::address_in(Space::Shared, pointer)
    };
    assert!(
        address.is_multiple_of(align as u64),
        "this operation needs shared memory that is aligned to {align} bytes"
    );
    address
}

/// The address of `pointer` in global memory.
#[inline(always)]
#[track_caller]
pub(crate) fn global<T>(pointer: *const T) -> u64 {
    const IS_GLOBAL: &Operation = &Operation::new("llvm.nvvm.isspacep.global", "", Operation::PURE);
    // SAFETY: both only look at the address.
    unsafe {
        let [inside] = marker::operate(IS_GLOBAL, [pointer as u64]);
        assert!(inside != 0, "this operation needs global memory, and was given other memory");
        marker::address_in(Space::Global, pointer.cast())
    }
}

#[inline(always)]
pub(crate) fn is_local<T>(pointer: *const T) -> bool {
    const IS_LOCAL: &Operation = &Operation::new("llvm.nvvm.isspacep.local", "", Operation::PURE);
    // SAFETY: it only looks at the address.
    unsafe { marker::operate(IS_LOCAL, [pointer as u64]) != [0] }
}
