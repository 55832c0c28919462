//! The part of the `generator` crate that loom calls, on the coroutines that shuttle uses.
//!
//! Loom makes a coroutine for each thread of each execution. The original maps a stack for each,
//! and ends each with a panic, which takes about two fifths of a search's time. These use their
//! stacks again, and return. They choose nothing, so loom's search is the same with either: to
//! compare, remove the `[patch]` from `models/Cargo.toml`.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::ptr::NonNull;

use corosensei::Coroutine;
use corosensei::stack::DefaultStack;

/// Only loom's own frames lie here, since the harness moves each thread to a larger stack.
const STACK: usize = 1 << 16;

/// What loom passes to a coroutine: the body of a thread.
type Parameter = Option<Box<dyn FnOnce()>>;
type Yielder = corosensei::Yielder<Option<Parameter>, ()>;

thread_local! {
    /// The yielder of the coroutine that is running. It is `None` whenever none is.
    static RUNNING: Cell<Option<NonNull<Yielder>>> = const { Cell::new(None) };
    static STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// Makes coroutines.
pub struct Gn;

impl Gn {
    #[expect(clippy::new_ret_no_self, reason = "loom calls it so")]
    pub fn new(body: impl FnOnce() + 'static) -> Generator<'static, Parameter, ()> {
        let spare = STACKS.with_borrow_mut(Vec::pop);
        let stack = spare.unwrap_or_else(|| DefaultStack::new(STACK).expect("memory for a stack"));
        let coroutine = Coroutine::with_stack(stack, |yielder: &Yielder, _| {
            RUNNING.set(Some(NonNull::from(yielder)));
            let _running = Running;
            body();
        });
        Generator { coroutine: Some(coroutine), parameter: None, types: PhantomData }
    }

    pub fn new_opt(_size: usize, _body: impl FnOnce()) -> Generator<'static, Parameter, ()> {
        unimplemented!("the harness never asks loom for a size of stack")
    }
}

/// Forgets the yielder when its coroutine returns or unwinds.
struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.set(None);
    }
}

/// A coroutine. It has the original's generic parameters, since loom names them.
pub struct Generator<'a, A, T> {
    /// `None` once it has returned.
    coroutine: Option<Coroutine<Option<A>, (), ()>>,
    parameter: Option<A>,
    types: PhantomData<&'a T>,
}

impl Generator<'static, Parameter, ()> {
    /// Sets what [`yield_`] returns at the next resumption.
    pub fn set_para(&mut self, parameter: Parameter) {
        self.parameter = Some(parameter);
    }

    /// Runs it until it yields or returns. Its panic becomes the caller's.
    pub fn resume(&mut self) {
        let Some(coroutine) = &mut self.coroutine else { return };
        coroutine.resume(self.parameter.take());
        if let Some(ended) = self.coroutine.take_if(|coroutine| coroutine.done()) {
            STACKS.with_borrow_mut(|stacks| stacks.push(ended.into_stack()));
        }
    }

    pub fn is_done(&self) -> bool {
        self.coroutine.is_none()
    }
}

/// Suspends the running coroutine, and returns the parameter that it is resumed with.
pub fn yield_((): ()) -> Option<Parameter> {
    let yielder = RUNNING.take().expect("only a coroutine yields");
    // SAFETY: a yielder lives as long as its coroutine's body. It is in `RUNNING` only from when
    // that body starts or resumes until it yields or ends, so the caller is inside that body.
    let parameter = unsafe { yielder.as_ref() }.suspend(());
    RUNNING.set(Some(yielder));
    parameter
}

/// Suspends the running coroutine.
pub fn yield_with((): ()) {
    yield_(());
}

/// Ends the coroutine, from its outermost function.
#[macro_export]
macro_rules! done {
    () => {
        return
    };
}

#[cfg(test)]
mod tests {
    use std::panic::{AssertUnwindSafe, catch_unwind};
    use std::rc::Rc;

    use super::*;

    #[test]
    fn coroutines_take_turns_and_each_gets_its_own_parameter() {
        let log = Rc::new(RefCell::new(String::new()));
        let mut coroutines = ['a', 'b'].map(|letter| {
            let mut coroutine = Gn::new(|| yield_(()).flatten().unwrap()());
            coroutine.resume();
            let log = log.clone();
            coroutine.set_para(Some(Box::new(move || {
                log.borrow_mut().push(letter);
                assert!(yield_(()).is_none(), "a parameter is passed once");
                log.borrow_mut().push(letter.to_ascii_uppercase());
            })));
            coroutine
        });
        for turn in [0, 1, 1, 0] {
            assert!(!coroutines[turn].is_done());
            coroutines[turn].resume();
        }
        assert_eq!(*log.borrow(), "abBA");
        assert!(coroutines.iter().all(Generator::is_done));
    }

    #[test]
    fn a_stack_is_used_again() {
        (0..3).for_each(|_| Gn::new(|| ()).resume());
        assert_eq!(STACKS.with_borrow(Vec::len), 1);
    }

    #[test]
    fn a_panic_reaches_the_caller_and_leaves_no_yielder_behind() {
        let mut coroutine = Gn::new(|| panic!("inside"));
        let payload = catch_unwind(AssertUnwindSafe(|| coroutine.resume())).unwrap_err();
        assert_eq!(payload.downcast_ref(), Some(&"inside"));
        assert_eq!(RUNNING.get(), None);
    }
}
