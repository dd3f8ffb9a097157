//! What a release has promised: see docs/reports.md.

mod files;
mod library;
mod names;
