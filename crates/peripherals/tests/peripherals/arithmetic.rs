//! The multiplier and the CRC generators.

use crate::board::{Board, log_of};

#[test]
fn multiplier_gives_the_sign_or_the_carry_in_sumext() {
    let log = "log RESLO; log RESHI; log SUMEXT";
    for device in ["fr5969", "f1611"] {
        let of = |script: &str| {
            Board::on(device, &format!("{script}; {log}"))
                .finish()
                .log()
        };
        assert_eq!(of("MPY = ffff; OP2 = ffff"), [1, 0xfffe, 0]);
        assert_eq!(of("MPYS = fffe; OP2 = 3"), [0xfffa, 0xffff, 0xffff]);
        assert_eq!(of("MPYS.l = fe; OP2.l = fd"), [6, 0, 0]);
        assert_eq!(
            of("RESLO = ffff; RESHI = ffff; MAC = 2; OP2 = 3"),
            [5, 0, 1]
        );
        assert_eq!(
            of("RESLO = 1; RESHI = 0; MACS = ffff; OP2 = 2; OP2 = 3"),
            [0xfffc, 0xffff, 0xffff]
        );
    }
}

#[test]
fn wide_operands_give_64_bits() {
    let words = |product: i64| [0, 16, 32, 48].map(|shift| (product >> shift) as u16);
    let of = |script| log_of(&format!("{script}; log RES0; log RES1; log RES2; log RES3"));
    assert_eq!(
        of("MPY32L = 5678; MPY32H = 1234; OP2L = def0; OP2H = 9abc"),
        words(0x1234_5678 * 0x9abc_def0)
    );
    assert_eq!(
        of("MPYS32L = 5678; MPYS32H = 1234; OP2L = def0; OP2H = 9abc"),
        words(0x1234_5678 * -0x6543_2110)
    );
    assert_eq!(
        of("MPYS32L = 0; MPYS32H = 8000; OP2 = fffd"),
        words(3 << 31)
    );
}

#[test]
fn fractional_mode_doubles_and_saturation_clamps() {
    assert_eq!(
        log_of("MPY32CTL0 = 4; MPYS = 4000; OP2 = c000; log RESHI"),
        [0xe000]
    );
    assert_eq!(
        log_of("MPY32CTL0 = c; MPYS = 8000; OP2 = 8000; log RESHI; log RESLO"),
        [0x7fff, 0xffff]
    );
}

/// "123456789", in words and one byte.
fn digits(register: &str) -> String {
    format!(
        "{register} = 3231; {register} = 3433; {register} = 3635; {register} = 3837; {register}.l = 39"
    )
}

#[test]
fn crc16_gives_the_check_values_of_ccitt() {
    assert_eq!(
        log_of(&format!(
            "CRCINIRES = ffff; {}; log CRCINIRES",
            digits("CRCDIRB")
        )),
        [0x29b1]
    );
    assert_eq!(
        log_of(&format!("{}; log CRCINIRES; log CRCRESR", digits("CRCDI"))),
        [0x89f6, 0x6f91]
    );
}

#[test]
fn crc32_gives_the_check_value_of_iso_3309() {
    let script = format!("{}; log CRC32RESRW0; log CRC32RESRW1", digits("CRC32DIW0"));
    assert_eq!(
        Board::on("fr5994", &script).finish().log(),
        [!0xcbf4, !0x3926]
    );
}

#[test]
fn the_reversed_ccitt_input_beside_crc32_takes_the_high_byte_first() {
    let script = "996 = 3132; 996 = 3334; 996 = 3536; 996 = 3738; 997.l = 39; log 998";
    assert_eq!(Board::on("fr5994", script).finish().log(), [0x29b1]);
}
