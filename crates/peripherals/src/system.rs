//! The special function registers and SYS: reset causes and non-maskable interrupts.

use crate::store::{Lock, Store};
use crate::{ResetCause, Trouble};

/// The bits that SFRIE1 and SFRIFG1 share.
pub(crate) const WATCHDOG: u16 = 1;
const OSCILLATOR_FAULT: u16 = 2;
const VACANT: u16 = 8;
const PIN: u16 = 0x10;

const RAM_VECTORS: u16 = 1;

/// That of SYSRSTIV.
pub(crate) const RESET_VECTOR_OFFSET: u16 = 0x1e;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct System {
    pub enables: u16,
    pub flags: u16,
    /// SFRRPCR, or ME1 and ME2.
    pin_control: u16,
    registers: [u16; 19],
    /// A bit for each pending value of SYSRSTIV, and of SYSSNIV but for the vacant access.
    causes: u32,
    system_nmis: u32,
    /// Whether an NMI is being served, which holds off the next.
    pub in_nmi: bool,
}

/// The bits at `offset` that a power failure leaves open: SYSRSTIV may show a brownout, 0x02, or the
/// supply supervisor, 0x0e.
pub(crate) fn unknown_bits(offset: u16) -> u16 {
    if offset == RESET_VECTOR_OFFSET {
        0x02 ^ 0x0e
    } else {
        0
    }
}

fn lowest(pending: u32) -> u16 {
    if pending == 0 {
        0
    } else {
        2 * pending.trailing_zeros() as u16
    }
}

impl System {
    pub(crate) fn new(is_classic: bool) -> Self {
        let mut registers = [0; 19];
        registers[0x10] = 3;
        let (flags, pin_control) = if is_classic {
            (OSCILLATOR_FAULT, 0)
        } else {
            (0x80 | OSCILLATOR_FAULT, 0x1c)
        };
        Self {
            enables: 0,
            flags,
            pin_control,
            registers,
            causes: 0,
            system_nmis: 0,
            in_nmi: false,
        }
    }

    /// Takes over the causes that `before` had pending, and adds `cause`.
    pub(crate) fn inherit(&mut self, before: &Self, cause: ResetCause) {
        self.causes = before.causes | 1 << (cause as u32 / 2);
        if matches!(cause, ResetCause::Watchdog | ResetCause::WatchdogKey) {
            self.flags |= WATCHDOG;
        }
    }

    pub(crate) fn peek_sfr(&self, offset: u16) -> u16 {
        [self.enables, self.flags, self.pin_control][usize::from(offset / 2)]
    }

    pub(crate) fn write_sfr(&mut self, store: Store) {
        store.apply([&mut self.enables, &mut self.flags, &mut self.pin_control][store.index()]);
        self.in_nmi &= self.nmi().is_some();
    }

    fn pending_system_nmis(&self) -> u32 {
        self.system_nmis | u32::from(self.flags & self.enables & VACANT != 0) << 9
    }

    pub(crate) fn peek(&self, offset: u16) -> u16 {
        let user = self.flags & self.enables;
        match offset {
            0x1a => lowest(
                u32::from(user & PIN != 0) << 1 | u32::from(user & OSCILLATOR_FAULT != 0) << 2,
            ),
            0x1c => lowest(self.pending_system_nmis()),
            RESET_VECTOR_OFFSET => lowest(self.causes),
            0x20 => Lock::READS | self.registers[0x10],
            _ => self.registers[usize::from(offset / 2)],
        }
    }

    /// Reading a vector register clears the flag that it shows.
    pub(crate) fn was_read(&mut self, offset: u16) {
        match (offset, self.peek(offset)) {
            (0x1a, 2) => self.flags &= !PIN,
            (0x1a, 4) => self.flags &= !OSCILLATOR_FAULT,
            (0x1c, 0x12) => self.flags &= !VACANT,
            (0x1c, shown) => self.system_nmis &= !(1 << (shown / 2)),
            (RESET_VECTOR_OFFSET, shown) => self.causes &= !(1 << (shown / 2)),
            _ => {}
        }
        self.in_nmi &= self.nmi().is_some();
    }

    pub(crate) fn write(&mut self, store: Store) -> Result<(), Trouble> {
        match store.offset {
            0 if store.value & RAM_VECTORS != 0 => return Err(Trouble::Unmodelled),
            // A write to a vector register clears all its flags (SLAU367P, 1.16.7 to 1.16.9).
            0x1a => self.flags &= !(PIN | OSCILLATOR_FAULT),
            0x1c => (self.system_nmis, self.flags) = (0, self.flags & !VACANT),
            RESET_VECTOR_OFFSET => self.causes = 0,
            0x20 if store.value >> 8 == 0xa5 => self.registers[0x10] = store.value & 0xff,
            0x20 => {}
            _ => store.apply(&mut self.registers[store.index()]),
        }
        self.in_nmi &= self.nmi().is_some();
        Ok(())
    }

    /// The FR2xx family's write protection: bit 0 for main memory, bit 1 for information memory.
    pub(crate) fn write_protection(&self) -> u16 {
        self.registers[0x10] & 3
    }

    pub(crate) fn watchdog_requests(&self) -> bool {
        self.flags & self.enables & WATCHDOG != 0
    }

    /// The older families clear the enables of the NMI as they take it (SLAU049F, 2.2.1).
    pub(crate) fn enter_nmi(&mut self, is_classic: bool) {
        self.in_nmi = !is_classic;
        self.enables &= if is_classic {
            !(PIN | OSCILLATOR_FAULT)
        } else {
            u16::MAX
        };
    }

    pub(crate) fn saw_vacant_access(&self) -> bool {
        self.flags & VACANT != 0
    }

    pub(crate) fn vacant_access(&mut self) {
        self.flags |= VACANT;
    }

    /// Raises the system NMI that SYSSNIV shows as `value`.
    pub(crate) fn raise(&mut self, value: u16) {
        self.system_nmis |= 1 << (value / 2);
    }

    /// The index of the vector of the NMI that is due: the system's, or the user's.
    pub(crate) fn nmi(&self) -> Option<usize> {
        [
            self.pending_system_nmis() != 0,
            self.flags & self.enables & (PIN | OSCILLATOR_FAULT) != 0,
        ]
        .iter()
        .position(|&due| due)
    }
}
