//! Saves the input that made the compiler fail, and writes the message for that internal error.

use super::Request;
use gpu_abi::manifest::Manifest;
use gpu_model::Arch;
use serde::{Deserialize, Serialize};
use std::{fs, path::PathBuf};

#[derive(Serialize, Deserialize)]
pub(crate) struct Reproducer {
    /// What was being compiled, to follow the word "compiling".
    subject: String,
    #[serde(with = "serde_bytes")]
    bitcode: Vec<u8>,
}

impl Reproducer {
    pub(super) fn of(manifest: &Manifest, bitcode: &[u8], arch: Arch) -> Reproducer {
        let subject = format!("kernel `{}` ({}) for {arch}", manifest.name, manifest.at);
        Reproducer { subject, bitcode: bitcode.to_vec() }
    }

    pub(super) fn of_crate(request: &Request) -> Reproducer {
        Reproducer { subject: "this crate's kernels".into(), bitcode: fs::read(&request.bitcode).unwrap_or_default() }
    }

    /// Leaves this where the parent will find it if the process dies.
    pub(super) fn leave_for_parent(&self, request: &Request) {
        let _ = fs::write(note_path(request), postcard::to_allocvec(self).unwrap_or_default());
    }

    /// What a child that died was working on.
    pub(crate) fn left_by_child(request: &Request) -> Reproducer {
        let left = fs::read(note_path(request)).ok().and_then(|bytes| postcard::from_bytes(&bytes).ok());
        left.unwrap_or_else(|| Reproducer::of_crate(request))
    }

    /// Returns the message for the user.
    pub(crate) fn save(&self, request: &Request, log: &str) -> String {
        let Reproducer { subject, bitcode } = self;
        // Named for the subject, so that building again replaces it.
        let folder = request.reproducers.join(&blake3::hash(subject.as_bytes()).to_hex()[..12]);
        let log = format!("Warploom {}, compiling {subject}\n\n{log}\n", env!("CARGO_PKG_VERSION"));
        let saved = fs::create_dir_all(&folder)
            .and_then(|()| fs::write(folder.join("input.bc"), bitcode))
            .and_then(|()| fs::write(folder.join("log.txt"), log));
        let help = match saved {
            Ok(()) => format!("a reproducer was saved in {}; please attach it to a bug report", folder.display()),
            Err(error) => format!("please report it; a reproducer could not be saved in {}: {error}", folder.display()),
        };
        format!(
            "the compiler failed while compiling {subject}\n= note: this is a bug in Warploom, not in your code\n= help: {help}"
        )
    }
}

fn note_path(request: &Request) -> PathBuf {
    request.scratch.join("in-progress")
}
