//! Tests of the loaders and of the names that they find.

mod damage;
mod debug_info;
mod elf;
mod limits;
mod names;
mod stack;
mod text;

use brownout_firmware::Firmware;
use brownout_firmware::testing::ElfBuilder;
use brownout_units::{Address, Span};

const RET: u16 = 0x4130;

/// The least that loads: eight words of code at 0x4400.
fn program() -> ElfBuilder {
    ElfBuilder::new().code(0x4400, &[RET; 8])
}

fn example(name: &str) -> Firmware {
    Firmware::load(brownout_programs::example(name).unwrap().elf).unwrap()
}

fn refusal(file: impl AsRef<[u8]>) -> String {
    Firmware::load(file.as_ref()).unwrap_err().to_string()
}

fn chunks(file: impl AsRef<[u8]>) -> Vec<(u32, Vec<u8>)> {
    let firmware = Firmware::load(file.as_ref()).unwrap();
    firmware
        .image()
        .iter()
        .map(|chunk| (chunk.start.0, chunk.bytes.clone()))
        .collect()
}

fn span(start: u32, length: u32) -> Span {
    Span::new(Address(start), length)
}

/// `file` with `bytes` in place of those at `offset`.
fn patched(mut file: Vec<u8>, offset: usize, bytes: &[u8]) -> Vec<u8> {
    file[offset..][..bytes.len()].copy_from_slice(bytes);
    file
}

#[track_caller]
fn assert_says(message: impl ToString, part: &str) {
    let message = message.to_string();
    assert!(message.contains(part), "{message:?} lacks {part:?}");
}
