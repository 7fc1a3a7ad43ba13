//! A module's top level: directives, variables and function signatures.

use super::lexer::{Cursor, Token};
use super::{FunctionDecl, Initial, Literal, Source, Storage, Type, Variable, body};
use crate::Result;

/// Keeps sums of sizes far from overflow.
const MAX_VARIABLE_BYTES: u64 = 1 << 36;

pub(crate) fn parse(text: &str) -> Result<Source<'_>> {
    let cursor = &mut Cursor::new(text)?;
    let mut source = Source::default();
    let mut external = false;
    while cursor.peek() != Token::End {
        let directive = cursor.eat_dotted().ok_or_else(|| cursor.expected("a directive"))?;
        match directive {
            "version" => drop(cursor.literal()?),
            "target" => {
                let number = cursor.name()?.trim_matches(|c: char| !c.is_ascii_digit());
                source.sm =
                    number.parse().map_err(|_| cursor.error("the target must be an architecture, such as sm_90"))?;
                while cursor.eat_punct(b',') {
                    cursor.name()?;
                }
            }
            "address_size" => {
                if cursor.integer()? != 64 {
                    return Err(cursor.error("addresses must have 64 bits"));
                }
            }
            "file" => source.files.push(file(cursor)?),
            "alias" => match cursor.list(b';', Cursor::name)?[..] {
                [alias, function] => source.aliases.push((alias, function)),
                _ => return Err(cursor.error("an alias has two names")),
            },
            "section" => cursor.skip_past(b'}')?,
            "pragma" => cursor.skip_past(b';')?,
            "visible" | "weak" | "common" | "extern" => {}
            "entry" | "func" => source.functions.push(function(cursor, directive == "entry")?),
            _ => match storage(directive) {
                Some(storage @ (Storage::Global | Storage::Const | Storage::Shared)) => {
                    let declared = variables(cursor, storage)?;
                    source.variables.extend(declared.into_iter().map(|variable| Variable { external, ..variable }));
                }
                _ => return Err(cursor.error(format!("unknown directive `.{directive}`"))),
            },
        }
        external = directive == "extern";
    }
    Ok(source)
}

pub(super) fn storage(directive: &str) -> Option<Storage> {
    Some(match directive {
        "reg" => Storage::Register,
        "param" => Storage::Param,
        "local" => Storage::Local,
        "shared" => Storage::Shared,
        "global" => Storage::Global,
        "const" => Storage::Const,
        _ => return None,
    })
}

/// `.file 1 "path"`, or `.file 1 "directory" "path"`.
fn file(cursor: &mut Cursor<'_>) -> Result<(u32, String)> {
    let number = cursor.small_integer()?;
    let mut path = None;
    while let Token::Text(text) = cursor.peek() {
        path = Some(unescape(text));
        cursor.advance();
    }
    while cursor.eat_punct(b',') {
        cursor.integer()?;
    }
    Ok((number, path.ok_or_else(|| cursor.expected("a path"))?))
}

/// LLVM writes the bytes of a path that is not ASCII in octal.
fn unescape(text: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), text.as_bytes());
    loop {
        let (byte, length) = match *rest {
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => ((a & 7) << 6 | (b & 7) << 3 | c & 7, 4),
            [b'\\', byte, ..] => (byte, 2),
            [byte, ..] => (byte, 1),
            [] => return String::from_utf8_lossy(&bytes).into_owned(),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

fn function<'a>(cursor: &mut Cursor<'a>, entry: bool) -> Result<FunctionDecl<'a>> {
    let mut function = FunctionDecl { line: cursor.line(), entry, ..FunctionDecl::default() };
    function.results = parameters(cursor)?;
    function.name = cursor.name()?;
    function.params = parameters(cursor)?;
    while let Some(directive) = cursor.eat_dotted() {
        match directive {
            "reqntid" => function.required_block = Some(shape(cursor)?),
            "maxntid" => function.max_block = Some(shape(cursor)?),
            "maxnreg" => function.max_registers = Some(cursor.small_integer()?),
            "minnctapersm" => function.min_blocks = Some(cursor.small_integer()?),
            "maxnctapersm" | "maxclusterrank" => drop(cursor.integer()?),
            "reqnctapercluster" => function.cluster = Some(shape(cursor)?),
            "explicitcluster" | "noreturn" => {}
            "pragma" => cursor.skip_past(b';')?,
            _ => return Err(cursor.error(format!("unknown directive `.{directive}`"))),
        }
    }
    if !cursor.eat_punct(b';') {
        function.body = Some(body::parse(cursor)?);
    }
    Ok(function)
}

