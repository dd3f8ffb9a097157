//! Repeats a judged run under the [`Observer`], to find what it did wrong with inputs, outputs and
//! peripherals.

use super::attempts::attempts_differ;
use super::own_runtime::unlike_continuous;
use super::{Case, Findings};
use crate::finding::{Breach, Finding, Harm, InputUse, Kind, Location};
use crate::judge::{Judge, Verdict};
use crate::observer::{Certainty, Context, Emission, Journal, Moment, Observer, Probes, Violation};
use brownout_sim::{End, Event, Relevance, Simulation};
use brownout_world::{Declaration, Sink};

/// Whether the extra run could find anything: the config declares a rule that `ended` could break,
/// or a failure could have repeated output or reset a peripheral.
fn may_find_anything(case: &Case, ended: &Simulation) -> bool {
    let world = ended.world();
    let has_input_or_output = world.exchanges() > 0 || case.judge.reference.used_peripherals;
    let has_symptom = !case.verdict.differences().is_empty()
        || matches!(case.verdict, Verdict::Same { repeats_output } if repeats_output);
    let may_harm = has_input_or_output && (case.judge.setup.plan().is_some() || has_symptom);
    let mut declarations = world.inputs().declarations().iter();
    declarations.any(Declaration::is_binding)
        || world.has_lost_set_up()
        || ended.ledger().failures > 0 && (may_harm || !world.declared_outputs().is_empty())
}

fn observe(simulation: &mut Simulation, probes: &Probes) -> (Observer, Journal) {
    let (mut observer, mut journal) = (Observer::default(), Journal::default());
    probes.attach(simulation);
    while observer.run(simulation, probes, &mut journal) != Event::Ended {
        if simulation.setup().plan().is_some() {
            journal.emissions.clear();
        }
    }
    (observer, journal)
}

/// Whether `anomaly` only says that something is wrong, and not where.
fn is_bare(anomaly: &Finding) -> bool {
    anomaly.address.is_none() && anomaly.variable.is_none()
}

/// A run that has been observed to its end.
struct Review<'a> {
    case: &'a Case<'a>,
    context: Context<'a>,
    observer: Observer,
    journal: Journal,
    /// Whether the result is wrong and a replay read other input values than the attempt before it.
    inputs_differ: bool,
}

impl Review<'_> {
    fn with_certainty(&self, certainty: Certainty) -> impl Iterator<Item = Violation> {
        let violations = self.journal.violations.iter();
        violations
            .filter(move |it| it.certainty == certainty)
            .cloned()
    }

    /// The violations that are wrong even if the result is right.
    fn breaches(&self) -> Vec<Violation> {
        let (judge, verdict) = (self.case.judge, &self.case.verdict);
        let mut found: Vec<_> = self.with_certainty(Certainty::Certain).collect();
        // A port that lost its set-up sends nothing in the replay. Report the lost set-up, not a
        // false claim of idempotence.
        if found
            .iter()
            .any(|violation| violation.breach == Breach::Lost)
        {
            found.retain(|it| !matches!(it.breach, Breach::NotIdempotent { second: None, .. }));
        }
        if judge.setup.plan().is_none()
            && *verdict
                != (Verdict::Same {
                    repeats_output: false,
                })
            && !self.journal.emissions.is_empty()
            && !judge.reference.read_varying_input
        {
            let mut continuous = Simulation::new(judge.setup.clone(), &judge.continuous);
            let expected = observe(&mut continuous, self.context.probes).1.emissions;
            found.extend(unlike_continuous(
                &self.journal.emissions,
                &expected,
                &self.context,
            ));
        }
        found
    }

    /// Whether `violation` concerns an output that the user has neither declared nor watched.
    fn is_divergence(&self, violation: &Violation) -> bool {
        (violation.sink).is_some_and(|sink| self.context.relevance(sink) == Relevance::Undeclared)
    }

    /// Restates `anomaly` as a repeated input, if an input decided that its write was made.
    fn as_leftover(&self, anomaly: &Finding) -> Option<Violation> {
        let is_candidate =
            self.inputs_differ && matches!(anomaly.kind, Kind::Data | Kind::Recovery);
        let pc = anomaly.write.as_ref().filter(|_| is_candidate)?.pc;
        let mut leftovers = self.observer.leftovers.all();
        Some(
            leftovers
                .find(|it| it.writer() == pc)?
                .violation(&self.context),
        )
    }

    /// The likeliest cause of a wrong result that nothing else explains.
    fn cause(&self) -> Option<Violation> {
        let is_watched = |address| self.context.probes.is_watched(address);
        let leftovers = self.observer.leftovers.all().filter(|_| self.inputs_differ);
        let leftover = leftovers.min_by_key(|it| (it.is_replaced, !is_watched(it.address)));
        (self.with_certainty(Certainty::Likely).next())
            .or_else(|| Some(leftover?.violation(&self.context)))
            // Firmware with its own runtime starts over, so most of what it has lost it does not need.
            .or_else(|| {
                self.case
                    .judge
                    .setup
                    .plan()
                    .and(self.with_certainty(Certainty::Possible).next())
            })
    }

    /// The first text that may not be repeated and is sent after a failure, for firmware with its
    /// own runtime.
    fn repeated_text(&self) -> Option<Violation> {
        let world = self.context.simulation.world();
        let is_again = |sent: &&Emission| {
            sent.boot > 0 && matches!(sent.sink, Sink::Port(port) if world.must_not_repeat(port))
        };
        let sent = self.journal.emissions.iter().find(is_again)?;
        Some(sent.violation(Breach::Repeated, None))
    }

    /// The violations to report. Removes from `anomalies` each one that a violation describes
    /// better.
    fn violations(&self, anomalies: &mut Vec<Finding>) -> Vec<Violation> {
        let (verdict, simulation) = (&self.case.verdict, self.context.simulation);
        let mut found = self.breaches();
        found.retain(|violation| !self.is_divergence(violation));
        let explains = |it: &Violation| {
            matches!(
                it.breach,
                Breach::Lost | Breach::CutOff | Breach::Leftover { .. }
            )
        };
        // If a write only makes the next boot skip an output's set-up, the lost set-up is the
        // cause, not the write.
        let is_garbled = |it: &Finding| {
            it.harm == Some(Harm::Output)
                && it
                    .crash
                    .as_ref()
                    .is_some_and(|it| it.awaited.is_none() && !it.awaits_output)
        };
        if self
            .with_certainty(Certainty::Likely)
            .any(|it| it.breach == Breach::Lost)
        {
            anomalies.retain(|it| !is_garbled(it));
        }
        let lacks_charge = simulation.end().is_some_and(End::lacks_charge);
        let is_unexplained = !found.iter().any(explains) && anomalies.iter().all(is_bare);
        if is_unexplained && matches!(verdict, Verdict::Differs(_)) && !lacks_charge {
            found.extend(self.cause());
        }
        anomalies.retain(|anomaly| match anomaly.kind {
            Kind::RepeatedOutput => {
                let is_placed = |it: &Violation| it.breach.kind() == Kind::RepeatedOutput;
                if !found.iter().any(is_placed) {
                    found.extend(self.repeated_text());
                }
                !found.iter().any(is_placed)
            }
            _ if is_bare(anomaly) => lacks_charge || !found.iter().any(explains),
            _ => self.as_leftover(anomaly).map(|it| found.push(it)).is_none(),
        });
        found
    }
}

