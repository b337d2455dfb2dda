//! Removes compression, whatever the file's name says, and holds the result to its limits.

use std::borrow::Cow;
use std::cell::Cell;
use std::io::{self, BufReader, Cursor, Read};
use std::rc::Rc;

use super::damage::{Blame, Damage};
use super::limits::{INFLATION_ALLOWANCE, MAX_ARTIFACT_BYTES, MAX_COMPRESSION_LAYERS, MAX_INFLATION, MAX_XZ_MEMORY};

pub const ONLY_CR: &str = "its lines end in CR alone; save it with LF or CRLF";

const GZIP_MAGIC: &[u8] = &[0x1f, 0x8b];
const XZ_MAGIC: &[u8] = b"\xfd7zXZ\0";
/// Enough for a tar header.
const HEAD_LEN: u64 = 512;
const COMPRESSED_BUFFER_LEN: usize = 16 << 10;

type Stream<'a> = Box<dyn Read + 'a>;

/// A file's bytes with every layer of compression removed.
pub struct Decoded<'a> {
    head: Vec<u8>,
    stream: Stream<'a>,
    stored_bytes: Rc<Cell<u64>>,
    bytes: u64,
    run_allowance: u64,
}

impl<'a> Decoded<'a> {
    pub fn new(stored: &'a mut dyn Read, run_allowance: u64) -> Self {
        let stored_bytes = Rc::new(Cell::new(0));
        let (mut head, mut stream) = peek(Box::new(Counted { stored, bytes: stored_bytes.clone() }));
        for layer in 0.. {
            let buffered = |stream| BufReader::with_capacity(COMPRESSED_BUFFER_LEN, stream);
            let inner: Stream = if !head.starts_with(GZIP_MAGIC) && !head.starts_with(XZ_MAGIC) {
                break;
            } else if layer == MAX_COMPRESSION_LAYERS {
                failing(io::Error::other(Damage::too_large(format!("it is compressed more than {layer} times over"))))
            } else if head.starts_with(GZIP_MAGIC) {
                Box::new(flate2::bufread::MultiGzDecoder::new(buffered(stream)))
            } else {
                match liblzma::stream::Stream::new_stream_decoder(MAX_XZ_MEMORY, liblzma::stream::CONCATENATED) {
                    Ok(xz) => Box::new(liblzma::bufread::XzDecoder::new_stream(buffered(stream), xz)),
                    Err(error) => failing(error.into()),
                }
            };
            (head, stream) = peek(inner);
        }
        Self { head, stream, stored_bytes, bytes: 0, run_allowance }
    }

    /// The first bytes. Reading starts with them.
    pub fn head(&self) -> &[u8] {
        &self.head
    }

    pub fn bytes_read(&self) -> u64 {
        self.bytes
    }
}

impl Read for Decoded<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damage = if self.bytes > MAX_ARTIFACT_BYTES {
            Damage::over("its size", MAX_ARTIFACT_BYTES)
        } else if self.bytes >= self.run_allowance {
            Damage::over("the size of the run's artifacts", super::limits::MAX_RUN_BYTES)
        } else if self.bytes > INFLATION_ALLOWANCE.max(self.stored_bytes.get() * MAX_INFLATION) {
            Damage::too_large(format!("it inflates to over {MAX_INFLATION} times its size"))
        } else {
            let len = self.stream.read(buffer)?;
            self.bytes += len as u64;
            return Ok(len);
        };
        Err(io::Error::other(damage))
    }
}

/// Fails for a file that starts with these bytes and is not text.
pub fn require_text(head: &[u8]) -> Result<(), Damage> {
    if head[..head.len().min(1024)].contains(&0) {
        let problem = "it is not text, or it is UTF-16 without a byte order mark; save it as UTF-8";
        return Err(Damage { blame: Blame::NotText, ..Damage::unreadable(problem) });
    }
    Ok(())
}

/// As `String::from_utf8_lossy`, which is several times slower on valid text.
pub fn lossy(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode_without_bom_handling(bytes).0
}

/// As `str::from_utf8`, which is slower on long text.
pub fn valid_text(bytes: &[u8]) -> Option<&str> {
    match encoding_rs::UTF_8.decode_without_bom_handling_and_without_replacement(bytes)? {
        Cow::Borrowed(text) => Some(text),
        Cow::Owned(_) => None,
    }
}

/// Follows a UTF-8 or UTF-16 byte order mark.
pub fn as_utf8(bytes: impl Read) -> impl Read {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// The stream's first bytes, and the whole stream again. An error is put back in its place.
fn peek(mut stream: Stream<'_>) -> (Vec<u8>, Stream<'_>) {
    let mut head = Vec::with_capacity(HEAD_LEN as usize);
    if let Err(error) = stream.by_ref().take(HEAD_LEN).read_to_end(&mut head) {
        stream = failing(error);
    }
    (head.clone(), Box::new(Cursor::new(head).chain(stream)))
}

fn failing(error: io::Error) -> Stream<'static> {
    struct Failing(Damage);
    impl Read for Failing {
        fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
            Err(io::Error::other(self.0.clone()))
        }
    }
    Box::new(Failing(error.into()))
}

struct Counted<'a> {
    stored: &'a mut dyn Read,
    bytes: Rc<Cell<u64>>,
}

impl Read for Counted<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.stored.read(buffer)?;
        self.bytes.set(self.bytes.get() + len as u64);
        Ok(len)
    }
}
