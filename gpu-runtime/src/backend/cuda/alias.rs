//! Makes `libcuda.so` mean the driver that we loaded, which is `libcuda.so.1`.
//!
//! cudarc opens `libcuda.so` by itself, and cannot be told otherwise. On the library path that name is often a
//! toolkit's stub. But the loader resolves a name against the sonames of what is loaded before it searches any path,
//! and a lookup in a library goes on to those that it needs. So we load an empty library with the soname `libcuda.so`
//! that needs `libcuda.so.1`. The other `libcuda.so` is then never loaded.

use std::ffi::c_void;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::fd::{AsRawFd, FromRawFd};

use gpu_toolkit::driver::{Driver, LIBRARY};
use libloading::os::unix::Library;

use crate::error::{Error, ErrorKind, Result};

const ALIAS: &str = "libcuda.so";

/// After this, cudarc calls `driver` and no other library.
pub(super) fn install(driver: &Driver) -> Result<()> {
    // With `RTLD_NOLOAD` this succeeds only if the name leads to a loaded file, as the driver's own link does.
    let found = open(ALIAS, libc::RTLD_NOLOAD).or_else(load_alias).or_else(|| open(ALIAS, 0));
    // Failing all that there is no such file, and cudarc goes on to the driver's real name.
    let Some(library) = found else { return Ok(()) };
    // SAFETY: every symbol is an address, and these are only compared.
    let (theirs, ours) = unsafe {
        (library.get::<*mut c_void>("cuInit").ok().map(|symbol| *symbol), driver.function::<*mut c_void>("cuInit").ok())
    };
    // The name holds for as long as the library is loaded.
    library.into_raw();
    if theirs != ours {
        let message = format!("this process has loaded a {ALIAS} that is not the NVIDIA driver, and that hides it");
        return Err(Error::new(ErrorKind::NoDevice, format!("{message}; take its folder out of LD_LIBRARY_PATH")));
    }
    Ok(())
}

fn open(name: &str, flags: i32) -> Option<Library> {
    // SAFETY: the library is loaded already, or has no code, or is the one that cudarc is about to load.
    unsafe { Library::open(Some(name), libc::RTLD_LAZY | libc::RTLD_LOCAL | flags) }.ok()
}

fn load_alias() -> Option<Library> {
    // Our own program's header names the machine and the ABI that the loader expects.
    let mut program = [0; HEADER];
    File::open("/proc/self/exe").ok()?.read_exact(&mut program).ok()?;
    // SAFETY: the name is a C string. This is a system call because glibc has a function for it only from 2.27.
    let descriptor = unsafe { libc::syscall(libc::SYS_memfd_create, c"libcuda-alias".as_ptr(), libc::MFD_CLOEXEC) };
    let descriptor = i32::try_from(descriptor).ok().filter(|&descriptor| descriptor >= 0)?;
    // SAFETY: the descriptor is new, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(&empty_library(&program)).ok()?;
    // A debugger opens this path too, and to it `self` would mean the debugger.
    let process = fs::read_link("/proc/self").ok()?;
    let library = open(&format!("/proc/{}/fd/{}", process.display(), file.as_raw_fd()), 0)?;
    // The loader knows the library by that path, so no other file may get the number.
    std::mem::forget(file);
    Some(library)
}

/// The sizes of the parts of a 64-bit ELF file.
const HEADER: usize = 64;
const SEGMENT: usize = 56;
const DYNAMIC_ENTRY: usize = 16;
const SYMBOL: usize = 24;

/// A shared object with no code and no symbols, for the same machine as the ELF file whose header is `program`.
fn empty_library(program: &[u8; HEADER]) -> Vec<u8> {
    const DT_NULL: usize = 0;
    const DT_NEEDED: usize = 1;
    const DT_HASH: usize = 4;
    const DT_STRTAB: usize = 5;
    const DT_SYMTAB: usize = 6;
    const DT_STRSZ: usize = 10;
    const DT_SYMENT: usize = 11;
    const DT_SONAME: usize = 14;
    /// A multiple of every page size.
    const ALIGNMENT: usize = 64 << 10;

    // The parts follow each other in this order, and a part's address is its offset.
    const DYNAMIC_AT: usize = HEADER + 3 * SEGMENT;
    const SYMBOLS_AT: usize = DYNAMIC_AT + 8 * DYNAMIC_ENTRY;
    const HASH_AT: usize = SYMBOLS_AT + SYMBOL;
    // One bucket and one chain, both empty.
    const HASH: [u32; 4] = [1, 1, 0, 0];
    const NAMES_AT: usize = HASH_AT + size_of_val(&HASH);
    let names = format!("\0{ALIAS}\0{LIBRARY}\0");
    let words = |words: &[usize]| Vec::from_iter(words.iter().flat_map(|&word| (word as u64).to_ne_bytes()));

    let mut file = program.to_vec();
    file[16..18].copy_from_slice(&libc::ET_DYN.to_ne_bytes());
    // No entry point, three segments straight after the header, and no sections.
    file[24..48].copy_from_slice(&words(&[0, HEADER, 0]));
    file[56..].copy_from_slice(bytemuck::cast_slice(&[3u16, 0, 0, 0]));
    for (kind, at, size, alignment) in [
        (libc::PT_LOAD, 0, NAMES_AT + names.len(), ALIGNMENT),
        (libc::PT_DYNAMIC, DYNAMIC_AT, SYMBOLS_AT - DYNAMIC_AT, 8),
        // Without this the loader would make the stack executable.
        (libc::PT_GNU_STACK, 0, 0, 16),
    ] {
        file.extend(bytemuck::cast_slice(&[kind, libc::PF_R | libc::PF_W]));
        file.extend(words(&[at, at, at, size, size, alignment]));
    }
    let dynamic = [
        [DT_SONAME, 1],
        [DT_NEEDED, ALIAS.len() + 2],
        [DT_SYMTAB, SYMBOLS_AT],
        [DT_SYMENT, SYMBOL],
        [DT_HASH, HASH_AT],
        [DT_STRTAB, NAMES_AT],
        [DT_STRSZ, names.len()],
        [DT_NULL, 0],
    ];
    file.extend(words(dynamic.as_flattened()));
    file.extend([0; SYMBOL]);
    file.extend(bytemuck::cast_slice(&HASH));
    file.extend(names.bytes());
    file
}
