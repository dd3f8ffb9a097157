//! Gaps, which are what a check has left out, and the [`Proof`] that can be built only if there is
//! none.

use brownout_peripherals::Caveat;
use brownout_search::Reach;
use brownout_units::{Span, Time};
use brownout_world::Source;
use std::collections::BTreeSet;
use std::fmt;

/// One reason why there is no proof. Its text says what would give one.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Gap {
    /// The continuous run has no result. The string says how it ends.
    NoResult(String),
    NothingToCompare,
    Interrupted,
    /// Something differs that may be meant to: its name for `--watch`, and the options that settle
    /// the question.
    Divergence(String, String),
    /// A run could not be judged. The string is the whole message.
    Undecided(String),
    /// The search found the run with these options wrong, but the run from the start was right.
    Unconfirmed(String),
    /// Garbage in this register or variable decides something.
    Garbage(String),
    /// Unknown bits of this peripheral register decide something.
    UnknownBits(String),
    /// Flash or EEPROM that a failure left half written or half erased decides something.
    Torn,
    /// The firmware reads an analog input for which the config gives no values.
    Unconnected(Source),
    /// An I2C target for which the config gives no values never answers.
    Silent(Source),
    /// This input can change or interrupt at any time, and the times were not varied.
    Asynchronous(Source),
    /// This input has too many values to try them all.
    Sampled(Source),
    /// The symbolic executor has no proof either, for this reason.
    Unproved(String),
    /// The config declares a rule for this input, but the firmware never reads it.
    Unread(Source),
    /// The firmware measures its supply with the ADC, and only a few voltages are tried.
    SupplyMeasured,
    /// A hook of the strategy measures the supply.
    StrategyMeasures,
    Unmodelled,
    /// A chip or a supervisor on the board is used in a way that the model does not cover. The
    /// string is the whole message.
    Chip(String),
    /// The part is used outside its limits, in this way.
    OutsideLimits(Caveat),
    /// This variable looks like a boot counter, but is not only that.
    Counter(String),
    /// A run leaves data in this memory, which is left out as stack.
    DataInStack(Span),
    /// Inputs vary in endless firmware, so it is compared only where its runs are cut off.
    EndlessInputs,
    /// The firmware never ends. Failures within this time were searched, with this reach.
    Endless(Time, Reach),
    /// `--for` ends within this time, which the device takes to start.
    StartUp(Time),
    /// The search stopped after this depth, with this budget.
    Unfinished(Option<u32>, u64),
}

impl Gap {
    /// The name of what differs, if this gap is a divergence.
    pub(crate) fn diverging(&self) -> Option<&String> {
        match self {
            Self::Divergence(name, _) => Some(name),
            _ => None,
        }
    }

    /// Whether this gap exists only because some value is unknown, so that a symbolic proof closes
    /// it.
    pub(crate) fn is_unknown_value(&self) -> bool {
        use Gap::*;
        matches!(
            self,
            Garbage(_)
                | UnknownBits(_)
                | Unconnected(_)
                | Sampled(_)
                | SupplyMeasured
                | EndlessInputs
        )
    }

