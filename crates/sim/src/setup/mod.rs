//! The options of a run, resolved against its firmware and its device.

mod convention;
mod counts;
mod error;
mod expectations;
mod invariants;
mod own_runtime;
pub(crate) mod start_up;
mod stops;
mod until;
mod watch;
mod wiring;

pub(crate) use counts::Counted;
pub use error::SetupError;
pub use invariants::{Invariant, marked_invariants};
pub(crate) use own_runtime::Border;
pub(crate) use stops::{HOOK_RETURN, Roles, Service};
pub(crate) use until::Goal;
pub use watch::{ChipMemory, Relevance, Watched};
pub use wiring::check_source;

use crate::simulation::ArrivalStates;
use crate::{Options, Scenario, Simulation};
use brownout_analysis::Analysis;
use brownout_device::Device;
use brownout_firmware::Firmware;
use brownout_isa::RESET_VECTOR;
use brownout_machine::{Layout, Machine};
use brownout_runtime::{Plan, commit_word};
use brownout_units::{Address, Span};
use brownout_world::SetUps;
use expectations::Expected;
use std::sync::{Arc, OnceLock};
use stops::Stops;

/// What all runs of one firmware under one strategy share.
pub struct Setup {
    options: Options,
    layout: Layout,
    analysis: OnceLock<Arc<Analysis>>,
    plan: Option<Plan>,
    watched: watch::Named,
    ignored: watch::Named,
    pub(crate) goals: Vec<Goal>,
    pub(crate) counted: Vec<Counted>,
    /// The scenario on continuous power. `arrival_states` has, for each goal, the state at each
    /// arrival in that run.
    pub(crate) continuous: Option<Scenario>,
    pub(crate) arrival_states: Vec<OnceLock<ArrivalStates>>,
    usual_set_ups: OnceLock<SetUps>,
    pub(crate) invariants: invariants::Invariants,
    /// Whether `instrument` has built a runtime into the firmware.
    /// The word whose write commits a checkpoint, if `instrument` has built a runtime in.
    commit_word: Option<Span>,
    pub(crate) stops: Stops,
    pub(crate) cuts_supply_polls: bool,
    pub(crate) own_runtime: own_runtime::OwnRuntime,
}

impl Setup {
    /// Checks that the firmware fits its device and that every name in `options` exists.
    pub fn new(options: &Options) -> Result<Self, SetupError> {
        let Options {
            firmware,
            device,
            strategy,
            ..
        } = options;
        check_fit(firmware, device)?;
        strategy.validate()?;
        let goals = until::goals(options)?;
        let (watched, ignored) = watch::resolve(options)?;
        let mut setup = Self {
            options: options.clone(),
            layout: layout(options)?,
            analysis: OnceLock::new(),
            plan: None,
            watched,
            ignored,
            stops: Stops::new(firmware, device, &goals),
            continuous: None,
            usual_set_ups: OnceLock::new(),
            arrival_states: goals.iter().map(|_| OnceLock::new()).collect(),
            goals,
            counted: counts::resolve(options)?,
            invariants: invariants::Invariants::new(options)?,
            commit_word: commit_word(firmware),
            cuts_supply_polls: false,
            own_runtime: own_runtime::OwnRuntime::new(options)?,
        };
        for address in setup.own_runtime.addresses() {
            setup.stops.entry(address);
        }
        for &place in setup.counted.iter().flat_map(Counted::places) {
            setup.stops.entry(place).counted = true;
        }
        for &place in &setup.invariants.places {
            setup.stops.entry(place).invariant = true;
        }
        if options
            .ignore_output
            .iter()
            .any(|text| text.is_empty() || text.contains('\n'))
        {
            return Err(SetupError::naming("--ignore-output")(
                "the text is empty or has a line break; give a part of one line",
            ));
        }
        if !strategy.is_never() {
            let analysis = setup.analysis().clone();
            let plan = Plan::new(strategy, firmware, device, &setup.layout, analysis)
                .map_err(SetupError::CheckpointSite)?;
            setup.stops.add_plan(&plan);
            setup.plan = Some(plan);
        }
        Ok(setup)
    }

    /// Makes arrival at `address` a halt, whenever nothing could interrupt the loop that it is in.
    pub fn add_idle_loop(&mut self, address: Address) {
        self.stops.entry(address).idle_loop = true;
    }

    /// Gives the continuous run by which arrivals at an end are numbered, for firmware with its own
    /// runtime.
    pub fn count_like(&mut self, continuous: &Scenario) {
        self.continuous = Some(continuous.clone());
    }

    /// The set-ups with which the continuous run uses the chips on the board.
    pub(crate) fn usual_set_ups(setup: &Arc<Self>) -> Option<&SetUps> {
        let continuous = setup.continuous.as_ref()?;
        Some(setup.usual_set_ups.get_or_init(|| {
            let mut simulation = Simulation::new(setup.clone(), continuous);
            simulation.finish();
            simulation.world().set_ups()
        }))
    }

