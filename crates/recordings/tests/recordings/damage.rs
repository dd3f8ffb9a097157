//! Files that are cut short, corrupted or inconsistent.

use crate::files::*;

fn steady(times: &[u64]) -> Vec<u8> {
    shepherd("ivsample", times, |_| [2.0, 1e-3])
}

#[test]
fn a_truncated_file_is_refused() {
    let file = steady(&times(1000));
    for length in (8..file.len()).step_by(101) {
        assert_refused(&file[..length], "", "HDF5 file");
    }
}

#[test]
fn a_corrupted_byte_never_panics() {
    let file = steady(&times(1000));
    let mut refused = 0;
    for index in (0..file.len()).step_by(13) {
        let mut file = file.clone();
        file[index] ^= 0xff;
        match read(&file, "") {
            Ok(recording) => assert!(recording.offered.iter().all(|watts| watts.is_finite())),
            Err(_) => refused += 1,
        }
    }
    assert!(refused > 100);
}

#[test]
fn time_must_advance_evenly() {
    let changed = |change: fn(&mut [u64])| {
        let mut times = times(1000);
        change(&mut times);
        steady(&times)
    };
    assert_refused(
        &changed(|times| times[500] = times[499]),
        "",
        "near sample 500",
    );
    assert_refused(&changed(|times| times[999] += 1 << 50), "", "gaps");
    let faster = |times: &mut [u64]| (800..1000).for_each(|at| times[at] = times[at - 1] + 1000);
    assert_refused(&changed(faster), "", "not evenly spaced");
}

#[test]
fn contents_that_make_no_sense_are_refused() {
    assert_refused(
        &hdf5_pure::FileBuilder::new().finish().unwrap(),
        "",
        "neither Shepherd's",
    );
    assert_refused(
        &shepherd("other", &times(1000), |_| [1.0; 2]),
        "",
        "unknown datatype",
    );
    assert_refused(&bonito(&[&[1.0]]), "", "too short");
    assert_refused(&bonito(&[&[1.0, f64::NAN]]), "", "at sample 1");
    assert_refused(&bonito(&[&[1.0, 1e300]]), "", "in row 1");
}

/// A Bonito file from `fuzz/recordings.py`, in h5py's default format, which has no checksums. Its
/// datasets have three chunks of eight samples.
const UNCHECKED: &[u8] = include_bytes!("unchecked.h5");

/// That file, with `bytes` at `offset` in the index entry for the second chunk of its last node.
fn with_chunk_entry(offset: usize, bytes: &[u8]) -> Vec<u8> {
    let mut file = UNCHECKED.to_vec();
    let index = file.windows(5).rposition(|it| it == b"TREE\x01").unwrap();
    let (header, entry) = (24, 32);
    file[index + header + entry + offset..][..bytes.len()].copy_from_slice(bytes);
    file
}

#[test]
fn a_chunk_that_claims_gigabytes_is_refused_before_it_is_read() {
    assert_eq!(read(UNCHECKED, "node1").unwrap().offered.len(), 27);
    let file = with_chunk_entry(0, &0xffff_ff00_u32.to_le_bytes());
    assert_refused(&file, "node1", "beyond the end of the file");
}

#[test]
fn a_misplaced_chunk_does_not_pass_for_darkness() {
    let file = with_chunk_entry(8, &16_u64.to_le_bytes());
    assert_refused(&file, "node1", "lacks some of its samples");
}
