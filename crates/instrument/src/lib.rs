//! Builds the checkpoint runtime into a linked ELF.
//!
//! The instructions are those of [`brownout_runtime::code`], whose cycles are also the model's
//! prices.
//!
//! Internal to brownout: any release may change this API.

mod elf;
mod error;
mod link;
mod listing;
mod memory;
mod placement;
mod sites;
mod splices;
mod storage;
mod text;
mod trial;

pub use error::InstrumentError;
pub use splices::Room;

use brownout_firmware::{Firmware, Format};
use brownout_isa::{Instruction, Operand, RESET_VECTOR, Width};
use brownout_runtime::{OWN_PREFIX, Registers, Strategy, Variant, Volatile, When};
use brownout_sim::{Options, Scenario, Setup, SetupError};
use brownout_units::{Address, Span};
use elf::{Addition, Elf};
use link::{Needs, Runtime};
use std::sync::Arc;
use trial::Trial;

/// Flags that show a reset without loss of power: the watchdog's, and those of a wake-up, a
/// software POR and a software BOR (SLAU367P, chapters 1 and 2). Reading SYSRSTIV instead would
/// clear the cause before the firmware sees it.
const WDTIFG: u16 = 0x0001;
const PMM_RESETS: u16 = 0x8500;

/// A firmware with the runtime in it.
pub struct Instrumented {
    /// The instrumented firmware.
    pub firmware: Arc<Firmware>,
    /// The calls and branches that now lead to a save.
    pub sites: usize,
    /// Whether the checkpoint function's entry is also patched to lead to a save.
    pub catches_entry: bool,
    /// Whether the trial run left the analysed control flow, so that every save holds all
    /// registers.
    pub outruns_analysis: bool,
    /// Whether the firmware faults on continuous power, as it may on the wrong device.
    pub faults: bool,
    /// The generated code.
    pub code: Span,
    /// The runtime's variables and buffers.
    pub data: Span,
    /// The firmware's instructions that have been replaced. Control enters each of these only at
    /// its start.
    pub patches: Vec<Span>,
}

impl Instrumented {
    /// The bytes of a file in `format`.
    pub fn file(&self, format: Format) -> Vec<u8> {
        match format {
            Format::Elf => self.firmware.file().to_vec(),
            Format::IntelHex => text::intel_hex(self.firmware.image()).into_bytes(),
            Format::TiTxt => text::ti_txt(self.firmware.image()).into_bytes(),
        }
    }
}

/// Builds into the firmware the runtime that `options` would model. `scenario` is for a trial run.
pub fn instrument(options: &Options, scenario: &Scenario) -> Result<Instrumented, InstrumentError> {
    let function = checkpoint_function(options)?;
    let trial = Trial::make(options, scenario).map_err(|problem| match problem {
        SetupError::CheckpointSite(_)
            if options.firmware.symbol(function).is_none()
                && options.strategy.when.calls.is_some() =>
        {
            InstrumentError::Missing(function.to_owned())
        }
        problem => problem.into(),
    })?;
    let mut options = options.clone();
    if !trial.follows_analysis {
        options.strategy.registers = Registers::All;
    }
    build(&Setup::new(&options)?, function, &trial)
}

/// The name of the function whose calls save, if `options` can be built in at all.
pub fn checkpoint_function(options: &Options) -> Result<&str, InstrumentError> {
    let when = &options.strategy.when;
    match when.calls.as_ref().or(when.tasks.as_ref()) {
        _ if brownout_runtime::is_built_into(&options.firmware) => Err(InstrumentError::Twice),
        _ if options.firmware.format() != Format::Elf || options.firmware.symbols().is_empty() => {
            Err(InstrumentError::NoSymbols)
        }
        _ if !(options.device.regions.iter())
            .any(|it| it.kind == brownout_device::RegionKind::Fram) =>
        {
            Err(InstrumentError::NoFram(options.device.name.clone()))
        }
        _ if !is_buildable(options) => Err(InstrumentError::Strategy),
        name => Ok(name.map_or("checkpoint", |it| it)),
    }
}

/// Where checkpoints can be added to those of `setup`.
pub fn room(setup: &Setup) -> Result<Room<'_>, InstrumentError> {
    let function = checkpoint_function(setup.options())?;
    let plan = setup.plan().expect("the strategy has checkpoints");
    Ok(Room::new(
        setup,
        plan,
        &sites::find(setup, plan, function, true)?,
    ))
}

