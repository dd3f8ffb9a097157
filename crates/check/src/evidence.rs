//! What a check has found so far. Each finding comes from a run from the start, as `run` makes it.

use crate::budget::{Budget, SIMULATION};
use crate::gap::Gap;
use crate::question::{Extent, Listener};
use crate::witness::{self, Witness};
use brownout_judge::{Case, Finding, Findings, Judge, Kind, Location, Namer, Verdict, describe};
use brownout_sim::{Options, Pace, Scenario, Simulation};
use brownout_units::{Cycles, hash_of};
use brownout_world::{Power, Source};
use std::collections::BTreeSet;

/// The runs that it takes to explain a witness, roughly.
const RUNS_TO_EXPLAIN: u64 = 8;

/// A run that reads inputs is given up after this many times the continuous run's cycles, and this many more.
const LONGEST_WAIT: (u64, Cycles) = (16, Cycles(4_000_000));

/// What a run from the start has made of a witness.
pub(crate) enum Confirmation {
    /// It shows the anomalies with these indices.
    Anomalies(Vec<usize>),
    /// It shows only divergences, which have been entered.
    Divergences,
    /// It cannot be judged; that has been entered.
    Undecided,
    /// Nothing is wrong with the run that these options make.
    Refuted(String),
}

pub(crate) struct Evidence<'a> {
    pub(crate) extent: Extent,
    pub(crate) listener: &'a dyn Listener,
    pub(crate) budget: Budget,
    /// What the user has asked for, which replays add to.
    given: (&'a Options, &'a Scenario),
    pub(crate) anomalies: Vec<Finding>,
    pub(crate) divergences: Vec<Finding>,
    pub(crate) hazards: Vec<Finding>,
    pub(crate) gaps: BTreeSet<Gap>,
    /// Whether a failure point could not be judged because a known anomaly spoils its replay.
    pub(crate) is_masked: bool,
    pub(crate) replays: u64,
    pub(crate) states: u64,
    /// The most failures on the way to any of them.
    pub(crate) deepest: u32,
    pub(crate) checkpoint_positions: u64,
    /// The inputs that any run has read, and those that were given other values too.
    pub(crate) read: BTreeSet<Source>,
    pub(crate) varied: BTreeSet<Source>,
    pub(crate) unmodelled: BTreeSet<String>,
}

/// What findings are merged by.
fn key(finding: &Finding, judge: &Judge) -> u64 {
    let pc = |location: &Option<Location>| location.as_ref().map(Location::origin);
    let firmware = judge.setup.firmware();
    let variable = finding.address.and_then(|at| firmware.variable_holding(at));
    let kind = Some(finding.kind).filter(|_| finding.address.is_none());
    // A runtime of the firmware's own may read what a write left in many places.
    let read = pc(&finding.read).filter(|_| judge.setup.plan().is_some());
    let breach = finding.outside.as_ref().map(|it| it.breach.name());
    hash_of(&(
        kind,
        read,
        pc(&finding.write),
        variable.map(|it| it.span),
        breach,
    ))
}

