//! Values in files, each behind a checksum of its key and its contents. A file that is damaged, cut short or stored
//! under another key reads as missing.

use serde::{Serialize, de::DeserializeOwned};
use std::{fs, path::Path};

/// Returns whether it succeeded.
pub(crate) fn write(path: &Path, key: &blake3::Hash, value: &impl Serialize) -> bool {
    postcard::to_allocvec(value).is_ok_and(|contents| {
        fs::write(path, [blake3::keyed_hash(key.as_bytes(), &contents).as_bytes(), &contents[..]].concat()).is_ok()
    })
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path, key: &blake3::Hash) -> Option<T> {
    let bytes = fs::read(path).ok()?;
    let (checksum, contents) = bytes.split_first_chunk::<{ blake3::OUT_LEN }>()?;
    if blake3::keyed_hash(key.as_bytes(), contents) != *checksum {
        return None;
    }
    postcard::from_bytes(contents).ok()
}
