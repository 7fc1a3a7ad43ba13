//! A family of instructions, as one kernel in which every thread runs each of them.

use std::fmt::Write as _;

use gpu_sim::{TensorMap, TextureLayout};

use super::operands::{PER_POOL, POOLS};

pub(super) const THREADS: usize = 2048;
pub(super) const BLOCK: u32 = 128;
/// Where the threads' own bytes start in the input.
pub(super) const SCRATCH: usize = 8 * POOLS.len() * PER_POOL * THREADS;

pub(super) struct Family {
    pub(super) name: &'static str,
    /// The first architecture that has all its instructions.
    pub(super) arch: i32,
    pub(super) lines: Vec<Line>,
    /// In the registers `%tex0` and on.
    pub(super) textures: Vec<(TextureLayout, Vec<u8>)>,
    /// One after another at `%maps`. Their addresses are offsets into the input.
    pub(super) tensors: Vec<TensorMap>,
    /// Whether it needs instructions that only its architecture has.
    pub(super) is_specific: bool,
    pub(super) cluster: Option<u32>,
    /// Runs before the first line.
    pub(super) prologue: String,
}

/// Instructions that read the pools' registers and leave a result in `%d`, `%r`, `%h`, `%p` or `%q`.
///
/// They may use `%t0` to `%t3`, `%w` (64 bits) and `%v` (128), and 16 bytes of their own at each of `%global` and
/// `%shared`.
pub(super) struct Line {
    pub(super) text: String,
    pub(super) tolerance: Tolerance,
}

#[derive(Clone, Copy)]
pub(super) enum Tolerance {
    Exact,
    /// The documented error, which holds if either bound does.
    Within {
        float: Float,
        relative: f64,
        absolute: f64,
    },
}

/// Where a line's result is, and in which format.
#[derive(Clone, Copy)]
pub(super) enum Float {
    F16,
    Bf16,
    F32,
    F64,
}

impl Line {
    /// Its text, or if that is mostly preparation, its longest instruction.
    pub(super) fn label(&self) -> &str {
        let longest = self.text.split(';').map(str::trim).max_by_key(|instruction| instruction.len());
        longest.filter(|_| self.text.len() > 300).unwrap_or(&self.text)
    }
}

impl Float {
    fn value(self, result: u64) -> f64 {
        let half = (result >> 32) as u32;
        match self {
            Self::F64 => f64::from_bits(result),
            Self::F32 => f32::from_bits(result as u32).into(),
            Self::Bf16 => f32::from_bits(half << 16).into(),
            Self::F16 => {
                let widened = (half & 0x8000) << 16 | (half & 0x7fff) << 13;
                let top = if half & 0x7c00 == 0x7c00 { 0x7f80_0000 } else { 0 };
                f64::from(f32::from_bits(widened | top)) * 2f64.powi(112)
            }
        }
    }
}

impl Tolerance {
    /// What must be equal, or `None` if nothing need be.
    pub(super) fn exact_part(self, result: u64) -> Option<u64> {
        match self {
            Self::Exact => Some(result),
            Self::Within { .. } => None,
        }
    }

    pub(super) fn allows(self, ours: u64, theirs: u64) -> bool {
        let Self::Within { float, relative, absolute } = self else {
            return self.exact_part(ours) == self.exact_part(theirs);
        };
        let (a, b) = (float.value(ours), float.value(theirs));
        a == b || a.is_nan() && b.is_nan() || a.is_finite() && (a - b).abs() <= absolute.max(relative * a.abs())
    }
}

impl Family {
    pub(super) fn new(name: &'static str, arch: i32) -> Self {
        Self {
            name,
            arch,
            lines: Vec::new(),
            textures: Vec::new(),
            tensors: Vec::new(),
            is_specific: false,
            cluster: None,
            prologue: String::new(),
        }
    }

