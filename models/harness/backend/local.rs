//! Thread-locals whose destructors may take steps, and run before the thread can be joined.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;

use crate::faults::Fault;
use crate::{Checker, checker, engine, execution};

/// How a platform destroys a thread's locals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Locals {
    /// As on Linux: newest first, for good, and never one that has no destructor.
    Orderly,
    /// As on QNX and Android: all of them, and a later use makes one anew. The oldest goes first,
    /// or by a wait fault another.
    Disorderly,
    /// The same, but the newest goes first.
    DisorderlyNewestFirst,
    /// The same, but under shuttle every order is as likely as any other.
    Shuffled,
}

/// Whether thread-locals are destroyed as [`Locals::Orderly`] says.
pub fn orderly_locals() -> bool {
    locals() == Locals::Orderly
}

fn locals() -> Locals {
    match engine::current() {
        Some(_) => execution::with(|execution| execution.run.check.locals),
        None if cfg!(target_os = "linux") => Locals::Orderly,
        None => Locals::Disorderly,
    }
}

/// Like std's `thread_local!`, with a value for each of a checker's threads.
#[macro_export]
macro_rules! thread_local {
    ($($(#[$meta:meta])* $vis:vis static $name:ident: $type:ty = const $value:block);+ $(;)?) => {
        $crate::thread_local!($($(#[$meta])* $vis static $name: $type = $value);+);
    };
    ($($(#[$meta:meta])* $vis:vis static $name:ident: $type:ty = $value:expr);+ $(;)?) => {$(
        $(#[$meta])*
        #[allow(clippy::missing_const_for_thread_local, clippy::disallowed_macros, unused_braces)]
        $vis static $name: $crate::LocalKey<$type> = {
            ::std::thread_local!(static REAL: $type = $value);
            $crate::LocalKey::new(&REAL, || $value)
        };
    )+};
}

/// The key to a thread-local.
pub struct LocalKey<T: 'static> {
    real: &'static std::thread::LocalKey<T>,
    make: fn() -> T,
}

/// The thread-local has been destroyed, or is being destroyed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AccessError;

struct Slot {
    thread: usize,
    /// The address of its key.
    key: usize,
    has_destructor: bool,
    /// `None` once its destruction has begun.
    value: Option<Rc<dyn Any>>,
}

std::thread_local! {
    /// The locals of all of a checker's threads, oldest first.
    static SLOTS: RefCell<Vec<Slot>> = const { RefCell::new(Vec::new()) };
}

impl<T> LocalKey<T> {
    #[doc(hidden)]
    pub const fn new(real: &'static std::thread::LocalKey<T>, make: fn() -> T) -> Self {
        Self { real, make }
    }

    /// Lends the calling thread's value.
    ///
    /// # Panics
    /// If it has been destroyed.
    #[track_caller]
    pub fn with<R>(&'static self, f: impl FnOnce(&T) -> R) -> R {
        self.try_with(f).expect("a thread-local is used during or after its destruction")
    }

    /// Lends the calling thread's value.
    ///
    /// # Errors
    /// If it has been destroyed.
    pub fn try_with<R>(&'static self, f: impl FnOnce(&T) -> R) -> Result<R, AccessError> {
        if engine::current().is_none() {
            return self.real.try_with(f).map_err(|_| AccessError);
        }
        let (thread, key) = (execution::me(), std::ptr::from_ref(self).addr());
        let value = find(thread, key).unwrap_or_else(|| {
            let value: Option<Rc<dyn Any>> = Some(Rc::new((self.make)()));
            let has_destructor = std::mem::needs_drop::<T>();
            let slot = Slot { thread, key, has_destructor, value: value.clone() };
            SLOTS.with_borrow_mut(|slots| slots.push(slot));
            value
        });
        Ok(f(value.ok_or(AccessError)?.downcast_ref().expect("a key has one type")))
    }
}

fn find(thread: usize, key: usize) -> Option<Option<Rc<dyn Any>>> {
    SLOTS.with_borrow(|slots| {
        let slot = slots.iter().find(|slot| (slot.thread, slot.key) == (thread, key))?;
        Some(slot.value.clone())
    })
}

/// Destroys the calling thread's locals, and any that their destructors make.
pub(super) fn destroy() {
    let (thread, locals) = (execution::me(), locals());
    while let Some((key, value)) = SLOTS.with_borrow_mut(|slots| take_next(slots, locals)) {
        drop(value);
        if locals != Locals::Orderly {
            SLOTS.with_borrow_mut(|all| all.retain(|one| (one.thread, one.key) != (thread, key)));
        }
    }
}

/// Frees what [`destroy`] has left, which a C library's destructor could still see.
pub(super) fn forget() {
    SLOTS.with_borrow_mut(|slots| slots.retain(|slot| slot.thread != execution::me()));
}

fn take_next(slots: &mut [Slot], locals: Locals) -> Option<(usize, Rc<dyn Any>)> {
    let mine = |slot: &&mut Slot| slot.thread == execution::me() && slot.value.is_some();
    let mut alive: Vec<_> = slots.iter_mut().filter(mine).collect();
    if locals == Locals::DisorderlyNewestFirst {
        alive.reverse();
    }
    let next = if locals == Locals::Orderly {
        alive.iter().rposition(|slot| slot.has_destructor)?
    } else if locals == Locals::Shuffled && checker() == Some(Checker::Shuttle) {
        execution::with(|execution| execution.dice.choice(0..alive.len()))?
    } else {
        let strikes = |_: &usize| execution::with(|execution| execution.strikes(Fault::Wait));
        (1..alive.len()).take_while(strikes).count()
    };
    let slot = alive.get_mut(next)?;
    Some((slot.key, slot.value.take()?))
}
