//! Files that a test makes for itself.

use crate::invocation::{Finished, command};
use brownout_firmware::testing::ElfBuilder;
use std::path::PathBuf;

/// `mov #0x5a80, &WDTCTL`, on FR5xx parts.
pub const HOLD_WATCHDOG: [u16; 3] = [0x40b2, 0x5a80, 0x015c];
/// `jmp $`.
pub const HALT: u16 = 0x3fff;

/// An FR5969 program whose `main`, at 0x4400, holds the watchdog and goes on to `code` at 0x4406.
pub fn program(code: &[u16]) -> ElfBuilder {
    let words = [&HOLD_WATCHDOG, code].concat();
    ElfBuilder::new()
        .code(0x4400, &words)
        .function("main", 0x4400, 2 * words.len() as u32)
        .reset(0x4400)
}

/// A folder that goes away with the test.
pub struct Scratch(tempfile::TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn with(self, name: &str, contents: impl AsRef<[u8]>) -> Self {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, contents).unwrap();
        self
    }

    /// Copies in a file of the project.
    pub fn with_copy(self, name: &str, original: &str) -> Self {
        self.with(
            name,
            std::fs::read(crate::invocation::root().join(original)).unwrap(),
        )
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs another program in this folder, and asserts that it succeeds.
    pub fn tool(&self, line: &str) -> Finished {
        let words = shlex::split(line).unwrap();
        let mut command = std::process::Command::new(&words[0]);
        Finished::of(command.args(&words[1..]).current_dir(self.0.path())).exits(0)
    }

    /// Runs `brownout` in this folder.
    pub fn brownout(&self, line: &str) -> Finished {
        Finished::of(command(line).current_dir(self.0.path()))
    }
}
