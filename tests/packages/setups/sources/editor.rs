//! Saves a file at a chosen point of the host pass.

use proc_macro::TokenStream;
use std::{env, fs, thread, time::Duration};

/// `save!(moment)` renames `draft` to the file that `SAVE_moment` names.
#[proc_macro]
pub fn save(moment: TokenStream) -> TokenStream {
    if let (Ok(file), Err(_)) = (env::var(format!("SAVE_{moment}")), env::var("WARPLOOM_DEVICE_PASS")) {
        // The start of a process is known only to a tick.
        thread::sleep(Duration::from_millis(20));
        fs::rename("draft", file).unwrap();
    }
    TokenStream::new()
}

/// Writes `src/written.rs` anew in each pass, and includes it.
#[proc_macro]
pub fn write_and_include(_: TokenStream) -> TokenStream {
    thread::sleep(Duration::from_millis(20));
    fs::write("src/written.rs", "pub type Written = u8;").unwrap();
    r#"include!("written.rs");"#.parse().unwrap()
}
