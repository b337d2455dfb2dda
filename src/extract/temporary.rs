//! Bytes that are held in memory up to a size, and beyond it in a nameless temporary file.

use std::io::{self, Seek, Write};

use tempfile::SpooledTempFile;

use super::damage::Damage;

/// Its errors blame the temporary folder, so that they are never taken for damage to an artifact.
pub struct TemporaryFile(SpooledTempFile);

impl TemporaryFile {
    pub fn new(in_memory_bytes: usize) -> Self {
        Self(tempfile::spooled_tempfile(in_memory_bytes))
    }

    /// All that was written, from its start.
    pub fn into_reader(mut self) -> Result<SpooledTempFile, Damage> {
        self.0.rewind().map_err(Damage::temporary_folder)?;
        Ok(self.0)
    }
}

impl Write for TemporaryFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).map_err(|error| io::Error::other(Damage::temporary_folder(error)))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
