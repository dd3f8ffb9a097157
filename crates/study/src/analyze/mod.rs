//! The static analysis of one firmware, as it is reported.

mod functions;
mod mapping;
mod result;
mod sites;

pub use result::*;

use crate::Location;
use crate::bound::{Bound, bound};
use brownout_firmware::parse_number;
use brownout_runtime::{Contents, Plan};
use brownout_sim::{Options, Scenario, Setup, SetupError};
use brownout_units::{Address, Cycles};
use functions::Found;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// The run that the bound needs is given up after this many cycles, so that an analysis stays quick.
pub(crate) const OBSERVED_CYCLES: Cycles = Cycles(5_000_000);

/// The analysis of one firmware. Describing each instruction takes longer than the analysis itself,
/// so that is done only for the functions and the reports that need it.
pub struct Survey {
    setup: Arc<Setup>,
    bound: Option<Bound>,
    /// A plan that is used only for checkpoint sizes, if the strategy takes no checkpoints and so
    /// has none.
    idle_plan: Option<Plan>,
    functions: Vec<Found>,
    /// The instructions of the functions that are kept, if some are not.
    kept: Option<FxHashSet<Address>>,
}

impl Survey {
    /// Analyses the firmware of `options`. Only the bound on an interval takes a run, which is of `continuous`.
    pub fn new(options: &Options, continuous: &Scenario) -> Result<Self, SetupError> {
        let setup = Arc::new(Setup::new(options)?);
        let (firmware, analysis) = (&options.firmware, setup.analysis());
        let idle_plan = setup.plan().is_none().then(|| {
            Plan::new(
                &options.strategy,
                firmware,
                setup.device(),
                setup.layout(),
                analysis.clone(),
            )
        });
        Ok(Self {
            idle_plan: idle_plan.transpose().map_err(SetupError::CheckpointSite)?,
            functions: functions::find(analysis, firmware),
            kept: None,
            bound: bound(&setup, continuous, OBSERVED_CYCLES)?,
            setup,
        })
    }

    /// The names of its functions.
    pub fn names(&self) -> Vec<&str> {
        self.functions.iter().map(|found| &found.name[..]).collect()
    }

    /// Keeps only the functions with these names or addresses, and their sites. The error is a name
    /// that matches none.
    pub fn keep<'a>(&mut self, names: &'a [String]) -> Result<(), &'a str> {
        let is_unknown =
            |name: &&String| !self.functions.iter().any(|found| answers_to(found, name));
        if let Some(name) = names.iter().find(is_unknown) {
            return Err(name);
        }
        self.functions
            .retain(|found| names.iter().any(|name| answers_to(found, name)));
        let steps = self.functions.iter().flat_map(Found::steps);
        self.kept = Some(steps.map(|step| step.address).collect());
        Ok(())
    }

    /// The full result.
    pub fn in_full(&self) -> AnalyzeResult {
        self.result(functions::in_full)
    }

    /// The result without instructions, blocks, ranges or superblocks.
    pub fn in_brief(&self) -> AnalyzeResult {
        self.result(functions::in_brief)
    }

    fn result(&self, describe: functions::Describe) -> AnalyzeResult {
        let (setup, firmware) = (&self.setup, self.setup.firmware());
        let plan = setup
            .plan()
            .or(self.idle_plan.as_ref())
            .expect("there is one or the other");
        let unresolved =
            setup
                .analysis()
                .unresolved()
                .into_iter()
                .map(|(pc, why)| UnresolvedPlace {
                    location: Location::of(firmware, pc),
                    reason: why.to_string(),
                });
        let is_kept = |pc| self.kept.as_ref().is_none_or(|kept| kept.contains(&pc));
        AnalyzeResult {
            all_register_bytes: plan.register_bytes(Contents::ALL_REGISTERS),
            unresolved: unresolved.collect(),
            sites: sites::describe(setup, plan, is_kept),
            bound: self.bound.clone(),
            mapping: plan
                .mapping()
                .map(|routes| mapping::describe(setup, routes)),
            functions: self
                .functions
                .iter()
                .map(|found| describe(found, firmware, plan))
                .collect(),
        }
    }
}

/// Whether `name` is the function's name, its address, or the symbol that it is a part of.
fn answers_to(found: &Found, name: &str) -> bool {
    let rest = found.name.strip_prefix(name);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with("+0x"))
        || parse_number(name) == Some(found.function.address.0.into())
}
