//! Checkpoints that separate each harmful write from the read before it.
//!
//! A byte is *exposed* once an interval has read it before any write. A write that then changes it
//! is a hazard, which a checkpoint anywhere between the last read and the write removes. A new
//! checkpoint can expose a byte that was written first, so the traces are scanned again until no
//! hazard is left.

use crate::cover::{self, Needs};
use crate::trace::{Id, Recent, Touch, Traces};
use brownout_units::Address;
use std::collections::{BTreeMap, BTreeSet};

/// The most occurrences of one hazard that a round looks at. Any that remain come up in the next
/// round.
const MAX_INSTANCES: u32 = 16;

/// After this many rounds, chosen places are kept and only added to, so that the search ends.
const FREE_ROUNDS: u32 = 12;

/// A read, and a write that changes what it read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hazard {
    pub(crate) read: Id,
    pub(crate) write: Id,
}

/// The checkpoints that are added.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Cuts {
    pub(crate) before: BTreeSet<Id>,
    pub(crate) inside: BTreeSet<Id>,
    /// What the countdown is set to, and what each of its places subtracts.
    pub(crate) countdown: (u16, BTreeMap<Id, u16>),
}

/// What [`mend`] has found, beside the checkpoints.
#[derive(Default)]
pub(crate) struct Mended {
    /// For each place that has a checkpoint because of a hazard: the hazard, and one of its bytes.
    pub(crate) reasons: BTreeMap<Id, (Hazard, Address)>,
    /// The hazards that have no place for a checkpoint, each with one of its bytes.
    pub(crate) left: BTreeMap<Hazard, Address>,
}

/// The state of each byte while one trace is scanned.
struct Bytes {
    /// For each byte: the step and the place of its last exposed read, and the step of its last
    /// write. Steps count from 1.
    all: Vec<((usize, Id), usize)>,
    /// The first step of the interval, and the latest step at which a countdown may have begun a
    /// new one.
    began: usize,
    may_have_begun: usize,
}

/// Calls `found` with each hazard that `cuts` leave, a byte of it, and the places that would mend
/// it.
pub(crate) fn find(
    traces: &Traces,
    cuts: &Cuts,
    mut found: impl FnMut(Hazard, Address, &mut dyn Iterator<Item = Id>),
) {
    let flags = |set: &mut dyn Iterator<Item = &Id>| {
        let mut flags = vec![false; traces.places.len()];
        set.for_each(|&it| flags[it as usize] = true);
        flags
    };
    let (before, inside, counted) = (
        flags(&mut cuts.before.iter()),
        flags(&mut cuts.inside.iter()),
        flags(&mut cuts.countdown.1.keys()),
    );
    for run in &traces.runs {
        let (mut recent, mut bytes) = (
            Recent::new(traces.places.len()),
            Bytes {
                all: vec![((0, 0), 0); traces.memory_end.index()],
                began: 1,
                may_have_begun: 1,
            },
        );
        for (now, (step, touches)) in (1..).zip(run.steps()) {
            let place = step.place as usize;
            recent.pass(step.place, now);
            if step.begins_interval || before[place] {
                (bytes.began, bytes.may_have_begun) = (now, now);
            } else if counted[place] {
                bytes.may_have_begun = now;
            }
            for &touch in touches {
                match touch {
                    Touch::Read(_) if inside[place] => {}
                    Touch::Read(at) => {
                        let (read, written) = &mut bytes.all[at.index()];
                        if *written < bytes.may_have_begun || read.0 >= bytes.began {
                            *read = (now, step.place);
                        }
                    }
                    Touch::Write(at, changes) => {
                        let (read, written) = &mut bytes.all[at.index()];
                        if changes && read.0 >= bytes.began && !inside[place] {
                            found(
                                Hazard {
                                    read: read.1,
                                    write: step.place,
                                },
                                at,
                                &mut recent.after(read.0),
                            );
                        }
                        *written = now;
                    }
                }
            }
            if inside[place] {
                (bytes.began, bytes.may_have_begun) = (now, now);
            }
        }
    }
}

/// Adds checkpoints to `cuts` that remove the hazards whose writes are not `harmless`.
pub(crate) fn mend(
    traces: &Traces,
    harmless: &BTreeSet<Address>,
    cuts: &mut Cuts,
    mended: &mut Mended,
) {
    let (mut needs, mut kept, mut causes) = (Needs::new(), cuts.before.clone(), Vec::new());
    for round in 1.. {
        let (mut instances, mut has_news, mut inside) = (BTreeMap::new(), false, Vec::new());
        find(traces, cuts, |hazard, at, between| {
            let count: &mut u32 = instances.entry(hazard).or_default();
            *count += 1;
            let write = traces.place(hazard.write);
            if *count > MAX_INSTANCES
                || harmless.contains(&write.pc)
                || mended.left.contains_key(&hazard)
            {
                return;
            }
            let places = BTreeSet::from_iter(between.filter(|&it| traces.place(it).fits_before));
            if !places.is_empty() {
                let need = Vec::from_iter(places);
                if needs.insert(need.clone()) {
                    causes.push((need, hazard, at));
                    has_news = true;
                }
            } else if write.fits_inside {
                inside.push(hazard.write);
                mended.reasons.entry(hazard.write).or_insert((hazard, at));
            } else {
                mended.left.insert(hazard, at);
            }
        });
        if !inside.is_empty() {
            // Checkpoints inside instructions may remove the other hazards too, so collect those
            // afresh.
            cuts.inside.extend(inside);
            (needs, causes) = Default::default();
        } else if !has_news {
            break;
        } else if round > FREE_ROUNDS {
            kept.clone_from(&cuts.before);
            needs.retain(|need| !need.iter().any(|it| kept.contains(it)));
        }
        let cost = |it| (traces.place(it).passes * 16 + 1) * traces.place(it).save;
        cuts.before = &kept | &cover::cheapest(&needs, &cost);
    }
    for (need, hazard, at) in causes {
        for place in need.into_iter().filter(|it| cuts.before.contains(it)) {
            mended.reasons.entry(place).or_insert((hazard, at));
        }
    }
}
