//! Observed pieces of a run: from a checkpoint or a failure, to the next checkpoint or failure.

use crate::judge::Judge;
use crate::outside::journal::{Decision, Journal, Subject};
use crate::outside::observer::{Observer, Probes};
use crate::outside::{choices, patience};
use crate::writes::Write;
use brownout_machine::{AccessKind, FirstAccess};
use brownout_sim::{End, Event, Fork, Setup, Simulation};
use brownout_units::{Address, Cycles, Span};
use brownout_world::{Override, World};
use rustc_hash::{FxBuildHasher, FxHashSet};
use std::collections::BTreeSet;
use std::hash::BuildHasher;

/// An observed cycle takes about this many times as long as one on the fast path, and a fork this many.
const COST: (u64, u64) = (64, 10_000);

/// A moment of an observed run, and the failures and dictated checkpoints that led to it.
#[derive(Clone)]
pub(super) struct Spot {
    pub(super) fork: Fork,
    observer: Observer,
    pub(super) failures: Vec<Cycles>,
    pub(super) checkpoints: Vec<Cycles>,
}

/// One piece, as it went.
pub(super) struct Attempt {
    /// The values that it was given.
    pub(super) pins: Vec<Override>,
    pub(super) journal: Journal,
    pub(super) end: Spot,
    /// `Committed`, `Failed` or `Ended`; `Paused` if it took too long.
    pub(super) event: Event,
    log: Vec<FirstAccess>,
}

/// What is made to happen during a piece.
#[derive(Clone, Copy)]
pub(super) enum Meddling {
    None,
    Failure(Cycles),
    /// The timer's next checkpoint falls then.
    Checkpoint(Cycles),
}

pub(super) struct Runner<'a> {
    judge: &'a Judge,
    probes: Probes,
    simulation: Simulation,
    /// The work done, in cycles of the fast path.
    pub(super) effort: u64,
}

impl Spot {
    pub(super) fn now(&self) -> Cycles {
        self.fork.machine().now()
    }

    pub(super) fn world(&self) -> &World {
        self.fork.world()
    }

    /// Whether a replay from here would see what the instruction at `pc` has written to `span`.
    fn exposes(&self, setup: &Setup, pc: Address, span: Span) -> bool {
        setup.plan().is_none_or(|plan| {
            !plan.strategy().when.low_voltage && !plan.protects(self.fork.checkpoint(), pc, span)
        })
    }

    pub(super) fn site(&self) -> Option<Address> {
        self.fork.checkpoint().map(|checkpoint| checkpoint.site)
    }
}

impl Attempt {
    /// Whether it came to a checkpoint, or to an end that the program means to have.
    pub(super) fn is_finished(&self) -> bool {
        self.event == Event::Committed
            || matches!(
                self.end.fork.end(),
                Some(End::Exit(_) | End::Halt | End::Until(_) | End::Abort)
            )
    }

    /// Its end, if that is a checkpoint.
    pub(super) fn checkpoint(&self) -> Option<&Spot> {
        (self.event == Event::Committed).then_some(&self.end)
    }

    /// A hash of all that decides what a failure does to the outside, in this attempt from `start`.
    pub(super) fn kind(&self, start: &Spot) -> u64 {
        let journal = &self.journal;
        FxBuildHasher.hash_one((
            (start.site(), self.end.site()),
            BTreeSet::from_iter(journal.writes.iter().map(|write| write.pc)),
            Vec::from_iter(journal.dealings.keys()),
            (&journal.branches, &journal.encounters),
            self.collisions(),
            start.observer.losses.settings(),
            start.fork.machine().peripherals().is_sending(),
        ))
    }

    /// What inputs decided in it. A look-up counts if the attempt also writes the variable.
    pub(super) fn decisions(&self) -> impl Iterator<Item = ((Address, usize), Decision)> {
        let journal = &self.journal;
        let lookups = journal.lookups.iter().filter(|(variable, _)| {
            journal
                .written()
                .any(|span| span.overlap(**variable).is_some())
        });
        let all = (journal.decisions.iter()).chain(lookups.flat_map(|(_, decisions)| decisions));
        all.map(|(&key, &decision)| (key, decision))
    }

    /// Whether an input chose where it accesses FRAM or where a computed jump goes.
    pub(super) fn has_computed_address(&self) -> bool {
        self.decisions()
            .any(|(_, it)| matches!(it.subject, Subject::Address | Subject::Target))
    }

    /// Where it changes what it first read, if an input has a say in its addresses.
    pub(super) fn collisions(&self) -> BTreeSet<Address> {
        if !self.has_computed_address() {
            return BTreeSet::new();
        }
        let read_first = self.first(AccessKind::Read);
        let changed = self.journal.writes.iter().flat_map(|it| it.changed());
        changed.filter(|at| read_first.contains(at)).collect()
    }

    /// Its writes that change what it first read, and that a replay from `start` would see.
    pub(super) fn hazards(&self, start: &Spot, setup: &Setup) -> Vec<Write> {
        let mut writes = self.journal.writes.clone();
        writes.retain(|write| start.exposes(setup, write.pc, write.span));
        if !writes.is_empty() {
            let read_first = self.first(AccessKind::Read);
            writes.retain(|write| write.changed().any(|at| read_first.contains(&at)));
        }
        writes
    }

    /// Whether it sends to an output that is declared idempotent.
    pub(super) fn makes_a_claim(&self) -> bool {
        let mut sent = self.journal.emissions.iter();
        sent.any(|sent| self.end.world().is_idempotent(sent.sink))
    }

