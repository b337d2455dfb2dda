//! The members of tar and zip archives, as streams. No member is written to disk.

use std::io::{self, Read};

use super::damage::Damage;
use super::limits::{INFLATION_ALLOWANCE, MAX_ARCHIVE_MEMBERS, MAX_INFLATION};
use super::temporary::TemporaryFile;

/// A zip is read from its end, so it is held whole: in memory up to this size, then in a nameless temporary file.
const ZIP_IN_MEMORY_BYTES: usize = 8 << 20;
const TAR_BLOCK_LEN: u64 = 512;

#[derive(Clone, Copy)]
pub enum Packing {
    Tar,
    Zip,
}

pub fn detect(head: &[u8]) -> Option<Packing> {
    if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") {
        return Some(Packing::Zip);
    }
    (head.get(257..262) == Some(b"ustar")).then_some(Packing::Tar)
}

/// Gives `each` the name and the bytes of every regular file.
pub fn members(
    packing: Packing,
    archive: &mut dyn Read,
    each: &mut dyn FnMut(&str, &mut dyn Read),
) -> Result<(), Damage> {
    let mut count = 0;
    let mut counted = |name: &str, member: &mut dyn Read| {
        count += 1;
        if count > MAX_ARCHIVE_MEMBERS {
            return Err(Damage::too_large(format!("it has over {MAX_ARCHIVE_MEMBERS} members")));
        }
        each(name.trim_start_matches("./"), member);
        Ok(())
    };
    match packing {
        Packing::Tar => tar_members(archive, &mut counted),
        Packing::Zip => zip_members(archive, &mut counted),
    }
}

type Visit<'a> = &'a mut dyn FnMut(&str, &mut dyn Read) -> Result<(), Damage>;

fn tar_members(archive: &mut dyn Read, each: Visit) -> Result<(), Damage> {
    let cut = |error: io::Error| match Damage::from(error) {
        damage if damage.problem.contains("EOF") || damage.problem.contains("entire block") => {
            Damage::truncated("the archive ends early")
        }
        damage => damage,
    };
    let mut tar = tar::Archive::new(archive);
    for entry in tar.entries().map_err(cut)? {
        let mut entry = entry.map_err(cut)?;
        if entry.header().entry_type().is_file() {
            let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
            each(&name, &mut Member { left: entry.size(), member: &mut entry })?;
        }
    }
    // A whole tar ends in two empty blocks, of which one is left. Reading on also checks the compressor's checksum.
    if io::copy(tar.into_inner(), &mut io::sink())? < TAR_BLOCK_LEN {
        return Err(Damage::truncated("the archive ends early"));
    }
    Ok(())
}

/// A member that fails, rather than ends, when the archive is cut inside it.
struct Member<'a> {
    member: &'a mut dyn Read,
    left: u64,
}

impl Read for Member<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.member.read(buffer)?;
        self.left = self.left.saturating_sub(len as u64);
        if len == 0 && self.left > 0 && !buffer.is_empty() { Err(io::ErrorKind::UnexpectedEof.into()) } else { Ok(len) }
    }
}

fn zip_members(archive: &mut dyn Read, each: Visit) -> Result<(), Damage> {
    let mut whole = TemporaryFile::new(ZIP_IN_MEMORY_BYTES);
    io::copy(archive, &mut whole)?;
    let mut zip = zip::ZipArchive::new(whole.into_reader()?)
        .map_err(|error| Damage::truncated(format!("the zip's index, which comes last, cannot be read: {error}")))?;
    let mut result = Ok(());
    for index in 0..zip.len() {
        match zip.by_index(index) {
            Ok(member) if !member.is_file() => {}
            Ok(mut member) => {
                let name = String::from_utf8_lossy(member.name_raw()).replace('\\', "/");
                let allowance = INFLATION_ALLOWANCE.max(member.compressed_size().saturating_mul(MAX_INFLATION));
                if member.size() > allowance {
                    result = Err(Damage::too_large(format!("{name} inflates to over {MAX_INFLATION} times its size")));
                } else {
                    each(&name, &mut member)?;
                }
            }
            Err(error) => result = Err(Damage::unreadable(format!("a member cannot be read: {error}"))),
        }
    }
    result
}
