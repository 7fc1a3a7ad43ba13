//! A program of many small kernels, or of the same code as plain functions.

use std::fmt::Write;

/// Kernels cycle through these forms. `NAME` and `NUMBER` differ in each.
const FORMS: [&str; 4] = [
    "fn NAME(input: &[f32], output: &[Slot<f32>]) {
        let i = thread::global_index().x;
        if let (Some(x), Some(y)) = (input.get(i), output.get(i)) {
            y.set(NUMBER.0 * x + y.get());
        }
    }",
    "fn NAME(input: &[f32], output: &[Slot<f32>]) {
        SHARED
        let t = thread::index().x;
        tile[t].set(input.get(thread::global_index().x).copied().unwrap_or(NUMBER.0));
        for half in [128, 64, 32, 16, 8, 4, 2, 1] {
            block::sync();
            if t < half {
                tile[t].set(tile[t].get() + tile[t + half].get());
            }
        }
        if t == 0 {
            output[block::index().x].set(tile[0].get());
        }
    }",
    "fn NAME(input: &[f32], output: &[Slot<f32>]) {
        let i = thread::global_index().x;
        if let Some(window) = input.get(i..i + 5) {
            let weights = [1.0, 4.0, NUMBER.0, 4.0, 1.0];
            output[i].set(window.iter().zip(weights).map(|(x, w)| x * w).sum());
        }
    }",
    "fn NAME(input: &[f32], output: &[Slot<f32>]) {
        let i = thread::global_index().x;
        let (c, mut z, mut steps) = (input[i], 0.0, 0u32);
        while z * z < 4.0 && steps < NUMBER {
            (z, steps) = (z * z + c, steps + 1);
        }
        output[i].set(steps as f32);
    }",
];

pub(crate) struct Forms {
    count: usize,
    kernels: bool,
    /// How often a number in the second kernel has changed.
    pub(crate) edits: usize,
    /// Lines above all kernels, which change the lines that their panics and machine code name.
    pub(crate) blank_lines: usize,
}

impl Forms {
    pub(crate) fn new(count: usize, kernels: bool) -> Forms {
        Forms { count, kernels, edits: 0, blank_lines: 0 }
    }

    pub(crate) fn name(&self) -> String {
        format!("{}{}", if self.kernels { "kernels" } else { "functions" }, self.count)
    }

    pub(crate) fn source(&self) -> String {
        let (attribute, shared) = match self.kernels {
            true => ("#[kernel]", "#[shared] let tile: [f32; 256];"),
            false => ("", "let tile = &output[..256];"),
        };
        // Numbers of this run's own keep an earlier run's cache from serving.
        let first = 1000 + std::process::id() as usize % 8000;
        let (mut items, mut calls) = ("\n".repeat(self.blank_lines), String::new());
        for (index, form) in FORMS.iter().cycle().take(self.count).enumerate() {
            let (name, number) = (format!("k{index}"), first + index + if index == 1 { self.edits } else { 0 });
            let item = form.replace("NAME", &name).replace("NUMBER", &number.to_string()).replace("SHARED", shared);
            writeln!(items, "{attribute}\n{item}\n").unwrap();
            match self.kernels {
                true => writeln!(calls, "{name}::launch(&gpu, Grid::cover(256), &input, &mut output)?;"),
                false => writeln!(calls, "std::hint::black_box(({name} as fn(_, _), &input, &mut output));"),
            }
            .unwrap();
        }
        format!(
            "use warploom::prelude::*;
            {items}
            fn main() -> warploom::Result<()> {{
                let gpu = Device::open()?;
                let (input, mut output) = (gpu.upload(&[1.0f32; 256])?, gpu.zeros::<f32>(256)?);
                {calls}
                output.to_vec().map(drop)
            }}"
        )
    }
}
