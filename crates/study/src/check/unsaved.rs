//! Whether a checkpoint at any instruction at all could lose a byte that the run goes on to read.

use crate::judge::Judge;
use brownout_machine::{Access, Cpu, Hooks, Reaction};
use brownout_runtime::{Checkpoint, Occasion, Plan, Precedents};
use brownout_sim::{Event, Pace, Simulation};
use brownout_units::{Address, Span};

/// The bytes that some checkpoint since their last write would have lacked.
struct Exposure {
    is_exposed: Vec<bool>,
    written: Vec<Span>,
    is_read: bool,
}

impl Hooks for Exposure {
    fn read(&mut self, access: Access, _value: &mut u16, _cpu: &Cpu) -> Reaction {
        self.is_read |= self.is_exposed[access.span().indices()].contains(&true);
        Reaction::default()
    }

    fn write(&mut self, access: Access, _old: u16, _new: u16, _cpu: &Cpu) -> Reaction {
        self.is_exposed[access.span().indices()].fill(false);
        self.written.push(access.span());
        Reaction::default()
    }
}

pub(super) fn is_ever_read(judge: &Judge, plan: &Plan) -> bool {
    let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
    let mut exposure = Exposure {
        is_exposed: vec![false; Address::SPACE as usize],
        written: Vec::new(),
        is_read: false,
    };
    let (mut checkpoint, mut saved, mut unsaved) = (Checkpoint::default(), None, Vec::new());
    let mut precedents = Precedents::default();
    while simulation.advance(Pace::Step, &mut exposure) != Event::Ended && !exposure.is_read {
        plan.prepare(
            simulation.machine(),
            None,
            Occasion::Timer,
            &mut precedents,
            &mut checkpoint,
        );
        if saved.as_ref() != Some(&checkpoint.contents.memory) {
            unsaved = plan.unsaved(&checkpoint.contents);
            exposure.written.clone_from(&unsaved);
            saved = Some(checkpoint.contents.memory.clone());
        }
        for span in exposure.written.drain(..) {
            for part in unsaved.iter().filter_map(|lost| lost.overlap(span)) {
                exposure.is_exposed[part.indices()].fill(true);
            }
        }
    }
    let is_exposed = |span: Span| exposure.is_exposed[span.indices()].contains(&true);
    exposure.is_read
        || judge
            .setup
            .watched()
            .iter()
            .any(|watched| is_exposed(watched.span))
}
