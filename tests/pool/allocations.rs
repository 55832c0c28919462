//! The calls whose documentation says that they do not allocate, or how often they do.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::collections::{BinaryHeap, VecDeque};
use std::fmt::{self, Write};
use std::hint::black_box;
use std::pin::Pin;
use std::task::{Context, Waker};
use std::time::Duration;

use selvedge::{
    BuildError, Builder, Growth, Handle, Job, JoinError, Latch, Pool, Ranked, Rejected, Task,
    stop_requested,
};

use crate::cases::{check_each, product};
use crate::contexts::Thread;
use crate::custom::Scored;
use crate::fixtures::*;

thread_local!(static ALLOCATIONS: Cell<usize> = const { Cell::new(0) });

thread_local! {
    /// How many of this thread's allocations of at least [`LARGE`] bytes come before one that fails.
    static FUSE: Cell<isize> = const { Cell::new(-1) };
}

thread_local! {
    static RECYCLES: Cell<bool> = const { Cell::new(false) };
    /// The largest block that this thread has freed while it recycles.
    static SPARE: Cell<Option<(*mut u8, Layout)>> = const { Cell::new(None) };
}

const LARGE: usize = 1 << 20;

struct Counting;

// SAFETY: every block is from the system's allocator, and a spare one is given out once, for the same
// layout. The thread-locals have no destructor.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        if layout.size() >= LARGE && FUSE.replace(FUSE.get() - 1) == 0 {
            return std::ptr::null_mut();
        }
        if let Some((pointer, _)) = SPARE.get().filter(|spare| spare.1 == layout) {
            SPARE.set(None);
            return pointer;
        }
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        let keeps = RECYCLES.get() && SPARE.get().is_none_or(|it| it.1.size() < layout.size());
        let block = Some((pointer, layout));
        if let Some((pointer, layout)) = if keeps { SPARE.replace(block) } else { block } {
            unsafe { System.dealloc(pointer, layout) };
        }
    }
}

#[global_allocator]
static COUNTING: Counting = Counting;

/// How often the calling thread allocates in `call`.
pub fn allocations<R>(call: impl FnOnce() -> R) -> usize {
    let before = ALLOCATIONS.get();
    black_box(call());
    ALLOCATIONS.get() - before
}

/// From now on, the calling thread gets its largest freed block back for the next request that fits.
/// Many allocators do so, but glibc's seldom does for a block as aligned as a pool's.
pub fn recycle_memory() {
    RECYCLES.set(true);
}

/// A busy pool with one place left, the handle of its queued task, and a closed latch.
struct Subjects<'a> {
    pool: &'a Pool,
    handle: RefCell<Handle<()>>,
    latch: Latch,
}

impl Subjects<'_> {
    fn poll(&self) {
        let mut handle = self.handle.borrow_mut();
        _ = Pin::new(&mut *handle).poll(&mut Context::from_waker(Waker::noop()));
    }

    /// Takes the handle's job out of the pool.
    fn displace(&self) -> Job {
        self.pool.execute(|| ()).unwrap();
        self.pool.force_execute(|| ()).unwrap().unwrap()
    }
}

/// Discards text. `io::sink` would not even have it formatted.
struct Nowhere;

impl Write for Nowhere {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        black_box(text);
        Ok(())
    }
}

const BRIEFLY: Duration = Duration::from_micros(100);

macro_rules! calls {
    ($subjects:ident: $($call:expr),* $(,)?) => {
        [$((stringify!($call), (|$subjects| _ = black_box($call)) as fn(&Subjects))),*]
    };
}

/// G15: on whichever thread. parking_lot allocates when a thread first parks, so the best of three
/// tries counts.
#[test]
fn these_calls_do_not_allocate() {
    let calls = calls![it:
        it.pool.stats(),
        it.pool.state(),
        it.pool.try_execute(|| ()),
        it.pool.execute(|| ()),
        it.pool.execute_timeout(|| (), BRIEFLY),
        [(); 2].map(|()| it.pool.try_execute(|| ()).map_err(Rejected::into_task)),
        [(); 2].map(|()| it.pool.execute_or_run(|| _ = stop_requested())),
        [(); 2].map(|()| it.pool.force_execute(|| ())),
        it.pool.resize(1, 1),
        it.pool.wait_idle_timeout(BRIEFLY),
        it.pool.wait_terminated_timeout(BRIEFLY),
        it.pool.shutdown(),
        it.handle.borrow().is_finished(),
        it.handle.borrow().wait_timeout(BRIEFLY),
        (it.poll(), it.poll(), it.displace().run(), it.poll()),
        (it.poll(), drop(it.displace()), it.poll()),
        (it.displace(), it.handle.borrow().cancel()),
        write!(Nowhere, "{:?} {:?} {:?}", it.pool, it.handle, it.latch),
        [(); 2].map(|()| it.pool.try_execute(|| ()).map_err(|e| write!(Nowhere, "{e} {e:?}"))),
        it.pool.resize(2, 1).map_err(|e| write!(Nowhere, "{e} {e:?}")),
        it.pool.wait_idle_timeout(BRIEFLY).map_err(|e| write!(Nowhere, "{e} {e:?}")),
        it.latch.count(),
        it.latch.wait_timeout(BRIEFLY),
        (it.latch.count_down(), it.latch.wait(), Latch::new(1)),
    ];
    check_each(product(calls, Thread::ALL), |((_, call), thread)| {
        let tries = (0..3).map(move |_| {
            let pool = &start(fixed(1, 2));
            let _gate = hold(pool, 1);
            let handle = pool.submit(|| ()).unwrap().into();
            let subjects = Subjects { pool, handle, latch: Latch::new(1) };
            allocations(|| call(&subjects))
        });
        thread.run(|| assert_eq!(tries.min(), Some(0), "G15: the call allocates"));
    });
}

