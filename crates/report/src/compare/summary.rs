//! Each strategy's geometric mean over all the firmware.

use super::tables::{conditions, mean_count, percent, varies_registers};
use crate::json;
use crate::table::Table;
use brownout_study::compare::{Estimate, Row};
use std::collections::BTreeSet;

const COLUMNS: [&str; 8] = [
    "strategy",
    "registers",
    ">correct",
    ">cycles",
    ">time",
    ">energy",
    ">bytes each",
    ">of registers",
];

/// `rows` by `key`, in the order of first appearance.
pub(super) fn grouped_by<'a, K: PartialEq>(
    rows: impl Iterator<Item = &'a Row>,
    key: impl Fn(&'a Row) -> K,
) -> Vec<Vec<&'a Row>> {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in rows {
        match groups.iter_mut().find(|group| key(group[0]) == key(row)) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

/// A table for each supply and point of a sweep that has more than one firmware.
pub(super) fn tables(rows: &[Row]) -> Vec<Table> {
    let groups = grouped_by(rows.iter(), |row| (&row.label.power, &row.label.sweep));
    groups.iter().filter_map(|rows| table(rows)).collect()
}

fn table(rows: &[&Row]) -> Option<Table> {
    let programs = rows
        .iter()
        .map(|row| &row.label.firmware)
        .collect::<BTreeSet<_>>()
        .len();
    if programs < 2 {
        return None;
    }
    let shows_registers = varies_registers(rows.iter().map(|row| &row.label));
    let mean = |rows: &[&Row], figure: fn(&Row) -> Option<Estimate>| {
        let logarithms: Vec<_> = rows
            .iter()
            .filter_map(|row| Some(figure(row)?.mean.ln_1p()))
            .collect();
        (logarithms.len() == programs)
            .then(|| (logarithms.iter().sum::<f64>() / programs as f64).exp_m1())
    };
    let mut strategies = grouped_by(rows.iter().copied(), |row| {
        (&row.label.strategy, row.label.registers)
    });
    let order = |rows: &[&Row]| {
        let cycles = mean(rows, |row| row.overhead);
        (
            rows.iter().any(|row| row.rank.is_none()),
            cycles.unwrap_or(f64::INFINITY),
        )
    };
    strategies.sort_by(|a, b| {
        order(a)
            .partial_cmp(&order(b))
            .expect("overheads are above -1")
    });
    let cells = |rows: &Vec<&Row>| {
        let sum = |count: fn(&Row) -> u64| rows.iter().map(|row| count(row)).sum::<u64>();
        let mut cells = vec![
            match rows
                .iter()
                .filter(|it| it.label.substitute.is_some())
                .count()
            {
                0 => rows[0].label.strategy.clone(),
                count => format!(
                    "{}, replaced in {count} of {}",
                    rows[0].label.strategy,
                    rows.len()
                ),
            },
            if shows_registers {
                json::name(rows[0].label.registers)
            } else {
                String::new()
            },
            format!("{}/{}", sum(|row| row.correct), sum(|row| row.runs)),
        ];
        let overheads = [
            mean(rows, |row| row.overhead),
            mean(rows, |row| row.time_overhead),
            mean(rows, |row| row.energy_overhead),
        ];
        cells.extend(overheads.map(|overhead| overhead.map(percent).unwrap_or_default()));
        let taken = rows.iter().filter_map(|row| row.checkpoints);
        let [count, bytes, registers] = taken.fold([0.0; 3], |[count, bytes, registers], more| {
            [
                count + more.count,
                bytes + more.bytes,
                registers + more.register_bytes,
            ]
        });
        cells.extend([bytes, registers].map(|bytes| {
            if count > 0.0 {
                mean_count(bytes / count)
            } else {
                String::new()
            }
        }));
        cells
    };
    let table = Table {
        title: format!(
            "Geometric mean of {programs} programs on {}",
            conditions(&rows[0].label)
        ),
        columns: COLUMNS.map(String::from).into(),
        rows: strategies.iter().map(cells).collect(),
        notes: Vec::new(),
    };
    Some(table.without_empty_columns())
}
