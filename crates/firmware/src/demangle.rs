//! C++ and Rust names as their authors wrote them.

use crate::limits::MAX_NAME_BYTES;
use cpp_demangle::DemangleOptions;
use std::fmt::{self, Write};

/// The name without parameters or hash, such as `Radio::send`, if it is mangled.
pub(crate) fn short(raw: &str) -> Option<String> {
    demangle(raw, &DemangleOptions::new().no_params().no_return_type())
}

/// The name that tells overloads apart, such as `Radio::send(char)`, if it is mangled.
pub(crate) fn with_parameters(raw: &str) -> Option<String> {
    demangle(raw, &DemangleOptions::new().no_return_type())
}

fn demangle(raw: &str, options: &DemangleOptions) -> Option<String> {
    if !raw.starts_with("_Z") && !raw.starts_with("_R") {
        return None;
    }
    let mut name = Bounded(String::new());
    match rustc_demangle::try_demangle(raw) {
        Ok(rust) => write!(name, "{rust:#}").ok()?,
        Err(_) => cpp_demangle::Symbol::new(raw)
            .ok()?
            .structured_demangle(&mut name, options)
            .ok()?,
    }
    Some(name.0)
}

/// A string that refuses to grow past a limit, since back-references let a short name expand
/// exponentially.
struct Bounded(String);

impl Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.0.len() + text.len() > MAX_NAME_BYTES {
            return Err(fmt::Error);
        }
        self.0.write_str(text)
    }
}
