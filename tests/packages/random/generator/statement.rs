//! Statements: variables, assignments, stores, branches, loops and panics.

use crate::types::{Type, U32, USIZE};
use crate::{Theme, Variable, Writer, references};

/// In a function that holds nothing else.
const CHAINS: u32 = 10;

#[derive(Clone, Copy)]
enum Kind {
    Declare,
    Assign,
    Store,
    Branch,
    Match,
    Loop,
    Leave,
    Check,
    Rearrange,
    Traverse,
    Search,
}

#[rustfmt::skip]
const STORE: &[(u32, &str)] = &[
    (8, "out[$O].set($U);"), (4, "tile[$P].set($U);"), (3, "out[$O].set(words[$X]);"), (1, "tile[$P].set(words[$X]);"),
    (2, "out[$O].set(table[$X].get().wrapping_add(words[$X]));"), (1, "if let Some(w) = out.get($O) { w.set($U) }"),
    (1, "for w in out.iter().skip(g).step_by(THREADS) { w.set(w.get() ^ $U) }"),
];

/// What a counter runs over. Each ends after a few dozen steps at most.
#[rustfmt::skip]
const RANGE: &[(u32, &str)] = &[
    (6, "0..$Kusize"), (5, "0..n"), (1, "0..=n"), (1, "(0..n).rev()"), (1, "(1..$Kusize).rev()"), (2, "0..t % 5"),
    (1, "0..$I as usize % 7"), (2, "(t..n * 20).step_by(32)"), (1, "(g..words.len()).step_by(THREADS)"),
    (1, "(0..9usize).step_by(n + 1)"), (1, "t..t + n"),
];

#[rustfmt::skip]
const ELEMENTS: &[(u32, &str)] = &[
    (3, "$S.iter().copied().take(6)"), (1, "$S.iter().rev().copied().take(n)"),
    (1, "$S.chunks_exact(3).take(4).map(|w| w[0] ^ w[2])"), (1, "$S.windows(2).take(n).map(|w| w[1] & !w[0])"),
    (1, "$S.iter().zip(bytes).take(5).map(|(&w, &b)| w | b as u32)"),
];

#[rustfmt::skip]
const CHECK: &[(u32, &str)] = &[
    (2, "assert!($B || $B || t != 7, \"no good\");"), (2, "assert_ne!($U % 61, $K);"),
    (1, "assert_eq!($X / 200, 0);"), (2, "if $U % 53 == $K { panic!(\"{} and {}\", $I as i64, $X) }"),
    (1, "if $X == 70 { unreachable!() }"),
];

impl Writer {
    /// It returns a digest of every variable, so that none is dead.
    pub(crate) fn body(&mut self) {
        self.line("let mut trace = 1u64;");
        if let Theme::Shapes(subject) = self.theme {
            return self.shapes(subject);
        }
        if self.theme == Theme::Chains {
            for row in 0..CHAINS {
                let chain = self.chain(row);
                self.line(&chain);
            }
            return self.line("trace");
        }
        if self.theme == Theme::References {
            self.declare_memories();
        }
        self.declare();
        for _ in 0..self.rng.u32(2..5) {
            self.statement();
        }
        let digest = self.digest();
        self.line(&digest);
    }

    fn digest(&self) -> String {
        self.variables.iter().fold("trace".into(), |digest, variable| format!("{}.digest({digest})", variable.name))
    }

    fn statement(&mut self) {
        let (nests, nested) = (u32::from(self.indent < 3), u32::from(self.indent > 1));
        let (accesses_memory, references) = (self.theme == Theme::Accesses, u32::from(self.theme == Theme::References));
        let kind = self.weighted(&[
            (8 - 6 * nested, Kind::Declare),
            (4 + 6 * nested, Kind::Assign),
            (if accesses_memory { 10 } else { 1 }, Kind::Store),
            (2 * nests, Kind::Branch),
            (nests, Kind::Match),
            (if accesses_memory { 6 } else { 3 } * nests, Kind::Loop),
            (2 * nested, Kind::Leave),
            (1, Kind::Check),
            (1, Kind::Rearrange),
            (6 * references, Kind::Traverse),
            (6 * references, Kind::Search),
        ]);
        let line = match kind {
            Kind::Declare => return self.declare(),
            Kind::Branch => return self.branch(),
            Kind::Match => return self.choose(),
            Kind::Loop => return self.repeat(),
            Kind::Assign => self.assignment(),
            Kind::Store => self.one_of(STORE, &U32, 1),
            Kind::Check => self.one_of(CHECK, &U32, 0),
            Kind::Rearrange => self.rearrangement(),
            Kind::Traverse => self.one_of(references::STATEMENT, &U32, 2),
            Kind::Search => self.search(),
            Kind::Leave => {
                let ways = [format!("return {}", self.digest()), "break".into(), "continue".into()];
                let way = self.pick(&ways[..if self.counters.is_empty() { 1 } else { 3 }]);
                format!("if {} {{ {way} }}", self.expression(&Type::Bool, 1))
            }
        };
        self.line(&line);
    }

