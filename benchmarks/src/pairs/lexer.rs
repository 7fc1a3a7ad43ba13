//! The number of tokens in each line of a text, by a state machine that is an enum and a `match`.

use crate::harness::{Bench, Count, Outcome, Random, Tolerance, Work, arguments};
use anyhow::Result;
use warploom::prelude::*;

#[derive(Clone, Copy)]
enum State {
    Between,
    Word,
    Number,
    Quoted,
    Escaped,
}

impl State {
    /// The state after `byte`, and whether that starts a token.
    fn after(self, byte: u8) -> (Self, bool) {
        match (self, byte) {
            (Self::Quoted, b'\\') => (Self::Escaped, false),
            (Self::Quoted, b'"') => (Self::Between, false),
            (Self::Quoted | Self::Escaped, _) => (Self::Quoted, false),
            (Self::Word, b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'0'..=b'9') => (Self::Word, false),
            (Self::Number, b'0'..=b'9' | b'.') => (Self::Number, false),
            (_, b'a'..=b'z' | b'A'..=b'Z' | b'_') => (Self::Word, true),
            (_, b'0'..=b'9') => (Self::Number, true),
            (_, b'"') => (Self::Quoted, true),
            (_, b' ' | b'\t') => (Self::Between, false),
            _ => (Self::Between, true),
        }
    }
}

#[kernel(block = 256)]
fn lexer(text: &[u8], starts: &[u32], mut counts: Output<u32>) {
    let i = counts.index();
    let Some(count) = counts.get_mut() else { return };
    let line = &text[starts[i] as usize..starts[i + 1] as usize];
    (_, *count) = line.iter().fold((State::Between, 0), |(state, tokens), &byte| {
        let (state, starts_token) = state.after(byte);
        (state, tokens + u32::from(starts_token))
    });
}

pub(crate) fn run(bench: &Bench) -> Result<Outcome> {
    const ALPHABET: [u8; 64] = *b"abcdefghijklmnopqrstuvwxyzAEZ_0123456789         \t..,;=+(){[@\\\"\"";
    let n = bench.size(270usize, 1 << 22);
    let start = |line: usize| 48 * line as u32 + Random::new(1).word(line) % 24;
    let byte = |at: usize| ALPHABET[Random::new(2).word(at) as usize % ALPHABET.len()];
    let (text, starts, blocks) = (bench.input(48 * n + 24, byte)?, bench.input(n + 1, start)?, [n.div_ceil(256), 1, 1]);
    bench
        .race(format!("{} lines of about 48 bytes", Count(n)), Work::Bytes(56 * n), n)
        .ours(lexer::resources(&bench.arch), |out| {
            Ok(lexer::launch(&bench.stream, Grid::blocks(blocks), &text, &starts, out)?)
        })
        .pair_twin("lexer", blocks, lexer::BLOCK, |out| arguments![&text, &starts, out, n])?
        .run(Tolerance::EXACT, |i| tokens((start(i)..start(i + 1)).map(|at| byte(at as usize))).into())
}

/// Takes a whole token at a time.
fn tokens(line: impl Iterator<Item = u8>) -> u32 {
    let (mut line, mut count) = (line.peekable(), 0);
    while let Some(first) = line.find(|byte| !byte.is_ascii_whitespace()) {
        count += 1;
        if first.is_ascii_digit() {
            while line.next_if(|&byte| byte.is_ascii_digit() || byte == b'.').is_some() {}
        } else if first.is_ascii_alphabetic() || first == b'_' {
            while line.next_if(|&byte| byte.is_ascii_alphanumeric() || byte == b'_').is_some() {}
        } else if first == b'"' {
            while line.find(|byte| b"\\\"".contains(byte)) == Some(b'\\') {
                line.next();
            }
        }
    }
    count
}
