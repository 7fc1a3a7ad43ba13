//! Checks the manual's list of passes against the table.

use crate::pipeline::table;

#[test]
fn the_manual_lists_every_pass_in_order_and_says_which_are_optional() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/architecture.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with("The passes")).unwrap();
    let rows = section.lines().filter_map(|line| line.strip_prefix("| `")?.split_once('`'));
    let listed = Vec::from_iter(rows.map(|(name, rest)| (name, rest.starts_with(" (optional)"))));
    assert_eq!(listed, Vec::from_iter(table::passes().into_iter().map(|pass| (pass.name, pass.is_optional))));
}
