//! Locking that ignores poisoning.

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    // No user code runs under our locks, so only a bug of ours poisons one, and destructors must still run then.
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
