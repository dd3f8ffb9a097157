//! Which built-in device a firmware was linked for. No file format records it.

use crate::region::PERIPHERALS_END;
use crate::{Device, RegionKind, Register};
use brownout_isa::{Core, Flow, RESET_VECTOR, decode};
use brownout_units::{Address, Span};
use std::cmp::Reverse;
use std::collections::HashMap;

/// What a firmware file gives away.
pub struct Evidence<'a> {
    /// Every span that it loads or reserves.
    pub occupied: &'a [Span],
    /// The name and value of each symbol.
    pub symbols: &'a [(&'a str, Address)],
    /// A word of the loaded image.
    pub word: &'a dyn Fn(Address) -> Option<u16>,
    /// Whether it is built for MSP430X, if it says.
    pub is_extended: Option<bool>,
    /// The part that it mentions most, such as `fr5969`.
    pub mentioned_part: Option<&'a str>,
}

/// The likeliest device.
#[derive(Clone, Debug)]
pub struct Guess {
    /// The part.
    pub device: Device,
    /// Why, as a clause that follows "because".
    pub reason: String,
}

/// Between parts that fit equally well, the earlier is the more common in this field.
const CANDIDATES: [&str; 7] = [
    "fr5969", "fr5994", "fr6989", "fr2433", "g2553", "f1611", "sim",
];

/// Below this, the vector table of an FRAM part holds signatures.
const LOWEST_VECTOR: Address = Address(0xff90);

/// How well a device fits. The fields are in order of weight, and more is better.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    has_the_instructions: bool,
    registers_elsewhere: Reverse<usize>,
    misplaced_bytes: Reverse<u32>,
    holds_the_stack: bool,
    is_a_real_part: bool,
    holds_its_watchdog: bool,
    registers_named: usize,
    stack_tops_ram: bool,
    code_begins_memory: bool,
    stray_vectors: Reverse<usize>,
    is_mentioned: bool,
}

/// The built-in device that best fits `evidence`.
pub fn guess(evidence: &Evidence) -> Guess {
    let (registers, watchdog) = (evidence.registers(), evidence.watchdog());
    let devices =
        CANDIDATES.map(|name| Device::built_in(name).expect("built-in devices are valid"));
    let is_linked = |register: &Register| registers.get(&*register.name) == Some(&register.address);
    let names_registers =
        |device: &Device| device.registers().filter(|at| is_linked(at)).count() > 1;
    // Firmware that names the registers of real parts is for no simulator.
    let wants_hardware = registers.contains_key("WDTCTL") || devices.iter().any(names_registers);
    let fits = devices
        .into_iter()
        .rev()
        .filter(|device| !(device.system_calls && wants_hardware))
        .map(|device| (Fit::of(&device, evidence, &registers, watchdog), device));
    let (fit, device) = fits
        .max_by(|a, b| a.0.cmp(&b.0))
        .expect("there are candidates");
    let mut reason = fit.reason();
    match evidence.mentioned_part {
        Some(_) if fit.is_mentioned => reason += ", and the file mentions this part",
        Some(part) if !CANDIDATES.contains(&part) => {
            reason += &format!("; the file mentions {part}, which is not built in");
        }
        _ => {}
    }
    Guess { device, reason }
}

