//! Distinguishes one version of Warploom from another. A build may hold several, and each may read only its own data.

/// Changes with the version, and with the text of the files that define what the compiler, the device library, the
/// runtime and the tool hand to each other. So it also tells apart two commits that have one version.
pub const FINGERPRINT: u64 = fnv1a(&[
    env!("CARGO_PKG_VERSION").as_bytes(),
    gpu_model::SERIALISED_SOURCES[0],
    gpu_model::SERIALISED_SOURCES[1],
    include_bytes!("budget.rs"),
    include_bytes!("descriptor.rs"),
    include_bytes!("listing.rs"),
    include_bytes!("mailbox.rs"),
    include_bytes!("manifest.rs"),
    include_bytes!("piece.rs"),
    include_bytes!("proof.rs"),
]);

const fn fnv1a(mut texts: &[&[u8]]) -> u64 {
    let mut hash: u64 = 0xcbf2_9ce4_8422_2325;
    while let [first, later @ ..] = texts {
        let mut text = *first;
        while let [byte, rest @ ..] = text {
            hash = (hash ^ *byte as u64).wrapping_mul(0x100_0000_01b3);
            text = rest;
        }
        texts = later;
    }
    hash
}
