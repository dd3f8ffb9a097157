//! Collects what a check finds. Every finding is confirmed by a run from the start, just as `run`
//! would make it.

use crate::budget::{Budget, SIMULATION};
use crate::endless::Bounds;
use crate::gap::Gap;
use crate::question::{Extent, Listener};
use crate::witness::{self, Witness};
use brownout_judge::hardware_notes;
use brownout_judge::{
    Case, Difference, Finding, Findings, Harm, Judge, Kind, Location, Namer, Verdict, describe,
    endless,
};
use brownout_sim::{End, Options, Pace, Scenario, Simulation, Until};
use brownout_units::Address;
use brownout_units::{Cycles, Span, Time, hash_of};
use brownout_world::{Label, Power, Source};
use std::collections::BTreeSet;

/// A run that reads inputs is given up after this many times the continuous run's cycles, and this many more.
const LONGEST_WAIT: (u64, Cycles) = (16, Cycles(4_000_000));

/// The outcome of running a witness from the start.
pub(crate) enum Confirmation {
    /// The run shows the anomalies with these indices.
    Anomalies(Vec<usize>),
    /// The run shows only divergences, which have been recorded.
    Divergences,
    /// The run cannot be judged, which has been recorded as a gap.
    Undecided,
    /// Nothing is wrong with the run. The string is the options that reproduce it.
    Refuted(String),
}

/// Something wrong that the search saw in the middle of an endless run.
#[derive(Clone, Copy)]
pub(crate) enum Symptom {
    /// Memory differs at this arrival at the progress marker.
    Arrival(u64),
    /// These bytes are given a value that they never have on continuous power.
    Store(Span, u16),
}

pub(crate) struct Evidence<'a> {
    pub(crate) extent: Extent,
    pub(crate) listener: &'a dyn Listener,
    pub(crate) budget: Budget,
    /// The user's options. A finding's replay options are given on top of these.
    pub(crate) options: Options,
    scenario: &'a Scenario,
    /// Where failures may fall and runs end, for endless firmware.
    pub(crate) bounds: Option<Bounds>,
    pub(crate) anomalies: Vec<Finding>,
    /// Anomalies from the symbolic executor, held back because the search may find shorter
    /// witnesses of them.
    aside: Vec<Finding>,
    pub(crate) divergences: Vec<Finding>,
    pub(crate) hazards: Vec<Finding>,
    pub(crate) gaps: BTreeSet<Gap>,
    /// Whether a failure point could not be judged because a known anomaly spoils its replay.
    pub(crate) is_masked: bool,
    pub(crate) replays: u64,
    pub(crate) states: u64,
    /// The most failures on the path to any state.
    pub(crate) deepest: u32,
    pub(crate) checkpoint_positions: u64,
    pub(crate) supply_falls: u64,
    /// The most cycles of an interval on any readings, if that is known.
    pub(crate) longest_interval: Option<Cycles>,
    /// The longest time for which a separately powered chip has been busy.
    pub(crate) longest_separate_work: Time,
    /// The inputs that any run has read. `varied` has those that were also given other values.
    pub(crate) read: BTreeSet<Source>,
    pub(crate) varied: BTreeSet<Source>,
    pub(crate) unmodelled: BTreeSet<String>,
    /// Notes from any run on dropped stores and on the hardware's limits.
    pub(crate) hardware_notes: BTreeSet<String>,
    dropping: BTreeSet<Address>,
}

