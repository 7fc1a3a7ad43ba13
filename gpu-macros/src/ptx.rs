//! `ptx!`
//!
//! It becomes a generic function around one operation, so that rustc's inference picks each register's class.

mod parse;
mod template;

use gpu_abi::descriptor::Operation;
use parse::{Direction, Input};
use proc_macro2::{Literal, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

/// Threads can wait in these in a way that another thread's `exit` does not release.
const WAITS: [&str; 3] = ["mbarrier", "wgmma", "barrier.cluster"];

pub(crate) fn expand(input: TokenStream) -> syn::Result<TokenStream> {
    let input: Input = syn::parse2(input)?;
    let operands = || input.operands.iter().enumerate();
    let written: Vec<usize> = operands().filter(|(_, each)| each.direction.writes()).map(|(index, _)| index).collect();
    let read: Vec<usize> = operands().filter(|(_, each)| each.direction.reads()).map(|(index, _)| index).collect();
    if let Some(pure) = input.pure.filter(|_| written.is_empty()) {
        return Err(syn::Error::new(pure, "`pure` PTX with no output would be dropped"));
    }
    // LLVM numbers the outputs first.
    let number = |index| written.iter().chain(&read).position(|&other| other == index).unwrap_or_default();
    let code = template::translate(&input, number)?;

    let private = quote!(::warploom::__private);
    let ty = |index: usize| format_ident!("T{index}", span = Span::mixed_site());
    let name = |index: usize| format_ident!("operand{index}", span = Span::mixed_site());
    let class = |index| {
        let ty = ty(index);
        quote!(<#ty as #private::Operand>::CLASS)
    };
    let outputs = written.iter().map(|&index| class(index)).map(|class| quote!(b'=', #class));
    let inputs = read.iter().map(|&index| match input.operands[index].direction {
        Direction::Const => quote!(b'n'),
        Direction::InOut => {
            let digits: Vec<_> = number(index).to_string().bytes().map(Literal::byte_character).collect();
            quote!(#(#digits),*)
        }
        _ => class(index),
    });
    let constraints = outputs.chain(inputs).reduce(|list, next| quote!(#list, b',', #next));
    let arguments = read.iter().map(|&index| match &input.operands[index] {
        parse::Operand { direction: Direction::Const, value, .. } => {
            quote_spanned!(value.span()=> const { ::warploom::__private::immediate(#value) })
        }
        parse::Operand { value, .. } => quote!(#value),
    });

    let (flags, converge) = (flags(&input, &code), input.pure.is_none().then(|| quote!(#private::converge();)));
    let types = (0..input.operands.len()).map(ty);
    let [read_names, written_names] = [&read, &written].map(|list| Vec::from_iter(list.iter().copied().map(name)));
    let [read_types, written_types] = [&read, &written].map(|list| Vec::from_iter(list.iter().copied().map(ty)));
    let (function, places) = (format_ident!("ptx", span = Span::mixed_site()), written.iter());
    let places = places.map(|&index| &input.operands[index].value);
    Ok(quote!({
        let (#(#written_names,)*) = {
            #[inline(always)]
            #[allow(clippy::too_many_arguments, clippy::type_complexity, clippy::unused_unit)]
            unsafe fn #function<#(#types: #private::Operand),*>(#(#read_names: #read_types),*) -> (#(#written_types,)*) {
                let what = const { &#private::operation(#code, const { &[#constraints] }, #flags) };
                #converge
                let [#(#written_names),*] =
                    unsafe { #private::operate(what, [#(#private::Operand::to_word(#read_names)),*]) };
                (#(#private::Operand::from_word(#written_names),)*)
            }
            #function
        }(#(#arguments),*);
        #(#places = #written_names;)*
    }))
}

fn flags(input: &Input, code: &str) -> u32 {
    if input.pure.is_some() {
        return Operation::PURE;
    }
    let memory = if input.no_memory { Operation::NO_MEMORY } else { 0 };
    let trap = if WAITS.iter().any(|word| code.contains(word)) { Operation::NEEDS_TRAP } else { 0 };
    Operation::CONVERGENT | memory | trap
}
