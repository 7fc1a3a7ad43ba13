//! Reads what `ptxas --verbose` prints for a module with one entry.

/// Everything that ptxas said.
pub(super) struct Log(Vec<Remark>);

/// One line, such as `ptxas kernel.ptx, line 32; error   : Unknown modifier`.
pub(super) struct Remark {
    severity: Severity,
    pub(super) line: Option<usize>,
    pub(super) text: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Severity {
    Info,
    Warning,
    Error,
}

/// The entry's resource usage, callees included.
#[derive(Debug, PartialEq)]
pub(super) struct Usage {
    pub(super) registers: u32,
    pub(super) spill: u32,
    pub(super) local: u32,
    pub(super) shared: u32,
}

impl Log {
    pub(super) fn parse(text: &str) -> Log {
        Log(text.lines().map(Remark::parse).collect())
    }

    pub(super) fn usage(&self) -> Option<Usage> {
        let total = |unit| self.numbers_before(unit).fold(0, u32::saturating_add);
        Some(Usage {
            registers: self.numbers_before("registers").next()?,
            spill: total("bytes spill stores"),
            // Recursion leaves no cumulative size. One frame of each function is then a lower bound.
            local: self
                .numbers_before("bytes cumulative stack size")
                .next()
                .unwrap_or_else(|| total("bytes stack frame")),
            shared: total("bytes smem"),
        })
    }

    /// Every number that is followed by `unit`.
    fn numbers_before(&self, unit: &'static str) -> impl Iterator<Item = u32> {
        let parts =
            self.0.iter().filter(|remark| remark.severity == Severity::Info).flat_map(|info| info.text.split(','));
        parts.filter_map(move |part| part.trim().strip_suffix(unit)?.split_whitespace().next_back()?.parse().ok())
    }

    pub(super) fn first_error(&self) -> Option<&Remark> {
        self.0.iter().find(|remark| remark.severity == Severity::Error)
    }

    /// The warnings for the user, without the symbol of `entry`.
    pub(super) fn warnings(&self, entry: &str) -> Vec<String> {
        // The budget checks report these themselves.
        const EXPECTED: &[&str] = &["adjusting per thread register count", "cannot be statically determined"];
        let mut warnings = Vec::new();
        for Remark { severity, text, .. } in &self.0 {
            let text = match text.split_once("Potential Performance Loss: ") {
                Some((_, loss)) => loss,
                None if *severity == Severity::Warning && !EXPECTED.iter().any(|known| text.contains(known)) => text,
                None => continue,
            };
            let text = text.split(" in the function '").next().unwrap_or(text).replace(entry, "the kernel");
            if !warnings.contains(&text) {
                warnings.push(text);
            }
        }
        warnings
    }
}

impl Remark {
    fn parse(line: &str) -> Remark {
        let Some((head, text)) = line.strip_prefix("ptxas").and_then(|rest| rest.split_once(": ")) else {
            return Remark { severity: Severity::Info, line: None, text: line.trim().into() };
        };
        let severity = match head.split_whitespace().next_back() {
            Some("error" | "fatal") => Severity::Error,
            Some("warning") => Severity::Warning,
            _ => Severity::Info,
        };
        let line = head.split_once(", line ").and_then(|(_, rest)| rest.split(';').next()?.parse().ok());
        Remark { severity, line, text: text.trim().into() }
    }

    /// Whether this error says that ptxas is the wrong version or cannot work, rather than that the PTX is wrong.
    pub(super) fn blames_ptxas(&self) -> bool {
        const SYMPTOMS: &[&str] =
            &["for option 'gpu-name'", "Unsupported .version", "could not be opened", "Memory allocation failure"];
        SYMPTOMS.iter().any(|symptom| self.text.contains(symptom))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn callees_count() {
        let log = Log::parse(
            "ptxas info    : Function properties for k
    8 bytes stack frame, 4 bytes spill stores, 12 bytes spill loads
ptxas info    : Used 40 registers, used 1 barriers, 400 bytes cumulative stack size, 3 bytes smem, 372 bytes cmem[0]
ptxas info    : Function properties for callee
    232 bytes stack frame, 56 bytes spill stores, 56 bytes spill loads",
        );
        assert_eq!(log.usage(), Some(Usage { registers: 40, spill: 60, local: 400, shared: 3 }));
    }

    #[test]
    fn losses_are_warnings_without_symbols() {
        let log = Log::parse(
            "ptxas warning : For entry k_1f adjusting per thread register count of 16 to lower bound of 24
ptxas info    : (C7510) Potential Performance Loss: wgmma is serialized in the function 'k_1f'
ptxas warning : Value of x for entry k_1f is out of range",
        );
        assert_eq!(log.warnings("k_1f"), ["wgmma is serialized", "Value of x for entry the kernel is out of range"]);
    }

    #[test]
    fn errors_have_a_line_and_a_culprit() {
        let log = Log::parse("ptxas kernel.ptx, line 40; fatal   : Parsing error near ';': syntax error");
        let error = log.first_error().unwrap();
        assert_eq!((error.line, &*error.text), (Some(40), "Parsing error near ';': syntax error"));
        assert!(!error.blames_ptxas());
        let log = Log::parse("ptxas fatal   : Value 'sm_70' is not defined for option 'gpu-name'");
        assert!(log.first_error().unwrap().blames_ptxas());
    }
}