impl Evidence<'_> {
    /// The symbols that could be registers. Old mspgcc has two underscores before their names.
    fn registers(&self) -> HashMap<&str, Address> {
        let low = self
            .symbols
            .iter()
            .filter(|(_, address)| *address < PERIPHERALS_END);
        low.map(|&(name, address)| (name.trim_start_matches('_'), address))
            .collect()
    }

    /// Whether the straight code after reset has an instruction that only the MSP430X has.
    fn starts_extended(&self) -> bool {
        let word = |at| (self.word)(at).unwrap_or(u16::MAX);
        let mut pc = Address(word(RESET_VECTOR).into());
        for _ in 0..64 {
            match decode(Core::Classic, pc, word) {
                Ok(instruction) if instruction.flow() == Flow::Next => {
                    pc = pc.offset(instruction.size().cast_signed());
                }
                Ok(_) => break,
                Err(_) => return decode(Core::CpuxV2, pc, word).is_ok(),
            }
        }
        false
    }

    /// Where the first `mov #WDTPW|WDTHOLD, &ADDRESS` writes. Each family has its watchdog elsewhere.
    fn watchdog(&self) -> Option<Address> {
        const HOLD: [u16; 2] = [0x40b2, 0x5a80];
        let mut words = (self.occupied.iter())
            .flat_map(|span| span.addresses().filter(|at| at.0 % 2 == 0))
            .take(Address::SPACE as usize);
        let holds = |at: &Address| [*at, at.offset(2)].map(self.word) == HOLD.map(Some);
        Some(Address((self.word)(words.find(holds)?.offset(4))?.into()))
    }

    /// The top of the stack, by its symbol or from the instruction that start-up code begins with.
    fn stack(&self) -> Option<Address> {
        const MOV_TO_SP: u16 = 0x4031;
        const MOVA_TO_SP: u16 = 0x0081;
        let symbol = self.symbols.iter().find(|(name, _)| *name == "__stack");
        symbol.map(|&(_, top)| top).or_else(|| {
            let start = Address((self.word)(RESET_VECTOR)?.into());
            let top = (self.word)(start.offset(2))?;
            matches!((self.word)(start)?, MOV_TO_SP | MOVA_TO_SP).then_some(Address(top.into()))
        })
    }
}

impl Fit {
    fn of(
        device: &Device,
        evidence: &Evidence,
        registers: &HashMap<&str, Address>,
        watchdog: Option<Address>,
    ) -> Self {
        let linked = device.registers().filter_map(|register| {
            Some(*registers.get(register.name.as_str())? == register.address)
        });
        let (named, elsewhere): (Vec<bool>, Vec<bool>) = linked.partition(|&agrees| agrees);
        // No linker script uses a mirror of RAM, and -msim programs would fit in one.
        let is_mirror = |span: Span| {
            device
                .region_at(span.start)
                .is_some_and(|region| region.mirrors.is_some())
        };
        let misplaced = evidence
            .occupied
            .iter()
            .filter(|&&span| !device.has_memory_for(span) || is_mirror(span));
        let stack = evidence.stack();
        let begins = |start| evidence.occupied.iter().any(|span| span.start == start);
        let is_stray = |vector: &Address| {
            (evidence.word)(*vector).is_some_and(|handler| handler != 0xffff)
                && !device
                    .peripherals
                    .iter()
                    .any(|peripheral| peripheral.vectors.contains(vector))
        };
        let vectors = Span::between(LOWEST_VECTOR.max(device.vectors.start), RESET_VECTOR);
        Self {
            registers_elsewhere: Reverse(elsewhere.len()),
            misplaced_bytes: Reverse(
                misplaced
                    .map(|span| span.length)
                    .fold(0, u32::saturating_add),
            ),
            has_the_instructions: device.core != Core::Classic
                || !evidence
                    .is_extended
                    .unwrap_or_else(|| evidence.starts_extended()),
            is_mentioned: evidence.mentioned_part == Some(&device.name),
            holds_the_stack: stack
                .is_none_or(|top| device.has_memory_for(Span::new(top.offset(-2), 2))),
            is_a_real_part: !device.system_calls,
            holds_its_watchdog: (device.register_named("WDTCTL"))
                .is_some_and(|register| Some(register.address) == watchdog),
            registers_named: named.len(),
            stack_tops_ram: device
                .regions
                .iter()
                .any(|ram| ram.kind == RegionKind::Sram && Some(ram.span.end()) == stack),
            code_begins_memory: device
                .region_at(device.vectors.start)
                .is_some_and(|main| begins(main.span.start)),
            stray_vectors: Reverse(vectors.addresses().step_by(2).filter(is_stray).count()),
        }
    }

    fn reason(&self) -> String {
        match (
            self.registers_elsewhere.0,
            self.misplaced_bytes.0,
            self.registers_named,
        ) {
            _ if !self.is_a_real_part => "it fits the memory of no built-in real part".into(),
            (0, 0, 0) => "it fits the memory map".into(),
            (0, 0, named) => format!("it fits the memory map and names {named} of the registers"),
            (0, ..) => "no built-in part is nearer, though it does not fit the memory map".into(),
            (elsewhere, ..) => format!(
                "no built-in part is nearer, though it has {elsewhere} of the registers elsewhere"
            ),
        }
    }
}
