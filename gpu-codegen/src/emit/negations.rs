//! Takes finished PTX, and leaves none of LLVM's `neg.s16`, `abs.s16` or `sub.s16` in it.
//!
//! ptxas 13.0 negates a signed 16-bit value in a 32-bit register and then takes the result to be sign-extended, so
//! `i16::MIN` becomes +32768 where it should wrap. A subtraction does the same once ptxas finds its left side to be
//! zero. The pass works on text because the back end would narrow any wider IR again.

pub(super) fn respell(ptx: &str) -> String {
    ptx.lines().map(|line| respelled(line).unwrap_or_else(|| line.to_owned()) + "\n").collect()
}

fn respelled(line: &str) -> Option<String> {
    let (opcode, operands) = line.trim().strip_suffix(';')?.split_once(" \t")?;
    let (result, inputs) = operands.split_once(", ")?;
    match opcode {
        "sub.s16" => Some(format!("\tsub.u16 \t{result}, {inputs};")),
        "neg.s16" => Some(format!("\tsub.u16 \t{result}, 0, {inputs};")),
        "abs.s16" => Some(format!(
            "\t{{ .reg .b32 %wide; cvt.s32.s16 %wide, {inputs}; abs.s32 %wide, %wide; cvt.u16.u32 {result}, %wide; }}"
        )),
        _ => None,
    }
}
