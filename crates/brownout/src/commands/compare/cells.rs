//! Expands the options into cells. A cell is one firmware, strategy, supply and point of the sweep,
//! and becomes one row of the table.

use super::digest;
use super::keys::{ENERGY, FIRMWARE, POWER, REGISTERS, RUN_GROUPS, RUNS, STRATEGY};
use super::sweep::{self, Point, check_count};
use crate::config::{Key, Many};
use crate::setup::strategy::TUNING;
use crate::setup::{self, Setup, Target, scenario};
use crate::{Config, Error};
use brownout_report::json::Compared;
use brownout_study::compare::{Cell, Label, length_of};
use brownout_units::{Cancellation, Count, Cycles};
use serde_json::{Map, Value, json};
use std::collections::hash_map::{Entry, HashMap};

const MAX_RUNS: u64 = 100_000_000;

/// The default supplies, in cycles per charge. The longest whose charges still interrupt every program is used.
const CHARGES: [(u64, u64); 4] = [(100, 500), (500, 3000), (2000, 10_000), (20_000, 50_000)];

/// The cells, in an order that keeps those which are ranked together next to each other.
#[derive(Default)]
pub(super) struct Cells {
    pub cells: Vec<Cell>,
    /// For each cell, a digest of all that its runs depend on.
    pub digests: Vec<String>,
    pub firmware: Vec<Compared>,
    /// Each strategy's choices, by name.
    pub strategies: Map<String, Value>,
}

/// The values of a list, each once.
fn values(config: &Config, key: &Key<Many>) -> Result<Vec<String>, Error> {
    let given = config.list(key)?;
    let is_path = |value: &str| {
        key.name == FIRMWARE.name || value.starts_with("trace:") && !value.contains(",trace:")
    };
    let mut values = Vec::new();
    for value in given.iter().flat_map(|list| {
        if is_path(list) {
            vec![list.clone()]
        } else {
            sweep::split(list)
        }
    }) {
        if !values.contains(&value) {
            values.push(value);
            check_count(values.len())?;
        }
    }
    match values.is_empty() && !given.is_empty() {
        true => Err(config.refuse(key, "the list is empty; give at least one value")),
        false => Ok(values),
    }
}

/// `config` once for each value of a list, or as it is if the list is not given.
fn each(config: &Config, key: &Key<Many>) -> Result<Vec<Config>, Error> {
    let (values, shortened) = (values(config, key)?, config.with(key, "", key));
    let configs: Vec<_> = values
        .into_iter()
        .map(|value| shortened.with(key, value, key))
        .collect();
    Ok(if configs.is_empty() {
        vec![config.without(key)]
    } else {
        configs
    })
}

/// `config`, with the strategies and the supply that stand in for those not given.
pub(super) fn with_defaults(config: &Config) -> Result<Config, Error> {
    let mut config = sweep::as_flags(config);
    for key in [&STRATEGY, &POWER] {
        config = config.with(key, values(&config, key)?, key);
    }
    if config.raw(&ENERGY).is_none() {
        config.set(&ENERGY, true);
    }
    if values(&config, &STRATEGY)?.is_empty() {
        let built_in = brownout_configs::STRATEGIES.iter().map(|&(name, _)| name);
        let all = Vec::from_iter(built_in.chain(config.custom_names()).map(str::to_owned));
        config.set(&STRATEGY, all);
    }
    let first = sweep::points(&config)?.swap_remove(0).config;
    if values(&first, &POWER)?.is_empty() {
        let (mut shortest, mut sleep) = (Cycles(CHARGES[CHARGES.len() - 1].1), Cycles::ZERO);
        for one in each(&first, &FIRMWARE)? {
            let bare = one
                .with(&STRATEGY, "none", &STRATEGY)
                .with(&POWER, "continuous", &POWER)
                .without(&REGISTERS);
            let options = Setup::new(&untuned(&bare), RUN_GROUPS)?.options;
            let (length, its_sleep) = length_of(&options, &scenario::scenario(&bare)?, shortest)
                .map_err(setup::refuse)?;
            (shortest, sleep) = (shortest.min(length), sleep.max(its_sleep));
        }
        let (min, max) = CHARGES
            .into_iter()
            .rfind(|&(_, max)| max <= shortest.0)
            .unwrap_or(CHARGES[0]);
        // A charge in cycles also drains during sleep, and a failure may restart the sleep. So a charge has to outlast it.
        let (min, max) = match sleep.0 > min / 2 {
            true => (rounded_up(2 * sleep.0 + min), rounded_up(5 * sleep.0 + max)),
            false => (min, max),
        };
        config.set(&POWER, format!("random:{min}..{max}"));
    }
    Ok(config)
}

/// `number`, rounded up to two significant digits.
fn rounded_up(number: u64) -> u64 {
    number.next_multiple_of(10u64.pow(number.ilog10().saturating_sub(1)))
}

