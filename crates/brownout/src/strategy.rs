//! A checkpoint strategy of your own.
//!
//! Implement [`Mechanism`], and give it to [`Config::add_strategy`]. Every command then runs it as it does a built-in
//! strategy, and `check` tries a failure at each step of its hooks.
//!
//! This one takes a checkpoint every 500 cycles, and protects FRAM with an undo log:
//!
//! ```
//! use brownout::strategy::{Access, Decision, Device, Mechanism, PowerFailed, Program, UnknownPlace, Wants};
//! use brownout::{Config, Status};
//! use std::collections::BTreeSet;
//!
//! #[derive(Clone, Default, Hash)]
//! struct UndoLog {
//!     logged: BTreeSet<u32>,
//! }
//!
//! impl Mechanism for UndoLog {
//!     fn wants(&mut self, program: &Program) -> Result<Wants, UnknownPlace> {
//!         Ok(Wants { writes: program.fram(), ..Wants::default() })
//!     }
//!
//!     fn period(&self) -> Option<u64> {
//!         Some(500)
//!     }
//!
//!     fn before_write(&mut self, device: &mut Device, write: &Access) -> Result<Decision, PowerFailed> {
//!         device.spend(30)?;
//!         for address in write.bytes().filter(|&it| self.logged.insert(it)) {
//!             device.back_up(address..address + 1);
//!         }
//!         Ok(Decision::Continue)
//!     }
//!
//!     fn commit(&mut self) {
//!         self.logged.clear();
//!     }
//!
//!     fn recover(&mut self, device: &mut Device) -> Result<(), PowerFailed> {
//!         while let Some(&address) = self.logged.first() {
//!             device.spend(15)?;
//!             device.put_back(address..address + 1);
//!             self.logged.remove(&address);
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let mut config = Config::default();
//! config.add_strategy("my-log", "peripherals = 'saved'", UndoLog::default())?;
//! assert_eq!(brownout::check("example:counter", &config)?.status(), Status::Ok);
//! # Ok::<(), brownout::Error>(())
//! ```

use crate::{Config, Error};
use brownout_runtime::Custom;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

pub use brownout_runtime::{
    Access, Costs, Decision, Device, Loop, Mechanism, PowerFailed, Program, State, Superblock,
    UnknownPlace, Wants,
};

impl Config {
    /// Adds a strategy that the option `strategy` can name. If that is not given, the strategy that was added last is
    /// used, and `compare` has them all beside the built-in ones.
    ///
    /// `choices` is the text of a strategy file, and may be empty. It says what a checkpoint holds, and what runs beside `mechanism`.
    ///
    /// # Errors
    /// If the name is taken or has a comma, or the choices do not parse.
    pub fn add_strategy(
        &mut self,
        name: &str,
        choices: &str,
        mechanism: impl Mechanism + 'static,
    ) -> Result<(), Error> {
        let choices = toml::from_str(choices)
            .map_err(|problem| Error::new(format!("strategy `{name}`: {problem}")))?;
        // The mechanism's code may have changed since a journal was written, so a random identity
        // keeps `compare` from reusing its runs.
        let identity = RandomState::new().hash_one(name).to_string();
        self.add_custom(
            choices,
            Custom {
                name: name.into(),
                identity,
                mechanism: Arc::new(mechanism),
            },
        )
    }
}
