//! Reads one instruction in Intel's syntax.

/// The names of the low 16 bits of the first eight registers, in the order of their numbers.
const FIRST_REGISTERS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];

/// How the instructions of the extensions after SSE2 begin.
const EXTENSIONS: &str = "v k aes sha gf2 pclmul crc32 mulx adcx adox bzhi pdep pext rorx shlx shrx sarx lzcnt tzcnt \
    popcnt movbe pshufb palignr pblend blend pinsrb pinsrd pinsrq insertps extractps pmovzx pmovsx pmulld ptest pabs \
    pmaddubsw phadd lddqu pcmpeqq pcmpgtq pcmpestr pcmpistr";

pub(crate) struct Instruction {
    pub(crate) mnemonic: String,
    pub(crate) operands: Vec<Operand>,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Operand {
    Register(Register),
    Immediate(i64),
    Memory(Memory),
}

/// The low `bits` of a register. There are as many of each kind as the text names, which `asm!` uses for its operands.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Register {
    pub(crate) number: u32,
    pub(crate) bits: u32,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Memory {
    pub(super) bits: Option<u32>,
    /// Each register with its scale.
    pub(super) terms: Vec<(Register, i64)>,
    pub(super) displacement: i64,
    /// To `rip`.
    pub(super) is_relative: bool,
}

impl Instruction {
    pub(crate) fn read(line: &str) -> Option<Instruction> {
        let line = line.trim().to_ascii_lowercase();
        let (mnemonic, operands) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
        let operands = operands.split(',').map(str::trim).filter(|text| !text.is_empty());
        Some(Instruction { mnemonic: mnemonic.into(), operands: operands.map(Operand::read).collect::<Option<_>>()? })
    }

    /// Whether only some CPUs have the instruction on this line.
    pub(crate) fn needs_feature(line: &str) -> bool {
        EXTENSIONS.split_whitespace().any(|start| line.trim_start().starts_with(start))
    }
}

impl Operand {
    fn read(text: &str) -> Option<Operand> {
        if text.ends_with(']') {
            return Memory::read(text).map(Operand::Memory);
        }
        Register::named(text).map(Operand::Register).or_else(|| number(text).map(Operand::Immediate))
    }

    /// Those that it names, in an address too.
    pub(crate) fn registers(&self) -> impl Iterator<Item = Register> {
        let (own, terms) = match self {
            Operand::Register(register) => (Some(*register), &[][..]),
            Operand::Immediate(_) => (None, &[][..]),
            Operand::Memory(memory) => (None, &memory.terms[..]),
        };
        own.into_iter().chain(terms.iter().map(|&(register, _)| register))
    }

    pub(super) fn bits(&self) -> Option<u32> {
        match self {
            Operand::Register(register) => Some(register.bits),
            Operand::Immediate(_) => None,
            Operand::Memory(memory) => memory.bits,
        }
    }

    pub(super) fn is_vector(&self) -> bool {
        matches!(self, Operand::Register(register) if register.is_vector())
    }
}

impl Register {
    pub(crate) const STACK: Register = Register { number: 4, bits: 64 };

    pub(crate) fn named(name: &str) -> Option<Register> {
        if let Some(number) = name.strip_prefix("xmm") {
            return Some(Register { number: number.parse().ok()?, bits: 128 });
        }
        let with_width = |(number, low): (u32, &str)| {
            let byte = format!("{}l", low.trim_end_matches('x'));
            let widths = [(format!("r{low}"), 64), (format!("e{low}"), 32), (low.into(), 16), (byte, 8)];
            widths.into_iter().find(|(spelled, _)| spelled == name).map(|(_, bits)| Register { number, bits })
        };
        let numbered = || {
            let (rest, widths) = (name.strip_prefix('r')?, [("", 64), ("d", 32), ("w", 16), ("b", 8)]);
            widths
                .into_iter()
                .find_map(|(end, bits)| Some(Register { number: rest.strip_suffix(end)?.parse().ok()?, bits }))
        };
        numbered().or_else(|| (0..).zip(FIRST_REGISTERS).find_map(with_width))
    }

    /// Whether both are parts of one register.
    pub(crate) fn is(self, other: Register) -> bool {
        self.number == other.number && self.is_vector() == other.is_vector()
    }

    pub(crate) fn is_vector(self) -> bool {
        self.bits == 128
    }
}

impl Memory {
    /// As in `dword ptr [rax + 4*rcx - 8]`.
    fn read(text: &str) -> Option<Memory> {
        let (size, sum) = text.strip_suffix(']')?.split_once('[')?;
        let bits = match size.trim().trim_end_matches("ptr").trim_end() {
            "" => None,
            "byte" => Some(8),
            "word" => Some(16),
            "dword" => Some(32),
            "qword" => Some(64),
            "xmmword" => Some(128),
            _ => return None,
        };
        let mut memory = Memory { bits, terms: Vec::new(), displacement: 0, is_relative: false };
        for term in sum.replace(' ', "").replace('-', "+-").split('+').filter(|term| !term.is_empty()) {
            let (left, right) = term.split_once('*').unwrap_or((term, "1"));
            match (Register::named(left), Register::named(right)) {
                _ if term == "rip" => memory.is_relative = true,
                (Some(register), _) => memory.terms.push((register, number(right)?)),
                (_, Some(register)) => memory.terms.push((register, number(left)?)),
                _ => memory.displacement = memory.displacement.wrapping_add(number(left)?.wrapping_mul(number(right)?)),
            }
        }
        Some(memory)
    }
}

fn number(text: &str) -> Option<i64> {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let magnitude = match digits.strip_prefix("0x") {
        Some(hexadecimal) => u64::from_str_radix(hexadecimal, 16).ok()?,
        // The assembler would read it as octal.
        None if digits.len() > 1 && digits.starts_with('0') => return None,
        None => digits.parse().ok()?,
    };
    Some(if digits == text { magnitude } else { magnitude.wrapping_neg() }.cast_signed())
}
