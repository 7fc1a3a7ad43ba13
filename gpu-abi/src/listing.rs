//! What the compiler leaves for `cargo warploom report`: a list of each crate's kernels, in `<crate><hash>.kernels`
//! beside rustc's outputs.

use crate::{FINGERPRINT, manifest::Manifest};
use alloc::{format, string::String, vec::Vec};
use serde::{Deserialize, Serialize};

/// The crate depends on a variable whose name is this and the listing's BLAKE3 hash. A compiler cache restores rustc's
/// dependency file, which has that name, but not the listing.
pub const VARIABLE_PREFIX: &str = "WARPLOOM_LISTING_";

/// One kernel instance.
#[derive(Debug, Serialize, Deserialize)]
pub struct Listed {
    /// What the program embeds.
    pub manifest: Manifest,
    /// What distinguishes it from kernels of the same name.
    pub identity: Identity,
}

/// What identifies an instance in a later build.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Identity {
    /// Its whole path, and that of each generic argument: `lib::map::<u32, app::main::{closure#0}>`.
    pub instance: String,
    /// A hash of the source lines of the closures in that path, whose numbers change when others are added.
    pub closure_source: Option<String>,
}

/// Why a listing cannot be read.
#[derive(Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It is from this other version, whose manifests might decode to wrong figures.
    Version(String),
    /// It is not a whole listing.
    Damaged,
}

/// What a listing opens with, in every version.
pub fn version() -> String {
    format!("{}+{FINGERPRINT:016x}", env!("CARGO_PKG_VERSION"))
}

/// The bytes of the file.
pub fn encode(kernels: &[Listed]) -> Vec<u8> {
    postcard::to_allocvec(&(version(), kernels)).expect("a listing holds only plain data")
}

/// The inverse of [`encode`].
pub fn decode(bytes: &[u8]) -> Result<Vec<Listed>, Unreadable> {
    match postcard::take_from_bytes::<&str>(bytes) {
        Ok((found, rest)) if found == version() => match postcard::take_from_bytes(rest) {
            Ok((kernels, [])) => Ok(kernels),
            _ => Err(Unreadable::Damaged),
        },
        Ok((found, _)) if found.starts_with(|first: char| first.is_ascii_digit()) => {
            Err(Unreadable::Version(found.into()))
        }
        _ => Err(Unreadable::Damaged),
    }
}

#[test]
fn only_a_whole_listing_of_this_version_is_read() {
    let (whole, released) = (encode(&[]), postcard::to_allocvec(&("0.1.0", [0u8])).unwrap());
    assert!(decode(&whole).unwrap().is_empty());
    assert_eq!(decode(&released).unwrap_err(), Unreadable::Version("0.1.0".into()));
    for damaged in [&whole[..whole.len() - 1], &[&whole[..], &[0]].concat(), &[0; 64], &[]] {
        assert_eq!(decode(damaged).unwrap_err(), Unreadable::Damaged);
    }
}
