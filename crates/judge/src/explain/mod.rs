//! Finds the cause of a wrong run.
//!
//! A cause is demonstrated rather than guessed, by repeating the run with one thing changed. Under
//! a modelled runtime, the change is to the FRAM that each failure leaves ([`blame`]). Under the
//! firmware's own runtime, it is to the time of the harmful failure ([`window`]).

mod assertion;
mod attempts;
mod blame;
mod callers;
mod crash;
mod hazards;
mod heap;
mod naming;
mod own_runtime;
mod review;
mod stacks;
mod window;
mod writes;

pub use naming::Namer;
pub use review::input_uses;
pub use stacks::RETURN_ADDRESS;

use crate::describe;
use crate::finding::{Finding, Kind, Location};
use crate::judge::{Judge, Verdict};
use brownout_sim::{End, Scenario, Simulation, Stall};
use brownout_units::Cycles;
use brownout_world::{Label, Power};
use hazards::Tracker;
use std::cell::Cell;

/// The most failures that a witness lists. Beyond that, it gives the supply and its seed instead.
const LONGEST_WITNESS: usize = 8;

/// One run that has been watched to its end, and judged.
pub struct Case<'a> {
    judge: &'a Judge,
    scenario: &'a Scenario,
    tracker: Tracker,
    /// How it compares with the continuous run.
    pub verdict: Verdict,
    /// A note for the user, if the run had to be repeated with other settings.
    pub note: Option<String>,
    keeps_dead_registers: bool,
    /// Whether the firmware measured a falling supply voltage, which a list of failure times would
    /// not reproduce.
    saw_falling_supply: bool,
    reruns: Cell<u64>,
}

/// The findings of one run.
#[derive(Default)]
pub struct Findings {
    /// Differences that are certainly wrong.
    pub anomalies: Vec<Finding>,
    /// Differences that may be intended. Each one's replay options end with the `--watch` that
    /// would make it an anomaly.
    pub divergences: Vec<Finding>,
    /// Reads that saw another value in a replay, with no effect on the result.
    pub hazards: Vec<Finding>,
}

impl Findings {
    /// Adds a divergence for `name`, as `--watch` would take it, unless there is one already.
    fn diverge(&mut self, mut finding: Finding, name: String) {
        if finding.intended.is_empty() {
            finding.intended = vec!["--ignore".into(), name.clone()];
        }
        if self
            .divergences
            .iter()
            .all(|it| it.diverging() != Some(&name))
        {
            finding.replay = vec!["--watch".into(), name];
            self.divergences.push(finding);
        }
    }
}

impl<'a> Case<'a> {
    /// Runs `scenario`, and leaves `simulation` at its end.
    pub fn run(judge: &'a Judge, scenario: &'a Scenario, simulation: &mut Simulation) -> Self {
        judge.start(simulation, scenario);
        let mut tracker = Tracker::follow(simulation);
        let surprise = simulation.surprise();
        // The run left the analysed control flow, so repeat it with all registers kept. Checkpoints
        // keep their cost, or the failures would fall in other places.
        if surprise.is_some() {
            judge.start(simulation, scenario);
            simulation.keep_dead_registers();
            tracker = Tracker::follow(simulation);
        }
        Self {
            judge,
            scenario,
            tracker,
            verdict: judge.verdict(simulation),
            note: surprise.map(|surprise| {
                format!(
                    "{}, so the run was repeated with all registers kept",
                    describe::surprise(surprise)
                )
            }),
            keeps_dead_registers: surprise.is_some(),
            reruns: Cell::new(0),
            saw_falling_supply: simulation.has_measured_supply()
                && !matches!(scenario.power, Power::At(_)),
        }
    }

    /// The case for a run that had no failure.
    pub fn unbroken(judge: &'a Judge, simulation: &Simulation) -> Self {
        Self {
            judge,
            scenario: &judge.continuous,
            tracker: Tracker::default(),
            verdict: judge.verdict(simulation),
            note: None,
            keeps_dead_registers: false,
            saw_falling_supply: false,
            reruns: Cell::new(0),
        }
    }

    /// How many extra runs the explanation has taken.
    pub fn reruns(&self) -> u64 {
        self.reruns.get()
    }

    /// Starts `scenario` with the same settings as this case's own run.
    fn start(&self, simulation: &mut Simulation, scenario: &Scenario) {
        self.reruns.update(|count| count + 1);
        self.judge.start(simulation, scenario);
        if self.keeps_dead_registers {
            simulation.keep_dead_registers();
        }
    }

    /// The scenario with just these failures.
    fn with_failures(&self, failures: &[Cycles]) -> Scenario {
        // Drop the voltage changes after the last failure: with no failure to follow, a low voltage
        // would stay low for ever.
        self.with_voltages_until(failures, failures.last().copied().unwrap_or_default())
    }

