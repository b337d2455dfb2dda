//! The threads that parse artifacts.

use std::sync::LazyLock;

use anyhow::{Context, Result};
use tokio::runtime::{Builder, Runtime};
use tokio::sync::{Semaphore, SemaphorePermit};

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// For any thread. Some parsers recurse, as DataFusion's planner does, and a dev build's frames are large.
pub const STACK_BYTES: usize = 16 << 20;
/// A run that is partly parsed holds far more than its downloads, so only so many for each core wait for the rest.
const SEATS_PER_CORE: usize = 4;

/// One for each core, and always the same ones, because the allocator keeps memory for each thread that has parsed.
static THREADS: LazyLock<Runtime> = LazyLock::new(|| {
    let mut pool = Builder::new_current_thread();
    pool.max_blocking_threads(cores()).thread_stack_size(STACK_BYTES).build().expect("a runtime without I/O")
});

/// Many runs may wait for the network, but only as many are parsed as there are cores. That bounds memory.
pub struct Parsers {
    seats: Semaphore,
}

impl Parsers {
    pub fn new() -> Self {
        Self { seats: Semaphore::new(SEATS_PER_CORE * cores()) }
    }

    /// The right to hold a partly parsed run.
    pub async fn seat(&self) -> Result<SemaphorePermit<'_>> {
        Ok(self.seats.acquire().await?)
    }

    pub async fn run<T: Send + 'static>(&self, work: impl FnOnce() -> Result<T> + Send + 'static) -> Result<T> {
        THREADS.spawn_blocking(work).await.context("denylens failed on this run's artifacts; please report it")?
    }
}
