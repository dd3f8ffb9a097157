//! Turns a lead from the symbolic executor into a witness: finds the cycle of its failure, and
//! drops the readings that it does not need.

use crate::budget::SIMULATION;
use crate::evidence::{Confirmation, Evidence};
use crate::witness::{Choice, Witness};
use brownout_judge::{Journal, Judge, Observer, Probes, Verdict, endless};
use brownout_machine::{Access, Cpu, Hooks, Reaction};
use brownout_sim::{Event, Pace, Setup, Simulation};
use brownout_symbolic::Lead;
use brownout_units::Cycles;
use brownout_world::{Override, Source, Value};
use std::collections::{BTreeMap, BTreeSet};

/// The most runs that are spent on making a witness shorter.
const MAX_TRIALS: u32 = 300;

/// Records the cycle of each write to FRAM.
struct Writes<'a>(&'a Setup, Vec<Cycles>);

impl Hooks for Writes<'_> {
    fn write(&mut self, access: Access, _old: u16, _new: u16, _cpu: &Cpu) -> Reaction {
        let lasts = self.0.device().has_memory_for(access.span())
            && !self.0.layout().is_volatile(access.address);
        self.1.extend(lasts.then_some(access.cycle));
        Reaction::default()
    }
}

struct Trials<'a, 'e> {
    given: &'a Judge,
    /// For each set of inputs that the config does not name, a judge in whose world they can be
    /// given values.
    opened: BTreeMap<BTreeSet<Source>, Option<Judge>>,
    evidence: &'a mut Evidence<'e>,
}

/// Runs `lead` and records what it shows. Returns whether that is an anomaly or a divergence.
pub(super) fn confirm(lead: &Lead, judge: &Judge, evidence: &mut Evidence) -> bool {
    let (mut trials, mut lead) = (
        Trials {
            given: judge,
            opened: BTreeMap::new(),
            evidence,
        },
        lead.clone(),
    );
    let Some(mut witness) = trials.witness(&lead) else {
        return false;
    };
    let (length, mut left) = (lead.before.len() + lead.after.len(), MAX_TRIALS);
    let sizes = std::iter::successors(Some(length.next_power_of_two()), |it| {
        Some(it / 2).filter(|&it| it > 0)
    });
    for (size, start) in sizes.flat_map(|size| (0..length).step_by(size).map(move |it| (size, it)))
    {
        let mut shorter = lead.clone();
        let readings = shorter.before.iter_mut().chain(&mut shorter.after);
        readings.skip(start).take(size).for_each(|it| it.1 = None);
        if shorter != lead && left > 0 && !trials.evidence.budget.is_spent() {
            left -= 1;
            if let Some(found) = trials.witness(&shorter) {
                (lead, witness) = (shorter, found);
            }
        }
    }
    let opened = trials
        .opened
        .get(&unnamed(&lead, judge))
        .and_then(Option::as_ref);
    let confirmation = trials.evidence.confirm(opened.unwrap_or(judge), &witness);
    matches!(
        confirmation,
        Confirmation::Anomalies(_) | Confirmation::Divergences
    )
}

/// The inputs that `lead` gives a value and the config does not name.
fn unnamed(lead: &Lead, judge: &Judge) -> BTreeSet<Source> {
    let given = lead
        .before
        .iter()
        .chain(&lead.after)
        .filter(|it| it.1.is_some());
    given
        .map(|it| it.0)
        .filter(|&it| !judge.continuous.world.is_configured(it))
        .collect()
}

/// `readings` as overrides: those of each input are numbered from `first`.
fn overrides(readings: &[(Source, Option<Value>)], first: impl Fn(Source) -> u64) -> Vec<Override> {
    let mut counts = BTreeMap::new();
    let numbered = readings.iter().filter_map(|&(source, value)| {
        let count = counts.entry(source).or_insert_with(|| first(source));
        *count += 1;
        Some(Override {
            source,
            index: *count - 1,
            count: 1,
            value: value?,
        })
    });
    numbered.collect()
}

