//! `--dump`, which prints the IR between passes. It is an error to name a pass that does not run,
//! so that a misplaced name does not silently print nothing.

use std::cell::RefCell;
use std::rc::Rc;

use raddle::compile::{Snapshot, observe, snapshot_names};

use crate::error::note;
use crate::options::{Kind, Opt, Options};
use crate::{Error, Result};

const ALL: &str = "all";

#[derive(Default)]
pub(crate) struct Flags {
    names: Vec<&'static str>,
}

#[rustfmt::skip]
impl Options for Flags {
    const INTRODUCTION: &str = "\
To see what the passes do, print the IR on standard error after some or all of them:
  raddle compile sky.frag -O --dump input --dump inline
  raddle compile -e 'x y + 2 /' --dump lane";
    const TABLE: &[Opt<Self>] = &[
        Opt::value(&["--dump"], ("PASS", Kind::Word(names)), "print the program after this: {}",
            |flags, value| {
                let choices: Vec<_> = names().into_iter().map(|name| (name, name)).collect();
                value.choice(&choices).map(|name| flags.names.push(name))
            }),
    ];
}

fn names() -> Vec<&'static str> {
    [ALL].into_iter().chain(snapshot_names()).collect()
}

impl Flags {
    pub(super) fn is_set(&self) -> bool {
        !self.names.is_empty()
    }

    /// Runs `work`, and prints the requested snapshots of all that it compiles on this thread.
    pub(crate) fn during(&self, work: impl FnOnce() -> Result<()>) -> Result<()> {
        if !self.is_set() {
            return work();
        }
        let wanted = self.names.clone();
        let unseen = Rc::new(RefCell::new(self.names.clone()));
        let still_unseen = unseen.clone();
        let print = move |Snapshot { name, program }: Snapshot| {
            let is_this = |&other: &&str| other == name || other == ALL;
            if wanted.iter().any(is_this) {
                note(&format!("; --- {name} ---\n{program}"));
                still_unseen.borrow_mut().retain(|other| !is_this(other));
            }
        };
        observe(print, work)?;
        match unseen.borrow().first() {
            None => Ok(()),
            Some(name) => Err(Error::new(format_args!(
                "`{name}` did not run for this input and these options; `--dump all` shows what does"
            ))),
        }
    }
}
