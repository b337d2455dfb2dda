//! Records that are set aside unparsed until the run's denials show which namespaces matter.
//!
//! Few namespaces have a denial, but a workload may be read before the event that makes it matter. The shelf lets the
//! artifacts come in any order and in one pass, and moves to a nameless temporary file so that memory stays flat.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek, Write};

/// Records are added to chunks of this size, so that none is copied again as the shelf grows.
const CHUNK_BYTES: usize = 256 << 10;
/// The controllers' events, the workloads and the pods of an ordinary run fit.
const IN_MEMORY_CHUNKS: usize = 64;
/// The label's number and the record's length.
const HEADER_BYTES: usize = 8;

/// What a shelved record is and where it came from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Label {
    pub artifact: usize,
    pub namespace: String,
    pub kind: &'static str,
}

#[derive(Default)]
pub struct Shelf {
    /// The records that precede those of `chunks`.
    file: Option<File>,
    chunks: Vec<Vec<u8>>,
    labels: HashMap<Label, u32>,
    /// Lists are sorted by namespace, so a record nearly always has the label of the one before.
    last: Option<(Label, u32)>,
}

impl Shelf {
    pub fn put(&mut self, artifact: usize, namespace: &str, kind: &'static str, record: &[u8]) -> io::Result<()> {
        let id = match &self.last {
            Some((last, id)) if (last.artifact, &*last.namespace, last.kind) == (artifact, namespace, kind) => *id,
            _ => {
                let label = Label { artifact, namespace: namespace.to_owned(), kind };
                let fresh = self.labels.len() as u32;
                let id = *self.labels.entry(label.clone()).or_insert(fresh);
                self.last = Some((label, id));
                id
            }
        };
        let chunk = self.room_for(HEADER_BYTES + record.len())?;
        chunk.extend([id.to_le_bytes(), (record.len() as u32).to_le_bytes()].as_flattened());
        chunk.extend(record);
        Ok(())
    }

    fn room_for(&mut self, len: usize) -> io::Result<&mut Vec<u8>> {
        if self.chunks.last().is_none_or(|chunk| chunk.len() + len > chunk.capacity()) {
            if self.chunks.iter().map(Vec::capacity).sum::<usize>() >= IN_MEMORY_CHUNKS * CHUNK_BYTES {
                let file = match &mut self.file {
                    Some(file) => file,
                    none => none.insert(tempfile::tempfile()?),
                };
                self.chunks.drain(..).try_for_each(|chunk| file.write_all(&chunk))?;
            }
            self.chunks.push(Vec::with_capacity(len.max(CHUNK_BYTES)));
        }
        Ok(self.chunks.last_mut().expect("one was just added"))
    }

    /// The artifacts that have records here.
    pub fn artifacts(&self) -> Vec<usize> {
        self.labels.keys().map(|label| label.artifact).collect()
    }

    /// Gives `each` the records whose label is `wanted`, in the order in which they were put.
    pub fn take(self, wanted: impl Fn(&Label) -> bool, mut each: impl FnMut(&Label, &[u8])) -> io::Result<()> {
        let labels: HashMap<u32, Label> =
            self.labels.into_iter().filter(|(label, _)| wanted(label)).map(|(label, id)| (id, label)).collect();
        if labels.is_empty() {
            return Ok(());
        }
        if let Some(file) = self.file {
            read_records(BufReader::new(file), &labels, &mut each)?;
        }
        self.chunks.into_iter().try_for_each(|chunk| read_records(Cursor::new(chunk), &labels, &mut each))
    }
}

fn read_records(
    mut records: impl Read + Seek,
    labels: &HashMap<u32, Label>,
    each: &mut impl FnMut(&Label, &[u8]),
) -> io::Result<()> {
    let (mut left, mut record) = (records.seek(io::SeekFrom::End(0))?, Vec::new());
    records.rewind()?;
    while left > 0 {
        let mut header = [[0; 4]; 2];
        records.read_exact(header.as_flattened_mut())?;
        let [id, len] = header.map(u32::from_le_bytes);
        left = left.saturating_sub(HEADER_BYTES as u64 + u64::from(len));
        match labels.get(&id) {
            Some(label) => {
                record.resize(len as usize, 0);
                records.read_exact(&mut record)?;
                each(label, &record);
            }
            None => records.seek_relative(len.into())?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn records_come_back_in_order_from_the_file_and_from_memory() {
        let (mut shelf, mut taken) = (super::Shelf::default(), Vec::new());
        for number in 0..=255 {
            let namespace = if number % 3 == 0 { "shop" } else { "bank" };
            shelf.put(0, namespace, "Pod", &vec![number; 1 + 1500 * usize::from(number)]).unwrap();
        }
        assert!(shelf.file.is_some());
        shelf.take(|label| label.namespace == "shop", |_, record| taken.push((record[0], record.len()))).unwrap();
        assert_eq!(taken, Vec::from_iter((0..=255).step_by(3).map(|number| (number, 1 + 1500 * usize::from(number)))));
    }
}
