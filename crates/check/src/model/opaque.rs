//! Models opaque mechanisms: those that use only the public interface, such as a user's own.
//!
//! The search assumes nothing about them. Their whole state is hashed, and everything that they
//! read counts as used. What they back up and put back is tracked like any other copy. Power is
//! made to fail wherever their state may have changed, including during their recovery. For that
//! reason a boot ends an edge, and the recovery begins the next.

use super::Firmware;
use super::banks::{BACKED_UP, COMMITTED, COPIED, Class};
use super::choice::Point;
use super::flow::Stage;
use super::step::Walk;
use crate::gap::Gap;
use brownout_isa::Register;
use brownout_judge::flow::cell;
use brownout_runtime::Act;
use brownout_search::Locations;
use brownout_units::{Address, Cycles};
use std::rc::Rc;

impl Firmware<'_, '_> {
    /// Adds the flow and the failure points of `acts`, which a mechanism performed with PC at `pc`.
    pub(super) fn record_acts(&mut self, acts: &[Act], pc: Address, walk: &mut Walk) {
        for &act in acts {
            match act {
                Act::Change(cycle) => {
                    // Finishing a hook, or a cost that it pays, takes no time, so a failure in the
                    // next cycle is tried too.
                    for cycle in [cycle, cycle + Cycles(1)] {
                        walk.may_fail(cycle, Point { pc, variable: None }, None);
                    }
                }
                Act::Measure => walk.has_arrived = true,
                Act::ReadSp => self.tracer.consume_cells(cell::of_register(Register::SP)),
                Act::Read(span) => self.tracer.consume_cells(cell::of_span(span)),
                Act::BackUp(span) => {
                    self.end_segment(&mut walk.flow);
                    let copies = Locations::from(cell::of_span(span)).shifted(COPIED as i32);
                    walk.flow.0.push(Stage::Copy(copies, -(COPIED as i32)));
                }
                Act::PutBack(span) => {
                    self.end_segment(&mut walk.flow);
                    walk.flow
                        .0
                        .push(Stage::Copy(cell::of_span(span).into(), COPIED as i32));
                    let runtime = self.simulation.runtime();
                    let is_exposed = |&at: &Address| {
                        self.banks.class(cell::of_address(at)) != Class::Volatile
                            && runtime.is_none_or(|it| !it.has_old_byte(at))
                    };
                    (span.addresses().filter(is_exposed))
                        .for_each(|at| self.tracer.back_up(cell::of_address(at)));
                }
                Act::Restore => {
                    self.end_segment(&mut walk.flow);
                    walk.flow.restore_memory(&self.simulation);
                }
                Act::Include(_) | Act::Step => {}
            }
        }
    }

    /// Whether an instruction has been split for a hook, and still has writes to make. No edge may
    /// end there.
    pub(super) fn is_within_step(&self) -> bool {
        let simulation = &self.simulation;
        simulation.has_opaque_mechanism()
            && simulation.is_running()
            && !simulation.machine().held_writes().is_empty()
    }

    /// Begins an edge from a boot. Recovery uses the checkpoint, or the fact that there is none.
    /// The built-in logs have not been rolled back yet, so memory takes its values from their
    /// backups.
    pub(super) fn begin_recovery(&self, walk: &mut Walk) {
        walk.flow
            .0
            .push(Stage::Use(Rc::new((COMMITTED..COMMITTED + 1).into())));
        walk.flow
            .0
            .push(Stage::Copy(self.banks.lasting.clone(), BACKED_UP as i32));
    }

    /// Adds a gap for each aspect of a user's mechanism that the search does not cover.
    pub(super) fn add_mechanism_gaps(&mut self) {
        if self.simulation.strategy_measures_supply() {
            self.evidence.add_gap(Gap::StrategyMeasures);
        }
        let is_users = self.judge.setup.options().strategy.custom.is_some();
        if is_users && self.simulation.reserve().is_some() {
            self.evidence.add_gap(Gap::Undecided("each save at low voltage was followed by a failure; the strategy's hooks were not tried on a supply that recovers, so use `compare` on a capacitor too".into()));
        }
        let moves_values = || {
            self.simulation
                .runtime()
                .is_some_and(|it| it.wants_writes())
        };
        if is_users && self.probes.follows_inputs() && moves_values() {
            self.evidence.add_gap(Gap::Undecided("an input's policy, max-age or group was checked as if the strategy undid every write of a failed attempt, which is not known of a custom strategy; check the inputs under a built-in one".into()));
        }
    }
}
