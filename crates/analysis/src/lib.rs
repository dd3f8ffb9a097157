//! Control flow, loops and register liveness of a linked MSP430 binary.
//!
//! Internal to brownout: any release may change this API.

mod access;
mod analysis;
mod assumptions;
mod bound;
mod cases;
mod cells;
mod code;
mod cuts;
mod dominators;
mod effect;
mod explore;
mod frame;
mod frequency;
mod function;
mod graph;
mod heuristics;
mod intervals;
mod liveness;
mod mapping;
mod order;
mod partition;
mod paths;
mod placement;
mod pointers;
mod ranges;
mod spills;
mod stack_pointer;
mod stack_range;
mod status;
mod structure;
mod summary;
mod superblocks;
mod tables;
mod value;
mod witness;

pub use access::{Accesses, Location};
pub use analysis::{Analysis, CallSite};
pub use assumptions::Assumptions;
pub use bound::{CostModel, LongestPaths, LoopCounter, Nest, Obstacle, Path, PathBound, PathEnd};
pub use cuts::Cut;
pub use function::{Block, BlockInstruction, Entry, Function, Loop};
pub use graph::Unresolved;
pub use intervals::{Interval, Intervals};
pub use liveness::TRACKED;
pub use mapping::{Mapping, Route, Target};
pub use ranges::{LiveRange, Web};
pub use spills::Spills;
pub use stack_range::StackRanges;
pub use superblocks::{Exit, Superblock};
pub use witness::{Need, Witness};