/// Adds the run's violations to `findings`, in place of any anomalies that they explain.
pub(super) fn review(case: &Case, ended: &Simulation, findings: &mut Findings) {
    if !may_find_anything(case, ended) {
        return;
    }
    let (setup, is_wrong) = (&case.judge.setup, !case.verdict.differences().is_empty());
    let probes = Probes::new(case.judge, is_wrong);
    let mut simulation = Simulation::new(setup.clone(), case.scenario);
    case.start(&mut simulation, case.scenario);
    let (observer, journal) = observe(&mut simulation, &probes);
    let review = Review {
        case,
        context: Context {
            simulation: &simulation,
            probes: &probes,
        },
        observer,
        journal,
        inputs_differ: is_wrong && attempts_differ(ended),
    };
    let violations = review.violations(&mut findings.anomalies);
    let certain = review.with_certainty(Certainty::Certain);
    let undeclared = Vec::from_iter(certain.filter(|it| review.is_divergence(it)));
    let steps = violations
        .iter()
        .chain(&undeclared)
        .flat_map(|violation| &violation.way);
    case.start(&mut simulation, case.scenario);
    let callers = super::callers::at(&steps.map(|step| step.at).collect(), &mut simulation);
    let locate = |at: Moment| Location {
        callers: callers.get(&at).cloned().unwrap_or_default(),
        ..Location::of(setup.firmware(), at.pc)
    };
    (findings.anomalies).extend(violations.iter().map(|violation| violation.finding(locate)));
    for violation in &undeclared {
        let sink = violation.sink.expect("it is about an output");
        findings.diverge(violation.finding(locate), sink.to_string());
    }
}

/// How the continuous run uses each input that it reads.
pub fn input_uses(judge: &Judge) -> Vec<InputUse> {
    let (world, firmware) = (&judge.continuous.world, judge.setup.firmware());
    let declarations = world.inputs().declarations();
    if declarations.is_empty() {
        return Vec::new();
    }
    let mut simulation = Simulation::new(judge.setup.clone(), &judge.continuous);
    let (_, journal) = observe(&mut simulation, &Probes::new(judge, false));
    let uses = journal.usage.iter().map(|(&input, usage)| {
        let way = usage
            .oldest
            .iter()
            .flat_map(|(_, it)| it.way(declarations, firmware));
        InputUse {
            input: declarations[input].source.to_string(),
            policy: declarations[input].policy,
            most_recent: usage.most_recent,
            long_term: usage.long_term,
            steers: usage.steers,
            oldest_seconds: usage.age().unwrap_or_default().seconds(),
            way: way
                .map(|it| it.hop(Location::of(firmware, it.at.pc)))
                .collect(),
        }
    });
    uses.collect()
}
