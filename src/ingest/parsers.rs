//! The threads that parse artifacts.

use anyhow::{Context, Result};
use tokio::sync::{Semaphore, SemaphorePermit};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// Many runs may wait for the network, but only as many are parsed as there are cores. That bounds memory.
pub struct Parsers {
    threads: Semaphore,
    seats: Semaphore,
}

/// A run that is partly parsed holds far more than its downloads, so only so many for each core wait for the rest.
const SEATS_PER_CORE: usize = 4;

impl Parsers {
    pub fn new() -> Self {
        Self { threads: Semaphore::new(cores()), seats: Semaphore::new(SEATS_PER_CORE * cores()) }
    }

    /// The right to hold a partly parsed run.
    pub async fn seat(&self) -> Result<SemaphorePermit<'_>> {
        Ok(self.seats.acquire().await?)
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        let _parser = self.threads.acquire().await?;
        tokio::task::spawn_blocking(work).await.context("denylens failed on this run's artifacts; please report it")?
    }
}
