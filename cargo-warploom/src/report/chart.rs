//! The page's charts, as inline SVG. They hold only numbers and fixed words.

use crate::output::percent;
use gpu_model::{Limiter, Resources, WARP_SIZE};

/// How the resident blocks fill the SM: a bar for each resource, with a cell for each block.
pub(super) fn fill(kernel: &Resources) -> String {
    let (sm, occupancy) = (kernel.arch.sm(), kernel.occupancy());
    let warps = u64::from(kernel.threads.div_ceil(WARP_SIZE));
    let bars = [
        (Limiter::Registers, warps * sm.warp_registers(kernel.registers), sm.registers, ""),
        (Limiter::Shared, sm.block_shared(kernel.shared), sm.carved_out(kernel.shared, kernel.carveout), " B"),
        (Limiter::Warps, warps, sm.warps, ""),
        (Limiter::Blocks, 1, sm.blocks, ""),
    ];
    let mut html = String::from("<div class=\"fill\">\n");
    for (limiter, each, capacity, unit) in bars {
        let used = each * u64::from(occupancy.blocks_per_sm);
        let share = 100.0 * each as f64 / f64::from(capacity.max(1));
        let cell =
            |block| format!("<rect x=\"{:.2}%\" width=\"{share:.2}%\" height=\"100%\"/>", share * f64::from(block));
        let cells: String = (0..occupancy.blocks_per_sm).map(cell).collect();
        let (class, mark) = if limiter == occupancy.limiter { ("bar limit", " <b>limit</b>") } else { ("bar", "") };
        html += &format!(
            "<span>{limiter}{mark}</span>\
             <svg class=\"{class}\" role=\"img\" aria-label=\"{limiter}: {used} of {capacity}\">{cells}</svg>\
             <span class=\"quiet\">{} × {each} = {used} of {capacity}{unit}</span>\n",
            occupancy.blocks_per_sm,
        );
    }
    let reserve = match sm.shared_reserved {
        0 => String::new(),
        bytes => format!(" The driver adds {bytes} bytes to each block's shared memory."),
    };
    html + &format!("</div>\n<p class=\"quiet\">One SM, with a cell for each resident block.{reserve}</p>\n")
}

/// One of the kernel's figures, varied while the others stay.
struct Axis {
    title: &'static str,
    figure: fn(&mut Resources) -> &mut u32,
    max: u32,
    /// Occupancy changes only just past a multiple of this.
    step: u32,
    tick: u32,
    /// What the ticks' labels count.
    unit: u32,
}

/// Occupancy against block size, registers and shared memory.
pub(super) fn plots(kernel: &Resources) -> String {
    const KB: u32 = 1024;
    let sm = kernel.arch.sm();
    let (threads, registers, shared) = (sm.threads_per_block, sm.registers_per_thread, sm.shared_per_block);
    let shared_tick = if shared > 100 * KB { 32 * KB } else { 16 * KB };
    let axes = [
        Axis {
            title: "threads per block",
            figure: |k| &mut k.threads,
            max: threads,
            step: WARP_SIZE,
            tick: 256,
            unit: 1,
        },
        Axis {
            title: "registers per thread",
            figure: |k| &mut k.registers,
            max: registers,
            step: 1,
            tick: 32,
            unit: 1,
        },
        Axis {
            title: "KB of shared memory per block",
            figure: |k| &mut k.shared,
            max: shared,
            step: sm.shared_unit,
            tick: shared_tick,
            unit: KB,
        },
    ];
    format!("<div class=\"plots\">\n{}</div>\n", axes.map(|axis| plot(kernel, &axis)).concat())
}

fn plot(kernel: &Resources, axis: &Axis) -> String {
    const LEFT: f64 = 40.0;
    const RIGHT: f64 = 320.0;
    const TOP: f64 = 26.0;
    const BOTTOM: f64 = 156.0;
    let Axis { title, max, step, tick, unit, .. } = *axis;
    let x = |value: u32| LEFT + (RIGHT - LEFT) * f64::from(value) / f64::from(max);
    let y = |fraction: f64| BOTTOM - (BOTTOM - TOP) * fraction;
    let occupancy_at = |value| {
        let mut varied = *kernel;
        *(axis.figure)(&mut varied) = value;
        varied.occupancy().fraction
    };

    let mut svg = format!("<svg viewBox=\"0 0 336 196\" role=\"img\" aria-label=\"occupancy against {title}\">");
    svg += "<text x=\"4\" y=\"12\">occupancy</text>";
    for fraction in [0.0, 0.25, 0.5, 0.75, 1.0] {
        let (y, label) = (y(fraction), percent(fraction));
        svg += &format!("<path class=\"grid\" d=\"M{LEFT} {y}H{RIGHT}\"/>");
        svg += &format!("<text class=\"end\" x=\"{}\" y=\"{}\">{label}</text>", LEFT - 6.0, y + 4.0);
    }
    for value in (0..=max).step_by(tick as usize) {
        svg += &format!("<text class=\"middle\" x=\"{:.1}\" y=\"172\">{}</text>", x(value), value / unit);
    }
    svg += &format!("<text class=\"middle\" x=\"{}\" y=\"190\">{title}</text>", LEFT.midpoint(RIGHT));

    let mut level = occupancy_at(step);
    let mut steps = format!("M{LEFT} {:.1}", y(level));
    for value in (step..max).step_by(step as usize) {
        let next = occupancy_at(value + step);
        if next != level {
            steps += &format!("H{:.1}V{:.1}", x(value), y(next));
            level = next;
        }
    }
    let (here, reached) = (*(axis.figure)(&mut kernel.clone()), kernel.occupancy().fraction);
    svg + &format!(
        "<path class=\"curve\" d=\"{steps}H{RIGHT}\"/>\
         <circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"4.5\"><title>this kernel: {here}, {}</title></circle></svg>\n",
        x(here),
        y(reached),
        percent(reached),
    )
}
