//! Files that cannot be run.

use crate::invocation::{brownout, root};
use crate::scratch::{HALT, Scratch, program};
use brownout_firmware::testing::ElfBuilder;

fn sound() -> Vec<u8> {
    std::fs::read(root().join("tests/cases/elf/counter.gcc.elf")).unwrap()
}

fn assert_refused(bytes: impl AsRef<[u8]>, cause: &str) {
    Scratch::new()
        .with("app.elf", bytes)
        .brownout("run app.elf")
        .is_refused(&["app.elf", cause]);
}

#[test]
fn a_truncated_elf_is_refused_wherever_it_ends() {
    let elf = sound();
    for length in [20, 52, 100, elf.len() / 2, elf.len() - 1] {
        assert_refused(&elf[..length], "truncated");
    }
    assert_refused([], "empty");
}

#[test]
fn an_elf_for_another_processor_is_refused() {
    let mut elf = sound();
    // e_machine becomes EM_ARM.
    elf[18..20].copy_from_slice(&40u16.to_le_bytes());
    assert_refused(elf, "not the MSP430");
}

#[test]
fn a_source_file_is_refused() {
    assert_refused("int main(void) { return 0; }\n", "not an ELF");
}

#[test]
fn damage_to_any_header_byte_gives_a_status_and_never_a_panic() {
    let mut refused = 0;
    for at in 0..52 {
        let mut elf = sound();
        elf[at] ^= 0xa5;
        let run = Scratch::new()
            .with("app.elf", elf)
            .brownout("run app.elf --max-cycles 10000");
        assert!((0..=3).contains(&run.status), "byte {at}: {run}");
        if run.status == 2 {
            run.is_refused(&[]);
            refused += 1;
        }
    }
    assert!(
        refused >= 8,
        "the magic, class, byte order and machine alone are 8 bytes"
    );
}

#[test]
fn a_section_outside_the_memory_of_the_device_is_refused_by_name() {
    // The FR5969's SRAM ends at 0x2400, the FR5994's at 0x3c00.
    let scratch = Scratch::new().with(
        "app.elf",
        program(&[HALT]).reserve(".bss", 0x1c00, 0x1000).bytes(),
    );
    scratch
        .brownout("run app.elf --device fr5969")
        .is_refused(&[".bss", "fr5969", "--device"]);
    scratch
        .brownout("run app.elf")
        .prints(&["fr5994, guessed because"]);
}

#[test]
fn firmware_with_no_reset_vector_is_refused() {
    let scratch = Scratch::new().with("app.elf", ElfBuilder::new().code(0x4400, &[HALT]).bytes());
    scratch
        .brownout("run app.elf")
        .is_refused(&["reset vector"]);
}

#[test]
fn what_is_not_a_file_is_refused() {
    brownout("run missing.elf").is_refused(&["missing.elf", "no such file"]);
    brownout("run tests").is_refused(&["directory"]);
    #[cfg(unix)]
    brownout("run /dev/zero").is_refused(&["not a regular file"]);
}