    /// Adds each line of `patterns`, once for every way to choose among its `(a|b)`.
    pub(super) fn add(mut self, tolerance: Tolerance, patterns: &str) -> Self {
        let texts = patterns.lines().map(str::trim).filter(|line| !line.is_empty()).flat_map(expand);
        self.lines.extend(texts.map(|text| Line { text, tolerance }));
        self
    }

    pub(super) fn exact(self, patterns: &str) -> Self {
        self.add(Tolerance::Exact, patterns)
    }

    pub(super) fn ptx(&self) -> String {
        let handles: String = (0..self.textures.len()).map(|i| format!(", .param .u64 texture{i}")).collect();
        let (suffix, cluster) = (
            if self.is_specific { "a" } else { "" },
            self.cluster.map(|size| format!(".reqnctapercluster {size}")).unwrap_or_default(),
        );
        let mut ptx = format!(
            ".version 8.4\n.target sm_{}{suffix}\n.address_size 64
            .visible .entry test(.param .u64 input, .param .u64 output, .param .u64 maps{handles}) {cluster} {{
            .shared .align 16 .b8 scratch[{}];
            .reg .b128 %v; .reg .b64 %input, %global, %d, %w, %tex<99>; .reg .b32 %r, %t<4>, %shared, %lane;
            .reg .b16 %h; .reg .pred %p, %q, %c<2>;
            mov.u32 %t0, %tid.x; mov.u32 %shared, scratch; mad.lo.u32 %shared, %t0, 16, %shared;
            mov.u32 %t1, %ctaid.x; mad.lo.u32 %t0, %t1, {BLOCK}, %t0; mov.u32 %lane, %laneid;
            ld.param.u64 %input, [input]; mad.wide.u32 %input, %t0, 8, %input;
            .reg .b64 %output; ld.param.u64 %output, [output]; mad.wide.u32 %output, %t0, 8, %output;
            ld.param.u64 %global, [input]; mad.wide.u32 %global, %t0, 16, %global;
            add.u64 %global, %global, {SCRATCH}; .reg .b64 %maps; ld.param.u64 %maps, [maps];\n",
            self.arch,
            16 * BLOCK,
        );
        for (index, pool) in POOLS.iter().enumerate() {
            let (name, bits) = (pool.name, pool.bits);
            writeln!(ptx, ".reg .b{bits} %{name}<{PER_POOL}>;").unwrap();
            for i in 0..PER_POOL {
                writeln!(ptx, "ld.global.b{bits} %{name}{i}, [%input+{}];", 8 * (index * PER_POOL + i) * THREADS)
                    .unwrap();
            }
        }
        ptx += "setp.lt.s32 %c0, %i4, 0; setp.lt.s32 %c1, %i5, 0;\n";
        (0..self.textures.len()).for_each(|i| writeln!(ptx, "ld.param.u64 %tex{i}, [texture{i}];").unwrap());
        ptx += &self.prologue;
        for (index, Line { text, .. }) in self.lines.iter().enumerate() {
            writeln!(
                ptx,
                "mov.b64 %d, 0; mov.b32 %r, 0; mov.b16 %h, 0; mov.pred %p, 0; mov.pred %q, 0;
                {text};
                cvt.u32.u16 %t0, %h; @%p xor.b32 %t0, %t0, 0x10000; @%q xor.b32 %t0, %t0, 0x20000;
                mov.b64 %w, {{%r, %t0}}; xor.b64 %w, %w, %d; st.global.b64 [%output+{}], %w;",
                8 * index * THREADS
            )
            .unwrap();
        }
        ptx + "ret;\n}\n"
    }
}

fn expand(pattern: &str) -> Vec<String> {
    let Some((before, rest)) = pattern.split_once('(') else { return vec![pattern.to_owned()] };
    let (choices, after) = rest.split_once(')').expect("the pattern closes its bracket");
    choices.split('|').flat_map(|choice| expand(&format!("{before}{choice}{after}"))).collect()
}
