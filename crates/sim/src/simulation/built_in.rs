//! What a failure rolls back for a runtime that `instrument` has built in.
//!
//! Its code runs like the firmware's own, but its commits and its call of `on_restore` are known.
//! So the counts towards an end, the readings and the chips' set-up go back as under a model. Output
//! does not, and is judged boot by boot.

use super::Simulation;
use crate::Cause;
use std::sync::Arc;

impl Simulation {
    /// Notes that the runtime has written its commit word.
    pub(super) fn commit_built_in(&mut self) {
        let durable = &mut self.state.durable;
        let committed = Arc::make_mut(&mut durable.committed);
        committed.arrivals.clone_from(&durable.arrivals);
        committed.world = durable.world.mark();
    }

    /// Whether the runtime has called `on_restore`, and that has yet to return.
    pub(super) fn is_in_built_in_hook(&self) -> bool {
        self.state.statistics.helper_cause == Some(Cause::Restore)
            && self.setup.commit_word().is_some()
    }

    /// Tells the world if `on_restore` has just been called or has just returned.
    pub(super) fn follow_built_in_hook(&mut self, was_in_hook: bool) {
        let (is_in_hook, durable) = (self.is_in_built_in_hook(), &mut self.state.durable);
        match (was_in_hook, is_in_hook) {
            (false, true) => durable.world.begin_restore(),
            (true, false) => durable.world.end_restore(&durable.committed.world),
            _ => {}
        }
    }
}
