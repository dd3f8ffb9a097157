//! Which built-in device a firmware was linked for. No file format records it.

use crate::region::PERIPHERALS_END;
use crate::relative::Relative;
use crate::{Device, DeviceError, RegionKind, Register};
use brownout_isa::{Core, Flow, RESET_VECTOR, decode};
use brownout_units::{Address, Span};
use std::cmp::Reverse;
use std::collections::HashMap;

/// The clues in a firmware file.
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
    /// How far to trust it.
    pub confidence: Confidence,
}

/// How well the evidence supports a guess.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Confidence {
    /// Some evidence is against it, or none is for it.
    Weak,
    /// The firmware is laid out for this part's memory, as it would be for some others'.
    Likely,
    /// The file names the part, or its registers.
    Sure,
}

/// Between parts that fit equally well, the earlier is the more common in this field.
const CANDIDATES: [&str; 9] = [
    "fr5969", "fr5994", "fr6989", "fr2433", "fr2355", "fr5739", "g2553", "f1611", "sim",
];

/// Below this, the vector table of an FRAM part holds signatures.
const LOWEST_VECTOR: Address = Address(0xff90);

/// A handler that is in this many vectors is taken to be the filler for unused ones.
const SHARED_BY_UNUSED: usize = 5;

/// Start-up code holds one of these watchdogs even in a program for the simulator.
const SIMULATED_WATCHDOGS: [u32; 2] = [0x120, 0x15c];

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
    is_mentioned: bool,
    stray_vectors: Reverse<usize>,
    /// Some linkers fill every vector that the part has, and no other.
    vectors_begin_alike: bool,
}

/// The built-in device that best fits `evidence`, unless that points to a part which is not built in.
pub fn guess(evidence: &Evidence) -> Result<Guess, DeviceError> {
    let (registers, watchdog, stack) =
        (evidence.registers(), evidence.watchdog(), evidence.stack());
    let has_shape = |it: &Relative| Some(it.ram.end()) == stack && evidence.begins(it.main.start);
    let mentioned = evidence.mentioned_part.and_then(Relative::named);
    let mut relatives = Vec::from_iter(Relative::all().filter(has_shape));
    let foreign = relatives
        .iter()
        .find(|it| it.like.is_none())
        .map(|it| it.name);
    // Among relatives with one parent and the same memory, the one that lacks the fewest
    // peripherals comes last. Keep that one.
    relatives.reverse();
    relatives.dedup_by_key(|it| it.like);
    let others = mentioned
        .iter()
        .chain(&relatives)
        .filter(|it| it.like.is_some());
    let names = CANDIDATES.into_iter().chain(others.map(|it| it.name));
    let devices = Vec::from_iter(
        names.map(|name| Device::built_in(name).expect("built-in devices are valid")),
    );
    let is_linked = |register: &Register| registers.get(&*register.name) == Some(&register.address);
    let is_used = |device: &Device| device.registers().filter(|at| is_linked(at)).count() > 1;
    // Firmware that names the registers of real parts was not built for the simulator.
    let wants_hardware = registers.contains_key("WDTCTL") || devices.iter().any(is_used);
    let fits = (devices.into_iter().rev())
        .filter(|device| !(device.system_calls && wants_hardware))
        .map(|device| (Fit::of(&device, evidence, &registers, watchdog), device));
    let (fit, device) = fits
        .max_by(|a, b| a.0.cmp(&b.0))
        .expect("there are candidates");
    let confidence = fit.confidence(watchdog.is_some());
    let refuse = |part: &str, reason| {
        Err(DeviceError::NotBuiltIn {
            part: part.into(),
            reason,
        })
    };
    match (evidence.mentioned_part, foreign) {
        (Some(part), _)
            if mentioned.is_none() && !CANDIDATES.contains(&part) && !device.system_calls =>
        {
            refuse(part, "the file names it")
        }
        (_, Some(part)) if confidence != Confidence::Sure => {
            refuse(part, "it has that part's memory map")
        }
        _ => Ok(Guess {
            reason: fit.reason(),
            device,
            confidence,
        }),
    }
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

    fn begins(&self, start: Address) -> bool {
        self.occupied.iter().any(|span| span.start == start)
    }

    /// The handler in `vector`, unless that is the one which linkers put in all the unused ones.
    fn handler(&self, vector: Address) -> Option<u16> {
        let handler = (self.word)(vector).filter(|&it| it != 0xffff)?;
        let all = Span::between(LOWEST_VECTOR, RESET_VECTOR)
            .addresses()
            .step_by(2);
        (all.filter(|&it| (self.word)(it) == Some(handler)).count() < SHARED_BY_UNUSED)
            .then_some(handler)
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
        let is_stray = |vector: &Address| {
            !device
                .peripherals
                .iter()
                .any(|it| it.vectors.contains(vector))
                && evidence.handler(*vector).is_some()
        };
        let vectors = Span::between(LOWEST_VECTOR.max(device.vectors.start), RESET_VECTOR);
        let first_filled = Span::between(LOWEST_VECTOR, RESET_VECTOR)
            .addresses()
            .step_by(2)
            .find(|&at| (evidence.word)(at).is_some_and(|it| it != 0xffff));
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
            holds_its_watchdog: (device.register_named("WDTCTL")).map_or(
                watchdog.is_some_and(|it| SIMULATED_WATCHDOGS.contains(&it.0)),
                |it| Some(it.address) == watchdog,
            ),
            registers_named: named.len(),
            stack_tops_ram: device
                .regions
                .iter()
                .any(|ram| ram.kind == RegionKind::Sram && Some(ram.span.end()) == stack),
            code_begins_memory: device
                .region_at(device.vectors.start)
                .is_some_and(|main| evidence.begins(main.span.start)),
            stray_vectors: Reverse(vectors.addresses().step_by(2).filter(is_stray).count()),
            vectors_begin_alike: first_filled
                == device
                    .peripherals
                    .iter()
                    .flat_map(|it| it.vectors.iter().copied())
                    .min(),
        }
    }

    fn confidence(&self, has_watchdog: bool) -> Confidence {
        let has_conflict = !self.has_the_instructions
            || !self.holds_the_stack
            || self.registers_elsewhere.0 > 0
            || self.misplaced_bytes.0 > 0
            || has_watchdog && !self.holds_its_watchdog;
        match () {
            _ if has_conflict => Confidence::Weak,
            _ if self.is_mentioned || self.registers_named > 1 => Confidence::Sure,
            _ if self.stack_tops_ram || self.code_begins_memory || !self.is_a_real_part => {
                Confidence::Likely
            }
            _ => Confidence::Weak,
        }
    }

    fn reason(&self) -> String {
        let mention = if self.is_mentioned {
            ", and the file mentions this part"
        } else {
            ""
        };
        let fit: String = match (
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
        };
        fit + mention
    }
}
