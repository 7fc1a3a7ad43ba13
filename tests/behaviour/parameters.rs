//! Users' own types as elements and parameters.

mod captures;
mod elements;
mod segments;
mod strided;
mod structs;

use warploom::__private::{VariantKind, dry_run};
use warploom::Result;

/// Asserts that a release build gives the launch the variant without checks.
#[track_caller]
fn assert_proved(launch: impl FnOnce() -> Result<()>) {
    let expected = if cfg!(debug_assertions) { VariantKind::General } else { VariantKind::Proved };
    assert_eq!(dry_run(launch).unwrap()[0].variant, expected);
}
