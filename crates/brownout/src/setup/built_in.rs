//! Options that take `NAME|FILE`.

use crate::config::AnyKey;
use crate::{Config, Error, files, suggest};
use std::fmt::Display;
use std::path::Path;

/// The text of the one of `built_in` that has this name.
pub(super) fn find<'a>(name: &str, built_in: &[(&str, &'a str)]) -> Option<&'a str> {
    let short = suggest::canonical(name);
    let found = built_in.iter().find(|(known, _)| *known == short);
    found.map(|&(_, text)| text)
}

/// Parses the TOML text that `name` stands for: one of `built_in` if it has that name, else a file.
pub(super) fn or_file<T, E: Display>(
    config: &Config,
    key: &AnyKey,
    name: &str,
    built_in: &[(&str, &str)],
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<T, Error> {
    let is_a_bare_word =
        Path::new(name).extension().is_none() && !name.contains(std::path::is_separator);
    if let Some(text) = find(name, built_in) {
        return parse(text).map_err(|problem| Error::in_file(name, problem));
    }
    let path = config.locate(key, name)?;
    if is_a_bare_word && !path.is_file() {
        let names: Vec<_> = built_in.iter().map(|&(name, _)| name).collect();
        return Err(config.refuse(key, suggest::unknown(key.name, name, &names)));
    }
    parse(&files::read_text(&path)?).map_err(|problem| Error::in_file(path, problem))
}