    /// The scenario with just these failures, and with its voltage changes up to `last`.
    fn with_voltages_until(&self, failures: &[Cycles], last: Cycles) -> Scenario {
        Scenario {
            power: match failures.is_empty() {
                true => Power::Continuous,
                false => Power::At(failures.into()),
            },
            voltages: Vec::from_iter(
                self.scenario
                    .voltages
                    .iter()
                    .copied()
                    .filter(|it| it.0 <= last),
            ),
            ..self.scenario.clone()
        }
    }

    /// The run's failure times, or none if they would not reproduce it because the firmware
    /// measured a falling supply.
    fn listed_failures(&self) -> &[Cycles] {
        match self.saw_falling_supply {
            true => &[],
            false => &self.tracker.failures,
        }
    }

    /// Sorts the run's hazards and violations into anomalies, divergences and harmless hazards.
    /// `ended` is the finished run.
    ///
    /// If a hazard is shown to cause a difference that was in doubt, the verdict says so.
    pub fn explain(&mut self, ended: &Simulation, namer: &Namer) -> Findings {
        let mut findings = Findings::default();
        let setup = &self.judge.setup;
        let spare = || Simulation::new(setup.clone(), self.scenario);
        let groups = namer.group(&self.tracker.hazards);
        let causes = match !self.verdict.differences().is_empty() && setup.plan().is_some() {
            true => blame::causes(self, &groups, &mut spare()),
            false => Vec::new(),
        };
        for (index, group) in groups.iter().enumerate() {
            let mut finding = namer.finding(group);
            if causes.contains(&index) {
                stacks::add(
                    self,
                    self.scenario,
                    group.first.span,
                    group.first.failures,
                    &mut finding,
                    &mut spare(),
                );
                findings.anomalies.push(finding);
            } else if !group.first.is_unset_local {
                findings.hazards.push(finding);
            }
        }
        let mut crash = None;
        if setup.plan().is_none() && matches!(self.verdict, Verdict::Differs(_)) {
            let (end, spare) = (ended.end().expect("it has ended"), &mut spare());
            crash = window::find(self, end, spare).map(|it| crash::report(self, &it, namer, spare));
            findings
                .anomalies
                .extend(crash.take_if(|it| it.address.is_some() || it.variable.is_some()));
        }
        match &mut self.verdict {
            Verdict::Doubtful(differences, _) if !causes.is_empty() => {
                self.verdict = Verdict::Differs(std::mem::take(differences))
            }
            _ => {}
        }
        if findings.anomalies.is_empty() {
            findings.anomalies.extend(self.without_cause(ended));
        }
        review::review(self, ended, &mut findings);
        let mut effect = self.verdict.differences().to_vec();
        if findings.anomalies.iter().any(|it| it.witness.is_none()) && !effect.is_empty() {
            assertion::place(self, self.scenario, ended, &mut effect);
        }
        let harm = (!findings.anomalies.is_empty()).then(|| self.judge.harm(ended));
        for finding in &mut findings.anomalies {
            finding.misuse = heap::misuse(finding).filter(|_| finding.kind == Kind::Heap);
            match crash
                .clone()
                .filter(|_| finding.witness.is_none() && finding.kind != Kind::NoProgress)
            {
                Some(crash) => {
                    *finding = Finding {
                        effect: crash.effect,
                        harm: crash.harm,
                        witness: crash.witness,
                        replay: crash.replay,
                        crash: crash.crash,
                        ..finding.clone()
                    }
                }
                None if finding.witness.is_none() => {
                    (finding.effect, finding.harm) = (effect.clone(), harm);
                    self.add_witness(finding, self.listed_failures());
                }
                None => {}
            }
        }
        self.add_divergences(ended, &mut findings);
        findings
    }

    fn add_divergences(&self, ended: &Simulation, findings: &mut Findings) {
        // An anomaly makes much else differ too, so divergences beside one would be noise.
        let is_undisturbed = self.tracker.failures.is_empty() && self.scenario.voltages.is_empty();
        if !self.verdict.differences().is_empty() || is_undisturbed {
            return findings.divergences.clear();
        }
        for divergence in self.judge.divergences(ended) {
            let (firmware, address) = (self.judge.setup.firmware(), divergence.address);
            let variable = address.and_then(|address| firmware.variable_at(address));
            let is_memory = address.is_some() || Label::parse(&divergence.name).is_some();
            let finding = Finding {
                variable: variable.or(Some(divergence.name.clone())),
                address,
                effect: vec![divergence.difference],
                intended: divergence
                    .line
                    .map_or(Vec::new(), |it| vec!["--ignore-output".into(), it]),
                ..Finding::new(if is_memory {
                    Kind::Data
                } else {
                    Kind::RepeatedOutput
                })
            };
            findings.diverge(finding, divergence.name);
        }
        for finding in &mut findings.divergences {
            let watch = std::mem::take(&mut finding.replay);
            self.add_witness(finding, self.listed_failures());
            finding.replay.extend(watch);
        }
    }

