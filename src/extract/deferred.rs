//! Records that are set aside unparsed until the run's denials show which namespaces matter.
//!
//! Few namespaces have a denial, but a workload may be read before the event that makes it matter. Deferring it lets
//! the artifacts come in any order and in one pass, and a temporary file keeps memory flat.

use std::io::{BufReader, Read, Write};

use serde::{Deserialize, Serialize};

use super::damage::Damage;
use super::decode::lossy;
use super::temporary::TemporaryFile;
use crate::model::ObjectKind;

/// The allocator hands a block of this size out again at once. One buffer for all would be fresh memory in each run.
const BLOCK_BYTES: usize = 64 << 10;
/// The events of an ordinary run fit, and so do its workloads and pods.
const IN_MEMORY_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct DeferredRecord {
    /// The position of its file among those that were read.
    pub file: usize,
    pub needed: Needed,
    pub content: Content,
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

/// Records with the lengths of their namespaces and their JSON, and all that text.
struct Block {
    records: Vec<(DeferredRecord, usize, usize)>,
    text: Vec<u8>,
}

pub struct Deferred {
    /// The older blocks, and the newer.
    spilled: TemporaryFile,
    spilled_blocks: usize,
    held: Vec<Block>,
    held_bytes: usize,
    failure: Option<Damage>,
}

impl Deferred {
    pub fn new() -> Self {
        Self { spilled: TemporaryFile::new(0), spilled_blocks: 0, held: Vec::new(), held_bytes: 0, failure: None }
    }

    /// A failure to write is reported by [`Self::read_back`], since it matters only if the records are needed.
    pub fn add(&mut self, record: DeferredRecord, namespace: &str, json: &[u8]) {
        let len = namespace.len() + json.len();
        if self.held.last().is_none_or(|block| block.text.len() + len > BLOCK_BYTES) {
            if self.held_bytes >= IN_MEMORY_BYTES {
                self.spill();
            }
            let capacity = BLOCK_BYTES.max(len);
            self.held.push(Block { records: Vec::new(), text: Vec::with_capacity(capacity) });
            self.held_bytes += capacity;
        }
        let block = self.held.last_mut().expect("a block with room");
        block.records.push((record, namespace.len(), json.len()));
        block.text.extend_from_slice(namespace.as_bytes());
        block.text.extend_from_slice(json);
    }

    fn spill(&mut self) {
        for block in self.held.drain(..) {
            let records = rmp_serde::to_vec(&block.records).expect("a vector takes any record");
            if self.failure.is_none() {
                let written = [records, block.text].iter().try_for_each(|part| self.spilled.write_all(part));
                self.failure = written.err().map(Damage::from);
            }
            self.spilled_blocks += 1;
        }
        self.held_bytes = 0;
    }

    /// Gives `each` the records with their namespaces and JSON, in the order in which they were added.
    pub fn read_back(self, mut each: impl FnMut(DeferredRecord, &str, &[u8])) -> Result<(), Damage> {
        if let Some(failure) = self.failure {
            return Err(failure);
        }
        let mut file = BufReader::new(self.spilled.into_reader()?);
        let spilled = (0..self.spilled_blocks).map(|_| Block::read(&mut file));
        for block in spilled.chain(self.held.into_iter().map(Ok)) {
            let (Block { records, text }, mut start) = (block?, 0);
            for (record, namespace_len, json_len) in records {
                let (namespace, json) = text[start..][..namespace_len + json_len].split_at(namespace_len);
                each(record, &lossy(namespace), json);
                start += namespace_len + json_len;
            }
        }
        Ok(())
    }
}

impl Block {
    fn read(file: &mut impl Read) -> Result<Self, Damage> {
        let records: Vec<(_, usize, usize)> = rmp_serde::from_read(&mut *file).map_err(Damage::temporary_folder)?;
        let mut text = vec![0; records.iter().map(|(_, namespace, json)| namespace + json).sum()];
        file.read_exact(&mut text).map_err(Damage::temporary_folder)?;
        Ok(Self { records, text })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_come_back_in_order_when_they_outgrow_memory() {
        let (mut deferred, mut found) = (Deferred::new(), Vec::new());
        let added = Vec::from_iter(
            (0..400).map(|file| (file, format!("shop{file}"), vec![file as u8; file % 20 * BLOCK_BYTES / 8])),
        );
        for (file, namespace, json) in &added {
            let (needed, content) = (Needed::AnyDenial, Content::Object(ObjectKind::Pod));
            deferred.add(DeferredRecord { file: *file, needed, content }, namespace, json);
        }
        assert!(deferred.spilled_blocks > 0 && deferred.held_bytes < 2 * IN_MEMORY_BYTES);
        deferred
            .read_back(|record, namespace, json| found.push((record.file, namespace.to_owned(), json.to_vec())))
            .unwrap();
        assert!(found == added);
    }
}
