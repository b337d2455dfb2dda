//! Records that are set aside unparsed until the run's denials show which namespaces matter.
//!
//! Few namespaces have a denial, but a workload may be read before the event that makes it matter. Deferring it lets
//! the artifacts come in any order and in one pass, and a temporary file keeps memory flat.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::num::NonZero;

use serde::{Deserialize, Serialize};

use super::damage::Damage;
use super::temporary::TemporaryFile;
use crate::model::ObjectKind;

/// The events of an ordinary run fit, and so do its workloads and pods.
const IN_MEMORY_BYTES: usize = 8 << 20;
const BUFFER_BYTES: usize = 64 << 10;

#[derive(Serialize, Deserialize)]
pub struct DeferredRecord<'a> {
    /// The position of its file among those that were read.
    pub file: usize,
    pub namespace: Cow<'a, str>,
    pub needed: Needed,
    pub content: Content,
    /// The length of its JSON, which follows it.
    pub len: usize,
}

/// What must happen in the record's namespace for it to matter.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Needed {
    AnyDenial,
    KubeletDenial,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Content {
    /// An object or an event, as the API wrote it.
    Object(ObjectKind),
    /// A `KubeEvent` that was made from another carrier.
    ParsedEvent,
}

pub struct Deferred {
    /// The older records, and the newer.
    spilled: TemporaryFile,
    held: Vec<u8>,
    records: u64,
    failure: Option<Damage>,
}

impl Deferred {
    pub fn new() -> Self {
        // The buffer takes only the pages that are written, and is seldom moved.
        Self {
            spilled: TemporaryFile::new(0),
            held: Vec::with_capacity(IN_MEMORY_BYTES + BUFFER_BYTES),
            records: 0,
            failure: None,
        }
    }

    /// A failure to write is reported by [`Self::read_back`], since it matters only if the records are needed.
    pub fn add(&mut self, record: &DeferredRecord, json: &[u8]) {
        if self.held.len() + json.len() > IN_MEMORY_BYTES {
            self.failure = self.failure.take().or_else(|| self.spilled.write_all(&self.held).err().map(Damage::from));
            self.held.clear();
        }
        rmp_serde::encode::write(&mut self.held, record).expect("a vector takes any record");
        self.held.extend_from_slice(json);
        self.records += 1;
    }

    /// Gives `each` the records that are wanted, with their JSON, in the order in which they were added.
    pub fn read_back(
        self,
        is_wanted: impl Fn(&DeferredRecord) -> bool,
        mut each: impl FnMut(DeferredRecord, &[u8]),
    ) -> Result<(), Damage> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let mut file = BufReader::with_capacity(BUFFER_BYTES, self.spilled.into_reader()?).chain(&self.held[..]);
        let mut json = Vec::new();
        for _ in 0..self.records {
            let record: DeferredRecord = rmp_serde::from_read(&mut file).map_err(Damage::temporary_folder)?;
            if is_wanted(&record) {
                json.resize(record.len, 0);
                file.read_exact(&mut json).map_err(Damage::temporary_folder)?;
                each(record, &json);
            } else {
                skip(record.len, &mut file).map_err(Damage::temporary_folder)?;
            }
        }
        Ok(())
    }
}

fn skip(mut len: usize, reader: &mut impl BufRead) -> io::Result<()> {
    while len > 0 {
        let step = NonZero::new(reader.fill_buf()?.len().min(len)).ok_or(io::ErrorKind::UnexpectedEof)?.get();
        reader.consume(step);
        len -= step;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_come_back_in_order_when_they_outgrow_memory() {
        let (mut deferred, mut found) = (Deferred::new(), Vec::new());
        let sizes = (0..40).map(|file| (file, 1 + file * IN_MEMORY_BYTES / 400));
        for (file, len) in sizes.clone() {
            let (needed, content) = (Needed::AnyDenial, Content::Object(ObjectKind::Pod));
            deferred
                .add(&DeferredRecord { file, namespace: "shop".into(), needed, content, len }, &vec![file as u8; len]);
        }
        deferred.read_back(|record| record.file % 3 > 0, |_, json| found.push((json[0].into(), json.len()))).unwrap();
        assert_eq!(found, Vec::from_iter(sizes.filter(|(file, _)| file % 3 > 0)));
    }
}
