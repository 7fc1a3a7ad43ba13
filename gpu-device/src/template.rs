//! Builds, at compile time, the PTX of instructions whose spelling depends on generics.

use crate::marker::Operation;

/// Room for a `wgmma` with 128 sums.
const CAPACITY: usize = 1024;

/// An instruction's text and its operands' constraints. All outputs must come before the first input.
pub(crate) struct Template {
    code: Text,
    constraints: Text,
    operands: usize,
}

/// The `&'static Operation` of a [`Template`]. The rest are the arguments of `Operation::since`.
macro_rules! instruction {
    ($template:expr, $flags:expr, $feature:expr, $arch:ident, $ptx_version:expr) => {
        const { &const { &$template }.operation($flags).since($feature, gpu_model::Arch::$arch, $ptx_version) }
    };
}
pub(crate) use instruction;

impl Template {
    pub(crate) const fn new(text: &str) -> Template {
        Template { code: Text::EMPTY, constraints: Text::EMPTY, operands: 0 }.text(text)
    }

    pub(crate) const fn text(mut self, text: &str) -> Template {
        self.code.push(text);
        self
    }

    pub(crate) const fn text_if(self, wanted: bool, text: &str) -> Template {
        if wanted { self.text(text) } else { self }
    }

    pub(crate) const fn number(mut self, number: usize) -> Template {
        self.code.push_number(number);
        self
    }

    /// Adds `count` operands, and writes them with commas between.
    pub(crate) const fn operands(mut self, constraint: &str, count: usize) -> Template {
        let mut written = 0;
        while written < count {
            self.code.push(if written == 0 { "$" } else { ", $" });
            self.code.push_number(self.operands + written);
            written += 1;
        }
        self.implicit_operands(constraint, count)
    }

    pub(crate) const fn operand(self, constraint: &str) -> Template {
        self.operands(constraint, 1)
    }

    /// Adds `count` operands that the text does not mention.
    pub(crate) const fn implicit_operands(mut self, constraint: &str, count: usize) -> Template {
        let end = self.operands + count;
        while self.operands < end {
            self.constraints.push(constraint);
            self.constraints.push(",");
            self.operands += 1;
        }
        self
    }

    /// Adds an input in the register of each output so far.
    pub(crate) const fn tied(mut self) -> Template {
        let mut output = 0;
        while output < self.operands {
            self.constraints.push_number(output);
            self.constraints.push(",");
            output += 1;
        }
        self.operands *= 2;
        self
    }

    pub(crate) const fn operation(&'static self, flags: u32) -> Operation {
        let without_comma = self.constraints.length.saturating_sub(1);
        Operation::new(self.code.start(self.code.length), self.constraints.start(without_comma), flags)
    }
}

struct Text {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl Text {
    const EMPTY: Text = Text { bytes: [0; CAPACITY], length: 0 };

    const fn push(&mut self, text: &str) {
        self.bytes.split_at_mut(self.length).1.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        self.length += text.len();
    }

    const fn push_number(&mut self, number: usize) {
        if number >= 10 {
            self.push_number(number / 10);
        }
        self.bytes[self.length] = b'0' + (number % 10) as u8;
        self.length += 1;
    }

    const fn start(&self, length: usize) -> &str {
        match str::from_utf8(self.bytes.split_at(length).0) {
            Ok(text) => text,
            Err(_) => panic!("a template is ASCII"),
        }
    }
}
