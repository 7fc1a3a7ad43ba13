//! From a template in Rust's format syntax to one in LLVM's.

use super::parse::Input;
use syn::Error;

/// `number` gives LLVM's number for the operand at an index.
pub(super) fn translate(input: &Input, number: impl Fn(usize) -> usize) -> syn::Result<String> {
    let (mut code, mut unnamed, mut used) = (String::new(), 0.., vec![false; input.operands.len()]);
    for line in &input.lines {
        let (text, fail) = (line.value(), |message: String| Error::new(line.span(), message));
        let mut rest = text.as_str();
        while let Some(special) = rest.find(['{', '}', '$']) {
            code += &rest[..special];
            rest = &rest[special..];
            let (replacement, length) = match rest.as_bytes() {
                [b'$', ..] => ("$$".into(), 1),
                [b'{', b'{', ..] | [b'}', b'}', ..] => (rest[..1].into(), 2),
                _ => {
                    let Some((key, _)) = rest.strip_prefix('{').and_then(|inside| inside.split_once('}')) else {
                        return Err(fail("unmatched brace; write PTX's own braces as `{{` and `}}`".into()));
                    };
                    let named = || input.operands.iter().position(|each| each.name.as_ref().is_some_and(|n| n == key));
                    let index = if key.is_empty() { unnamed.next() } else { key.parse().ok().or_else(named) };
                    let Some(index) = index.filter(|&index| index < used.len()) else {
                        return Err(fail(format!("there is no operand for `{{{key}}}`")));
                    };
                    used[index] = true;
                    (format!("${{{}}}", number(index)), key.len() + 2)
                }
            };
            code += &replacement;
            rest = &rest[length..];
        }
        code += rest;
        code += "\n\t";
    }
    match input.operands.iter().zip(used).find(|(_, used)| !used) {
        Some((operand, _)) => Err(Error::new_spanned(&operand.value, "the PTX never names this operand")),
        None => Ok(code.trim_end().into()),
    }
}
