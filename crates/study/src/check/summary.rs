//! The evidence of a search, put into findings and a verdict.

use super::evidence::{Conviction, Evidence, Schedule, Suspect};
use super::survey::Survey;
use super::{CheckResult, CheckVerdict, Coverage, Extent};
use crate::explain::{Case, Namer};
use crate::judge::{CLOCK, Judge, NOTHING_TO_COMPARE, Verdict};
use crate::outside::{self, Searched};
use crate::run::{describe, notes, watched};
use crate::{Finding, Kind, Location, Outcome};
use brownout_sim::{Scenario, SetupError, Simulation};
use brownout_world::{Power, Source};

/// Each witness takes a few whole runs to explain, so only the first so many are.
const MAX_WITNESSES: usize = 100;

fn unconfirmed(options: &str) -> String {
    format!(
        "{options} went wrong in the search but not when run from the start, which is a fault in brownout"
    )
}

pub(super) struct Summary<'a> {
    pub(super) judge: &'a Judge,
    pub(super) namer: &'a Namer<'a>,
    extent: Extent,
    /// An analog input that the firmware reads, and that has no values.
    floating: Option<Source>,
    pub(super) result: CheckResult,
}

impl<'a> Summary<'a> {
    /// What is known before the search, from the continuous run that `ended` is at the end of.
    pub(super) fn new(
        judge: &'a Judge,
        namer: &'a Namer<'a>,
        ended: &Simulation,
        extent: Extent,
    ) -> Self {
        let unconfigured = ended.world().unconfigured();
        let mut result = CheckResult {
            verdict: CheckVerdict::Inconclusive,
            coverage: Coverage {
                failure_points: ended.machine().now().0,
                replays: 0,
                depth: extent.depth,
                complete: false,
                masked: false,
                checkpoint_positions: 0,
                inputs: ended
                    .world()
                    .consumed()
                    .map(|input| input.source.to_string())
                    .collect(),
                unconnected: unconfigured.iter().map(Source::to_string).collect(),
                varied: Vec::new(),
                all_values: false,
                longest_interval_cycles: None,
            },
            inconclusive: Vec::new(),
            anomalies: Vec::new(),
            accepted: Vec::new(),
            inputs: Vec::new(),
            hazards: Vec::new(),
            continuous: judge.continuous_run(),
            watched: watched(ended),
            unmodelled: ended.machine().peripherals().unmodelled(),
            notes: notes(judge, ended),
        };
        if result.continuous.outcome != Outcome::Completed {
            let end = describe::fully(&judge.reference.end, &judge.setup);
            result.inconclusive.push(format!(
                "there is no result to protect, because of how it ends on continuous power: {end}"
            ));
        }
        Self {
            judge,
            namer,
            extent,
            floating: (unconfigured.iter().copied())
                .find(|source| matches!(source, Source::Adc(_) | Source::Comparator(_))),
            result,
        }
    }

    /// Gives up the proof if the continuous run, which `ended`, changes FRAM that is not compared.
    pub(super) fn doubt_uncompared_memory(&mut self, ended: &Simulation) {
        let setup = &self.judge.setup;
        let mut fresh = Simulation::new(setup.clone(), &self.judge.continuous);
        fresh.advance(brownout_sim::Pace::Run, &mut ());
        let is_uncompared = |&address: &brownout_units::Address| {
            let is_fram = (setup.device().region_at(address))
                .is_some_and(|region| region.kind == brownout_device::RegionKind::Fram);
            (is_fram || !setup.options().to_fram.is_empty())
                && !setup.watched().iter().any(|it| it.span.contains(address))
        };
        let programmed = fresh.fork();
        let mut changed = ended.machine().lasting_differences(programmed.machine());
        if let Some(address) = changed.find(is_uncompared)
            && setup.options().watch.is_empty()
        {
            self.doubt(format!(
                "FRAM at {address} is written but not compared; name the result with --watch"
            ));
        }
    }

    pub(super) fn is_searchable(&self) -> bool {
        self.result.inconclusive.is_empty()
    }

