//! How the bytes of a scalar stand for its value.

use brownout_units::Address;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Encoding {
    #[default]
    Unsigned,
    Signed,
    Float,
    Pointer,
}

impl Encoding {
    /// Formats `bits` as a value of `size` bytes, at most eight.
    pub(crate) fn words(self, bits: u64, size: u32) -> String {
        let spare = 64 - 8 * size.clamp(1, 8);
        match (self, size) {
            (Self::Signed, _) => ((bits << spare).cast_signed() >> spare).to_string(),
            (Self::Float, 4) => format!("{:?}", f32::from_bits(bits as u32)),
            (Self::Float, 8) => format!("{:?}", f64::from_bits(bits)),
            (Self::Pointer, _) => Address(bits as u32 % Address::SPACE).to_string(),
            _ => bits.to_string(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Encoding::*;

    #[test]
    fn a_value_is_shown_as_its_type_has_it() {
        assert_eq!(Unsigned.words(0xfffe, 2), "65534");
        assert_eq!(Signed.words(0xfffe, 2), "-2");
        assert_eq!(Signed.words(0xfffe, 4), "65534");
        assert_eq!(Float.words(0x3fc0_0000, 4), "1.5");
        assert_eq!(Pointer.words(0x1_4402, 4), "0x14402");
    }
}
