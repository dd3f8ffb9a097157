//! Comparing the memory of two machines.

use crate::board::device;
use brownout_machine::{Layout, Machine};
use brownout_units::{Address, Span, Time};
use brownout_world::Garbage;
use std::sync::Arc;

#[test]
fn unwritten_sram_that_stands_for_fram_is_alike_whatever_the_seed() {
    let image = |seed, written: &[u8]| {
        let device = device("fr5969");
        let mut layout = Layout::of(&device);
        layout.make_persistent(Span::new(Address(0x1c00), 0x800));
        let mut machine = Machine::new(Arc::new(device), layout, []);
        machine.power_up(Garbage::new(seed, 0), Time::ZERO);
        machine.store(Address(0x1d00), written);
        machine.memory().image()
    };
    assert_eq!(image(1, &[]).lasting_differences(&image(2, &[])), []);
    assert_eq!(
        image(1, &[1, 2]).lasting_differences(&image(2, &[1, 3])),
        [Address(0x1d01)]
    );
    let written = [Address(0x1d00), Address(0x1d01)];
    assert_eq!(
        image(1, &[1, 2]).lasting_differences(&image(2, &[])),
        written
    );
}
