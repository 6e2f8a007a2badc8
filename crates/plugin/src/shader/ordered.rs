//! Runs a shader that keeps storage from one frame to the next.
//!
//! Each frame then depends on all before it, whatever order they are asked for in. So a request makes every frame
//! from the last one made up to its own, and one that goes back further than the kept frames starts again at 0.

use std::collections::VecDeque;
use std::sync::Mutex;

use raddle::hooks::Storage;

use super::Shader;
use crate::lock;
use crate::vs::{Context, Filter, Frame, Result};

/// The frames that are kept for the requests of other threads, which arrive a little out of order.
const KEPT: usize = 64;

pub(super) struct Ordered {
    shader: Shader,
    initial: Storage,
    progress: Mutex<Progress>,
}

struct Progress {
    /// The frame that `storage` is ready for.
    next: i32,
    storage: Storage,
    /// The frames just before that one.
    made: VecDeque<Frame>,
}

/// How far a request has come by itself, once it has had to start again. That way no two hold each other up.
pub(super) struct Request {
    own: Option<Progress>,
    /// The frame whose inputs it has asked for.
    asked: i32,
}

impl Ordered {
    pub(super) fn new(shader: Shader, initial: Storage) -> Self {
        Self { progress: Mutex::new(Progress::new(&initial)), shader, initial }
    }

    fn ask(&self, context: &Context, number: i32) -> i32 {
        self.shader
            .clips
            .iter()
            .for_each(|clip| context.request_near(clip, number - context.number));
        number
    }
}

impl Progress {
    fn new(initial: &Storage) -> Self {
        Self { next: 0, storage: initial.clone(), made: VecDeque::new() }
    }
}

impl Filter for Ordered {
    type State = Request;

    fn request(&self, context: &Context) -> Result<Request> {
        let next = lock(&self.progress).next;
        Ok(Request { own: None, asked: self.ask(context, next.min(context.number)) })
    }

    fn produce(&self, context: &Context, request: &mut Request) -> Result<Option<Frame>> {
        let mut shared = lock(&self.progress);
        if request.own.is_none() && context.number < shared.next - shared.made.len() as i32 {
            request.own = Some(Progress::new(&self.initial));
        }
        let progress = request.own.as_mut().unwrap_or(&mut shared);
        if progress.next == request.asked {
            // A frame that fails must leave the storage as it was.
            let mut storage = progress.storage.clone();
            progress.made.push_back(self.shader.make(
                context,
                request.asked - context.number,
                &mut storage,
            )?);
            progress.made.drain(..progress.made.len().saturating_sub(KEPT));
            (progress.next, progress.storage) = (progress.next + 1, storage);
        }
        self.shader
            .clips
            .iter()
            .for_each(|clip| context.release_near(clip, request.asked - context.number));
        if progress.next <= context.number {
            request.asked = self.ask(context, progress.next);
            return Ok(None);
        }
        let frame =
            progress.made[progress.made.len() - (progress.next - context.number) as usize].share();
        // Later requests will most likely go on from here.
        request.own.take().into_iter().for_each(|own| *shared = own);
        Ok(Some(frame))
    }
}
