//! The input of `ptx!`, which is a subset of `asm!`'s.

use proc_macro2::Span;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Ident, LitStr, Token, ext::IdentExt, parenthesized};

pub(super) struct Input {
    pub(super) lines: Vec<LitStr>,
    pub(super) operands: Vec<Operand>,
    pub(super) pure: Option<Span>,
    pub(super) no_memory: bool,
}

pub(super) struct Operand {
    pub(super) name: Option<Ident>,
    pub(super) direction: Direction,
    pub(super) value: Expr,
}

#[derive(Clone, Copy)]
pub(super) enum Direction {
    In,
    Out,
    InOut,
    Const,
}

impl Direction {
    pub(super) fn reads(self) -> bool {
        !matches!(self, Direction::Out)
    }

    pub(super) fn writes(self) -> bool {
        matches!(self, Direction::Out | Direction::InOut)
    }
}

const OPERANDS: &str = "expected `in(reg)`, `out(reg)`, `inout(reg)`, `const` or `options`";

impl Parse for Input {
    fn parse(tokens: ParseStream) -> syn::Result<Input> {
        let mut input = Input { lines: vec![tokens.parse()?], operands: Vec::new(), pure: None, no_memory: false };
        while !tokens.is_empty() {
            tokens.parse::<Token![,]>()?;
            if tokens.peek(LitStr) && input.operands.is_empty() {
                input.lines.push(tokens.parse()?);
            } else if !tokens.is_empty() {
                input.item(tokens)?;
            }
        }
        Ok(input)
    }
}

impl Input {
    fn item(&mut self, tokens: ParseStream) -> syn::Result<()> {
        let mut name = None;
        if tokens.peek(Ident) && tokens.peek2(Token![=]) {
            let given: Ident = tokens.parse()?;
            if self.operands.iter().any(|earlier| earlier.name.as_ref() == Some(&given)) {
                return Err(Error::new(given.span(), format!("there is already an operand named `{given}`")));
            }
            name = Some(given);
            tokens.parse::<Token![=]>()?;
        }
        let keyword = Ident::parse_any(tokens).map_err(|error| Error::new(error.span(), OPERANDS))?;
        let direction = match keyword.to_string().as_str() {
            "in" => Direction::In,
            "out" => Direction::Out,
            "inout" => Direction::InOut,
            "const" => Direction::Const,
            "options" if name.is_none() => return self.options(tokens),
            _ => return Err(Error::new(keyword.span(), OPERANDS)),
        };
        if !matches!(direction, Direction::Const) && !matches!(&words(tokens)?[..], [class] if class == "reg") {
            return Err(Error::new(keyword.span(), format!("write `{keyword}(reg)`; the type chooses the register")));
        }
        self.operands.push(Operand { name, direction, value: tokens.parse()? });
        Ok(())
    }

    fn options(&mut self, tokens: ParseStream) -> syn::Result<()> {
        for option in words(tokens)? {
            match option.to_string().as_str() {
                "pure" => self.pure = Some(option.span()),
                "nomem" => self.no_memory = true,
                _ => return Err(Error::new(option.span(), "unknown option; there are `pure` and `nomem`")),
            }
        }
        Ok(())
    }
}

/// `(word, word)`
fn words(tokens: ParseStream) -> syn::Result<Vec<Ident>> {
    let inside;
    parenthesized!(inside in tokens);
    Ok(inside.parse_terminated(Ident::parse, Token![,])?.into_iter().collect())
}