impl Cells {
    pub(super) fn of(config: &Config) -> Result<Self, Error> {
        let (mut supplied, mut loaded) = (Vec::new(), scenario::RecordingCache::default());
        let mut digests: HashMap<_, String> = HashMap::new();
        for Point { config, values } in sweep::points(config)? {
            for config in each(&config, &POWER)? {
                let scenario = scenario::with_cache(&config, &mut loaded)?;
                let mut files = String::new();
                for path in scenario::files(&config)? {
                    files += match digests.entry(path) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => {
                            let digest = digest::of_file(new.key())?;
                            new.insert(digest)
                        }
                    };
                }
                supplied.push((
                    scenario,
                    files,
                    Point {
                        config,
                        values: values.clone(),
                    },
                ));
            }
        }
        let lengths = [&FIRMWARE, &STRATEGY, &REGISTERS]
            .map(|key| values(config, key).map_or(1, |list| list.len().max(1)));
        check_count(
            lengths
                .into_iter()
                .fold(supplied.len(), usize::saturating_mul),
        )?;
        let mut cells = Self::default();
        let by_firmware = supplied
            .iter()
            .map(|(_, _, point)| each(&point.config, &FIRMWARE));
        let by_firmware = by_firmware.collect::<Result<Vec<_>, _>>()?;
        for firmware in 0..lengths[0] {
            for ((scenario, files, point), configs) in supplied.iter().zip(&by_firmware) {
                let Some(config) = configs.get(firmware) else {
                    continue;
                };
                for setup in strategy_setups(config)? {
                    let label = Label {
                        firmware: setup.subject.firmware.clone(),
                        strategy: setup.subject.strategy_name.clone(),
                        registers: setup.options.strategy.registers,
                        power: config.list(&POWER)?.concat(),
                        sweep: point.values.clone(),
                        substitute: None,
                    };
                    let runs = runs(config)?;
                    cells.describe(&setup, files);
                    cells.add(Cell {
                        label,
                        options: setup.options,
                        scenario: scenario.clone(),
                        runs,
                    })?;
                }
            }
        }
        Ok(cells)
    }

    /// Records the digest of the next cell, and its firmware and strategy for the heading.
    fn describe(
        &mut self,
        Setup {
            options, subject, ..
        }: &Setup,
        files: &str,
    ) {
        let all = json!([
            subject.hash,
            subject.strategy,
            subject.strategy.custom.as_ref().map(|it| &it.identity),
            subject.config,
            format!("{:?}", options.device),
            files
        ]);
        self.digests.push(digest::of_text(&all.to_string()));
        let firmware = Compared {
            path: subject.firmware.clone(),
            hash: subject.hash.clone(),
            device: subject.device.clone(),
        };
        if !self.firmware.iter().rev().any(|known| *known == firmware) {
            self.firmware.push(firmware);
        }
        self.strategies
            .entry(&subject.strategy_name)
            .or_insert_with(|| json!(subject.strategy));
    }

    fn add(&mut self, mut cell: Cell) -> Result<(), Error> {
        Cancellation::poll();
        // One copy of a firmware, with its debug information, serves all its cells.
        if let Some(last) = self
            .cells
            .last()
            .filter(|last| last.label.firmware == cell.label.firmware)
        {
            cell.options.firmware = last.options.firmware.clone();
        }
        self.cells.push(cell);
        check_count(self.cells.len())
    }

    /// Refuses a table with too many runs in all.
    pub(super) fn check_total(&self, config: &Config) -> Result<(), Error> {
        match self
            .cells
            .iter()
            .try_fold(0u64, |sum, cell| sum.checked_add(cell.runs))
        {
            Some(..=MAX_RUNS) => Ok(()),
            _ => Err(config.refuse(
                &RUNS,
                format!("all rows together may have at most {MAX_RUNS} runs"),
            )),
        }
    }
}

fn runs(config: &Config) -> Result<u64, Error> {
    match config.value(&RUNS)? {
        Count(0) => Err(config.refuse(&RUNS, "a row needs at least 1 run")),
        Count(runs) => Ok(runs),
    }
}

/// `config` without the options that only some strategies take.
fn untuned(config: &Config) -> Config {
    TUNING
        .iter()
        .fold(config.clone(), |config, (key, _)| config.without(key))
}

/// The setup of each strategy with each choice of registers. A tuning option such as `--period` goes
/// only to the strategies that can use it.
fn strategy_setups(config: &Config) -> Result<Vec<Setup>, Error> {
    let target = Target::load(config)?;
    let strategy = |config: &Config| {
        target
            .strategy(&untuned(config))
            .map(|(_, strategy)| strategy)
    };
    let mut unused: Vec<_> = TUNING.iter().map(|&(key, _)| key).collect();
    let mut setups = Vec::new();
    for mut config in each(config, &STRATEGY)? {
        if strategy(&config.without(&REGISTERS))?.is_never() {
            config = config.without(&REGISTERS);
        }
        for mut config in each(&config, &REGISTERS)? {
            let strategy = strategy(&config)?;
            for (key, fits) in TUNING {
                match fits(&strategy) {
                    true => unused.retain(|other| other.name != key.name),
                    false => config = config.without(key),
                }
            }
            setups.push(Setup::on(&target, &config, RUN_GROUPS)?);
        }
    }
    match unused
        .into_iter()
        .find(|key| config.differs_from_default(key))
    {
        Some(key) => Err(config.refuse(key, "none of the strategies has a use for it; leave it out, or add such a strategy to --strategy")),
        None => Ok(setups),
    }
}