fn shape(cursor: &mut Cursor<'_>) -> Result<[u32; 3]> {
    let mut shape = [cursor.small_integer()?, 1, 1];
    for extent in &mut shape[1..] {
        if cursor.eat_punct(b',') {
            *extent = cursor.small_integer()?;
        }
    }
    Ok(shape)
}

fn parameters<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<Variable<'a>>> {
    if !cursor.eat_punct(b'(') {
        return Ok(Vec::new());
    }
    cursor.list(b')', |cursor| {
        if !cursor.eat(Token::Dotted("param")) {
            return Err(cursor.expected("`.param`"));
        }
        let element = element(cursor, Storage::Param)?;
        declarator(cursor, &element)
    })
}

/// What follows a state space, up to and including the `;`.
pub(super) fn variables<'a>(cursor: &mut Cursor<'a>, storage: Storage) -> Result<Vec<Variable<'a>>> {
    let element = element(cursor, storage)?;
    cursor.list(b';', |cursor| declarator(cursor, &element))
}

/// The type and alignment, as a nameless variable.
fn element<'a>(cursor: &mut Cursor<'a>, storage: Storage) -> Result<Variable<'a>> {
    let (mut ty, mut align, mut count, mut pointer) = (None, 1, 1, false);
    while let Some(word) = cursor.eat_dotted() {
        match word {
            // After `.ptr`, the space and the alignment describe what is pointed to.
            "align" if pointer => drop(cursor.integer()?),
            "global" | "shared" | "const" | "local" if pointer => {}
            "ptr" => pointer = true,
            "align" => align = cursor.integer()?,
            "v2" if storage != Storage::Register => count = 2,
            "v4" if storage != Storage::Register => count = 4,
            _ => ty = Some(Type::named(word).ok_or_else(|| cursor.error(format!("`.{word}` is not a known type")))?),
        }
    }
    let ty = ty.ok_or_else(|| cursor.expected("a type"))?;
    if !align.is_power_of_two() || align > MAX_VARIABLE_BYTES {
        return Err(cursor.error(format!("{align} is not a valid alignment")));
    }
    let bytes = u64::from(ty.bytes()) * count;
    let (line, align) = (cursor.line(), align.max(bytes));
    Ok(Variable { line, storage, name: "", external: false, ty, align, bytes, numbered: None, initial: Vec::new() })
}

fn declarator<'a>(cursor: &mut Cursor<'a>, element: &Variable<'a>) -> Result<Variable<'a>> {
    let mut variable = Variable { name: cursor.name()?, ..element.clone() };
    if cursor.eat_punct(b'<') {
        variable.numbered = Some(cursor.small_integer()?);
        cursor.expect_punct(b'>')?;
    }
    let mut open_ended = false;
    while cursor.eat_punct(b'[') {
        if cursor.eat_punct(b']') {
            open_ended = true;
        } else {
            variable.bytes = variable.bytes.saturating_mul(cursor.integer()?);
            cursor.expect_punct(b']')?;
        }
    }
    if cursor.eat_punct(b'=') {
        variable.initial = if cursor.eat_punct(b'{') { cursor.list(b'}', initial)? } else { vec![initial(cursor)?] };
    }
    let initialised = variable.initial.len() as u64 * u64::from(variable.ty.bytes());
    if open_ended {
        variable.bytes = initialised;
    }
    if variable.bytes > MAX_VARIABLE_BYTES {
        return Err(cursor.error(format!("`{}` is too large", variable.name)));
    }
    if initialised > variable.bytes {
        return Err(cursor.error(format!("`{}` has more initial values than elements", variable.name)));
    }
    Ok(variable)
}

/// A number, an address, or one byte of an address: `0xFF00(generic(name)+4)`.
fn initial<'a>(cursor: &mut Cursor<'a>) -> Result<Initial<'a>> {
    if matches!(cursor.peek(), Token::Name(_)) {
        return address(cursor, 0);
    }
    match cursor.literal()? {
        Literal::Integer(mask) if mask != 0 && cursor.eat_punct(b'(') => {
            let byte = address(cursor, mask.trailing_zeros())?;
            cursor.expect_punct(b')')?;
            Ok(byte)
        }
        literal => Ok(Initial::Literal(literal)),
    }
}

fn address<'a>(cursor: &mut Cursor<'a>, shift: u32) -> Result<Initial<'a>> {
    let mut name = cursor.name()?;
    let generic = name == "generic" && cursor.eat_punct(b'(');
    if generic {
        name = cursor.name()?;
        cursor.expect_punct(b')')?;
    }
    Ok(Initial::Address { name, generic, offset: cursor.offset()?, shift })
}
