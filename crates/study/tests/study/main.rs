//! Runs of programs that the tests assemble themselves.

mod batches;
mod bound;
mod composed;
mod datasheet;
mod diagnoses;
mod energy;
mod loads;
mod lookahead;
mod program;
mod running;
mod seeds;
mod sizing;
mod strategies;
mod tangled;