/// G15: with one task, the `Vec` does not have to grow.
#[test]
fn shutdown_now_allocates_only_its_result() {
    let _watchdog = watchdog();
    let tries = (0..3).map(|_| {
        let pool = start(fixed(1, 1));
        let _gate = hold(&pool, 1);
        pool.execute(|| ()).unwrap();
        allocations(|| pool.shutdown_now())
    });
    assert_eq!(tries.min(), Some(1), "G15: the call allocates");
}

#[test]
fn only_a_name_or_a_closure_makes_a_setter_allocate() {
    let builder = Pool::builder();
    let set = || {
        let sized = builder.workers(1).core_workers(1).max_workers(2).stack_size(1 << 20);
        let queued = sized.queue_capacity(1 << 20).unbounded_queue().growth(Growth::QueueFirst);
        queued.keep_alive(HOUR).prestart(false).inline()
    };
    assert_eq!(allocations(set), 0);
}

/// How often `call` allocates, given what `set_up` returns, at the best of three tries.
fn fewest<S, R>(set_up: impl Fn() -> S, call: impl Fn(S) -> R) -> usize {
    let tries = (0..3).map(|_| set_up()).map(|subject| allocations(|| call(subject)));
    tries.min().unwrap()
}

/// The place for a result is one, whatever the closure's size, and a panic's message is another.
#[test]
fn a_result_costs_one_allocation() {
    let _watchdog = watchdog();
    let large = [7u8; 1000];
    for pool in [fixed(1, 16), fixed(1, 0).inline()].map(start) {
        let (task, idle) = (move || large, || pool.wait_idle().unwrap());
        assert_eq!(fewest(idle, |()| pool.submit(task).unwrap().join()), 1);
        assert_eq!(fewest(idle, |()| pool.try_submit(task).unwrap().join()), 1);
        assert_eq!(fewest(idle, |()| pool.submit_timeout(task, HOUR).unwrap().join()), 1);
        assert_eq!(fewest(idle, |()| Job::with_handle(task)), 1);
        assert_eq!(fewest(idle, |()| (Ranked::new(0, || ()), pool.execute(|| ()), idle())), 0);
        let map = |items| fewest(idle, |()| pool.map(0..items, |n| n).window(1).count());
        assert_eq!(map(110) - map(10), 100);

        let panicked = || (pool.submit(|| fail("task")).unwrap(), idle()).0;
        let payload = |handle: Handle<()>| match handle.join() {
            Err(JoinError::Panicked(panic)) => panic.into_payload(),
            other => panic!("{other:?}"),
        };
        assert_eq!(fewest(panicked, payload), 1);
        pool.shutdown();
        assert_eq!(fewest(idle, |()| pool.submit(task).unwrap_err().into_task()), 1);
    }
}

/// G15: a heap has its storage from the build too.
#[test]
fn filling_a_heap_allocates_nothing() {
    check_each([1, 100, 5000], |capacity| {
        let busy = || {
            let pool = start_with(fixed(1, capacity), BinaryHeap::<Scored>::new());
            (hold(&pool, 1), pool)
        };
        let fill = |busy: (Gate, std::sync::Arc<Pool<Scored, _>>)| {
            (0..capacity).for_each(|_| busy.1.try_execute(Job::from(|| ())).unwrap());
            busy
        };
        assert_eq!(fewest(busy, fill), 0, "G15: a heap allocates within its capacity");
    });
}

/// G12, G15: whichever of its reservations fails, a build neither aborts nor goes on without it.
#[test]
fn any_reservation_can_fail() {
    fn with_queue(builder: Builder, queue: impl selvedge::Queue<Scored>) -> Option<BuildError> {
        builder.build_with_queue(queue).err().map(Into::into)
    }
    type Build = fn(Builder) -> Option<BuildError>;
    let builds: [(&str, Build); 4] = [
        ("plain", |builder| builder.build().err()),
        ("typed", |builder| builder.build_for::<Scored>().err()),
        ("oldest first", |builder| with_queue(builder, VecDeque::new())),
        ("heap", |builder| with_queue(builder, BinaryHeap::new())),
    ];
    check_each(builds, |(_, build)| {
        let strikes = |&nth: &isize| {
            FUSE.set(nth);
            let error = build(fixed(1, LARGE / 8));
            let struck = FUSE.replace(-1) < 0;
            let is_reported = matches!(error, Some(BuildError::QueueTooLarge(_)));
            assert_eq!(is_reported, struck, "G15: a failed reservation gives {error:?}");
            struck
        };
        assert!((0..).take_while(strikes).count() > 0);
    });
}
