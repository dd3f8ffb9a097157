//! A dataset of one dimension, read a block at a time.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use hdf5_pure::{AttrValue, Chunk, DType, Dataset, File};

use crate::Error;

/// A chunk is decompressed whole, so its size bounds the memory used.
const LARGEST_CHUNK: u64 = 1 << 22;

/// The number that the attribute `name` holds, whether it is stored as an integer or not.
pub fn number(attributes: &HashMap<String, AttrValue>, name: &str) -> Option<f64> {
    let value = attributes.get(name)?;
    value
        .as_f64()
        .or_else(|| value.as_i64().map(|integer| integer as f64))
}

/// Refuses `chunks`, of `size` samples each, unless they lie in the file and hold `length` samples.
fn check_chunks(
    chunks: &[Chunk],
    size: u64,
    length: u64,
    file_bytes: u64,
) -> Result<(), &'static str> {
    // The library makes room for a chunk before it finds that the file is shorter.
    let end = |chunk: &Chunk| chunk.address.saturating_add(chunk.storage_size);
    if chunks.iter().any(|chunk| end(chunk) > file_bytes) {
        return Err("has samples beyond the end of the file");
    }
    // HDF5 reads an absent chunk as zeros, which would pass for darkness.
    let starts = HashSet::<_>::from_iter(chunks.iter().filter_map(|chunk| chunk.offset.first()));
    match (0..length)
        .step_by(size as usize)
        .all(|start| starts.contains(&start))
    {
        true => Ok(()),
        false => Err("lacks some of its samples"),
    }
}

/// A series of samples, each of which stands for `raw * gain + offset`.
pub struct Column {
    dataset: Dataset,
    name: String,
    pub length: u64,
    /// Samples to a chunk, or 1 if the dataset has no chunks.
    pub chunk: u64,
    pub is_float: bool,
    pub gain: f64,
    offset: f64,
}

impl Column {
    /// Opens a dataset, which must have a `gain` attribute unless there is a `default_gain`.
    pub fn open(file: &File, name: &str, default_gain: Option<f64>) -> Result<Self, Error> {
        let unreadable = |error| Error::dataset(name, format!("cannot be read: {error}"));
        let dataset = file.dataset(name).map_err(unreadable)?;
        let [length] = dataset.shape()?[..] else {
            return Err(Error::dataset(name, "does not have one dimension"));
        };
        let chunk = match dataset.chunk_shape()?.as_deref() {
            None => 1,
            Some(&[chunk @ 1..=LARGEST_CHUNK]) => {
                let checked = check_chunks(&dataset.chunks()?, chunk, length, file.file_size());
                checked.map_err(|fault| Error::dataset(name, fault))?;
                chunk
            }
            Some(_) => {
                let fault = format!("does not have chunks of 1 to {LARGEST_CHUNK} samples");
                return Err(Error::dataset(name, fault));
            }
        };
        if dataset.element_size()? > 8 {
            return Err(Error::dataset(name, "does not hold numbers"));
        }
        let is_float = matches!(dataset.dtype()?, DType::F32 | DType::F64);
        let attributes = dataset.attrs()?;
        let gain = number(&attributes, "gain").or(default_gain);
        let offset = number(&attributes, "offset").or(default_gain.and(Some(0.0)));
        match (gain, offset) {
            (Some(gain), Some(offset)) if gain.is_normal() && offset.is_finite() => Ok(Self {
                dataset,
                name: name.to_owned(),
                length,
                chunk,
                is_float,
                gain,
                offset,
            }),
            _ => Err(Error::dataset(name, "has no usable `gain` and `offset`")),
        }
    }

    /// The samples in `range`, in SI units.
    pub fn values(&self, range: Range<u64>) -> Result<Vec<f64>, Error> {
        let mut values = self.fetch(&range, Dataset::read_f64_rows)?;
        for (index, value) in range.zip(&mut values) {
            *value = *value * self.gain + self.offset;
            if !value.is_finite() {
                let fault = format!("is not a finite number at sample {index}");
                return Err(Error::dataset(&self.name, fault));
            }
        }
        Ok(values)
    }

    /// The samples in `range`, as they are stored.
    pub fn integers(&self, range: Range<u64>) -> Result<Vec<i64>, Error> {
        self.fetch(&range, Dataset::read_i64_rows)
    }

    fn fetch<T>(
        &self,
        range: &Range<u64>,
        read: fn(&Dataset, u64, u64) -> Result<Vec<T>, hdf5_pure::Error>,
    ) -> Result<Vec<T>, Error> {
        let count = range.end - range.start;
        let cause = match read(&self.dataset, range.start, count) {
            Ok(values) if values.len() as u64 == count => return Ok(values),
            Ok(_) => "some are missing".to_owned(),
            Err(error) => error.to_string(),
        };
        let (name, first, last) = (&self.name, range.start, range.end - 1);
        Err(Error::Damaged(format!(
            "`{name}`, samples {first} to {last}: {cause}"
        )))
    }
}
