//! Checkpoints at fixed places in the code.

use crate::mechanism::{Participation, Privileged};
use crate::placement::Placement;
use crate::{Mechanism, Occasion, Program, When};
use brownout_firmware::NameError;

#[derive(Clone, Hash)]
pub(crate) struct Places {
    calls: Option<String>,
    tasks: Option<String>,
    at: Vec<String>,
    latches: bool,
    returns: bool,
}

impl Places {
    pub(crate) fn new(when: &When) -> Self {
        let When {
            calls,
            tasks,
            at,
            latches,
            returns,
            ..
        } = when.clone();
        Self {
            calls,
            tasks,
            at,
            latches,
            returns,
        }
    }
}

impl Mechanism for Places {}

impl Privileged for Places {
    fn prepare(
        &mut self,
        program: &Program,
        placement: &mut Placement,
    ) -> Result<Participation, NameError> {
        let (firmware, analysis) = (&program.0.firmware, &program.0.analysis);
        let tasks = self.tasks.iter().filter(|name| {
            firmware
                .symbol(name)
                .is_some_and(|it| firmware.function_at(it.address).is_some())
        });
        for name in self.calls.iter().chain(tasks) {
            placement.add(firmware.code_named(name)?, Occasion::Call);
        }
        for name in &self.at {
            placement.add(firmware.code_named(name)?, Occasion::Place);
        }
        if self.latches {
            placement.add(analysis.latches(), Occasion::Place);
        }
        if self.returns {
            placement.add(analysis.returns(), Occasion::Place);
        }
        Ok(Participation::default())
    }
}