    /// What to report when no read and no write is to blame.
    fn without_cause(&self, ended: &Simulation) -> Option<Finding> {
        let firmware = self.judge.setup.firmware();
        let plan = self.judge.setup.plan();
        let lost_peripherals = self.judge.reference.used_peripherals
            && plan.is_some_and(|plan| {
                !plan.saves_peripherals() || self.judge.reference.has_hidden_state
            });
        let differs =
            matches!(self.verdict, Verdict::Differs(_)) && !ended.world().has_lost_set_up();
        let cut = ended
            .world()
            .board()
            .last_change()
            .filter(|it| it.is_torn || matches!(ended.end(), Some(End::Invariant(..))))
            .map(|it| it.chip);
        let chip = differs
            .then(|| self.judge.wrong_chip(ended).or(cut))
            .flatten();
        let kind = match (&self.verdict, ended.end()) {
            // The source is too weak, which is not the firmware's fault.
            (_, Some(End::NoProgress(Stall::Starved))) => return None,
            (_, Some(end)) if end.lacks_charge() => Kind::NoProgress,
            (
                Verdict::Same {
                    repeats_output: true,
                },
                _,
            ) => Kind::RepeatedOutput,
            (Verdict::Differs(_), _) if attempts::attempts_differ(ended) => Kind::RepeatedInput,
            _ if chip.is_some() => Kind::Data,
            (Verdict::Differs(_), _) if lost_peripherals => Kind::PeripheralState,
            // A program that gets stuck with no failure at all has no intermittence bug to report.
            (_, Some(End::NoProgress(_))) if ended.ledger().failures == 0 => return None,
            (_, Some(End::NoProgress(_))) if plan.is_some() => Kind::NoProgress,
            (_, Some(End::NoProgress(_))) if !matches!(self.verdict, Verdict::Differs(_)) => {
                Kind::NoProgress
            }
            (Verdict::Differs(_), _) if plan.is_none_or(|plan| plan.hook().is_some()) => {
                Kind::Recovery
            }
            (Verdict::Differs(_), _) => Kind::Data,
            _ => return None,
        };
        let mut finding = Finding::new(kind);
        finding.variable = chip.filter(|_| kind == Kind::Data).map(|it| it.to_string());
        let site = self.tracker.restored_site();
        finding.checkpoint = site.map(|site| Location::of(firmware, site));
        if matches!(ended.end(), Some(End::NoProgress(_))) {
            finding.read = Some(Location::of(firmware, ended.place()));
            finding.checkpoint = ended
                .checkpoint()
                .map(|checkpoint| Location::of(firmware, checkpoint.site));
        }
        Some(finding)
    }

    /// Sets the witness and the replay options of `finding`. They list `failures` if there are few,
    /// and otherwise name the supply.
    fn add_witness(&self, finding: &mut Finding, failures: &[Cycles]) {
        let is_listed = (1..=LONGEST_WITNESS).contains(&failures.len())
            && finding.kind != Kind::NoProgress
            && !self.scenario.power.has_capacitor();
        let power = if is_listed {
            Power::At(failures.into())
        } else {
            self.scenario.power.clone()
        };
        finding.witness = Some(power.to_string());
        finding.replay = vec!["--power".into(), power.to_string()];
        if !self.scenario.checkpoints.is_empty() {
            let moments: Vec<_> = self
                .scenario
                .checkpoints
                .iter()
                .map(Cycles::to_string)
                .collect();
            finding
                .replay
                .extend(["--checkpoint-at".into(), moments.join(",")]);
        }
        let last = failures
            .last()
            .filter(|_| is_listed)
            .unwrap_or(&Cycles::NEVER);
        for (cycle, voltage) in self.scenario.voltages.iter().filter(|it| it.0 <= *last) {
            finding
                .replay
                .extend(["--voltage-at".into(), format!("{cycle}={voltage}")]);
        }
        for cycle in self
            .scenario
            .dips
            .iter()
            .filter(|it| !is_listed || failures.contains(it))
        {
            finding
                .replay
                .extend(["--dip-at".into(), cycle.to_string()]);
        }
        for reading in self.scenario.world.overrides() {
            finding
                .replay
                .extend(["--reading".into(), reading.to_string()]);
        }
    }
}
