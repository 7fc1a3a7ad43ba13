//! What the compiler assumes about the CPU that rustc made the IR for, which is the program's target.
//!
//! Little differs between the CPUs that it accepts, for these reasons:
//!
//! - Each is 64-bit and little-endian, as the GPU is. rustc spells out every size, offset and alignment, so the
//!   module's data layout can be swapped for NVPTX's.
//! - Each runs Linux, whose ELF sections the runtime finds kernels through.
//! - No pass depends on the C calling convention, which is where aggregates differ. Markers take only integers and
//!   pointers, a kernel's parameters arrive through markers, and `core`'s panics have Rust's own convention.
//! - Outline atomics, stack probes and branch protection are the work of the CPU's back end. In the IR, the toolchain's
//!   bitcode included, they are only the attributes below, and module flags that NVPTX ignores.
//!
//! `legalise::cpu_code` lowers the few intrinsics and instructions of each CPU that portable crates reach, and
//! `legalise::verify` refuses the rest.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) enum Cpu {
    X86_64,
    Aarch64,
}

impl Cpu {
    /// The function attributes that only a CPU's back end understands.
    pub(crate) const ATTRIBUTES: [&str; 12] = [
        "target-cpu",
        "target-features",
        "tune-cpu",
        "probe-stack",
        "frame-pointer",
        "nonlazybind",
        "uwtable",
        "branch-target-enforcement",
        "branch-protection-pauth-lr",
        "guarded-control-stack",
        "sign-return-address",
        "sign-return-address-key",
    ];

    /// The CPU of a target, by rustc's name for it or LLVM's. The error is for the user.
    pub(crate) fn of_target(triple: &str) -> Result<Cpu, String> {
        const HELP: &str = "= help: build for such a target, or keep the kernels behind a `cfg` that this one lacks";
        let parts: Vec<&str> = triple.split('-').collect();
        // `gnux32` and `gnu_ilp32` have 32-bit pointers, and `pauthtest` signs each pointer to a function.
        let has_plain_pointers = !triple.ends_with("32") && !triple.ends_with("pauthtest");
        match (parts[0], parts.contains(&"linux") && has_plain_pointers) {
            ("x86_64", true) => Ok(Cpu::X86_64),
            ("aarch64", true) => Ok(Cpu::Aarch64),
            _ => Err(format!(
                "Warploom builds kernels only into programs for x86-64 or aarch64 Linux, not for {triple}\n{HELP}"
            )),
        }
    }

    /// Refuses rustc's `--target` before any work is done. A JSON file's name says nothing, so such a target is checked
    /// later, as the default one is, by the triple in the bitcode.
    pub(crate) fn check_target_option(target: &str) -> Result<(), String> {
        if target.ends_with(".json") { Ok(()) } else { Cpu::of_target(target).map(drop) }
    }

    /// The rest of an LLVM intrinsic's `name`, if it is one of this CPU's own.
    pub(crate) fn intrinsic(self, name: &str) -> Option<&str> {
        name.strip_prefix(match self {
            Cpu::X86_64 => "llvm.x86.",
            Cpu::Aarch64 => "llvm.aarch64.",
        })
    }

    /// Whether the intrinsic `name`, with this first operand, only slows a spin loop down.
    pub(crate) fn is_spin_hint(self, name: &str, operand: Option<u64>) -> bool {
        const YIELD: u64 = 1;
        matches!(
            (self, self.intrinsic(name), operand),
            (Cpu::X86_64, Some("sse2.pause"), _)
                | (Cpu::Aarch64, Some("isb"), _)
                | (Cpu::Aarch64, Some("hint"), Some(YIELD))
        )
    }

    /// LLVM's names for the features that every such CPU has.
    pub(crate) fn baseline_features(self) -> &'static [&'static str] {
        match self {
            Cpu::X86_64 => &["+fxsr", "+sse", "+sse2"],
            Cpu::Aarch64 => &["+fp-armv8", "+neon"],
        }
    }

    /// What begins a comment in its assembly, besides `//` and `/*`.
    fn comment(self) -> &'static str {
        match self {
            Cpu::X86_64 => "#",
            Cpu::Aarch64 => "//",
        }
    }

    /// The statements of a block of its assembly, without comments.
    pub(crate) fn statements(self, mut template: &str) -> Vec<String> {
        let (mut code, comments) =
            (String::new(), [("/*", "*/", " "), ("//", "\n", "\n"), (self.comment(), "\n", "\n")]);
        let first_comment = |text: &str| comments.iter().filter_map(|&each| Some((text.find(each.0)?, each))).min();
        while let Some((at, (open, close, gap))) = first_comment(template) {
            code.extend([&template[..at], gap]);
            template = template[at + open.len()..].split_once(close).map_or("", |(_, after)| after);
        }
        (code + template).split(['\n', ';']).map(str::trim).filter(|line| !line.is_empty()).map(String::from).collect()
    }

    /// The feature that has half-precision floats, as `is_x86_feature_detected!` or its like names it.
    pub(crate) fn half_precision_feature(self) -> &'static str {
        match self {
            Cpu::X86_64 => "f16c",
            Cpu::Aarch64 => "fp16",
        }
    }
}

/// As in "reaches x86 assembly".
impl fmt::Display for Cpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Cpu::X86_64 => "x86",
            Cpu::Aarch64 => "Arm",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_comment_that_opens_first_wins() {
        let template = "# a /* b\nadd x, 1 /* # c\n */; neg x // d */";
        assert_eq!(Cpu::X86_64.statements(template), ["add x, 1", "neg x"]);
        assert_eq!(Cpu::Aarch64.statements("cmp x, #1 // a"), ["cmp x, #1"]);
    }

    #[test]
    fn any_vendors_linux_is_accepted() {
        for target in ["x86_64-unknown-linux-gnu", "x86_64-unknown-linux-musl", "x86_64-poky-linux"] {
            assert_eq!(Cpu::of_target(target), Ok(Cpu::X86_64));
        }
        for target in ["aarch64-unknown-linux-gnu", "aarch64-unknown-linux-musl", "aarch64-oe4t-linux-gnu"] {
            assert_eq!(Cpu::of_target(target), Ok(Cpu::Aarch64));
        }
    }

    #[test]
    fn a_foreign_target_is_refused_by_name() {
        let targets = "x86_64-pc-windows-msvc aarch64-apple-darwin riscv64gc-unknown-linux-gnu i686-unknown-linux-gnu \
            x86_64-unknown-linux-gnux32 aarch64-unknown-linux-gnu_ilp32 aarch64_be-unknown-linux-gnu \
            aarch64-unknown-linux-pauthtest aarch64-unknown-none";
        for target in targets.split(' ').chain([""]) {
            assert!(
                Cpu::check_target_option(target).is_err_and(|said| said.contains(&format!("not for {target}\n= help"))),
                "{target}"
            );
        }
        assert_eq!(Cpu::check_target_option("/boards/jetson.json"), Ok(()));
    }
}
