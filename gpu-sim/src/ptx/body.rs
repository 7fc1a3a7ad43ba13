//! The statements of a function.

use super::declaration::{storage, variables};
use super::lexer::{Cursor, Token};
use super::{Instruction, Literal, Operand, Statement};
use crate::Result;

/// `[texture, {x, y}]` is the deepest that operands nest.
const MAX_OPERAND_DEPTH: u32 = 2;

/// Parses from `{` to its `}`, which become the first and the last statement.
pub(super) fn parse<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<Statement<'a>>> {
    cursor.expect_punct(b'{')?;
    let (mut body, mut depth) = (vec![Statement::Open], 1usize);
    while depth > 0 {
        if let Some(note) = cursor.eat_note() {
            body.push(Statement::Note(note));
        } else if cursor.eat_punct(b'{') {
            depth += 1;
            body.push(Statement::Open);
        } else if cursor.eat_punct(b'}') {
            depth -= 1;
            body.push(Statement::Close);
        } else if let Some(word) = cursor.eat_dotted() {
            directive(cursor, word, &mut body)?;
        } else if !cursor.eat_punct(b';') {
            body.extend(label_or_instruction(cursor)?);
        }
    }
    Ok(body)
}

fn directive<'a>(cursor: &mut Cursor<'a>, word: &str, body: &mut Vec<Statement<'a>>) -> Result<()> {
    match word {
        "pragma" => cursor.skip_past(b';')?,
        "loc" => {
            let (file, line) = (cursor.small_integer()?, cursor.small_integer()?);
            cursor.integer()?;
            while cursor.eat_punct(b',') {
                if cursor.name()? == "inlined_at" {
                    (0..3).try_for_each(|_| cursor.integer().map(drop))?;
                } else {
                    cursor.name()?;
                    cursor.offset()?;
                }
            }
            body.push(Statement::Location { file, line });
        }
        _ => {
            let storage = storage(word).ok_or_else(|| cursor.error(format!("unknown directive `.{word}`")))?;
            body.extend(variables(cursor, storage)?.into_iter().map(Statement::Declare));
        }
    }
    Ok(())
}

fn label_or_instruction<'a>(cursor: &mut Cursor<'a>) -> Result<Option<Statement<'a>>> {
    let line = cursor.line();
    let mut guard = None;
    if cursor.eat_punct(b'@') {
        let negated = cursor.eat_punct(b'!');
        guard = Some((cursor.name()?, negated));
    }
    let name = cursor.name()?;
    if guard.is_none() && cursor.eat_punct(b':') {
        return if cursor.eat(Token::Dotted("branchtargets")) {
            Ok(Some(Statement::Targets(name, cursor.list(b';', Cursor::name)?)))
        } else if cursor.eat(Token::Dotted("callprototype")) || cursor.eat(Token::Dotted("calltargets")) {
            // A call is checked against the function that it reaches.
            cursor.skip_past(b';').map(|()| None)
        } else {
            Ok(Some(Statement::Label(name)))
        };
    }
    let modifiers = std::iter::from_fn(|| cursor.eat_dotted()).collect();
    let operands = cursor.list(b';', |cursor| {
        let first = operand(cursor, 0)?;
        Ok(if cursor.eat_punct(b'|') { Operand::Pair(Box::new([first, operand(cursor, 0)?])) } else { first })
    })?;
    Ok(Some(Statement::Instruction(Instruction { line, guard, name, modifiers, operands })))
}

fn operand<'a>(cursor: &mut Cursor<'a>, depth: u32) -> Result<Operand<'a>> {
    if depth > MAX_OPERAND_DEPTH {
        return Err(cursor.error("this operand nests too deeply"));
    }
    let inner = |cursor: &mut Cursor<'a>| operand(cursor, depth + 1);
    Ok(if cursor.eat_punct(b'[') {
        Operand::Address(cursor.list(b']', inner)?)
    } else if cursor.eat_punct(b'{') {
        Operand::Vector(cursor.list(b'}', inner)?)
    } else if cursor.eat_punct(b'(') {
        Operand::List(cursor.list(b')', inner)?)
    } else if cursor.eat_punct(b'!') {
        Operand::Not(cursor.name()?)
    } else if let Token::Name(name) = cursor.peek() {
        cursor.advance();
        match cursor.eat_dotted() {
            Some(component) => Operand::Component(name, component),
            None => Operand::Name(name, cursor.offset()?),
        }
    } else if matches!(cursor.peek(), Token::Number(_) | Token::Punct(b'+' | b'-')) {
        Operand::Literal(match cursor.literal()? {
            Literal::Integer(value) => Literal::Integer(value.wrapping_add(cursor.offset()?)),
            float => float,
        })
    } else {
        return Err(cursor.expected("an operand"));
    })
}
