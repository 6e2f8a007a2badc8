//! A counting semaphore that limits how many frames hold working memory on a device.
//!
//! A host may call from dozens of threads at once. Without a limit, each would allocate its own
//! planes.

use std::sync::{Condvar, Mutex, PoisonError};

use crate::lock;

/// One frame can be uploaded, one computed and one downloaded. More would only wait.
const MOST_TURNS: usize = 3;

/// Lets a few threads in at a time.
#[derive(Debug, Default)]
pub struct Turnstile {
    inside: Mutex<usize>,
    freed: Condvar,
}

/// A place inside a [`Turnstile`], until it is dropped.
#[derive(Debug)]
pub struct Turn<'a>(&'a Turnstile);

impl Turnstile {
    /// Waits for a place. A thread that has one must not ask for another.
    pub fn enter(&self) -> Turn<'_> {
        let inside = self.freed.wait_while(lock(&self.inside), |inside| *inside == MOST_TURNS);
        *inside.unwrap_or_else(PoisonError::into_inner) += 1;
        Turn(self)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        *lock(&self.0.inside) -= 1;
        self.0.freed.notify_one();
    }
}
