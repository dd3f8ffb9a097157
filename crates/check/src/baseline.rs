//! Baselines: the findings that a project has accepted, identified in a way that survives a
//! rebuild.

use crate::result::CheckResult;
use brownout_judge::{Finding, Harm, Kind, Location, RETURN_ADDRESS};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

/// The file that `--save-baseline` writes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Baseline {
    /// The version of this format.
    pub schema: u32,
    /// What is accepted.
    pub accepted: Vec<Accepted>,
}

/// The anomalies of one kind on one variable, between the same two functions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Accepted {
    /// What they have in common.
    #[serde(flatten)]
    pub identity: Identity,
    /// The worst that they come to. Version 1 has none, and stands for a wrong result that is no hang,
    /// failed assertion or fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effect: Option<Harm>,
    /// How many pairs of source lines they are on. One more is a new finding.
    pub places: usize,
}

/// A finding without its addresses, line numbers and array indices.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub struct Identity {
    /// What kind of trouble it is.
    kind: Kind,
    /// The rule that is broken, for a finding about the outside world.
    breach: Option<String>,
    /// The variable, input, output or register.
    variable: Option<String>,
    /// The function that holds the read.
    read_in: Option<String>,
    /// The function that holds the write.
    written_in: Option<String>,
}

impl Accepted {
    fn covers(&self, (identity, harm): &(Identity, Option<Harm>)) -> bool {
        // An entry of version 1 has no effect, but the kind `no-progress` implies one.
        let is_named = identity.kind == Kind::NoProgress;
        self.identity == *identity
            && self
                .effect
                .map_or(*harm < Some(Harm::Hang) || is_named, |effect| {
                    Some(effect) == *harm
                })
    }
}

impl Identity {
    /// The identity of `finding`.
    pub fn of(finding: &Finding) -> Self {
        let function = |location: &Option<Location>| {
            // GCC calls its copies of a function `f.part.0`, `f.constprop.1` and so on.
            let name = location.as_ref()?.function.as_ref()?;
            name.split('.')
                .find(|part| !part.is_empty())
                .map(str::to_owned)
        };
        let variable = finding.variable.as_deref();
        let variable = variable.filter(|name| !name.ends_with(RETURN_ADDRESS));
        Self {
            kind: finding.kind,
            breach: finding.outside.as_ref().map(|it| it.breach.name().into()),
            variable: variable.map(without_indices),
            read_in: function(&finding.read),
            written_in: function(&finding.write),
        }
    }
}

/// `log.entries[].sum` for `log.entries[2].sum`, and `log` for `log+12`.
fn without_indices(name: &str) -> String {
    let name = name.rsplit_once('+').map_or(name, |(symbol, _)| symbol);
    let parts: Vec<_> = name.split(['[', ']']).step_by(2).collect();
    parts.join("[]")
}

/// Whether `finding` names no cause, so that accepting it would also accept any other such finding
/// of its kind.
fn is_vague(finding: &Finding) -> bool {
    finding.address.is_none() && finding.outside.is_none()
}

fn places<'a>(
    findings: impl IntoIterator<Item = &'a Finding>,
) -> BTreeMap<(Identity, Option<Harm>), usize> {
    let mut lines: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for finding in findings {
        let line = |location: &Option<Location>| {
            location
                .as_ref()
                .map(|location| location.line.ok_or(location.pc))
        };
        lines
            .entry((Identity::of(finding), finding.harm))
            .or_default()
            .insert((line(&finding.read), line(&finding.write)));
    }
    lines
        .into_iter()
        .map(|(identity, lines)| (identity, lines.len()))
        .collect()
}

impl Baseline {
    /// The version that is written.
    pub const SCHEMA: u32 = 2;

    /// Accepts every anomaly of `result`.
    pub fn of(result: &CheckResult) -> Self {
        let places = places(result.anomalies.iter().chain(&result.accepted));
        let accepted = places
            .into_iter()
            .map(|((identity, effect), places)| Accepted {
                identity,
                effect,
                places,
            });
        Self {
            schema: Self::SCHEMA,
            accepted: accepted.collect(),
        }
    }

    /// Moves the anomalies that this baseline accepts from `result.anomalies` to `result.accepted`.
    pub fn apply(&self, result: &mut CheckResult) {
        let found = places(&result.anomalies);
        let is_accepted = |finding: &mut Finding| {
            let key = (Identity::of(finding), finding.harm);
            (self.accepted.iter())
                .any(|accepted| accepted.covers(&key) && accepted.places >= found[&key])
        };
        result
            .accepted
            .extend(result.anomalies.extract_if(.., is_accepted));
        result.coverage.masked |= result.accepted.iter().any(is_vague);
        if result.anomalies.is_empty() && result.coverage.masked {
            result.coverage.complete = false;
            let reason = "a new anomaly could hide behind one that the baseline accepts; repair the accepted one, and check again";
            result.inconclusive.push(reason.into());
        }
        let gone = self
            .accepted
            .iter()
            .filter(|accepted| !found.keys().any(|key| accepted.covers(key)))
            .count();
        if gone > 0 && result.coverage.complete {
            result.notes.push(format!(
                "{gone} of the baseline's entries no longer apply, as no anomaly has their cause and their effect; --save-baseline drops them"
            ));
        }
    }
}
