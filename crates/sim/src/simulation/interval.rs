//! What one charge has to hold for a run to get any further.

use super::progress::Progress;
use super::{Doing, Event, Pace, Phase, Simulation};
use crate::{Account, End, Ledger};
use brownout_units::{Address, Coulombs, Cycles};

/// The execution from a power-up to the next point that a failure cannot undo.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interval {
    /// The checkpoint that it resumes from; none if it starts at reset.
    pub from: Option<Address>,
    /// Where it ends.
    pub to: Address,
    /// What ends it.
    pub boundary: Boundary,
    /// Its awake cycles, the restore and the save included.
    pub cycles: Cycles,
    /// Its charge, booting included, in a run that has an account.
    pub charge: Option<Coulombs>,
}

/// The ways in which an interval ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Boundary {
    /// A checkpoint is committed.
    Checkpoint,
    /// The program ends.
    End,
    /// A low-voltage strategy could save at once, and needs its reserve for that.
    Reserve,
    /// It had not ended when the search for its end gave up.
    Unknown,
}

impl Simulation {
    /// The interval that a failure now would be followed by, on a supply that then never fails.
    pub fn next_interval(&mut self) -> Interval {
        self.on_fork(Self::measure_interval)
    }

    fn measure_interval(&mut self) -> Interval {
        self.state.end = None;
        if self.state.volatile.phase != Phase::Off {
            self.fail();
        }
        self.state.supply.make_unfailing(
            self.setup.device(),
            self.state.durable.world.board().loads(),
        );
        self.state.statistics.ledger = Ledger {
            failures: self.state.statistics.ledger.failures,
            ..Ledger::default()
        };
        (self.state.statistics.progress, self.state.cycle_limit) =
            (Progress::default(), Cycles::NEVER);
        let from = self.checkpoint().map(|checkpoint| checkpoint.site);
        let mut reserve = Cycles::ZERO;
        let boundary = loop {
            match (self.advance(Pace::Run, &mut ()), self.end()) {
                (_, Some(End::Exit(_) | End::Halt | End::Until(_))) => break Boundary::End,
                (_, Some(_)) => break Boundary::Unknown,
                (Event::Committed, _) => break Boundary::Checkpoint,
                _ => {}
            }
            if let Some(cycles) = self.reserve().filter(|_| self.is_running()) {
                reserve = cycles;
                self.follow_supply(Doing::Runtime);
                break Boundary::Reserve;
            }
        };
        let site = self
            .checkpoint()
            .filter(|_| boundary == Boundary::Checkpoint)
            .map(|checkpoint| checkpoint.site);
        let kept = self
            .state
            .supply
            .energy_meter
            .as_ref()
            .filter(|_| boundary == Boundary::Reserve)
            .map(|energy_meter| energy_meter.charge_for(reserve));
        Interval {
            from,
            to: site.unwrap_or(self.place()),
            boundary,
            cycles: self.state.statistics.ledger.total() + reserve,
            charge: self
                .account()
                .map(Account::charge)
                .map(|charge| charge + kept.unwrap_or_default()),
        }
    }
}
