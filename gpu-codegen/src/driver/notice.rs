//! Warnings about the build as a whole, which belong to no line of the user's.
//!
//! A macro can warn only through a lint, which `#![deny(warnings)]` makes an error. These go to cargo as rustc's own
//! do, so it shows each once in a build, however many crates say it.

use crate::invocation::Invocation;

pub(super) fn warn(invocation: &Invocation, text: &str) {
    let rendered = format!("warning: {}\n", text.replace('\n', "\n  "));
    if !invocation.values("--error-format").any(|format| format == "json") {
        return eprintln!("{rendered}");
    }
    let diagnostic = serde_json::json!({
        "$message_type": "diagnostic",
        "message": text,
        "code": null,
        "level": "warning",
        "spans": [],
        "children": [],
        "rendered": rendered + "\n",
    });
    eprintln!("{diagnostic}");
}