    pub(super) fn enter(
        &mut self,
        survey: &Survey,
        evidence: Evidence,
        simulation: &mut Simulation,
    ) {
        let coverage = &mut self.result.coverage;
        coverage.replays = evidence.replays;
        coverage.checkpoint_positions = evidence.checkpoint_positions;
        coverage.longest_interval_cycles = survey.longest_interval;
        coverage.complete = !evidence.is_cut_short && self.result.inconclusive.is_empty();
        let mut convictions: Vec<_> = evidence.convictions.iter().collect();
        convictions.sort_by_key(|(_, Conviction { witness, .. })| {
            (witness.failures.len(), witness.failures.clone())
        });
        convictions.dedup_by_key(|(_, conviction)| conviction.witness.clone());
        for (suspect, conviction) in convictions.iter().take(MAX_WITNESSES) {
            let instances = evidence
                .hazards
                .get(suspect)
                .map_or(conviction.instances, |hazard| hazard.instances);
            self.hear(&self.scenario(&conviction.witness), instances, simulation);
        }
        if let Some(schedule) = &evidence.undecided {
            self.hear(&self.scenario(schedule), 1, simulation);
        }
        for (suspect, hazard) in &evidence.hazards {
            let finding = self.namer.describe(hazard);
            let is_reported = |anomaly: &Finding| self.key(anomaly) == self.key(&finding);
            let was_judged = !evidence
                .convictions
                .contains_key(&Suspect::Restore(hazard.checkpoint))
                && !evidence.is_cut_short;
            if was_judged
                && !evidence.convictions.contains_key(suspect)
                && !self.result.anomalies.iter().any(is_reported)
            {
                self.add_hazard(finding);
            }
        }
        for &failure in evidence.losses.values().take(MAX_WITNESSES) {
            self.list_losses(&Schedule::default().then(failure), simulation);
        }
        if evidence.is_cut_short {
            let budget = self.extent.budget;
            self.doubt(format!("the search used up its budget; raise --budget from {budget} cycles, or shorten the run with --until"));
        }
        // A witness shows only so many of the variables that are wrong in it.
        let is_unreported = |suspect: &Suspect| match *suspect {
            Suspect::Hazard {
                variable: Some(variable),
                ..
            } => {
                let mut addresses = self.result.anomalies.iter().filter_map(|it| it.address);
                !addresses.any(|address| variable.contains(address))
            }
            _ => false,
        };
        if evidence.is_masked
            || convictions.len() > MAX_WITNESSES
            || evidence.convictions.keys().any(is_unreported)
        {
            self.mask();
        }
    }

    pub(super) fn mask(&mut self) {
        if !std::mem::replace(&mut self.result.coverage.masked, true) {
            let note = "these anomalies may hide others; check again once they are repaired";
            self.result.notes.push(note.into());
        }
    }

    /// Enters what the search of the outside world has found, each witness as `run` shows it.
    pub(super) fn enter_outside(&mut self, searched: Searched) -> Result<(), SetupError> {
        self.result.coverage.replays += searched.replays;
        self.result.inputs = searched.inputs;
        self.result.coverage.varied = searched.varied;
        self.result.coverage.all_values = searched.has_all_values;
        self.result.notes.extend(searched.notes);
        if !searched.has_all_values && !self.result.coverage.varied.is_empty() {
            self.doubt("only a sample of the readings was tried, which proves nothing".into());
        }
        searched
            .doubts
            .into_iter()
            .for_each(|doubt| self.doubt(doubt));
        for scenario in searched.witnesses.iter().take(MAX_WITNESSES) {
            let run = crate::run(self.judge.setup.options(), scenario)?;
            let options = outside::options(scenario);
            if run.anomalies.is_empty() {
                self.doubt(match run.matches_continuous {
                    Some(true) => unconfirmed(&options),
                    _ => format!(
                        "with {options}, {}",
                        run.inconclusive.first().unwrap_or(&run.end)
                    ),
                });
            }
            run.anomalies
                .into_iter()
                .for_each(|anomaly| self.add(anomaly));
        }
        if searched.witnesses.len() > MAX_WITNESSES {
            self.mask();
        }
        Ok(())
    }

    /// Enters the reads of lost memory that `schedule` leads to, if its result is right.
    fn list_losses(&mut self, schedule: &Schedule, simulation: &mut Simulation) {
        let scenario = self.scenario(schedule);
        let mut case = Case::run(self.judge, &scenario, simulation);
        if !case.verdict.is_same() {
            return;
        }
        for hazard in case.explain(simulation, self.namer).hazards {
            let is_reported = |anomaly: &Finding| self.key(anomaly) == self.key(&hazard);
            if hazard.kind == Kind::LostVolatile && !self.result.anomalies.iter().any(is_reported) {
                self.add_hazard(hazard);
            }
        }
    }