    fn declare(&mut self) {
        let is_aggregate = self.one_in(if self.theme == Theme::Accesses { 8 } else { 3 });
        let ty = if is_aggregate { self.aggregate_type(true) } else { self.simple_type() };
        let (value, name) = (self.expression(&ty, if is_aggregate { 1 } else { 2 }), self.name('v'));
        self.line(&format!("let mut {name}: {ty} = {value};"));
        self.variables.push(Variable { name, ty, is_mutable: true });
    }

    fn assignment(&mut self) -> String {
        let mutable: Vec<_> = self.variables.iter().filter(|variable| variable.is_mutable).cloned().collect();
        let Variable { name: mut place, mut ty, .. } = self.pick(&mutable);
        loop {
            let side = self.rng.u32(..2) as usize;
            (place, ty) = match ty {
                Type::Array(element, length) => (format!("{place}[{}]", self.array_index(length)), *element),
                Type::Tuple(parts) | Type::Record(parts) => (format!("{place}.{side}"), parts[side].clone()),
                _ => break,
            };
        }
        // Mostly the old value still counts.
        let value = self.expression(&ty, if ty.is_scalar() || ty.is_reference() { 2 } else { 1 });
        match ty {
            Type::Int(_) if self.rng.bool() => format!("{place} = {place}.wrapping_mul(3).wrapping_add({value});"),
            Type::Int(_) | Type::Bool => format!("{place} ^= {value};"),
            Type::Float(_) => format!("{place} {}= {value};", self.pick(&['+', '-', '*'])),
            _ => format!("{place} = {value};"),
        }
    }

    fn rearrangement(&mut self) -> String {
        let array = self.variables.iter().rev().find_map(|variable| match variable.ty {
            Type::Array(_, length) if variable.is_mutable => Some((variable.name.clone(), length)),
            _ => None,
        });
        let Some((name, length)) = array else { return self.assignment() };
        let [first, second] = [self.array_index(length), self.array_index(length)];
        match self.rng.u32(..4) {
            0 => format!("{name}.swap({first}, {second});"),
            1 => format!("{name}[{first}..].reverse();"),
            2 => format!("{name}.copy_within({first}.., 0);"),
            _ => format!("{{ let old = {name}; {name}[..{first}].copy_from_slice(&old[{length} - ({first})..]) }}"),
        }
    }

    fn branch(&mut self) {
        let condition = self.expression(&Type::Bool, 1);
        self.block(&format!("if {condition} {{"), Vec::new());
        if self.rng.bool() {
            self.block("} else {", Vec::new());
        }
        self.line("}");
    }

    fn choose(&mut self) {
        let parts = [self.simple_type(), self.simple_type()];
        let value = self.expression(&Type::Choice(parts.clone().into()), 1);
        let [one, two] = parts.map(|ty| Variable { name: self.name('p'), ty, is_mutable: false });
        self.block(&format!("match {value} {{ One({}) => {{", one.name), vec![one]);
        self.block(&format!("}} Two(_, {}) => {{", two.name), vec![two]);
        self.line("} Neither => {} }");
    }

    fn repeat(&mut self) {
        let counter = self.name('i');
        let mut bound = vec![Variable { name: counter.clone(), ty: USIZE, is_mutable: false }];
        let mut end = "}";
        let head = match self.rng.u32(..12) {
            0 => {
                let (name, elements) = (self.name('w'), self.one_of(ELEMENTS, &U32, 0));
                bound.push(Variable { name: name.clone(), ty: U32, is_mutable: false });
                format!("for ({counter}, {name}) in {elements}.enumerate() {{")
            }
            1 => {
                let condition = self.fill("$K && ($B || $B)", &U32, 0);
                format!("let mut {counter} = 0usize; while {counter} < {condition} {{ {counter} += 1;")
            }
            2..8 if self.theme == Theme::References => {
                let (name, elements) = (self.name('r'), self.fill("$A", &U32, 1));
                bound.push(Variable { name: name.clone(), ty: Type::OptionalWord, is_mutable: false });
                format!("for ({counter}, {name}) in {elements}.map(Some).enumerate() {{")
            }
            2..6 => {
                end = "} trace = at.digest(trace);";
                self.loop_near_edge(&counter)
            }
            _ => format!("for {counter} in {} {{", self.one_of(RANGE, &USIZE, 0)),
        };
        self.counters.push(counter);
        self.block(&head, bound);
        self.counters.pop();
        self.line(end);
    }

    /// Writes `head` and the statements that follow it, in whose scope `bound` are.
    fn block(&mut self, head: &str, bound: Vec<Variable>) {
        let outer = self.variables.len();
        self.line(head);
        self.variables.extend(bound);
        self.indent += 1;
        for _ in 0..self.rng.u32(1..3) {
            self.statement();
        }
        self.indent -= 1;
        self.variables.truncate(outer);
    }
}