fn witness_of(readings: &[Override], failure: Option<Cycles>) -> Witness {
    let mut witness = Witness::default();
    let choices = readings
        .iter()
        .copied()
        .map(Choice::Reading)
        .chain(failure.map(Choice::Failure));
    choices.for_each(|it| witness.push(it));
    witness
}

/// The cycle at which `simulation` has made the commits and writes that come before the failure of
/// `lead`.
fn failure_of(lead: &Lead, simulation: &mut Simulation, limit: Cycles) -> Option<Cycles> {
    let (setup, mut commits) = (simulation.setup().clone(), 0);
    let mut go_on = |simulation: &mut Simulation, hooks: &mut dyn Hooks| {
        // A run pauses at each commit of a built-in runtime.
        let word = |it: &Simulation| {
            setup
                .commit_word()
                .map(|span| it.machine().memory().number(span))
        };
        let before = word(simulation);
        let event = simulation.advance(Pace::Until(limit), hooks);
        commits += u64::from(event == Event::Committed || word(simulation) != before);
        (event != Event::Ended && simulation.machine().now() < limit).then_some(commits)
    };
    while lead.commits > 0 && go_on(simulation, &mut ())? < lead.commits {}
    let mut writes = Writes(&setup, vec![simulation.machine().now().max(Cycles(1))]);
    simulation.machine_mut().watch_all_writes(true);
    // A lead from the proof by reboots counts writes from the start, past such commits.
    let needed = lead.writes.filter(|_| setup.commit_word().is_some());
    while let Some(commits) = go_on(simulation, &mut writes)
        && (commits == lead.commits || needed >= Some(writes.1.len() as u64))
    {}
    let last = simulation.machine().now() - Cycles(1);
    Some(
        lead.writes
            .and_then(|it| writes.1.get(it as usize).copied())
            .unwrap_or(last),
    )
}

impl Trials<'_, '_> {
    /// The witness that `lead` makes, if anything is wrong with its run.
    fn witness(&mut self, lead: &Lead) -> Option<Witness> {
        let (given, sources) = (self.given, unnamed(lead, self.given));
        let judge = match sources.is_empty() {
            true => given,
            false => self
                .opened
                .entry(sources)
                .or_insert_with_key(|sources| {
                    let mut scenario = given.continuous.clone();
                    sources.iter().for_each(|&it| _ = scenario.world.open(it));
                    Some(Judge::new(given.setup.options(), &scenario).ok()?.0)
                })
                .as_ref()?,
        };
        let (limit, mut readings) = (
            Evidence::longest_wait(judge),
            overrides(&lead.before, |_| 0),
        );
        let start = |witness: &Witness| {
            Simulation::new(judge.setup.clone(), &witness.exact_scenario(judge))
        };
        let failure = failure_of(lead, &mut start(&witness_of(&readings, None)), limit)?;
        let mut failed = start(&witness_of(&readings, Some(failure)));
        while !matches!(
            failed.advance(Pace::Run, &mut ()),
            Event::Failed | Event::Ended
        ) {}
        let count = |source| failed.world().reading_count(source);
        readings.retain(|it| it.index < count(it.source));
        readings.extend(overrides(&lead.after, count));
        let witness = witness_of(&readings, Some(failure));
        let (mut simulation, probes) = (start(&witness), Probes::for_breaches(judge));
        let (mut observer, mut journal) = (Observer::default(), Journal::default());
        probes.attach(&mut simulation);
        while simulation.machine().now() < limit
            && observer.run(&mut simulation, &probes, &mut journal) != Event::Ended
        {}
        self.evidence
            .budget
            .spend(4 * (SIMULATION + endless::effort(&simulation)));
        simulation.end()?;
        let is_wrong = matches!(judge.verdict(&simulation), Verdict::Differs(_))
            || !journal.take_breaches().is_empty()
            || !judge.divergences(&simulation).is_empty();
        is_wrong.then_some(witness)
    }
}
