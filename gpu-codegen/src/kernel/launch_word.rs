//! The hidden parameters of a kernel.

use crate::ir::{AttributeIndex, Builder, Module, Space, Type, Value};

/// The hidden parameters that follow the kernel's own. Until the PTX is written, any function can call for them.
#[derive(Clone, Copy)]
pub(crate) enum LaunchWord {
    Mailbox,
    Tag,
}

impl LaunchWord {
    pub(crate) const ALL: [LaunchWord; 2] = [LaunchWord::Mailbox, LaunchWord::Tag];

    pub(crate) fn symbol(self) -> &'static str {
        ["warploom.mailbox", "warploom.tag"][self as usize]
    }

    pub(crate) fn ty(self, module: &Module) -> Type {
        match self {
            LaunchWord::Mailbox => module.pointer(Space::Global),
            LaunchWord::Tag => module.int(64),
        }
    }

    pub(crate) fn read(self, module: &Module, builder: &Builder) -> Value {
        let function = module.declare(self.symbol(), self.ty(module).function(&[]));
        function.set_memory_none();
        function.add_flags(AttributeIndex::Function, &["nounwind", "willreturn", "speculatable", "nosync"]);
        builder.call(function, &[])
    }
}
