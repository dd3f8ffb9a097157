//! Where a run's energy and time went.

use brownout_firmware::Firmware;
use brownout_sim::{Purpose, Recording, Simulation, Spent};
use brownout_units::{Cycles, Joules};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// The energy of one run, in joules. What was harvested is the sum of the other three.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EnergyBalance {
    /// What the source offered.
    pub harvested: f64,
    /// What the device and the board's loads took.
    pub consumed: f64,
    /// What went in the converter, by leakage, in the capacitor's series resistance and in the clamp.
    pub lost: f64,
    /// What the capacitor holds at the end, less what it held at the start.
    pub stored: f64,
}

/// Where the energy and the time of one run went.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EnergyReport {
    /// Where the device's figures come from.
    pub figures: String,
    /// What the device itself consumed, and all the time.
    pub by_cause: ByCause,
    /// What each load on the board consumed beside that, and for how long it was on.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub by_load: BTreeMap<String, Expense>,
    /// The firmware's own work, useful or not, dearest first. It is sampled.
    pub by_function: Vec<FunctionCost>,
    /// What was lost.
    pub lost_joules: Losses,
}

/// Energy and time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Expense {
    /// The energy.
    pub joules: f64,
    /// The time.
    pub seconds: f64,
}

/// All that the device itself consumed, and all its time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ByCause {
    /// Work that was kept.
    pub useful: Expense,
    /// Work that a failure threw away.
    pub reexecuted: Expense,
    /// Saving checkpoints, and the runtime's other work.
    pub checkpoint: Expense,
    /// Restoring them.
    pub restore: Expense,
    /// From power-up to the first instruction.
    pub boot: Expense,
    /// Sleeping and waking.
    pub sleep: Expense,
    /// Without power.
    pub off: Expense,
}

/// The work of one function, without that of the functions that it calls.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FunctionCost {
    /// Its name; null for code that is in no function.
    pub name: Option<String>,
    /// Its cost.
    #[serde(flatten)]
    pub expense: Expense,
}

/// The ways in which harvested energy misses the device, in joules.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Losses {
    /// In the converter, or in the source's resistance.
    pub converter: f64,
    /// By leakage.
    pub leakage: f64,
    /// In the capacitor's series resistance.
    #[serde(default)]
    #[schemars(skip_serializing_if = "brownout_judge::may_be_absent")]
    pub esr: f64,
    /// In the clamp.
    pub clamp: f64,
}

impl EnergyBalance {
    /// The balance of a run that has ended, if it was metered. A supply with no capacitor loses
    /// nothing.
    pub fn of(simulation: &Simulation) -> Option<Self> {
        let Joules(consumed) = simulation.account()?.energy();
        Some(
            match simulation.capacitor().map(|capacitor| capacitor.ledger()) {
                Some(ledger) => Self {
                    harvested: ledger.harvested.0,
                    consumed,
                    lost: ledger.lost().0,
                    stored: ledger.stored.0,
                },
                None => Self {
                    harvested: consumed,
                    consumed,
                    lost: 0.0,
                    stored: 0.0,
                },
            },
        )
    }
}

impl From<Spent> for Expense {
    fn from(spent: Spent) -> Self {
        Self {
            joules: spent.energy.0,
            seconds: spent.seconds,
        }
    }
}

impl ByCause {
    /// The split of a run that has ended, if it was metered. `useful` is how many of its cycles
    /// were useful.
    pub fn of(simulation: &Simulation, useful: Cycles) -> Option<Self> {
        let (account, ledger) = (simulation.account()?, simulation.ledger());
        let (mut kept, mut lost) = (account.of(Purpose::Useful), account.of(Purpose::Reexecuted));
        lost += account.of(Purpose::Pending);
        // The firmware's own runtime does not say which work it keeps, so split the energy in
        // proportion to the cycles.
        if useful != ledger.useful {
            lost += kept;
            let share = useful.0 as f64 / ledger.work().0 as f64;
            let part = |share: f64| Spent {
                energy: lost.energy * share,
                seconds: lost.seconds * share,
            };
            (kept, lost) = (part(share), part(1.0 - share));
        }
        Some(Self {
            useful: kept.into(),
            reexecuted: lost.into(),
            checkpoint: account.of(Purpose::Checkpoint).into(),
            restore: account.of(Purpose::Restore).into(),
            boot: account.of(Purpose::Boot).into(),
            sleep: account.of(Purpose::Sleep).into(),
            off: Expense {
                joules: 0.0,
                seconds: ledger.off.seconds(),
            },
        })
    }

    /// Each cause, under the name that text gives it.
    pub fn named(&self) -> [(&'static str, Expense); 7] {
        [
            ("useful", self.useful),
            ("re-executed", self.reexecuted),
            ("checkpoint", self.checkpoint),
            ("restore", self.restore),
            ("boot", self.boot),
            ("sleep", self.sleep),
            ("off", self.off),
        ]
    }
}

impl EnergyReport {
    /// The report of a run, with arguments as for [`ByCause::of`]. The costs of functions need a
    /// [recording](Simulation::record).
    pub fn of(simulation: &Simulation, useful: Cycles) -> Option<Self> {
        let (by_cause, setup) = (ByCause::of(simulation, useful)?, simulation.setup());
        let work = by_cause.useful.joules + by_cause.reexecuted.joules;
        let ledger = simulation
            .capacitor()
            .map(|capacitor| capacitor.ledger())
            .unwrap_or_default();
        Some(Self {
            figures: setup.device().consumption.source.clone(),
            by_cause,
            by_load: (simulation.world().board().loads().iter())
                .zip(simulation.account()?.loads())
                .map(|(load, spent)| (load.name.clone(), spent.into()))
                .collect(),
            by_function: simulation
                .recording()
                .map(|samples| by_function(samples, setup.firmware(), work))
                .unwrap_or_default(),
            lost_joules: Losses {
                converter: ledger.converter.0,
                leakage: ledger.leakage.0,
                esr: ledger.esr.0,
                clamp: ledger.clamp.0,
            },
        })
    }
}

/// Divides `joules` among the functions in proportion to their samples.
fn by_function(samples: &Recording, firmware: &Firmware, joules: f64) -> Vec<FunctionCost> {
    let mut functions: BTreeMap<Option<String>, Spent> = BTreeMap::new();
    for (pc, spent) in samples
        .places()
        .into_iter()
        .filter(|(_, spent)| spent.energy > Joules::ZERO)
    {
        *functions
            .entry(
                firmware
                    .function_at(pc)
                    .map(|function| function.name.clone()),
            )
            .or_default() += spent;
    }
    let sampled: f64 = functions.values().map(|spent| spent.energy.0).sum();
    let cost = |(name, spent): (_, Spent)| FunctionCost {
        name,
        expense: Expense {
            joules: joules * spent.energy.0 / sampled,
            seconds: spent.seconds,
        },
    };
    let mut costs: Vec<_> = functions.into_iter().map(cost).collect();
    costs.sort_by(|a, b| b.expense.joules.total_cmp(&a.expense.joules));
    costs
}