/// Runs `scenario` from the start, and gives its verdict and its end.
fn explain(judge: &Judge, scenario: &Scenario) -> (Verdict, Findings, Simulation) {
    let mut simulation = Simulation::new(judge.setup.clone(), scenario);
    let mut case = Case::run(judge, scenario, &mut simulation);
    let mut findings = case.explain(&simulation, &Namer::new(judge));
    // One failure alone was not enough, so the second struck the firmware's recovery.
    let is_repeated = matches!(&scenario.power, Power::At(failures) if failures.len() > 1);
    for anomaly in &mut findings.anomalies {
        if judge.setup.plan().is_none() && is_repeated && anomaly.kind == Kind::Data {
            anomaly.kind = Kind::Recovery;
        }
    }
    (case.verdict, findings, simulation)
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(
        extent: Extent,
        listener: &'a dyn Listener,
        judge: &'a Judge,
        scenario: &'a Scenario,
    ) -> Self {
        Self {
            extent,
            listener,
            budget: Budget::new(extent.budget, judge.reference.instructions),
            given: (judge.setup.options(), scenario),
            anomalies: Vec::new(),
            divergences: Vec::new(),
            hazards: Vec::new(),
            gaps: BTreeSet::new(),
            is_masked: false,
            replays: 0,
            states: 0,
            deepest: 0,
            checkpoint_positions: 0,
            read: BTreeSet::new(),
            varied: BTreeSet::new(),
            unmodelled: BTreeSet::new(),
        }
    }

    /// Enters `gap`, unless one like it is known.
    pub(crate) fn leave(&mut self, gap: Gap) {
        if !self.gaps.iter().any(|known| known.is_like(&gap)) {
            self.gaps.insert(gap);
        }
    }

    /// Whether an input has been read of which only some values are tried.
    pub(crate) fn is_sampled(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap, Gap::Sampled(_)))
    }

    /// The cycles after which `scenario` is still running, if that is far longer than the continuous run.
    /// The judge sets no limit where inputs vary, since a wait for one may take any time.
    pub(crate) fn overrun(&mut self, judge: &Judge, scenario: &Scenario) -> Option<Cycles> {
        judge.reference.read_varying_input.then_some(())?;
        let limit = judge.reference.now * LONGEST_WAIT.0 + LONGEST_WAIT.1;
        let mut simulation = Simulation::new(judge.setup.clone(), scenario);
        while simulation.end().is_none() && simulation.machine().now() < limit {
            simulation.advance(Pace::Until(limit), &mut ());
        }
        self.budget.spend(SIMULATION + simulation.machine().now().0);
        simulation.end().is_none().then_some(limit)
    }

    fn explain(&mut self, judge: &Judge, scenario: &Scenario) -> (Verdict, Findings, Simulation) {
        let explained = explain(judge, scenario);
        let runs = match explained.0.is_same() {
            true => 2,
            false => RUNS_TO_EXPLAIN,
        };
        self.budget
            .spend(runs * (explained.2.machine().now().0 + SIMULATION));
        explained
    }

    /// Runs `witness` from the start, and enters what it shows.
    pub(crate) fn confirm(&mut self, judge: &Judge, witness: &Witness) -> Confirmation {
        let scenarios = witness.scenarios(judge);
        let (exact, plainer) = scenarios.split_last().expect("there is the exact one");
        if let Some(limit) = self.overrun(judge, exact) {
            self.leave(Gap::Undecided(format!(
                "with {}, the firmware has not ended after {} cycles; it may hang",
                witness::options(exact),
                limit.0
            )));
            return Confirmation::Undecided;
        }
        let (verdict, findings, ended) = self.explain(judge, exact);
        if findings.anomalies.is_empty() && findings.divergences.is_empty() {
            let options = witness::options(exact);
            let reason = match verdict {
                Verdict::Same { .. } => return Confirmation::Refuted(options),
                Verdict::Doubtful(_, reason) => {
                    format!("{reason}; use --watch to compare only what does not depend on that")
                }
                _ => {
                    let end = describe::fully(ended.end().expect("it has ended"), &judge.setup);
                    let reason = verdict.doubt().unwrap_or("the result is wrong".into());
                    format!("{reason} (it {end})")
                }
            };
            self.leave(Gap::Undecided(format!("with {options}, {reason}")));
            return Confirmation::Undecided;
        }
        let keys = |it: &Findings| {
            let anomalies = it.anomalies.iter().map(|finding| key(finding, judge));
            let divergences = it.divergences.iter().map(|it| hash_of(&it.diverging()));
            Vec::from_iter(anomalies.chain(divergences))
        };
        let (wanted, is_new) = (keys(&findings), self.has_news(judge, &findings));
        let mut shown = plainer.iter().filter(|_| is_new).filter_map(|it| {
            let has_end = self.overrun(judge, it).is_none();
            has_end.then(|| (it, self.explain(judge, it).1))
        });
        let shown = shown.find(|(_, findings)| keys(findings) == wanted);
        let (scenario, findings) = shown.unwrap_or((exact, findings));
        if findings.anomalies.is_empty() {
            self.add_divergences(judge, scenario, findings.divergences);
            return Confirmation::Divergences;
        }
        let indices = findings.anomalies.into_iter().map(|it| self.add(judge, it));
        Confirmation::Anomalies(indices.collect())
    }

    fn has_news(&self, judge: &Judge, findings: &Findings) -> bool {
        let is_new = |finding| self.position(judge, finding).is_none();
        findings.anomalies.is_empty() || findings.anomalies.iter().any(is_new)
    }

    fn position(&self, judge: &Judge, anomaly: &Finding) -> Option<usize> {
        let wanted = key(anomaly, judge);
        self.anomalies
            .iter()
            .position(|it| key(it, judge) == wanted)
    }

    /// Adds to the replay of `finding` what `judge` takes otherwise than the user gave it.
    fn complete_replay(&self, judge: &Judge, finding: &mut Finding) {
        let (given, used) = (self.given.1, &judge.continuous);
        let changed = [
            (given.seed != used.seed).then(|| ("--seed", used.seed.to_string())),
            (given.off_time != used.off_time).then(|| ("--off-time", used.off_time.to_string())),
            (used
                .sram_retention
                .filter(|_| given.sram_retention.is_none()))
            .map(|time| ("--sram-retention", time.to_string())),
        ];
        let words = changed
            .into_iter()
            .flatten()
            .flat_map(|(option, value)| [option.into(), value]);
        finding.replay.extend(words);
    }

    /// Enters `anomaly` unless it is known, and gives its index.
    pub(crate) fn add(&mut self, judge: &Judge, mut anomaly: Finding) -> usize {
        self.position(judge, &anomaly).unwrap_or_else(|| {
            self.complete_replay(judge, &mut anomaly);
            self.listener.found(&anomaly);
            self.anomalies.push(anomaly);
            self.anomalies.len() - 1
        })
    }

    /// Enters each with the cause that it would have as an anomaly, were it watched.
    fn add_divergences(&mut self, judge: &Judge, scenario: &Scenario, found: Vec<Finding>) {
        for plain in found {
            let name = plain.diverging().expect("it is a divergence").clone();
            let options = Options {
                watch: vec![name.clone()],
                ..self.given.0.clone()
            };
            let watching = Judge::new(&options, &judge.continuous).ok();
            let caused = watching.and_then(|(it, _)| self.explain(&it, scenario).1.anomalies.pop());
            let mut finding = caused.unwrap_or_else(|| Finding {
                replay: plain.replay[..plain.replay.len() - 2].to_vec(),
                ..plain
            });
            self.complete_replay(judge, &mut finding);
            finding.replay.extend(["--watch".into(), name.clone()]);
            if self.gaps.insert(Gap::Divergence(name)) {
                self.listener.found(&finding);
                self.divergences.push(finding);
            }
        }
    }

    /// Enters the hazards that `witness` meets, if its result is right. It stands for `instances` like it.
    pub(crate) fn list_hazards(&mut self, judge: &Judge, witness: &Witness, instances: u64) {
        let scenario = witness.exact_scenario(judge);
        if self.overrun(judge, &scenario).is_some() {
            return;
        }
        let (verdict, findings, _) = self.explain(judge, &scenario);
        for hazard in findings.hazards.into_iter().filter(|_| verdict.is_same()) {
            let mut known = self.anomalies.iter().chain(&self.hazards);
            if !known.any(|known| key(known, judge) == key(&hazard, judge)) {
                self.hazards.push(Finding {
                    instances,
                    ..hazard
                });
            }
        }
    }
}
