//! Finds the source of a line of finished PTX that ptxas reports an error on.

use crate::problem::Position;

/// The user's line, if `line` of `ptx` is inline PTX. A missing semicolon is noticed on the next instruction.
pub(crate) fn inline_ptx_at(ptx: &str, line: usize) -> Option<Position> {
    let before: Vec<&str> = ptx.lines().take(line).map(str::trim).collect();
    let start = before.iter().rposition(|text| *text == "// begin inline asm")?;
    let mut after_end = before[start..].iter().skip_while(|text| **text != "// end inline asm").skip(1);
    if after_end.by_ref().filter(|text| text.ends_with(';')).count() > 1 {
        return None;
    }
    let mut numbers = before[..start].iter().rev().find_map(|text| text.strip_prefix(".loc"))?.split_whitespace();
    let (file, line) = (numbers.next()?, numbers.next()?.parse().ok()?);
    let named = |text: &str| {
        Some(
            text.trim()
                .strip_prefix(".file")?
                .trim()
                .strip_prefix(file)?
                .strip_prefix(" \"")?
                .rsplit_once('"')?
                .0
                .to_owned(),
        )
    };
    Some(Position { file: ptx.lines().find_map(named)?, line, column: 0 })
}
