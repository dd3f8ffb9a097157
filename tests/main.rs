//! The `brownout` program and library, used as their users use them.

mod analyze;
mod bad_firmware;
mod bad_options;
mod baselines;
mod board;
mod cases;
mod check;
mod compare;
mod completions;
mod config_files;
mod conformance;
mod debug;
mod destinations;
mod devices;
mod ends;
mod energy;
mod examples;
mod explain;
mod faults;
mod field;
mod html;
mod instrument;
mod invocation;
#[cfg(target_os = "linux")]
mod limits;
mod manual;
mod new;
mod outside;
mod own_runtime;
mod proofs;
mod python_options;
mod released;
mod run_text;
mod run_trace;
mod sarif;
mod scratch;
mod scripts;
mod strategies;
#[cfg(unix)]
mod users_text;
mod waiting;
mod waveforms;
