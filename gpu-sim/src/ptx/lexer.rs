//! Tokens, and a cursor over them.

use std::collections::VecDeque;

use super::Literal;
use crate::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'a> {
    Name(&'a str),
    /// A directive or modifier, without its dot.
    Dotted(&'a str),
    Number(Literal),
    /// A string, without its quotes and with its escapes.
    Text(&'a str),
    /// What follows `// sim: ` on a line.
    Note(&'a str),
    Punct(u8),
    End,
}

pub(super) struct Cursor<'a> {
    tokens: Vec<(Token<'a>, u32)>,
    /// Each with the index of the token that follows it. They are kept apart, since a comment may stand anywhere.
    notes: VecDeque<(&'a str, usize)>,
    at: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Result<Self> {
        let (mut tokens, mut notes, mut line, mut rest) = (Vec::new(), VecDeque::new(), 1u32, text);
        while !rest.is_empty() {
            let (token, length) = scan(rest).map_err(|message| Error::Syntax { line, message })?;
            match token {
                Some(Token::Note(note)) => notes.push_back((note, tokens.len())),
                _ => tokens.extend(token.map(|token| (token, line))),
            }
            line = line.saturating_add(rest[..length].bytes().filter(|&byte| byte == b'\n').count() as u32);
            rest = &rest[length..];
        }
        let last_line = tokens.last().map_or(1, |&(_, line)| line);
        tokens.push((Token::End, last_line));
        Ok(Self { tokens, notes, at: 0 })
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.tokens[self.at].0
    }

    pub(super) fn line(&self) -> u32 {
        self.tokens[self.at].1
    }

    pub(super) fn advance(&mut self) {
        self.at = (self.at + 1).min(self.tokens.len() - 1);
    }

    pub(super) fn eat(&mut self, token: Token<'_>) -> bool {
        let found = self.peek() == token;
        if found {
            self.advance();
        }
        found
    }

    /// The first note before the next token that has not been taken.
    pub(super) fn eat_note(&mut self) -> Option<&'a str> {
        self.notes.front().filter(|&&(_, next)| next <= self.at)?;
        self.notes.pop_front().map(|(note, _)| note)
    }

    pub(super) fn eat_punct(&mut self, punct: u8) -> bool {
        self.eat(Token::Punct(punct))
    }

    pub(super) fn expect_punct(&mut self, punct: u8) -> Result<()> {
        if self.eat_punct(punct) { Ok(()) } else { Err(self.expected(&format!("`{}`", char::from(punct)))) }
    }

    pub(super) fn name(&mut self) -> Result<&'a str> {
        let Token::Name(name) = self.peek() else { return Err(self.expected("a name")) };
        self.advance();
        Ok(name)
    }

    pub(super) fn eat_dotted(&mut self) -> Option<&'a str> {
        let Token::Dotted(word) = self.peek() else { return None };
        self.advance();
        Some(word)
    }

    /// A number, with any signs before it.
    pub(super) fn literal(&mut self) -> Result<Literal> {
        let mut negative = false;
        while let Token::Punct(sign @ (b'+' | b'-')) = self.peek() {
            negative ^= sign == b'-';
            self.advance();
        }
        let Token::Number(literal) = self.peek() else { return Err(self.expected("a number")) };
        self.advance();
        Ok(match literal {
            _ if !negative => literal,
            Literal::Integer(value) => Literal::Integer(value.wrapping_neg()),
            Literal::F32(bits) => Literal::F32(bits ^ (1 << 31)),
            Literal::F64(bits) => Literal::F64(bits ^ (1 << 63)),
        })
    }

    pub(super) fn integer(&mut self) -> Result<u64> {
        match self.literal()? {
            Literal::Integer(value) => Ok(value),
            _ => Err(self.error("expected an integer, found a float")),
        }
    }

    pub(super) fn small_integer(&mut self) -> Result<u32> {
        u32::try_from(self.integer()?).map_err(|_| self.error("this number must fit in 32 bits"))
    }

    /// The sum of any `+ n` and `- n` that follow.
    pub(super) fn offset(&mut self) -> Result<u64> {
        let mut sum = 0u64;
        while matches!(self.peek(), Token::Punct(b'+' | b'-')) {
            sum = sum.wrapping_add(self.integer()?);
        }
        Ok(sum)
    }

    /// Items between commas, up to and including `close`.
    pub(super) fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat_punct(close) {
            if !items.is_empty() && !self.eat_punct(b',') {
                return Err(self.expected(&format!("`,` or `{}`", char::from(close))));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    pub(super) fn skip_past(&mut self, punct: u8) -> Result<()> {
        while !matches!(self.peek(), Token::End) && self.peek() != Token::Punct(punct) {
            self.advance();
        }
        self.expect_punct(punct)
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::Syntax { line: self.line(), message: message.into() }
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        let found = match self.peek() {
            Token::Name(name) => format!("`{name}`"),
            Token::Dotted(word) => format!("`.{word}`"),
            Token::Number(_) => "a number".into(),
            Token::Text(_) | Token::Note(_) => "a string".into(),
            Token::Punct(punct) => format!("`{}`", char::from(punct)),
            Token::End => "the end".into(),
        };
        self.error(format!("expected {what}, found {found}"))
    }
}

/// The token at the start of `text`, or none for space and comments, and its length.
fn scan(text: &str) -> Result<(Option<Token<'_>>, usize), String> {
    let bytes = text.as_bytes();
    let word_end = |from: usize| {
        from + bytes[from..].iter().take_while(|&&b| b.is_ascii_alphanumeric() || b == b'_' || b == b'$').count()
    };
    Ok(match bytes {
        [b'/', b'/', ..] => {
            let comment = text.lines().next().unwrap_or(text);
            (comment.strip_prefix("// sim: ").map(Token::Note), comment.len())
        }
        [b'/', b'*', ..] => (None, text[2..].find("*/").ok_or("this comment never ends")? + 4),
        [b' ' | b'\t' | b'\r' | b'\n' | 0, ..] => (None, 1),
        [b'"', ..] => {
            let mut end = 1;
            while *bytes.get(end).ok_or("this string never ends")? != b'"' {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            (Some(Token::Text(&text[1..end])), end + 1)
        }
        [b'.', ..] => {
            let mut end = word_end(1);
            while bytes[end..].starts_with(b"::") {
                end = word_end(end + 2);
            }
            (Some(Token::Dotted(&text[1..end])), end)
        }
        [b'0'..=b'9', ..] => {
            let mut end = word_end(0);
            if bytes.get(end) == Some(&b'.') {
                end = word_end(end + 1);
            }
            let decimal = !matches!(bytes.get(1), Some(b'x' | b'X' | b'f' | b'F' | b'd' | b'D'));
            if decimal && matches!(bytes[end - 1..], [b'e' | b'E', b'+' | b'-', ..]) {
                end = word_end(end + 1);
            }
            let word = &text[..end];
            (Some(Token::Number(number(word).ok_or_else(|| format!("`{word}` is not a number"))?)), end)
        }
        [b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'$' | b'%', ..] => {
            let end = word_end(1);
            (Some(Token::Name(&text[..end])), end)
        }
        [punct, ..] if punct.is_ascii_punctuation() => (Some(Token::Punct(*punct)), 1),
        _ => return Err(format!("unexpected character {:?}", text.chars().next().unwrap_or_default())),
    })
}

fn number(word: &str) -> Option<Literal> {
    let integer = |digits: &str, radix| u64::from_str_radix(digits.trim_end_matches('U'), radix).ok();
    Some(match word.as_bytes() {
        [b'0', b'f' | b'F', ..] if word.len() == 10 => Literal::F32(u32::from_str_radix(&word[2..], 16).ok()?),
        [b'0', b'd' | b'D', ..] if word.len() == 18 => Literal::F64(integer(&word[2..], 16)?),
        [b'0', b'x' | b'X', ..] => Literal::Integer(integer(&word[2..], 16)?),
        [b'0', b'b' | b'B', ..] => Literal::Integer(integer(&word[2..], 2)?),
        _ if word.contains(['.', 'e', 'E']) => Literal::F64(word.parse::<f64>().ok()?.to_bits()),
        [b'0', ..] => Literal::Integer(integer(word, 8)?),
        _ => Literal::Integer(integer(word, 10)?),
    })
}
