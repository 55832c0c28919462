//! The identity of a lock, a condvar, an atomic or a probe.

use std::panic::Location;

use crate::actor::Name;
use crate::{engine, execution};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Object {
    pub name: Name,
    /// Its place among the execution's objects.
    pub index: usize,
}

/// What a trace calls an object.
#[derive(Clone, Copy)]
pub(crate) struct Label {
    pub kind: Kind,
    pub made_at: &'static Location<'static>,
}

#[derive(Clone, Copy)]
pub(crate) enum Kind {
    /// With the name of the type that it guards.
    Mutex(&'static str),
    Condvar,
    Atomic,
    Probe,
}

/// An object and the serial number of its execution, if it was made under a checker.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Identity(Option<(Object, u64)>);

impl Identity {
    #[track_caller]
    pub fn new(kind: Kind) -> Self {
        let label = Label { kind, made_at: Location::caller() };
        Self(engine::current().map(|_| {
            execution::with(|execution| {
                let name = execution.me().name_a_creation();
                execution.objects.push(label);
                (Object { name, index: execution.objects.len() - 1 }, execution.serial)
            })
        }))
    }

    /// The object, if a checker runs the calling thread.
    #[track_caller]
    pub fn checked(self) -> Option<Object> {
        engine::current()?;
        let serial = execution::with(|execution| execution.serial);
        let Some((object, _)) = self.0.filter(|&(_, made_in)| made_in == serial) else {
            panic!("a lock, condvar or atomic is older than this execution: make it in the check");
        };
        Some(object)
    }
}
