//! Whether cargo, run in this folder, keeps the IR of dependencies.

use super::{Verdict, warning};
use cargo_config2::Config;
use gpu_toolkit::rustc::EMBED_BITCODE;
use std::env;

pub(super) fn check() -> Verdict {
    let flags = match rustflags() {
        Ok(flags) => flags,
        Err(error) => return warning(format!("cargo's configuration could not be read: {error}"), "correct it"),
    };
    let setting =
        flags.iter().rev().find_map(|flag| Some(flag.replace('_', "-").split_once("embed-bitcode")?.1.to_owned()));
    if setting.is_some_and(|value| ["", "=y", "=yes", "=on", "=true"].contains(&&*value)) {
        return Verdict::Fine("kernels can call any function of a dependency".into());
    }
    let found = "without LTO, kernels can call only the generic and `#[inline]` functions of other crates".into();
    let fix = match ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS"].into_iter().find(|name| env::var_os(name).is_some()) {
        Some(name) => {
            format!("for the rest, add `-Cembed-bitcode=yes` to {name}, which overrides cargo's configuration")
        }
        None => format!("for the rest, put `{EMBED_BITCODE}` under `[build]` in `.cargo/config.toml`"),
    };
    Verdict::Note { found, fix }
}

fn rustflags() -> Result<Vec<String>, cargo_config2::Error> {
    let config = Config::load()?;
    let targets = config.build_target_for_config(None::<&str>)?;
    let flags = targets.first().map(|target| config.rustflags(target)).transpose()?;
    Ok(flags.flatten().map(|flags| flags.flags).unwrap_or_default())
}
