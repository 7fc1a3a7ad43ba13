//! PTX text to a syntax tree. Names are resolved and instructions understood later, in `decode`.

mod body;
mod declaration;
mod lexer;
mod types;

pub(crate) use declaration::parse;
pub(crate) use types::Type;

/// A whole module.
#[derive(Debug, Default)]
pub(crate) struct Source<'a> {
    /// The number in `.target sm_90a`.
    pub sm: u32,
    pub variables: Vec<Variable<'a>>,
    pub functions: Vec<FunctionDecl<'a>>,
    /// A second name, and the function that it stands for.
    pub aliases: Vec<(&'a str, &'a str)>,
    pub files: Vec<(u32, String)>,
}

/// Where a variable is declared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    Register,
    Param,
    Local,
    Shared,
    Global,
    Const,
}

#[derive(Clone, Debug)]
pub(crate) struct Variable<'a> {
    pub line: u32,
    pub storage: Storage,
    pub name: &'a str,
    pub external: bool,
    pub ty: Type,
    pub align: u64,
    pub bytes: u64,
    /// The `n` of `%r<n>`.
    pub numbered: Option<u32>,
    pub initial: Vec<Initial<'a>>,
}

/// One element of a variable's initialiser.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Initial<'a> {
    Literal(Literal),
    /// A symbol's address, shifted right by `shift` bits.
    Address {
        name: &'a str,
        generic: bool,
        offset: u64,
        shift: u32,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Literal {
    Integer(u64),
    F32(u32),
    F64(u64),
}

#[derive(Debug, Default)]
pub(crate) struct FunctionDecl<'a> {
    pub line: u32,
    pub name: &'a str,
    pub entry: bool,
    pub params: Vec<Variable<'a>>,
    pub results: Vec<Variable<'a>>,
    /// `.reqntid`.
    pub required_block: Option<[u32; 3]>,
    /// `.maxntid`.
    pub max_block: Option<[u32; 3]>,
    /// `.maxnreg`.
    pub max_registers: Option<u32>,
    /// `.minnctapersm`.
    pub min_blocks: Option<u32>,
    /// `.reqnctapercluster`.
    pub cluster: Option<[u32; 3]>,
    /// `None` for a declaration.
    pub body: Option<Vec<Statement<'a>>>,
}

#[derive(Debug)]
pub(crate) enum Statement<'a> {
    Open,
    Close,
    Declare(Variable<'a>),
    Label(&'a str),
    /// A named list of labels, for `brx.idx`.
    Targets(&'a str, Vec<&'a str>),
    Location {
        file: u32,
        line: u32,
    },
    /// A comment that says what PTX cannot about the next fence or barrier.
    Note(&'a str),
    Instruction(Instruction<'a>),
}

#[derive(Debug)]
pub(crate) struct Instruction<'a> {
    pub line: u32,
    /// The predicate's name, and whether it is negated.
    pub guard: Option<(&'a str, bool)>,
    pub name: &'a str,
    pub modifiers: Vec<&'a str>,
    pub operands: Vec<Operand<'a>>,
}

#[derive(Debug)]
pub(crate) enum Operand<'a> {
    /// A register, a symbol or a label, plus a constant.
    Name(&'a str, u64),
    /// `%tid.x`.
    Component(&'a str, &'a str),
    /// `!p`.
    Not(&'a str),
    /// `d|p`.
    Pair(Box<[Operand<'a>; 2]>),
    Literal(Literal),
    /// `[a]`, or `[texture, {x, y}]`.
    Address(Vec<Operand<'a>>),
    /// `{a, b}`.
    Vector(Vec<Operand<'a>>),
    /// `(a, b)`.
    List(Vec<Operand<'a>>),
}

impl Instruction<'_> {
    /// The name with its modifiers, as written.
    pub(crate) fn spelling(&self) -> String {
        self.modifiers.iter().fold(self.name.to_owned(), |text, modifier| text + "." + modifier)
    }
}

impl Literal {
    /// The bits that this literal has as an operand of type `ty`.
    pub(crate) fn bits(self, ty: Type) -> u64 {
        match (self, ty) {
            (Self::Integer(value), Type::F32) => u64::from((value as i64 as f32).to_bits()),
            (Self::Integer(value), Type::F64) => (value as i64 as f64).to_bits(),
            (Self::F32(bits), Type::F64) => f64::from(f32::from_bits(bits)).to_bits(),
            (Self::F64(bits), Type::F32) => u64::from((f64::from_bits(bits) as f32).to_bits()),
            (Self::F32(bits), _) => u64::from(bits),
            (Self::Integer(bits) | Self::F64(bits), _) => bits,
        }
    }
}