    /// Whether other values could make it take another path, or make its replay differ from a first attempt.
    pub(super) fn is_sensitive(&self) -> bool {
        let journal = &self.journal;
        // A reading that no instruction takes in may still have raised an interrupt.
        let is_unfollowed = !journal.readings.is_empty() && journal.usage.is_empty();
        let rewrites = || {
            let read_first = self.first(AccessKind::Read);
            let mut written = journal.written().flat_map(Span::addresses);
            written.any(|address| read_first.contains(&address))
        };
        is_unfollowed || !journal.choices.is_empty() || self.has_computed_address() || rewrites()
    }

    /// The bytes of non-volatile memory whose first access was of this kind.
    pub(super) fn first(&self, kind: AccessKind) -> FxHashSet<Address> {
        let mut seen = FxHashSet::default();
        let bytes = self.log.iter().flat_map(|access| {
            access
                .span()
                .addresses()
                .map(|address| (address, access.kind))
        });
        bytes
            .filter(|&(address, first)| seen.insert(address) && first == kind)
            .map(|(address, _)| address)
            .collect()
    }

    /// The overrides that give a replay from `failed` what this attempt from `start` read.
    pub(super) fn again(
        &self,
        start: &Spot,
        failed: &Spot,
        ranges: &[choices::Range],
    ) -> Vec<Override> {
        let mut pins: Vec<Override> = Vec::new();
        for range in ranges {
            let shift = choices::count(failed.world(), range.source)
                - choices::count(start.world(), range.source);
            for reading in self
                .journal
                .readings
                .iter()
                .filter(|reading| reading.source == range.source)
            {
                match pins.last_mut() {
                    Some(last) if (last.source, last.value) == (reading.source, reading.value) => {
                        last.count = reading.index + shift + 1 - last.index
                    }
                    _ => pins.push(Override {
                        index: reading.index + shift,
                        ..choices::pin(reading)
                    }),
                }
            }
        }
        pins
    }
}

impl<'a> Runner<'a> {
    /// It also gives the moment before the first boot.
    pub(super) fn new(judge: &'a Judge) -> (Self, Spot) {
        let probes = Probes::new(&judge.setup, &judge.continuous.world, false);
        let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
        probes.attach(&mut simulation);
        simulation.lose_patience_after(patience(judge));
        let start = Spot {
            fork: simulation.fork(),
            observer: Observer::default(),
            failures: Vec::new(),
            checkpoints: Vec::new(),
        };
        (
            Self {
                judge,
                probes,
                simulation,
                effort: 0,
            },
            start,
        )
    }

    pub(super) fn attempt(
        &mut self,
        from: &Spot,
        pins: &[Override],
        meddling: Meddling,
    ) -> Attempt {
        let simulation = &mut self.simulation;
        simulation.resume(&from.fork);
        simulation.machine_mut().begin_interval();
        pins.iter()
            .for_each(|&pin| simulation.world_mut().override_reading(pin));
        let (mut observer, mut failures, mut checkpoints) = (
            from.observer.clone(),
            from.failures.clone(),
            from.checkpoints.clone(),
        );
        match meddling {
            Meddling::None => {}
            Meddling::Failure(cycle) => {
                simulation.fail_at(cycle);
                failures.push(cycle);
            }
            Meddling::Checkpoint(cycle) => {
                simulation.checkpoint_at(cycle);
                checkpoints = vec![cycle];
            }
        }
        let (began, mut journal) = (simulation.ledger().total(), Journal::default());
        let event = loop {
            match observer.advance(simulation, &self.probes, &mut journal) {
                Event::Committed if matches!(meddling, Meddling::Failure(_)) => {}
                event @ (Event::Committed | Event::Failed | Event::Ended) => break event,
                _ if simulation.ledger().total() - began > patience(self.judge) => {
                    break Event::Paused;
                }
                _ => {}
            }
        };
        self.effort += (simulation.ledger().total() - began).0 * COST.0 + COST.1;
        let log = simulation.machine().first_accesses().to_vec();
        let mut attempt = Attempt {
            pins: pins.to_vec(),
            journal,
            end: Spot {
                fork: simulation.fork(),
                observer,
                failures,
                checkpoints,
            },
            event,
            log,
        };
        if !attempt.journal.updates.is_empty() {
            let read_first = attempt.first(AccessKind::Read);
            attempt.journal.branch_on_updates(|pc, span| {
                span.addresses().any(|at| read_first.contains(&at))
                    && from.exposes(&self.judge.setup, pc, span)
            });
        }
        attempt
    }

    /// Whether `replay`, the latest attempt, has come to the same checkpoint as `twin` did with no failure.
    pub(super) fn has_rejoined(&self, replay: &Attempt, twin: &Attempt) -> bool {
        let (ours, theirs) = (&replay.end.fork, &twin.end.fork);
        let (Some(saved), Some(expected)) = (ours.checkpoint(), theirs.checkpoint()) else {
            return false;
        };
        let sent = |attempt: &'_ Attempt| {
            attempt
                .journal
                .emissions
                .iter()
                .map(|sent| (sent.sink, sent.content.clone()))
                .collect::<Vec<_>>()
        };
        let live = self.judge.setup.analysis().live_at(saved.cpu().pc());
        (replay.event, twin.event) == (Event::Committed, Event::Committed)
            && ours.arrivals() == theirs.arrivals()
            && saved.resumes_like(expected, live)
            && self
                .simulation
                .machine()
                .lasting_differences(theirs.machine())
                .next()
                .is_none()
            && sent(replay) == sent(twin)
    }
}
