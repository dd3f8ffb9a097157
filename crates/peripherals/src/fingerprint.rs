//! One hash of all that decides what the peripherals do from now on.
//!
//! The hash leaves out the time since the boot, and so also the phase of any clock that nothing
//! counts.

use crate::Peripherals;
use crate::events::State;
use brownout_units::{Cycles, hash_of};
use std::sync::Arc;

fn hash(state: &State) -> u64 {
    let State {
        modules,
        reset,
        // These follow from the modules and the time, or only bear on what a save costs.
        time: _,
        clocks: _,
        written: _,
        outside: _,
        next_event: _,
        interrupt: _,
        nmi: _,
        transfer: _,
        protection: _,
        requests: _,
        wait_states: _,
        is_chained: _,
        caveats: _,
        words_written: _,
    } = state;
    hash_of(&(modules, reset))
}

impl Peripherals {
    /// Whether anything at all changes between events.
    fn counts_time(&self) -> bool {
        self.state
            .modules
            .active_models()
            .any(|it| it.counts_time())
    }

    /// A hash of everything that decides what the peripherals do from `now` on.
    pub fn fingerprint(&self, now: Cycles) -> u64 {
        let modules = match &self.hashed {
            _ if self.counts_time() => {
                let mut state = State::clone(&self.state);
                state.pass(self.local(now));
                hash(&state)
            }
            Some((state, hash)) if Arc::ptr_eq(state, &self.state) => *hash,
            _ => hash(&self.state),
        };
        let wait = (self.next_event() != Cycles::NEVER).then(|| self.next_event() - now);
        hash_of(&(modules, wait, self.multiplier, self.is_stopped))
    }

    /// Caches the hash, so that fingerprints are cheap, for clones too, until the modules change.
    pub fn remember_fingerprint(&mut self) {
        let is_known = (self.hashed.as_ref()).is_some_and(|it| Arc::ptr_eq(&it.0, &self.state));
        if !is_known && !self.counts_time() {
            self.hashed = Some((self.state.clone(), hash(&self.state)));
        }
    }
}
