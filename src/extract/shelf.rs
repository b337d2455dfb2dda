//! Records that are set aside unparsed until the run's denials show which namespaces matter.
//!
//! Few namespaces have a denial, but a workload may be read before the event that makes it matter. The shelf lets the
//! artifacts come in any order and in one pass, and moves to a nameless temporary file so that memory stays flat.

use std::collections::HashMap;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use tempfile::SpooledTempFile;

/// The controllers' events, the workloads and the pods of an ordinary run fit.
const IN_MEMORY_BYTES: usize = 16 << 20;

/// What a shelved record is and where it came from.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Label {
    pub artifact: usize,
    pub namespace: String,
    pub kind: &'static str,
}

pub struct Shelf {
    spool: BufWriter<SpooledTempFile>,
    labels: HashMap<Label, u32>,
    /// Lists are sorted by namespace, so a record nearly always has the label of the one before.
    last: Option<(Label, u32)>,
}

impl Shelf {
    pub fn new() -> Self {
        let spool = BufWriter::with_capacity(64 << 10, tempfile::spooled_tempfile(IN_MEMORY_BYTES));
        Self { spool, labels: HashMap::new(), last: None }
    }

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
        self.spool.write_all(&id.to_le_bytes())?;
        self.spool.write_all(&(record.len() as u32).to_le_bytes())?;
        self.spool.write_all(record)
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
        let mut spool = self.spool.into_inner()?;
        let mut left = spool.stream_position()?;
        spool.rewind()?;
        let (mut spool, mut record) = (BufReader::with_capacity(512, spool), Vec::new());
        while left > 0 {
            let mut header = [[0; 4]; 2];
            spool.read_exact(header.as_flattened_mut())?;
            let [id, len] = header.map(u32::from_le_bytes);
            left -= 8 + u64::from(len);
            match labels.get(&id) {
                Some(label) => {
                    record.resize(len as usize, 0);
                    spool.read_exact(&mut record)?;
                    each(label, &record);
                }
                None => spool.seek_relative(len.into())?,
            }
        }
        Ok(())
    }
}