fn build(setup: &Setup, function: &str, trial: &Trial) -> Result<Instrumented, InstrumentError> {
    let (firmware, device) = (setup.firmware(), setup.device());
    let needs = needs(setup, function, trial)?;
    let size = Runtime::link(&needs, Address(0x200)).span().length;
    let runtime = Runtime::link(
        &needs,
        placement::place(firmware, device, &trial.written, size)?,
    );

    let firmware = Firmware::load(&extend(firmware.file(), &runtime)?);
    Ok(Instrumented {
        firmware: firmware
            .map(Arc::new)
            .map_err(|error| InstrumentError::Malformed(error.to_string()))?,
        sites: needs.targets.iter().map(|target| target.direct.len()).sum(),
        catches_entry: needs.targets.iter().any(|target| target.detour.is_some()),
        outruns_analysis: !trial.follows_analysis,
        faults: trial.faults,
        code: runtime.text.span(),
        data: runtime.storage.span,
        patches: runtime.patches.iter().map(|it| it.span()).collect(),
    })
}

fn needs(setup: &Setup, function: &str, trial: &Trial) -> Result<Needs, InstrumentError> {
    let (firmware, device) = (setup.firmware(), setup.device());
    let plan = setup.plan().expect("the strategy has checkpoints");
    let width = |hook| {
        if setup.analysis().returns_far(hook) {
            Width::Address
        } else {
            Width::Word
        }
    };
    let targets = sites::find(setup, plan, function, trial.follows_analysis)?;
    let splices = Room::new(setup, plan, &targets).splices(plan)?;
    if !splices.is_empty() && !trial.follows_analysis {
        return Err(InstrumentError::UnknownFlow);
    }
    let named = |name| Some(device.register_named(name)?.address);
    let is_named_in_code = |&register: &Address| {
        let names_it = |it: &Instruction| {
            it.written()
                .and_then(Operand::address)
                .is_some_and(|at| at.0 & !1 == register.0)
        };
        !setup.analysis().addresses_where(names_it).is_empty()
    };
    Ok(Needs {
        splices,
        countdown: plan.strategy().when.countdown.as_ref().map(|it| it.from),
        reset_flags: [
            named("SFRIFG1").map(|it| (it, WDTIFG)),
            // Only firmware that writes PMMCTL0 can reset itself or enter LPMx.5.
            (named("PMMCTL0")
                .filter(is_named_in_code)
                .and(named("PMMIFG")))
            .map(|it| (it, PMM_RESETS)),
        ]
        .into_iter()
        .flatten()
        .collect(),
        nmi_enables: named("SFRIE1").filter(is_named_in_code),
        variant: Variant {
            interrupts: plan.variant().interrupts || !trial.follows_analysis,
            ..plan.variant()
        },
        shape: plan.shape(),
        targets,
        watchdog: named("WDTCTL"),
        hook: plan.hook().map(|hook| (hook, width(hook))),
        start: Address(
            firmware
                .word(RESET_VECTOR)
                .expect("a setup has a reset vector")
                .into(),
        ),
    })
}

/// The ELF `file` with `runtime` in it.
fn extend(file: &[u8], runtime: &Runtime) -> Result<Vec<u8>, InstrumentError> {
    let mut elf = Elf::read(file)?;
    for patch in &runtime.patches {
        elf.overwrite(patch.span().start, &patch.bytes()?)?;
    }
    elf.overwrite(RESET_VECTOR, &(runtime.reset.0 as u16).to_le_bytes())?;
    let Runtime { storage, text, .. } = runtime;
    elf.add(&Addition {
        name: brownout_runtime::OWN_DATA,
        start: storage.span.start,
        bytes: storage.bytes(),
        is_code: false,
        symbols: storage
            .parts
            .iter()
            .map(|&(name, span)| (format!("{OWN_PREFIX}{name}"), span))
            .collect(),
    })?;
    elf.add(&Addition {
        name: brownout_runtime::OWN_TEXT,
        start: text.span().start,
        bytes: text.bytes()?,
        is_code: true,
        symbols: text.functions(),
    })?;
    elf.finish(runtime.reset)
}

/// Whether the runtime can be generated: the strategy differs from `manual` only in ways that the
/// code supports, and no variable is moved.
fn is_buildable(options: &Options) -> bool {
    let strategy = &options.strategy;
    let mut manual = Strategy::built_in("manual").expect("it is built in");
    manual.summary.clone_from(&strategy.summary);
    let When {
        calls,
        tasks,
        at,
        inside,
        countdown,
        ..
    } = strategy.when.clone();
    let has_one_function = calls.is_none() || tasks.is_none();
    manual.when = When {
        calls,
        tasks,
        at,
        inside,
        countdown,
        ..When::default()
    };
    if strategy.registers == Registers::All {
        manual.registers = strategy.registers;
    }
    if matches!(strategy.volatile, Volatile::None | Volatile::All) {
        manual.volatile = strategy.volatile;
    }
    manual == *strategy
        && has_one_function
        && !strategy.is_never()
        && options.to_fram.is_empty()
        && options.to_sram.is_empty()
}
