//! Makes it a link error for a crate to use a `library` kernel without compiling its instances.
//!
//! Only a macro can compile them, and none need run in such a crate. So each instance refers to a symbol that is named
//! after the crate in which rustc generates its launcher, and the macros define that symbol. Its name is the error's
//! text.
//!
//! Generic code cannot ask which crate that is, but rustc puts it into the symbol of each generic function. The
//! assembler hashes one such symbol, up to any suffix that LTO has added after a dot.

/// Each crate has its own copy, since `#[inline(always)]` functions are not shared.
#[cfg(target_os = "linux")]
#[inline(always)]
fn this_crate<T: Default>() {
    // Or LLVM might merge it with another function, and take that one's name.
    std::hint::black_box(("warploom::this_crate", T::default()));
}

#[cfg(target_os = "linux")]
macro_rules! symbol {
    () => {
        r#""a crate calls a library of kernels, and must have the line `warploom::instantiate!();` (crate \number)""#
    };
}

/// Assembles the lines, in which `symbol!()` has this crate's number.
#[cfg(target_os = "linux")]
macro_rules! for_this_crate {
    ($($line:expr),*; $($operands:tt)*) => {
        std::arch::asm!(
            ".set .Lwarploom_hash, 0",
            ".set .Lwarploom_in_name, 1",
            ".irpc letter, {this_crate}",
            r".ifc \letter,.",
            ".set .Lwarploom_in_name, 0",
            ".elseif .Lwarploom_in_name",
            r".set .Lwarploom_hash, (.Lwarploom_hash * 131 + '\letter') % 999999937",
            ".endif",
            ".endr",
            ".altmacro",
            ".irp number, %.Lwarploom_hash",
            ".noaltmacro",
            concat!(".hidden ", symbol!()),
            $($line,)*
            ".endr",
            this_crate = sym this_crate::<()>,
            $($operands)*
            options(nomem, nostack, preserves_flags),
        )
    };
}

/// Refers to the symbol, for as long as the linker keeps the code that launches the instance `K`.
// Not inlined, as the reference must be in the same object file as the function that it is linked to.
#[inline(never)]
pub fn require_instances<K>() {
    #[cfg(target_os = "linux")]
    // SAFETY: it runs no instruction, and adds a word that nothing reads.
    unsafe {
        for_this_crate!(
            r#".pushsection warploom_required, "ao", %progbits, {this}"#,
            ".balign 4",
            concat!(".long ", symbol!(), " - ."),
            ".popsection";
            this = sym require_instances::<K>,
        );
    }
}

/// Defines the symbol.
#[inline(always)]
pub fn provide_instances() {
    #[cfg(target_os = "linux")]
    // SAFETY: it runs no instruction.
    unsafe {
        for_this_crate!(
            concat!(".ifndef ", symbol!()),
            concat!(".weak ", symbol!()),
            concat!(symbol!(), ":"),
            ".endif";
        );
    }
}
