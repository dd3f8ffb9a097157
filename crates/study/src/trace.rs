//! `run --trace`: every instruction of a run, with its registers and its accesses.

use brownout_isa::Instruction;
use brownout_judge::Judge;
use brownout_judge::describe;
use brownout_machine::{Access, Agent, Cpu, Hooks, Reaction};
use brownout_sim::{Event, Options, Pace, Scenario, SetupError, Simulation};
use brownout_units::{Address, Cycles, Span};
use brownout_world::{Label, Traffic, Transaction};
use std::collections::BTreeMap;
use std::ops::ControlFlow;

/// One line of a trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceEntry {
    /// The powered cycles before it, as `--power at:` counts them.
    pub cycle: Cycles,
    /// The boot, from 1.
    pub boot: u64,
    /// What happened.
    pub what: TraceEvent,
    /// Its reads and writes, in order.
    pub accesses: Vec<TraceAccess>,
}

/// The things that a trace shows.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TraceEvent {
    /// An instruction was executed.
    Instruction {
        /// Its address.
        pc: Address,
        /// Its disassembly.
        text: String,
        /// The function that holds it.
        function: Option<String>,
        /// r0 to r15 after it.
        registers: [u32; 16],
    },
    /// An interrupt was entered.
    Interrupt,
    /// DMA moved an item.
    Dma,
    /// A transaction with a chip on the board has ended.
    Transaction {
        /// The chip.
        chip: String,
        /// The bytes that it was sent.
        sent: Vec<u8>,
        /// The bytes that it answered with.
        received: Vec<u8>,
    },
    /// Power failed, after any writes of an instruction that it cut.
    Failure,
    /// Power came.
    Boot,
    /// A checkpoint was committed.
    Checkpoint,
    /// A restore was completed.
    Restore,
    /// The device reset itself.
    Reset,
}

/// One read or write of a byte or a word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TraceAccess {
    /// Whether it is a write.
    pub write: bool,
    /// Where.
    pub address: Address,
    /// How many bytes.
    pub width: u32,
    /// What was read or written.
    pub value: u16,
    /// The variable or register there.
    pub name: Option<String>,
}

#[derive(Default)]
struct StepLog {
    instruction: Option<(Address, Instruction)>,
    accesses: Vec<(Access, u16, bool)>,
}

impl Hooks for StepLog {
    fn read(&mut self, access: Access, value: &mut u16, _cpu: &Cpu) -> Reaction {
        self.accesses.push((access, *value, false));
        Reaction::default()
    }

    fn write(&mut self, access: Access, _old: u16, new: u16, _cpu: &Cpu) -> Reaction {
        self.accesses.push((access, new, true));
        Reaction::default()
    }

    fn instruction(&mut self, pc: Address, instruction: &Instruction, _cpu: &Cpu) {
        self.instruction = Some((pc, *instruction));
    }
}

/// Hands `sink` each thing that happens in `scenario`, until the run ends or `sink` has had enough.
pub fn trace(
    options: &Options,
    scenario: &Scenario,
    mut sink: impl FnMut(&TraceEntry) -> ControlFlow<()>,
) -> Result<(), SetupError> {
    let (judge, mut simulation) = Judge::new(options, scenario)?;
    judge.start(&mut simulation, scenario);
    simulation.world_mut().take_traffic();
    let mut open = Transactions::new();
    loop {
        let mut step = StepLog::default();
        let (began, boot, before) = (
            simulation.machine().now(),
            simulation.ledger().failures + 1,
            simulation.machine().cpu().registers(),
        );
        let executed = simulation.machine().instructions();
        let event = simulation.advance(Pace::Step, &mut step);
        let completed = step
            .instruction
            .filter(|_| simulation.machine().instructions() > executed);
        let work = match (
            completed,
            step.accesses.first().map(|(access, ..)| access.by),
        ) {
            (Some((pc, instruction)), _) => Some(TraceEvent::Instruction {
                pc,
                text: instruction.to_string(),
                function: options
                    .firmware
                    .function_at(pc)
                    .map(|function| function.name.clone()),
                registers: simulation.machine().cpu().registers(),
            }),
            (None, Some(Agent::Interrupt)) => Some(TraceEvent::Interrupt),
            (None, Some(Agent::Dma)) => Some(TraceEvent::Dma),
            _ => None,
        };
        let happening = match event {
            Event::Booted => Some(TraceEvent::Boot),
            Event::Restored => Some(TraceEvent::Restore),
            Event::Committed => Some(TraceEvent::Checkpoint),
            Event::Failed => Some(TraceEvent::Failure),
            Event::Reset => Some(TraceEvent::Reset),
            Event::Paused | Event::Ended => None,
        };
        let mut accesses: Vec<_> = step
            .accesses
            .iter()
            .map(|access| named(&simulation, &before, access))
            .collect();
        let (now, traffic) = (
            simulation.machine().now(),
            simulation.world_mut().take_traffic(),
        );
        let ended = traffic
            .into_iter()
            .map(|it| (now, transaction(it, &mut open)));
        let entries = [(began, work)]
            .into_iter()
            .chain(ended)
            .chain([(now, happening)]);
        for (cycle, what) in entries.filter_map(|(cycle, what)| Some((cycle, what?))) {
            if sink(&TraceEntry {
                cycle,
                boot,
                what,
                accesses: std::mem::take(&mut accesses),
            })
            .is_break()
            {
                return Ok(());
            }
        }
        if event == Event::Ended {
            return Ok(());
        }
    }
}

/// The bytes so far to and from each chip that is selected.
type Transactions = BTreeMap<Label, (Vec<u8>, Vec<u8>)>;

/// Records `traffic`. Returns the transaction that it ends, if any.
fn transaction(traffic: Traffic, open: &mut Transactions) -> Option<TraceEvent> {
    if let Transaction::Byte(to, from) = traffic.what {
        let (sent, received) = open.entry(traffic.chip).or_default();
        sent.extend(to);
        received.extend(from);
    }
    (traffic.what == Transaction::End).then(|| {
        let (sent, received) = open.remove(&traffic.chip).unwrap_or_default();
        TraceEvent::Transaction {
            chip: traffic.chip.to_string(),
            sent,
            received,
        }
    })
}

fn named(
    simulation: &Simulation,
    registers: &[u32; 16],
    &(access, value, write): &(Access, u16, bool),
) -> TraceAccess {
    let setup = simulation.setup();
    let Span {
        start: address,
        length: width,
    } = access.span();
    let local = || {
        setup.firmware().local_at(
            registers,
            &|at| simulation.machine().memory().word(at),
            address,
        )
    };
    let name = describe::known_name(address, setup).or_else(|| local().map(|local| local.name));
    TraceAccess {
        write,
        address,
        width,
        value,
        name,
    }
}
