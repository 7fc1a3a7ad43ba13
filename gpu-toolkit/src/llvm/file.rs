//! Says why a file is no shared library for this machine, where the loader would mislead or crash.

use std::fs::File;
use std::io::{ErrorKind, Read};
use std::path::Path;

/// The size of a 64-bit ELF header.
const HEADER: u64 = 64;

/// The error follows the word "which".
pub(super) fn check(path: &Path) -> Result<(), String> {
    if path.exists() && !path.is_file() {
        return Err("is not a file".into());
    }
    let (start, size) = start_of(path).map_err(|error| match error.kind() {
        ErrorKind::NotFound => "does not exist".into(),
        _ => format!("cannot be read: {error}"),
    })?;
    if let Some((library, _)) =
        String::from_utf8_lossy(&start).strip_prefix("INPUT(").and_then(|rest| rest.split_once(')'))
    {
        return Err(format!("is only a linker script for {}", path.with_file_name(library).display()));
    }
    if start.len() < HEADER as usize || !start.starts_with(b"\x7fELF") {
        return Err("is not a shared library".into());
    }
    let field =
        |at: usize, bytes: usize| start[at..at + bytes].iter().rfold(0, |number, &byte| number << 8 | u64::from(byte));
    let machine = match std::env::consts::ARCH {
        "x86_64" => 62,
        "aarch64" => 183,
        _ => return Ok(()),
    };
    if field(18, 2) != machine {
        return Err("is for another kind of CPU than the one that rustc runs on".into());
    }
    // The table of sections comes last. The loader maps a short file, and the process dies when it reads past the end.
    let (sections, entry_size, count) = (field(40, 8), field(58, 2), field(60, 2));
    if sections.saturating_add(entry_size * count) > size {
        return Err("has been cut short".into());
    }
    Ok(())
}

/// Its first bytes, and its size.
fn start_of(path: &Path) -> std::io::Result<(Vec<u8>, u64)> {
    let (file, mut start) = (File::open(path)?, Vec::new());
    let size = file.metadata()?.len();
    file.take(4 * HEADER).read_to_end(&mut start)?;
    Ok((start, size))
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn each_wrong_file_gets_its_reason() {
    let program = std::fs::read(std::env::current_exe().unwrap()).unwrap();
    let path = std::env::temp_dir().join(format!("warploom-library-{}", std::process::id()));
    let result = |contents: &[u8]| {
        std::fs::write(&path, contents).unwrap();
        let result = check(&path);
        std::fs::remove_file(&path).unwrap();
        result
    };
    assert_eq!(result(&program), Ok(()));
    let for_riscv = [&program[..18], &[243, 0], &program[20..]].concat();
    for (contents, reason) in [
        (&program[..program.len() / 2], "cut short"),
        (&for_riscv, "another kind of CPU"),
        (b"INPUT(libLLVM.so.22.1)\n", "/libLLVM.so.22.1"),
        (b"", "not a shared library"),
    ] {
        let said = result(contents).unwrap_err();
        assert!(said.contains(reason), "{said}");
    }
}
