//! What a release has promised: see docs/compatibility.md.

mod files;
mod library;
mod names;