    /// Whether the two gaps have the same kind of reason, so that showing one is enough.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Undecided(_), Self::Undecided(_))
            | (Self::Unconfirmed(_), Self::Unconfirmed(_))
            | (Self::Unproved(_), Self::Unproved(_))
            | (Self::DataInStack(_), Self::DataInStack(_))
            | (Self::Garbage(_), Self::Garbage(_)) => true,
            _ => self == other,
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoResult(end) => write!(f, "there is no result to compare with, because the firmware does not finish even on continuous power: {end}"),
            Self::NothingToCompare => f.write_str(brownout_judge::NOTHING_TO_COMPARE),
            Self::Interrupted => f.write_str("the search was interrupted"),
            Self::Divergence(name, question) => write!(f, "`{name}` differs after a failure. {question}"),
            Self::Undecided(reason) | Self::Chip(reason) => f.write_str(reason),
            Self::Unconfirmed(options) => write!(f, "with {options}, the search saw a wrong result, but a run from the start did not, so neither can be trusted; try `run` with those options, and report this as a fault of brownout if its result is right"),
            Self::Garbage(place) => write!(f, "the firmware uses {place} before it sets it; the garbage that was tried did no harm, but other garbage may; initialise it before its first use after each boot"),
            Self::UnknownBits(register) => write!(f, "the firmware uses bits of {register} that could be anything; if they come from an input, give its values under [inputs] in a --config file"),
            Self::Torn => f.write_str("the firmware uses flash or EEPROM that a failure has torn; the contents that were tried did no harm, but others may; erase or rewrite such memory after a reboot before reading it"),
            Self::OutsideLimits(caveat) => write!(f, "the part is used outside its limits, so silicon may do anything: {caveat}"),
            Self::Unconnected(source) => write!(f, "`{source}` may read as anything, but the search tried only 0 V; give its values in a --config file, as in inputs.\"{source}\".values = [0.5, 2.5]"),
            Self::Silent(source) => write!(f, "`{source}` never answered; give its bytes in a --config file, as in inputs.\"{source}\".values = [0, 1]"),
            Self::Asynchronous(source) => write!(f, "`{source}` can change or interrupt at any time, and the times were not varied; try other times with `run` and a `period` or a `csv` for it under [inputs]"),
            Self::Sampled(source) => write!(f, "only a sample of the values of `{source}` was tried; to have each one tried, list up to 256 `values` for it under [inputs]"),
            Self::Unproved(reason) => write!(f, "there is no proof for every value: {reason}"),
            Self::Unread(source) => write!(f, "the config declares `{source}`, but the firmware never reads it; check its name, or remove its `policy`, `max-age` and `group`"),
            Self::SupplyMeasured => f.write_str("the firmware reads its supply with the ADC, and only 3 V and the lowest voltage were tried; for those between, use `run` with a falling supply such as --power random:2000..20000"),
            Self::StrategyMeasures => f.write_str("the strategy depends on the voltage, and only a steady supply that falls at once was tried; for one that falls slowly, use `compare` with many runs"),
            Self::Unmodelled => f.write_str("the firmware uses hardware that is not modelled, so the device may behave differently; check a build that leaves that hardware out, or end the run before its first use with --until"),
            Self::Counter(name) => write!(f, "`{name}` seems to count boots, but some boot does not simply add the same step in one go, or something else depends on it. If that is a bug, add --watch {name}. If it is intended, add --ignore {name}"),
            Self::DataInStack(range) => write!(f, "a run leaves data at {range}, which is not compared because a stack may reach there. If it is part of the result, add --watch {range}. If not, add --ignore {range}"),
            Self::EndlessInputs => f.write_str("the firmware does not end and its inputs vary, so FRAM was compared only where each run was cut off; say what matters with --invariant, or end it with --until or --until-value"),
            Self::Endless(time, Reach::Closed) => write!(f, "the firmware does not end, so only failures in its first {time} were searched; accept that with --for {time}"),
            Self::Endless(time, Reach::Depth(depth @ 1..)) => write!(f, "the firmware does not end, so only failures in its first {time} were searched, up to depth {depth}; accept that with --for {time} --depth {depth}"),
            Self::Endless(time, _) => write!(f, "the firmware does not end, and not even all failures in its first {time} were searched; try --for {time} --depth 1, with a larger --budget if need be"),
            Self::StartUp(time) => write!(f, "the device takes {time} to start, so --for ends before the firmware has done any work; give a longer time"),
            Self::Unfinished(Some(depth @ 1..), budget) => write!(f, "the search covered every schedule up to depth {depth}, but did not close, so more failures may lead to new states; accept that with --depth {depth}, or raise --budget from {budget}"),
            Self::Unfinished(_, budget) => write!(f, "the search used up its budget; raise --budget from {budget}, or shorten the run with --until or --for"),
        }
    }
}

/// Evidence that every schedule that was asked for is accounted for.
pub(crate) struct Proof(());

impl Proof {
    /// Returns a proof only if the search reached `depth` and left no gap.
    pub(crate) fn new(reach: Reach, depth: Option<u32>, gaps: &BTreeSet<Gap>) -> Option<Self> {
        (reach >= depth.map_or(Reach::Closed, Reach::Depth) && gaps.is_empty()).then_some(Self(()))
    }
}
