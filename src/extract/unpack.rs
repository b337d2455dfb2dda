//! From one stored file to the plain files within it: through compression, and through archives within archives.

use std::io::Read;

use super::archive;
use super::artifacts;
use super::damage::Damage;
use super::decode::{Decoded, as_utf8};
use super::limits::{MAX_ARCHIVE_DEPTH, MAX_RUN_BYTES};

/// Gives `each` the path and the UTF-8 text of every plain file in `body`, but for those of the build cluster.
/// The error is the first damage to an archive. Damage to a file is an error of its text.
pub fn unpack(path: &str, body: &mut dyn Read, each: &mut dyn FnMut(&str, &mut dyn Read)) -> Result<(), Damage> {
    let mut result = Ok(());
    Unpacker::default().walk(path, body, &mut |path, found| match found {
        Found::File(decoded) => each(path, &mut as_utf8(decoded)),
        Found::EndOfArchive { damage: Some(damage), .. } if result.is_ok() => result = Err(damage),
        Found::EndOfArchive { .. } => {}
    });
    result
}

pub enum Found<'a, 'b> {
    File(&'a mut Decoded<'b>),
    /// It follows the archive's members.
    EndOfArchive {
        bytes: u64,
        damage: Option<Damage>,
    },
}

/// Holds all that it unpacks to the limit of one run.
#[derive(Default)]
pub struct Unpacker {
    inflated_bytes: u64,
    depth: usize,
}

impl Unpacker {
    pub fn walk(&mut self, path: &str, body: &mut dyn Read, visit: &mut dyn FnMut(&str, Found)) {
        if artifacts::at(path).is_ignored() {
            return;
        }
        let mut decoded = Decoded::new(body, self.run_allowance());
        match archive::detect(decoded.head()) {
            None => visit(path, Found::File(&mut decoded)),
            Some(packing) => {
                let damage = self.walk_members(path, packing, &mut decoded, visit).err();
                visit(path, Found::EndOfArchive { bytes: decoded.bytes_read(), damage });
            }
        }
        self.count(decoded.bytes_read());
    }

    /// How large the next file may be.
    #[cfg(target_os = "linux")]
    pub fn allowance(&self) -> u64 {
        self.run_allowance().min(super::limits::MAX_ARTIFACT_BYTES)
    }

    fn run_allowance(&self) -> u64 {
        MAX_RUN_BYTES.saturating_sub(self.inflated_bytes)
    }

    pub fn count(&mut self, bytes: u64) {
        self.inflated_bytes += bytes;
    }

    fn walk_members(
        &mut self,
        path: &str,
        packing: archive::Packing,
        archive: &mut dyn Read,
        visit: &mut dyn FnMut(&str, Found),
    ) -> Result<(), Damage> {
        if self.depth == MAX_ARCHIVE_DEPTH {
            return Err(Damage::too_large(format!("archives nest more than {MAX_ARCHIVE_DEPTH} deep")));
        }
        self.depth += 1;
        let result = archive::members(packing, archive, &mut |name, member| {
            self.walk(&format!("{path}!{name}"), member, visit);
        });
        self.depth -= 1;
        result
    }
}
