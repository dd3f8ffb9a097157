//! Runs and checks of programs that the tests assemble themselves.

mod brute_force;
mod datasheet;
mod diagnoses;
mod energy;
mod generated;
mod outside;
mod program;
mod restores;
mod running;
mod sizing;
mod strategies;
mod tangled;
mod verdicts;
