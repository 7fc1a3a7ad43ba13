//! Warploom's attribute macros.