    /// Stops the invariants from being called at the ends that the user has given.
    pub fn spare_invariants_at_goals(&mut self) {
        self.invariants.hold_at_goals = false;
    }

    /// The functions that check the user's own rules.
    pub fn invariants(&self) -> &[Invariant] {
        &self.invariants.functions
    }

    /// Whether the runtime is one that brownout knows: a modelled one, or one that `instrument` has
    /// built in.
    pub fn has_known_runtime(&self) -> bool {
        self.plan.is_some() || self.commit_word.is_some()
    }

    /// Ends runs on a steady supply early, if they do little but measure it.
    pub fn cut_supply_polls(&mut self) {
        self.cuts_supply_polls = true;
    }

    /// The options that it was made from.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The program.
    pub fn firmware(&self) -> &Firmware {
        &self.options.firmware
    }

    /// The part.
    pub fn device(&self) -> &Device {
        &self.options.device
    }

    /// Which bytes are volatile.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The modelled runtime; none if the firmware is left to itself.
    pub fn plan(&self) -> Option<&Plan> {
        self.plan.as_ref()
    }

    /// The instructions on arrival at which a run does something, such as to end or to count.
    pub fn stops(&self) -> impl Iterator<Item = Address> {
        self.stops.addresses()
    }

    /// The word whose write commits a checkpoint, if the runtime is built in and not modelled.
    pub fn commit_word(&self) -> Option<Span> {
        self.commit_word.filter(|_| self.plan.is_none())
    }

    /// The memory whose value can end a run.
    pub fn awaited_memory(&self) -> impl Iterator<Item = Span> {
        self.goals.iter().filter_map(|goal| match goal {
            Goal::Value { span, .. } => Some(*span),
            _ => None,
        })
    }

    /// The firmware's control flow and liveness, worked out when first asked for.
    pub fn analysis(&self) -> &Arc<Analysis> {
        self.analysis.get_or_init(|| {
            let assumptions = self.stops.assumptions(self.firmware(), self.device());
            Arc::new(Analysis::new(
                self.firmware(),
                self.device().core,
                &assumptions,
            ))
        })
    }

    /// A programmed device that has not had power yet. `guarded` makes it check the analysis.
    pub(crate) fn machine(&self, guarded: bool) -> Machine {
        let image = self
            .firmware()
            .image()
            .iter()
            .map(|chunk| (chunk.start, &chunk.bytes[..]));
        let mut machine = Machine::new(self.options.device.clone(), self.layout.clone(), image);
        self.stops
            .addresses()
            .for_each(|address| machine.stop_at(address));
        self.plan.iter().for_each(|plan| plan.equip(&mut machine));
        if guarded {
            machine.expect(Arc::new(Expected(self.analysis().clone())));
        }
        machine
    }
}

fn check_fit(firmware: &Firmware, device: &Device) -> Result<(), SetupError> {
    let sections = firmware
        .sections()
        .iter()
        .map(|section| (format!("section {}", section.name), section.span));
    let chunks = firmware
        .image()
        .iter()
        .map(|chunk| ("the image".to_owned(), chunk.span()));
    if let Some((what, span)) = sections
        .chain(chunks)
        .find(|(_, span)| !device.has_memory_for(*span))
    {
        let device = device.name.clone();
        return Err(SetupError::DoesNotFit { what, span, device });
    }
    firmware
        .word(RESET_VECTOR)
        .map(drop)
        .ok_or(SetupError::NoResetVector)
}

/// The bytes that `name`, a value of `option`, stands for.
fn memory(options: &Options, option: &'static str, name: &str) -> Result<Span, SetupError> {
    let span = options
        .firmware
        .memory_named(name)
        .map_err(SetupError::naming(option))?;
    if !options.device.has_memory_for(span) {
        let device = &options.device;
        let register = span
            .addresses()
            .next()
            .and_then(|at| device.register_name(at));
        let problem = match register {
            Some(register) => format!("{span} is the peripheral register {register}, not memory"),
            None => format!("{span} does not lie within the memory of {}", device.name),
        };
        return Err(SetupError::Option { option, problem });
    }
    Ok(span)
}

fn layout(options: &Options) -> Result<Layout, SetupError> {
    let mut layout = Layout::of(&options.device);
    if options.strategy.sram_as_fram {
        for span in layout.volatile_spans().to_vec() {
            layout.make_persistent(span);
        }
    }
    for name in &options.to_fram {
        layout.make_persistent(memory(options, "--to-fram", name)?);
    }
    for name in &options.to_sram {
        layout.make_volatile(memory(options, "--to-sram", name)?);
    }
    Ok(layout)
}
