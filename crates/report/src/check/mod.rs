//! What `check` prints.

mod fingerprint;
mod html;
mod sarif;
mod text;

pub use html::html;
pub use sarif::sarif;
pub use text::text;
