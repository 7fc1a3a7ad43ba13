//! Locking that ignores poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // No code of the user's runs under our locks, so only a bug of ours poisons one, and drops must go on regardless.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