    fn add_hazard(&mut self, hazard: Finding) {
        let mut known = self.result.hazards.iter();
        match known.position(|known| self.key(known) == self.key(&hazard)) {
            Some(index) => self.result.hazards[index].instances += hazard.instances,
            None => self.result.hazards.push(hazard),
        }
    }

    /// Enters `anomaly`, unless it is known.
    pub(super) fn add(&mut self, anomaly: Finding) {
        let mut known = self.result.anomalies.iter();
        match known.position(|known| self.key(known) == self.key(&anomaly)) {
            Some(index) => {
                // A copy of the same statement has instances of its own; the same one is met again.
                let pc = |finding: &Finding| finding.write.as_ref().map(|write| write.pc);
                let known = &mut self.result.anomalies[index];
                known.instances += anomaly.instances * u64::from(pc(known) != pc(&anomaly));
            }
            None => self.result.anomalies.push(anomaly),
        }
    }

    fn scenario(&self, schedule: &Schedule) -> Scenario {
        let witness = Scenario {
            power: Power::At(schedule.failures.as_slice().into()),
            checkpoints: schedule.checkpoints.clone(),
            ..self.judge.continuous.clone()
        };
        outside::unsteadied(witness, self.judge)
    }

    /// Runs a witness from the start, and enters what it shows.
    fn hear(&mut self, scenario: &Scenario, instances: u64, simulation: &mut Simulation) {
        let mut case = Case::run(self.judge, scenario, simulation);
        let anomalies = case.explain(simulation, self.namer).anomalies;
        let power = &scenario.power;
        match &case.verdict {
            Verdict::Inconclusive(reason) => {
                let end = simulation
                    .end()
                    .map(|end| describe::fully(end, &self.judge.setup))
                    .unwrap_or_default();
                return self.doubt(format!("with --power {power}, {reason} (it {end})"));
            }
            Verdict::DiffersOrClock(_) => {
                return self.doubt(format!("with --power {power}, {CLOCK}; use --watch to compare only what does not depend on time"));
            }
            _ if anomalies.is_empty() => {
                return self.doubt(unconfirmed(&outside::options(scenario)));
            }
            _ => {}
        }
        for mut anomaly in anomalies {
            anomaly.instances = instances;
            // One failure alone was not enough, so the second struck the firmware's recovery.
            if self.judge.setup.plan().is_none()
                && case.tracker.failures.len() > 1
                && anomaly.kind == Kind::Data
            {
                anomaly.kind = Kind::Recovery;
            }
            self.add(anomaly);
        }
    }

    /// What findings are merged by.
    fn key(&self, finding: &Finding) -> impl PartialEq + use<'a> {
        let pc = |location: &Option<Location>| location.as_ref().map(Location::origin);
        let variable = finding
            .address
            .and_then(|address| self.namer.variable(address));
        let kind = Some(finding.kind).filter(|_| finding.address.is_none());
        // A runtime of the firmware's own may read what a write left in many places.
        let read = pc(&finding.read).filter(|_| self.judge.setup.plan().is_some());
        let breach = finding
            .outside
            .as_ref()
            .map(|account| account.breach.name());
        (kind, read, pc(&finding.write), variable, breach)
    }

    /// Enters a reason why the search is not complete; one of each kind is enough.
    pub(super) fn doubt(&mut self, reason: String) {
        self.result.coverage.complete = false;
        if self.result.inconclusive.len() < 3 {
            self.result.inconclusive.push(reason);
        }
    }

    pub(super) fn close(mut self) -> CheckResult {
        if self.is_searchable() && !self.judge.has_something_to_compare() {
            self.doubt(NOTHING_TO_COMPARE.into());
        }
        if let Some(source) = self.floating {
            self.doubt(format!("`{source}` was only ever read as 0 V; give its values in a --config file, as in inputs.\"{source}\".random = [0, 3]"));
        }
        if let Some(note) = self
            .judge
            .left_out()
            .filter(|it| !self.result.notes.contains(it))
        {
            self.result.notes.push(note);
        }
        if !self.result.unmodelled.is_empty() {
            self.doubt("the firmware uses hardware that is not modelled, so the device may behave otherwise".into());
        }
        self.result.conclude();
        self.result
    }
}
