//! The architectures that a user names as compile targets.

use crate::Finding;
use gpu_model::Arch;

/// Lists the architectures for kernels that name none.
pub const VARIABLE: &str = "WARPLOOM_ARCH";

/// The compile target called `name`.
pub fn parse(name: &str) -> Result<Arch, Finding> {
    let targets: Vec<_> = Arch::ALL.iter().filter(|arch| arch.is_target()).map(|arch| arch.name()).collect();
    let reason = match Arch::from_name(name) {
        Some(arch) if arch.is_target() => return Ok(arch),
        Some(arch) => {
            format!("{arch} is in the model only: `cargo warploom occupancy` knows it, but it is not a compile target")
        }
        None => format!("unknown architecture `{name}`"),
    };
    Err(Finding::new(reason, format!("the targets are {}", targets.join(", "))))
}

/// The names in `list`, between commas, semicolons or spaces.
pub fn split(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ';', ' ']).filter(|name| !name.is_empty())
}

/// The targets that `list` names.
pub fn parse_list(list: &str) -> Result<Vec<Arch>, Finding> {
    split(list).map(parse).collect()
}

/// Those that the environment lists, if any.
pub fn from_environment() -> Result<Vec<Arch>, Finding> {
    let list = std::env::var_os(VARIABLE).unwrap_or_default();
    parse_list(&list.to_string_lossy())
        .map_err(|Finding { what, fix }| Finding::new(format!("in {VARIABLE}: {what}"), fix))
}