/// A hash that is equal for findings that count as the same.
fn key(finding: &Finding, judge: &Judge) -> u64 {
    let pc = |location: &Option<Location>| location.as_ref().map(Location::origin);
    let firmware = judge.setup.firmware();
    let variable = finding.address.and_then(|at| firmware.variable_holding(at));
    let kind = Some(finding.kind).filter(|_| finding.address.is_none());
    // The firmware's own runtime may read one bad write in many places, so there the read is left
    // out.
    let read = pc(&finding.read).filter(|_| judge.setup.plan().is_some());
    let breach = finding.outside.as_ref().map(|it| it.breach.name());
    // A chip and its registers have names, but no addresses.
    let chip = finding.variable.as_deref().and_then(Label::parse);
    hash_of(&(
        chip,
        kind,
        read.filter(|_| chip.is_none()),
        pc(&finding.write).filter(|_| chip.is_none()),
        variable.map(|it| it.span),
        breach,
    ))
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(
        extent: Extent,
        listener: &'a dyn Listener,
        options: &Options,
        scenario: &'a Scenario,
    ) -> Self {
        Self {
            extent,
            listener,
            budget: Budget::new(extent.budget),
            options: options.clone(),
            scenario,
            bounds: None,
            anomalies: Vec::new(),
            aside: Vec::new(),
            divergences: Vec::new(),
            hazards: Vec::new(),
            gaps: BTreeSet::new(),
            is_masked: false,
            replays: 0,
            states: 0,
            deepest: 0,
            checkpoint_positions: 0,
            supply_falls: 0,
            longest_interval: None,
            longest_separate_work: Time::ZERO,
            read: BTreeSet::new(),
            varied: BTreeSet::new(),
            unmodelled: BTreeSet::new(),
            hardware_notes: BTreeSet::new(),
            dropping: BTreeSet::new(),
        }
    }

    /// Prepares for a search of the runs that `judge` judges.
    pub(crate) fn begin(&mut self, judge: &Judge, bounds: Option<Bounds>) {
        self.budget.fit(judge.reference.instructions);
        self.bounds = bounds;
    }

    /// Records `gap`, unless a similar one is known.
    pub(crate) fn add_gap(&mut self, gap: Gap) {
        if !self.gaps.iter().any(|known| known.is_like(&gap)) {
            self.gaps.insert(gap);
        }
    }

    pub(crate) fn set_anomalies_aside(&mut self) {
        self.aside.append(&mut self.anomalies);
    }

    /// Puts back the anomalies that were set aside, except those that the search has found again.
    pub(crate) fn take_back_anomalies(&mut self, judge: &Judge) {
        for anomaly in std::mem::take(&mut self.aside) {
            if self.position(judge, &anomaly).is_none() {
                self.anomalies.push(anomaly);
            }
        }
    }

    pub(crate) fn has_anomaly(&self) -> bool {
        !(self.anomalies.is_empty() && self.aside.is_empty())
    }

    /// Whether an input has been read for which only a sample of values is tried.
    pub(crate) fn is_sampled(&self) -> bool {
        self.gaps.iter().any(|gap| matches!(gap, Gap::Sampled(_)))
    }

    /// The cycles after which a run that reads inputs is given up.
    pub(crate) fn longest_wait(judge: &Judge) -> Cycles {
        judge.reference.now * LONGEST_WAIT.0 + LONGEST_WAIT.1
    }

    /// If `scenario` runs far longer than the continuous run, the cycles after which it was given
    /// up. The judge itself sets no limit when inputs vary, since a wait for an input may take any
    /// time.
    pub(crate) fn overrun(&mut self, judge: &Judge, scenario: &Scenario) -> Option<Cycles> {
        judge.reference.read_varying_input.then_some(())?;
        let limit = Self::longest_wait(judge);
        let mut simulation = Simulation::new(judge.setup.clone(), scenario);
        while simulation.end().is_none() && simulation.machine().now() < limit {
            simulation.advance(Pace::Until(limit), &mut ());
        }
        self.budget.spend(SIMULATION + simulation.machine().now().0);
        simulation.end().is_none().then_some(limit)
    }

    /// Runs `scenario` from the start, and returns its verdict, its findings and the finished run.
    fn explain(&mut self, judge: &Judge, scenario: &Scenario) -> (Verdict, Findings, Simulation) {
        let mut simulation = Simulation::new(judge.setup.clone(), scenario);
        let mut case = Case::run(judge, scenario, &mut simulation);
        let mut findings = case.explain(&simulation, &Namer::new(judge));
        let is_repeated = matches!(&scenario.power, Power::At(failures) if failures.len() > 1);
        for anomaly in &mut findings.anomalies {
            // If a failure after the first is to blame, it struck while the firmware was recovering
            // from an earlier one.
            let is_later = anomaly
                .crash
                .as_ref()
                .map_or(is_repeated, |it| it.failure > 1);
            if judge.setup.plan().is_none() && is_later && anomaly.kind == Kind::Data {
                anomaly.kind = Kind::Recovery;
            }
        }
        let each = endless::effort(&simulation) + SIMULATION / 4;
        self.budget
            .spend(2 * SIMULATION + (2 + case.reruns()) * each);
        (case.verdict, findings, simulation)
    }

    /// Runs `witness` from the start, and records what it shows.
    pub(crate) fn confirm(&mut self, judge: &Judge, witness: &Witness) -> Confirmation {
        let scenarios = witness.scenarios(judge);
        let (exact, plainer) = scenarios.split_last().expect("there is the exact one");
        if let Some(limit) = self.overrun(judge, exact) {
            self.add_gap(Gap::Undecided(format!(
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
                Verdict::Doubtful(_, reason) if !self.options.watch.is_empty() => reason.into(),
                Verdict::Doubtful(_, reason) => {
                    format!("{reason}; use --watch to compare only what does not depend on that")
                }
                _ => {
                    let end = describe::fully(ended.end().expect("it has ended"), &judge.setup);
                    let reason = verdict.doubt().unwrap_or("the result is wrong".into());
                    format!("{reason} (it {end})")
                }
            };
            self.add_gap(Gap::Undecided(format!("with {options}, {reason}")));
            return Confirmation::Undecided;
        }
        let is_new = self.has_news(judge, &findings);
        if let Some(gap) = is_new
            .then(|| self.differs_only_in_stacks(judge, exact))
            .flatten()
        {
            self.add_gap(gap);
            return Confirmation::Undecided;
        }
        let keys = |it: &Findings| {
            let anomalies = it.anomalies.iter().map(|finding| key(finding, judge));
            let divergences = it.divergences.iter().map(|it| hash_of(&it.diverging()));
            Vec::from_iter(anomalies.chain(divergences))
        };
        let wanted = keys(&findings);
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

    /// The gap to report if the run of `scenario` is wrong only in stacks that the continuous run
    /// does not use.
    fn differs_only_in_stacks(&mut self, judge: &Judge, scenario: &Scenario) -> Option<Gap> {
        let stacks = Some(judge.compared_stacks(scenario)).filter(|it| !it.is_empty())?;
        let mut options = judge.setup.options().clone();
        options.ignore.extend(stacks.iter().cloned());
        let (lenient, _) = Judge::new(&options, &judge.continuous).ok()?;
        let findings = self.explain(&lenient, scenario).1;
        (findings.anomalies.is_empty() && findings.divergences.is_empty()).then(|| {
            Gap::Undecided(format!(
                "with {}, only a stack differs that the continuous run does not use; leave it out with --ignore {}",
                witness::options(scenario),
                stacks.join(" --ignore ")
            ))
        })
    }

    fn has_news(&self, judge: &Judge, findings: &Findings) -> bool {
        let is_new = |finding| self.position(judge, finding).is_none();
        findings.anomalies.is_empty() || findings.anomalies.iter().any(is_new)
    }

    /// The index of `anomaly` among the known ones. A baseline can accept one effect of a cause, or
    /// one write to a chip, and not another, so with a baseline those count as different anomalies.
    fn position(&self, judge: &Judge, anomaly: &Finding) -> Option<usize> {
        let key = |it: &Finding| {
            let details = (it.harm, it.write.as_ref().map(Location::origin));
            (
                key(it, judge),
                self.extent.wants_every_anomaly.then(|| hash_of(&details)),
            )
        };
        let wanted = key(anomaly);
        self.anomalies.iter().position(|it| key(it) == wanted)
    }

    /// Records what `simulation` shows of the hardware: dropped stores, use outside the part's
    /// limits, and how long chips stay busy.
    pub(crate) fn note_hardware(&mut self, simulation: &Simulation) {
        let (peripherals, world) = (simulation.machine().peripherals(), simulation.world());
        for store in peripherals.dropped_stores() {
            if self.dropping.insert(store.pc) {
                self.hardware_notes
                    .extend(hardware_notes(peripherals, simulation.setup()));
            }
        }
        let exceeded = peripherals.caveats().filter(|it| it.exceeds_limits());
        self.gaps.extend(exceeded.map(Gap::OutsideLimits));
        self.gaps
            .extend(world.board_doubts().iter().cloned().map(Gap::Chip));
        self.longest_separate_work = self
            .longest_separate_work
            .max(world.board().longest_separate_work());
    }

    /// Adds to the replay options of `finding` each setting in which `judge` differs from what the
    /// user gave.
    fn complete_replay(&self, judge: &Judge, finding: &mut Finding) {
        let (given, used) = (self.scenario, &judge.continuous);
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
        let ends = &judge.setup.options().until[self.options.until.len()..];
        finding
            .replay
            .extend(words.chain(ends.iter().flat_map(Until::words)));
        let reached = describe::fully(&judge.reference.end, &judge.setup);
        for effect in finding
            .effect
            .iter_mut()
            .filter(|it| !ends.is_empty() && it.continuous == reached)
        {
            effect.continuous = "it goes on".into();
        }
    }

    /// Records `anomaly` unless it is known, and returns its index.
    pub(crate) fn add(&mut self, judge: &Judge, mut anomaly: Finding) -> usize {
        self.position(judge, &anomaly).unwrap_or_else(|| {
            self.complete_replay(judge, &mut anomaly);
            if !self
                .aside
                .iter()
                .any(|it| key(it, judge) == key(&anomaly, judge))
            {
                self.listener.found(&anomaly);
            }
            self.anomalies.push(anomaly);
            self.anomalies.len() - 1
        })
    }

    /// Records each divergence, with the cause that it would have as an anomaly if it were watched.
    fn add_divergences(&mut self, judge: &Judge, scenario: &Scenario, found: Vec<Finding>) {
        for plain in found {
            let name = plain.diverging().expect("it is a divergence").clone();
            let options = Options {
                watch: [&self.options.watch[..], std::slice::from_ref(&name)].concat(),
                ignore: self.options.ignore.clone(),
                ..judge.setup.options().clone()
            };
            let watching = Judge::new(&options, &judge.continuous).ok();
            let caused = watching.and_then(|(it, _)| self.explain(&it, scenario).1.anomalies.pop());
            let finding = caused.unwrap_or_else(|| Finding {
                replay: plain.replay[..plain.replay.len() - 2].to_vec(),
                ..plain.clone()
            });
            self.add_divergence(
                judge,
                Finding {
                    intended: plain.intended,
                    ..finding
                },
                name,
            );
        }
    }

    /// Records a divergence for `name`, as `--watch` would take it.
    fn add_divergence(&mut self, judge: &Judge, mut finding: Finding, name: String) {
        self.complete_replay(judge, &mut finding);
        finding.replay.extend(["--watch".into(), name.clone()]);
        if !self.gaps.iter().any(|gap| gap.diverging() == Some(&name)) {
            self.gaps.insert(Gap::Divergence(
                name,
                finding.question().unwrap_or_default(),
            ));
            self.listener.found(&finding);
            self.divergences.push(finding);
        }
    }

    /// Runs `witness` from the start, but only up to where the search saw `symptom`. The firmware
    /// erases such a symptom before its run ends.
    pub(crate) fn confirm_symptom(
        &mut self,
        judge: &Judge,
        witness: &Witness,
        symptom: Symptom,
    ) -> Confirmation {
        let (firmware, mut options) = (judge.setup.firmware(), judge.setup.options().clone());
        let (span, value) = match symptom {
            Symptom::Arrival(count) => {
                let marker = &self
                    .bounds
                    .as_ref()
                    .expect("only endless firmware has signs")
                    .marker;
                let judged = Judge::new(&marker.as_end(count, &options), &judge.continuous);
                return self.confirm(&judged.expect("only the count is another").0, witness);
            }
            Symptom::Store(span, value) => (span, value),
        };
        let leaf = firmware.leaf_at(span.start);
        let named = leaf
            .clone()
            .filter(|it| firmware.memory_named(&it.0).ok() == Some(span));
        let target = named.map_or(span.to_string(), |it| it.0);
        options
            .until
            .push(Until::Value(format!("{target}={value}")));
        let (stopping, _) =
            Judge::new(&options, &judge.continuous).expect("the firmware has written there");
        let scenario = witness.exact_scenario(judge);
        let (_, findings, ended) = self.explain(&stopping, &scenario);
        let is_shown = ended.end() == Some(&End::Until(options.until.len() - 1));
        let Some(mut finding) = findings.anomalies.into_iter().next().filter(|_| is_shown) else {
            let options = witness::options(&scenario);
            if is_shown {
                self.add_gap(Gap::Undecided(format!(
                    "with {options}, `{target}` gets a value that it never has on continuous power, but a clock may be why; --ignore it, or --watch only what does not depend on that"
                )));
                return Confirmation::Undecided;
            }
            return Confirmation::Refuted(options);
        };
        let is_whole = leaf.as_ref().is_some_and(|it| it.1 == span);
        finding.effect = vec![Difference {
            what: leaf.map_or(target, |it| {
                if is_whole {
                    it.0
                } else {
                    format!("a part of {}", it.0)
                }
            }),
            actual: firmware.value_in(span, value.into()),
            continuous: "it never is".into(),
        }];
        finding.harm = Some(Harm::Memory);
        if judge.memory_is_result() {
            return Confirmation::Anomalies(vec![self.add(&stopping, finding)]);
        }
        let name = judge.name_of(span.start);
        finding.intended = vec!["--ignore".into(), name.clone()];
        self.add_divergence(&stopping, finding, name);
        Confirmation::Divergences
    }

    /// Records the hazards that `witness` meets, if its result is right. The witness stands for
    /// `instances` similar failures.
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
