//! From options and files to what the simulator takes. Each module declares the keys that it reads.

pub(crate) mod board;
mod built_in;
pub(crate) mod circuit;
mod device;
pub(crate) mod firmware;
pub(crate) mod paths;
pub(crate) mod program;
pub(crate) mod scenario;
mod sources;
pub(crate) mod strategy;
pub(crate) mod supply;
pub(crate) mod trace;

use crate::config::Group;
use crate::{Config, Error};
use brownout_device::Device;
use brownout_report::{Replay, Subject};
use brownout_runtime::Strategy;
use brownout_sim::{Options, SetupError};
use brownout_study::Standing;
use serde_json::json;
use sources::SourceFiles;
use std::sync::Arc;

/// The options that decide what a run does, and so those that a replay repeats.
pub(crate) const REPLAYED: &[&Group] = COUNTED.split_at(COUNTED.len() - 1).0;

/// [`REPLAYED`], and then `--count` and `--require`.
pub(crate) const COUNTED: &[&Group] = &[
    &firmware::GROUP,
    &strategy::GROUP,
    &supply::GROUP,
    &circuit::GROUP,
    &trace::TRACE_GROUP,
    &scenario::INPUT_GROUP,
    &program::GROUP,
    &program::TIME_GROUP,
    &program::COUNT_GROUP,
];

/// One firmware on one device under one strategy: to simulate, and to report on.
pub(crate) struct Setup {
    pub options: Options,
    pub subject: Subject,
    guessed: Option<device::Guessed>,
}

/// One firmware on one device.
pub(crate) struct Target {
    loaded: firmware::Loaded,
    hash: String,
    device: Arc<Device>,
    guessed: Option<device::Guessed>,
}

impl Target {
    pub(crate) fn load(config: &Config) -> Result<Self, Error> {
        let loaded = firmware::load(config)?;
        let (device, guessed) = device::choose(config, &loaded.firmware)?;
        scenario::check_inputs(config, &device)?;
        board::check_wiring(config, &device)?;
        Ok(Self {
            hash: loaded.firmware.hash(),
            loaded,
            device: Arc::new(device),
            guessed,
        })
    }

    /// The strategy's name, and the strategy as the other options adjust it.
    pub(crate) fn strategy(&self, config: &Config) -> Result<(String, Strategy), Error> {
        strategy::choose(config, &self.loaded.firmware)
    }
}

impl Setup {
    /// `groups` are the options that the report lists as its configuration.
    pub(crate) fn new(config: &Config, groups: &[&Group]) -> Result<Self, Error> {
        Self::on(&Target::load(config)?, config, groups)
    }

    /// Like [`Self::new`], with the firmware and the device of `config` loaded already.
    pub(crate) fn on(target: &Target, config: &Config, groups: &[&Group]) -> Result<Self, Error> {
        let Target { loaded, device, .. } = target;
        let (strategy_name, strategy) = target.strategy(config)?;
        log::info!(
            "{} on {} under the strategy {strategy_name}",
            loaded.name,
            device.name
        );

        let mut effective = config.effective(groups)?;
        paths::rebase(config, &mut effective);
        let chosen = [
            (device::DEVICE.name, json!(device.name)),
            (strategy::STRATEGY.name, json!(strategy_name)),
            (strategy::REGISTERS.name, json!(strategy.registers)),
            (strategy::PERIOD.name, json!(strategy.when.timer)),
        ];
        for (name, value) in chosen {
            if let Some(unset) = effective.get_mut(name).filter(|given| given.is_null()) {
                *unset = value;
            }
        }
        let mut invariants = config.list(&program::INVARIANT)?;
        let marked = brownout_sim::marked_invariants(&loaded.firmware);
        invariants.extend(Vec::from_iter(
            marked.into_iter().filter(|it| !invariants.contains(it)),
        ));
        if let Some(listed) = effective
            .get_mut(program::INVARIANT.name)
            .filter(|_| !invariants.is_empty())
        {
            *listed = json!(invariants);
        }
        let subject = Subject {
            firmware: loaded.name.clone(),
            hash: target.hash.clone(),
            device: device.name.clone(),
            guessed_because: target.guessed.as_ref().map(|it| it.reason.clone()),
            strategy_name,
            strategy: strategy.clone(),
            has_runtime_built_in: brownout_runtime::is_built_into(&loaded.firmware),
            config: effective,
            replay: Replay {
                firmware: loaded.name.clone(),
                options: config.flags(REPLAYED)?,
            },
            sources: Box::new(SourceFiles {
                firmware: loaded.firmware.clone(),
                path: loaded.path.clone(),
            }),
        };
        let (counts, requirements) = program::counts(config, groups)?;
        let options = Options {
            loop_bounds: Vec::new(),
            firmware: loaded.firmware.clone(),
            device: device.clone(),
            strategy,
            to_fram: config.list(&strategy::TO_FRAM)?,
            to_sram: config.list(&strategy::TO_SRAM)?,
            checkpoint_functions: config.list(&strategy::CHECKPOINT_FUNCTION)?,
            restore_functions: config.list(&strategy::RESTORE_FUNCTION)?,
            until: program::until(config)?,
            watch: board::qualified(config, &program::WATCH, &loaded.firmware)?,
            ignore: board::qualified(config, &program::IGNORE, &loaded.firmware)?,
            ignore_output: config.list(&program::IGNORE_OUTPUT)?,
            invariants,
            invariant_at: config.optional(&program::INVARIANT_AT)?,
            duration: program::duration(config, groups)?,
            max_cycles: program::max_cycles(config)?,
            counts,
            requirements,
            progress: None,
        };
        Ok(Self {
            options,
            subject,
            guessed: target.guessed.clone(),
        })
    }

    /// Refuses a finding that may only show that the part was guessed wrongly.
    pub(crate) fn check_guessed_device(
        &self,
        standing: Standing,
        unmodelled: &[String],
    ) -> Result<(), Error> {
        self.guessed
            .as_ref()
            .map_or(Ok(()), |it| it.check_guessed_device(standing, unmodelled))
    }
}

/// The error for options that the simulator cannot take.
pub(crate) fn refuse(error: SetupError) -> Error {
    Error::new(error)
}
