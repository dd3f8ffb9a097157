//! Tests of the world through its interface.

mod capacitor;
mod chips;
mod exchanges;
mod pulses;
mod supplies;
mod traces;

fn parse<T: std::str::FromStr<Err: std::fmt::Debug>>(text: &str) -> T {
    text.parse().unwrap()
}

#[track_caller]
fn assert_near(actual: f64, expected: f64, tolerance: f64) {
    let error = (actual - expected).abs();
    assert!(
        error <= tolerance * expected.abs(),
        "{actual} is not {expected}"
    );
}
