//! The runtime's variables and its two buffers.

use brownout_runtime::code::{PROTECTION_KEY, WATCHDOG_PASSWORD, slot};
use brownout_units::{Address, Span};

const VARIABLES: [(&str, u32); 8] = [
    ("valid", 2),
    ("status", 2),
    ("stack", 4),
    ("protection", 2),
    ("first", 2),
    ("spare", 2),
    ("countdown", 2),
    ("nmi_enables", 2),
];
/// The return address of the call that copies memory, below each buffer.
const RETURN_ADDRESS: u32 = 2;

pub(crate) struct Storage {
    pub(crate) span: Span,
    /// Each variable and each buffer, by name.
    pub(crate) parts: Vec<(&'static str, Span)>,
}

impl Storage {
    /// With room for `memory` bytes of volatile memory in each buffer.
    pub(crate) fn new(start: Address, memory: u32) -> Self {
        let buffer = RETURN_ADDRESS + slot::MEMORY.cast_unsigned() + memory;
        let (mut parts, mut end) = (Vec::new(), start);
        for (name, bytes) in VARIABLES
            .into_iter()
            .chain([("buffer_a", buffer), ("buffer_b", buffer)])
        {
            parts.push((name, Span::new(end, bytes)));
            end = Address(end.0 + bytes);
        }
        Self {
            span: Span::between(start, end),
            parts,
        }
    }

    pub(crate) fn address(&self, name: &str) -> Address {
        let (_, span) = self
            .parts
            .iter()
            .find(|(known, _)| *known == name)
            .expect("it is one of the parts");
        span.start
    }

    /// What the valid word holds before the first commit: the address of a dummy buffer, of which
    /// only the `NEXT` slot exists.
    pub(crate) fn no_buffer(&self) -> Address {
        self.address("first").offset(-slot::NEXT)
    }

    /// The initial contents, as they are programmed into FRAM.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let [a, b] =
            ["buffer_a", "buffer_b"].map(|name| Address(self.address(name).0 + RETURN_ADDRESS));
        let mut bytes = vec![0; self.span.length as usize];
        let mut set = |at: Address, value: u16| {
            bytes[at.index() - self.span.start.index()..][..2]
                .copy_from_slice(&value.to_le_bytes());
        };
        set(self.address("valid"), self.no_buffer().0 as u16);
        set(self.address("protection"), PROTECTION_KEY);
        set(self.address("first"), a.0 as u16);
        for (buffer, other) in [(a, b), (b, a)] {
            set(buffer.offset(slot::NEXT), other.0 as u16);
            set(buffer.offset(slot::WATCHDOG), WATCHDOG_PASSWORD);
        }
        bytes
    }
}
