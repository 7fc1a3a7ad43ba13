//! The report as one page, with no script and nothing to fetch.

use super::chart;
use super::kernel::{Kernel, Row};
use super::table::{self, Align};
use gpu_abi::Budget;
use gpu_abi::manifest::Variable;

pub(super) fn render(kernels: &[Kernel]) -> String {
    let sections: String = kernels.iter().enumerate().map(|(index, kernel)| section(index, kernel)).collect();
    format!(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>Kernel resources</title>\n<style>\n{}</style>\n</head>\n<body>\n<h1>Kernel resources</h1>\n\
         {}{sections}</body>\n</html>\n",
        include_str!("page.css"),
        summary(kernels),
    )
}

/// Names hold `<`, `&` and quotes as soon as a kernel is generic, and a path may hold anything.
fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

fn summary(kernels: &[Kernel]) -> String {
    let class = |align| if align == Align::Right { " class=\"number\"" } else { "" };
    let mut html = String::from("<div class=\"wide\"><table>\n<thead><tr>");
    html.extend(table::COLUMNS.map(|(title, align)| format!("<th{}>{title}</th>", class(align))));
    html += "</tr></thead>\n";
    for (index, kernel) in kernels.iter().enumerate() {
        let (count, path) = (kernel.manifest.images.len(), escape(&kernel.path).replace("::", "::<wbr>"));
        let mut heading =
            Some(format!("<th rowspan=\"{count}\" scope=\"rowgroup\"><a href=\"#k{index}\">{path}</a></th>"));
        html += "<tbody>\n";
        for row in kernel.rows() {
            let cells = table::cells(row).into_iter().zip(table::COLUMNS).skip(1);
            let cells: String =
                cells.map(|(cell, (_, align))| format!("<td{}>{}</td>", class(align), escape(&cell))).collect();
            html += &format!("<tr>{}{cells}</tr>\n", heading.take().unwrap_or_default());
        }
        html += "</tbody>\n";
    }
    html + &format!("</table></div>\n<p class=\"quiet\">{}</p>\n", table::LEGEND)
}

fn section(index: usize, kernel: &Kernel) -> String {
    let manifest = &kernel.manifest;
    let mut html = format!(
        "<section id=\"k{index}\">\n<h2>{}</h2>\n<p class=\"quiet\">{} · block of {} · {}</p>\n",
        escape(&kernel.path),
        escape(&manifest.at.to_string()),
        kernel.shape(),
        declared(&manifest.budget),
    );
    let newest = kernel.newest_image().map(|image| image.arch);
    for row in kernel.rows() {
        let (arch, variables) = (row.image.arch, variables(row));
        html += &match row.resources {
            Some(resources) => format!(
                "<details{}>\n<summary>{resources}</summary>\n{}{}{variables}</details>\n",
                if Some(arch) == newest { " open" } else { "" },
                chart::fill(&resources),
                chart::plots(&resources),
            ),
            None => format!("<details>\n<summary>{arch}: built without ptxas</summary>\n{variables}</details>\n"),
        };
    }
    html + "</section>\n"
}

fn declared(budget: &Budget) -> String {
    let keys = [
        ("max_registers", budget.max_registers.map(f64::from)),
        ("max_shared", budget.max_shared.map(f64::from)),
        ("max_spill", budget.max_spill.map(f64::from)),
        ("max_local", budget.max_local.map(f64::from)),
        ("min_blocks_per_sm", budget.min_blocks_per_sm.map(f64::from)),
        ("min_occupancy", budget.min_occupancy),
    ];
    let keys: Vec<_> =
        keys.into_iter().filter_map(|(key, value)| Some(format!("<code>{key} = {}</code>", value?))).collect();
    if keys.is_empty() { "no budget".into() } else { keys.join(", ") }
}

fn variables(Row { image, .. }: Row) -> String {
    let shared = image.shared.variables.iter().map(|variable| ("shared", variable));
    let constants = image.constants.iter().map(|constant| ("constant", &constant.variable));
    let locals = image.locals.iter().map(|variable| ("local", variable));
    let item = |(kind, Variable { name, bytes, at }): (&str, &Variable)| {
        let (name, at) = (escape(name), escape(&at.to_string()));
        format!("<li><code>{name}</code>: {bytes} bytes of {kind} memory <span class=\"quiet\">{at}</span></li>\n")
    };
    let items: String = shared.chain(constants).chain(locals).map(item).collect();
    if items.is_empty() { items } else { format!("<ul>\n{items}</ul>\n") }
}
