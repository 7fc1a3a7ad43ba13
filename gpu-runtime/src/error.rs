//! What can go wrong on the host, and what comes back from a kernel.

use std::fmt;

use gpu_sim::Fault;

/// The result of anything that touches a device.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. The device still works afterwards, unless the message says otherwise.
///
/// `Debug` prints the same text as `Display`, so that `?` in `main` and `unwrap` read well.
#[derive(Clone)]
pub struct Error(Box<Details>);

#[derive(Clone)]
struct Details {
    kind: ErrorKind,
    message: String,
    fault: Option<Fault>,
    panic: Option<KernelPanic>,
}

/// Where and why a kernel panicked, from [`Error::panic`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelPanic {
    /// The kernel's name.
    pub kernel: String,
    /// The source file, as rustc prints its path.
    pub file: String,
    /// The line in it, counted from 1.
    pub line: u32,
    /// The block's index along x, y and z.
    pub block: [u32; 3],
    /// The thread's index in that block. If several threads panicked, this is the first to report.
    pub thread: [u32; 3],
    /// The panic's own message.
    pub message: String,
}

/// The kinds of [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// There is no usable driver, or no such GPU.
    NoDevice,
    /// The device or the host has too little memory.
    OutOfMemory,
    /// An argument makes no sense or passes a limit: a size, a grid, another device's buffer.
    InvalidInput,
    /// This device cannot do it: the program has no code for it, or it lacks the feature.
    Unsupported,
    /// The kernel exceeds its budget on this GPU.
    Budget,
    /// A kernel panicked.
    Panic,
    /// A kernel did something illegal, or the simulator's checks caught it.
    Fault,
    /// The NVIDIA driver failed in some other way.
    Driver,
    /// A bug in Warploom.
    Internal,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into(), fault: None, panic: None }))
    }

    /// An error of kind [`ErrorKind::InvalidInput`], for a library of kernels to refuse an argument with.
    pub fn invalid_input(message: impl fmt::Display) -> Self {
        Self::invalid(message.to_string())
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    pub(crate) fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    pub(crate) fn internal(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Internal, format!("{message}; this is a bug in Warploom"))
    }

    pub(crate) fn from_panic(panic: KernelPanic) -> Self {
        let KernelPanic { kernel, file, line, block: [bx, by, bz], thread: [tx, ty, tz], message } = &panic;
        let place = format!("{file}:{line}, block ({bx}, {by}, {bz}), thread ({tx}, {ty}, {tz})");
        let message = format!("kernel `{kernel}` panicked at {place}: {message}");
        Self(Box::new(Details { kind: ErrorKind::Panic, message, fault: None, panic: Some(panic) }))
    }

    pub(crate) fn from_simulator(error: gpu_sim::Error) -> Self {
        let message = error.to_string();
        match error {
            gpu_sim::Error::Fault(fault) => {
                Self(Box::new(Details { kind: ErrorKind::Fault, message, fault: Some(*fault), panic: None }))
            }
            gpu_sim::Error::OutOfMemory { .. } => Self::new(ErrorKind::OutOfMemory, message),
            gpu_sim::Error::Invalid(_) => Self::invalid(message),
            _ => Self::unsupported(message),
        }
    }

    /// Prefixes the message with what was being done.
    pub(crate) fn during(mut self, action: impl fmt::Display) -> Self {
        self.0.message = format!("{action}: {}", self.0.message);
        self
    }

    /// Adds a line.
    pub(crate) fn with_line(mut self, line: impl fmt::Display) -> Self {
        self.0.message = format!("{}\n{line}", self.0.message);
        self
    }

    /// What kind of failure it is.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The text that `Display` prints.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The kernel's panic, if the kind is [`ErrorKind::Panic`]. Of several in one error, it is the first.
    pub fn panic(&self) -> Option<&KernelPanic> {
        self.0.panic.as_ref()
    }

    /// The simulator's report, if one of its checks is the cause.
    pub fn fault(&self) -> Option<&Fault> {
        self.0.fault.as_ref()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
