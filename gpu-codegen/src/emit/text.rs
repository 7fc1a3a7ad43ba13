//! Reads and mends finished PTX, in answer to what ptxas says of it.

use crate::problem::Position;

/// Gives `ptx` the later version that ptxas's `complaint` asks for, if it asks for one.
pub(crate) fn raise_version(ptx: &mut String, complaint: &str) -> bool {
    let version = |text: &str| {
        let (major, minor) = text.split_once(".version ")?.1.split_whitespace().next()?.split_once('.')?;
        Some((major.parse::<u32>().ok()?, minor.parse::<u32>().ok()?))
    };
    let (Some(old), Some(new)) = (version(ptx), version(complaint)) else { return false };
    let directive = |(major, minor)| format!(".version {major}.{minor}");
    if new > old {
        *ptx = ptx.replacen(&directive(old), &directive(new), 1);
    }
    new > old
}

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
