//! Shepherd's files: `time`, `voltage` and `current` in the group `data`, whose `datatype`
//! attribute says what a sample means.

use hdf5_pure::{AttrValue, File};

use crate::column::{Column, number};
use crate::curve::{Curve, Point};
use crate::rows::Rows;
use crate::timeline::{Event, Timeline};
use crate::tracker::{Sampling, Tracking};
use crate::{Converter, Error, Options, Recording};

/// A sweep is held in memory. Shepherd's have at most a few thousand samples.
const LONGEST_SWEEP: f64 = 1e6;

enum Datatype {
    /// Each sample is an operating point.
    Points,
    /// The voltage sweeps its range once in this many samples.
    Sweeps(usize),
    /// Each sample is the open-circuit voltage and the short-circuit current.
    Ends,
}

/// Reads a file of any of the three datatypes.
pub fn read(file: &File, options: &Options, poll: &mut dyn FnMut()) -> Result<Recording, Error> {
    if options.node.is_some() {
        return Err(Error::NoNodes);
    }
    let datatype = datatype(file)?;
    let timeline = Timeline::new(
        Column::open(file, "data/time", Some(1e-9))?,
        [
            Column::open(file, "data/voltage", None)?,
            Column::open(file, "data/current", None)?,
        ],
    )?;
    let period = timeline.period_nanoseconds;
    let mut rows = Rows::new(timeline.periods(), options.converter);
    let mut notes = match datatype {
        Datatype::Points if options.tracker.is_some() => return Err(Error::NoCurves),
        Datatype::Points => timeline.walk(poll, |event| match event {
            Event::Sample([volts, amperes]) => rows.push_point(Point { volts, amperes }, 1),
            Event::Gap(samples) => rows.push_watts(0.0, samples),
        })?,
        Datatype::Sweeps(length) => follow_sweeps(
            &timeline,
            length,
            tracking(options, period)?.after_two_sweeps(length as u64),
            &mut rows,
            poll,
        )?,
        Datatype::Ends => follow_ends(&timeline, tracking(options, period)?, &mut rows, poll)?,
    };
    let attributes = file.root().attrs()?;
    if let Some("emulator" | "emulation" | "load") =
        attributes.get("mode").and_then(AttrValue::as_str)
    {
        notes.push("the recording is of what a target consumed, not of a harvester; give a recording of a harvester".to_owned());
    }
    rows.finish(period, notes)
}

fn datatype(file: &File) -> Result<Datatype, Error> {
    let attributes = file.group("data")?.attrs()?;
    let window = number(&attributes, "window_samples").unwrap_or(0.0);
    // The first Shepherd wrote no datatype.
    let implied = if window > 1.0 { "ivcurve" } else { "ivsample" };
    match attributes
        .get("datatype")
        .map_or(implied, |name| name.as_str().unwrap_or_default())
    {
        "ivsample" | "ivsamples" | "ivtrace" => Ok(Datatype::Points),
        "ivcurve" | "ivcurves" | "ivsurface" if (2.0..=LONGEST_SWEEP).contains(&window) => {
            Ok(Datatype::Sweeps(window as usize))
        }
        "ivcurve" | "ivcurves" | "ivsurface" => Err(Error::dataset(
            "data",
            format!("has curves, but its `window_samples` is {window}"),
        )),
        "isc_voc" => Ok(Datatype::Ends),
        other => Err(Error::dataset(
            "data",
            format!("has the unknown datatype {other:?}"),
        )),
    }
}

fn tracking(options: &Options, period_nanoseconds: u64) -> Result<Tracking, Error> {
    let (tracker, sampling) = match options.converter {
        Some(_) => (
            options.tracker.unwrap_or(Converter::TRACKER),
            Converter::SAMPLING,
        ),
        None => (
            options.tracker.ok_or(Error::NeedsTracker)?,
            Sampling::GENERIC,
        ),
    };
    Ok(Tracking::new(tracker, sampling, period_nanoseconds))
}

/// A sweep is the curve for as long as it took. One that a gap or the end cuts short is replaced
/// by the last whole one.
fn follow_sweeps(
    timeline: &Timeline<2>,
    length: usize,
    mut tracking: Tracking,
    rows: &mut Rows,
    poll: &mut dyn FnMut(),
) -> Result<Vec<String>, Error> {
    let (mut whole, mut partial) = (Vec::new(), Vec::new());
    let notes = timeline.walk(poll, |event| match event {
        Event::Sample([volts, amperes]) => {
            partial.push(Point { volts, amperes });
            if partial.len() == length {
                std::mem::swap(&mut whole, &mut partial);
                partial.clear();
                tracking.follow(Curve::Sweep(&whole), length as u64, rows);
            }
        }
        Event::Gap(samples) => {
            tracking.follow(Curve::Sweep(&whole), partial.len() as u64, rows);
            partial.clear();
            rows.push_watts(0.0, samples);
        }
    })?;
    if whole.is_empty() {
        return Err(Error::TooShort(length as u64));
    }
    tracking.follow(Curve::Sweep(&whole), partial.len() as u64, rows);
    Ok(notes)
}

fn follow_ends(
    timeline: &Timeline<2>,
    mut tracking: Tracking,
    rows: &mut Rows,
    poll: &mut dyn FnMut(),
) -> Result<Vec<String>, Error> {
    let mut notes = timeline.walk(poll, |event| match event {
        Event::Sample([open_volts, short_amperes]) => {
            tracking.follow(
                Curve::Cell {
                    open_volts,
                    short_amperes,
                },
                1,
                rows,
            );
        }
        Event::Gap(samples) => rows.push_watts(0.0, samples),
    })?;
    notes.push(
        "the recording has only the ends of each I-V curve; between them it is taken to be a solar \
         cell's, with its best power at 80% of the open-circuit voltage"
            .to_owned(),
    );
    Ok(notes)
}
