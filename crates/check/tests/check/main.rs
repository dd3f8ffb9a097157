//! Checks of programs that the tests assemble themselves.

mod agreement;
mod brute_force;
mod built_in;
mod chips;
#[path = "../../../study/tests/study/composed.rs"]
mod composed;
mod counters;
mod crashes;
mod endless;
mod ends;
mod generated;
mod hardware;
mod invariants;
mod looping;
mod mechanisms;
mod outside;
#[path = "../../../study/tests/study/program.rs"]
mod program;
mod reductions;
mod restores;
mod results;
#[path = "../../../study/tests/study/seeds.rs"]
mod seeds;
mod set_up;
mod strategies;
mod supply;
#[path = "../../../study/tests/study/tangled.rs"]
mod tangled;
mod terse;
mod text;
mod unknowns;
mod verdicts;
