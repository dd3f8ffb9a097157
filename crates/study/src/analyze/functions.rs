//! Describes each function for `analyze`: its instructions, blocks, loops, ranges and paths.

use super::result::*;
use crate::Location;
use brownout_analysis::{Analysis, BlockInstruction, Function};
use brownout_firmware::Firmware;
use brownout_isa::{Flow, RegisterSet};
use brownout_runtime::Plan;
use brownout_units::Address;

pub(super) struct Found {
    pub(super) name: String,
    pub(super) function: Function,
}

impl Found {
    pub(super) fn steps(&self) -> impl Iterator<Item = &BlockInstruction> {
        self.function.blocks.iter().flat_map(|block| &block.steps)
    }
}

pub(super) type Describe = fn(&Found, &Firmware, &Plan) -> AnalyzedFunction;

/// The functions that can run and the named ones that cannot, ascending.
pub(super) fn find(analysis: &Analysis, firmware: &Firmware) -> Vec<Found> {
    let unreached = analysis.unreached_functions(firmware);
    let all = analysis.functions(firmware).into_iter().chain(unreached);
    let mut found: Vec<_> = all
        .map(|function| Found {
            name: name(firmware, function.address),
            function,
        })
        .collect();
    found.sort_by_key(|found| found.function.address);
    found
}

pub(super) fn in_brief(found: &Found, firmware: &Firmware, plan: &Plan) -> AnalyzedFunction {
    let function = &found.function;
    let advice = |step: &BlockInstruction| Advice {
        location: Location::of(firmware, step.address),
        live: step.live.names().collect(),
        bytes: plan.register_bytes(step.saved()),
    };
    let loops = function.loops.iter().map(|cycle| AnalyzedLoop {
        header: function.blocks[cycle.header].start(),
        depth: cycle.depth,
        cheapest: advice(function.cheapest_place_in(cycle)),
    });
    let length = found.steps().count();
    let bytes: u64 = found
        .steps()
        .map(|step| plan.register_bytes(step.saved()))
        .sum();
    AnalyzedFunction {
        name: found.name.clone(),
        address: function.address,
        entry: function.entry,
        returns: function.returns,
        needs: function.needs.names().collect(),
        instruction_count: length,
        mean_bytes: bytes as f64 / length as f64,
        cheapest: advice(function.cheapest_place()),
        loops: loops.collect(),
        instructions: Vec::new(),
        blocks: Vec::new(),
        ranges: Vec::new(),
        superblocks: Vec::new(),
    }
}

pub(super) fn in_full(found: &Found, firmware: &Firmware, plan: &Plan) -> AnalyzedFunction {
    let function = &found.function;
    let start = |index: &usize| function.blocks[*index].start();
    let blocks = function.blocks.iter().map(|block| AnalyzedBlock {
        start: block.start(),
        last: block.last().address,
        successors: block
            .successors
            .iter()
            .map(start)
            .chain(block.departures.iter().map(|&(to, _)| to))
            .collect(),
        dominator: block.dominator.as_ref().map(start),
        loop_depth: block.loop_depth,
    });
    let superblocks = function.superblocks().into_iter().map(|path| Path {
        blocks: path.blocks.iter().map(start).collect(),
        inputs: path.inputs.names().collect(),
        exits: (path.exits.iter())
            .map(|exit| PathExit {
                from: exit.from,
                to: exit.to,
                live: exit.live.names().collect(),
            })
            .collect(),
    });
    let mut instructions: Vec<_> = found
        .steps()
        .map(|step| instruction(step, firmware, plan))
        .collect();
    instructions.sort_by_key(|instruction| instruction.address);
    AnalyzedFunction {
        instructions,
        blocks: blocks.collect(),
        ranges: ranges(function),
        superblocks: superblocks.collect(),
        ..in_brief(found, firmware, plan)
    }
}

fn instruction(step: &BlockInstruction, firmware: &Firmware, plan: &Plan) -> AnalyzedInstruction {
    let line = firmware.line_at(step.address);
    let target = match step.instruction.flow() {
        Flow::Call(to) | Flow::Jump(to) => firmware
            .function_at(to)
            .filter(|function| function.span.start == to),
        _ => None,
    };
    AnalyzedInstruction {
        address: step.address,
        text: step.instruction.to_string(),
        live: step.live.names().collect(),
        bytes: plan.register_bytes(step.saved()),
        target: target.map(|function| function.name.clone()),
        line: line.as_ref().map(|line| line.line),
        file: line.map(|line| line.file),
    }
}

fn ranges(function: &Function) -> Vec<ValueRange> {
    let of_register = RegisterSet::GENERAL.registers().flat_map(|register| {
        function
            .webs(register)
            .into_iter()
            .map(move |web| ValueRange {
                register: register.name(),
                segments: web
                    .range
                    .segments()
                    .iter()
                    .map(|span| [span.start, span.end()])
                    .collect(),
                definition_count: web.definitions,
                block_count: web.blocks,
                weighted_uses: web.weighted_uses,
            })
    });
    of_register.collect()
}

fn name(firmware: &Firmware, address: Address) -> String {
    match firmware.function_at(address) {
        Some(function) if function.span.start == address => function.name.clone(),
        Some(function) => format!("{}+{:#x}", function.name, address.0 - function.span.start.0),
        None => address.to_string(),
    }
}
