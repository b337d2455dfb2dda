//! The threads that parse artifacts.

use anyhow::{Context, Result};
use tokio::sync::Semaphore;

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Many runs may wait for the network, but only as many are parsed as there are cores. That bounds memory.
pub struct Parsers(Semaphore);

impl Parsers {
    pub fn new() -> Self {
        Self(Semaphore::new(cores()))
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let _parser = self.0.acquire().await?;
        tokio::task::spawn_blocking(work).await.context("denylens failed on this run's artifacts; please report it")?
    }
}
