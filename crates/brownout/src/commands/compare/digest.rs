//! Digests of text and files, by which the journal recognises finished runs.

use crate::{Error, files};
use brownout_units::Cancellation;
use sha2::{Digest, Sha256};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

pub(super) fn of_text(text: &str) -> String {
    to_hex(Sha256::new_with_prefix(text))
}

pub(super) fn of_file(path: &Path) -> Result<String, Error> {
    let read = || {
        let (mut reader, mut hasher) = (BufReader::new(files::open(path)?), Sha256::new());
        while !reader.fill_buf()?.is_empty() {
            Cancellation::poll();
            hasher.update(reader.buffer());
            reader.consume(reader.buffer().len());
        }
        io::Result::Ok(to_hex(hasher))
    };
    read().map_err(|problem| Error::in_file(path, problem))
}

fn to_hex(hasher: Sha256) -> String {
    let bytes = hasher.finalize().into_iter().take(16);
    bytes.map(|byte| format!("{byte:02x}")).collect()
}
