//! The simulator's settings.

use crate::{Error, Result};

/// How the simulator runs kernels.
///
/// Start from [`Options::default`], assign to the fields, and pass it to `Device::simulator_with`. The other ways to
/// open a simulator read the variables that each field names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Whether to look for races, uninitialised reads and divergent barriers. On by default.
    ///
    /// With checks on, a run is deterministic and uses one core; with checks off, blocks spread over all cores.
    /// Bounds, alignment and deadlock are checked either way. `WARPLOOM_SIM_CHECKS` is `on` or `off`.
    pub checks: bool,
    /// Whether to count memory traffic and divergence by source line. Off by default.
    ///
    /// What the program does not take is printed to stderr when the simulator is dropped. `WARPLOOM_SIM_PROFILE` is
    /// `on` or `off`.
    pub profile: bool,
    /// The maximum number of warp instructions that a launch may execute without any block finishing. 100 million by
    /// default.
    ///
    /// `WARPLOOM_SIM_STEPS` is a number.
    pub step_limit: u64,
    /// The maximum number of bytes that may be allocated at one time. 4 GiB by default.
    ///
    /// `WARPLOOM_SIM_MEMORY` is a number, which may end in `K`, `M` or `G` (powers of 1,024).
    pub memory_limit: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { checks: true, profile: false, step_limit: 100_000_000, memory_limit: 4 << 30 }
    }
}

/// The defaults, overridden by the `WARPLOOM_SIM_*` variables that are set. A malformed value is an error.
// As a method, it would put this crate's `Error` into `warploom`'s API.
pub fn options_from_env() -> Result<Options> {
    Options::from_variables(|name| std::env::var_os(name).map(|value| value.to_string_lossy().into_owned()))
}

impl Options {
    fn from_variables(get: impl Fn(&str) -> Option<String>) -> Result<Self> {
        let default = Self::default();
        let environment = Environment(get);
        Ok(Self {
            checks: environment.read("WARPLOOM_SIM_CHECKS", switch, "`on` or `off`")?.unwrap_or(default.checks),
            profile: environment.read("WARPLOOM_SIM_PROFILE", switch, "`on` or `off`")?.unwrap_or(default.profile),
            step_limit: environment.read("WARPLOOM_SIM_STEPS", count, "a whole number")?.unwrap_or(default.step_limit),
            memory_limit: environment
                .read("WARPLOOM_SIM_MEMORY", bytes, "a number of bytes such as `512M` or `8G`")?
                .unwrap_or(default.memory_limit),
        })
    }
}

struct Environment<F>(F);

impl<F: Fn(&str) -> Option<String>> Environment<F> {
    fn read<T>(&self, name: &str, parse: fn(&str) -> Option<T>, expected: &str) -> Result<Option<T>> {
        let Some(text) = (self.0)(name).filter(|text| !text.trim().is_empty()) else { return Ok(None) };
        match parse(&text.trim().to_ascii_lowercase()) {
            Some(value) => Ok(Some(value)),
            None => Err(Error::Invalid(format!("{name} is `{text}`; expected {expected}"))),
        }
    }
}

fn switch(text: &str) -> Option<bool> {
    match text {
        "on" | "1" | "true" => Some(true),
        "off" | "0" | "false" => Some(false),
        _ => None,
    }
}

fn count(text: &str) -> Option<u64> {
    text.replace('_', "").parse().ok()
}

fn bytes(text: &str) -> Option<u64> {
    let text = text.strip_suffix("ib").or_else(|| text.strip_suffix('b')).unwrap_or(text);
    let scaled = [('k', 10), ('m', 20), ('g', 30)].iter().find_map(|&(unit, by)| Some((text.strip_suffix(unit)?, by)));
    let (digits, shift) = scaled.unwrap_or((text, 0));
    count(digits.trim())?.checked_mul(1 << shift)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with(name: &str, value: &str) -> Result<Options> {
        Options::from_variables(|asked| (asked == name).then(|| value.to_owned()))
    }

    #[test]
    fn variables_override_the_defaults() {
        assert!(!with("WARPLOOM_SIM_CHECKS", "OFF").unwrap().checks);
        assert_eq!(with("WARPLOOM_SIM_STEPS", "1_000").unwrap().step_limit, 1000);
        assert_eq!(with("WARPLOOM_SIM_MEMORY", "3 GiB").unwrap().memory_limit, 3 << 30);
        assert_eq!(with("WARPLOOM_SIM_MEMORY", "").unwrap(), Options::default());
    }

    #[test]
    fn a_malformed_variable_is_named() {
        for value in ["lots", "-1", "99999999999999G"] {
            let message = with("WARPLOOM_SIM_MEMORY", value).unwrap_err().to_string();
            assert!(message.contains("WARPLOOM_SIM_MEMORY") && message.contains(value), "{message}");
        }
    }
}
