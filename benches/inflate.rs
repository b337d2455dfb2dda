//! A peer for `compare.py`: it only inflates the files that it is given, with the library that denylens uses.

use std::io::{self, Read};

fn main() -> io::Result<()> {
    let mut buffer = vec![0; 256 << 10];
    for path in std::env::args().skip(1).filter(|argument| argument != "--bench") {
        let stored = std::fs::read(path)?;
        let mut inflated = flate2::bufread::MultiGzDecoder::new(&stored[..]);
        while inflated.read(&mut buffer)? > 0 {}
    }
    Ok(())
}
