//! G8 and G13, from the destructor of a worker's thread-local, when the pool's own are gone before it.

#[path = "../../support/mod.rs"]
mod support;

use std::cell::{Cell, RefCell};
use std::sync::{mpsc, Arc, Barrier};
use std::time::Duration;

use selvedge::{Pool, WaitError};
use selvedge_backend::{destroy_locals, thread_local, Order};

use support::watchdog;

struct AtExit(Box<dyn Fn()>);

impl Drop for AtExit {
    fn drop(&mut self) {
        self.0();
    }
}

thread_local! {
    static AT_EXIT: RefCell<Option<AtExit>> = const { RefCell::new(None) };
    static NUMBER: Cell<u32> = const { Cell::new(0) };
}

fn at_exit(f: impl FnOnce() + 'static) {
    let f = Cell::new(Some(f));
    AT_EXIT.with(|local| local.replace(Some(AtExit(Box::new(move || f.take().unwrap()())))));
}

/// Gives `f` the last reference to a pool, in a destructor on its worker, once that has retired.
fn in_a_worker_s_destructor<R: Send + 'static>(order: Order, f: fn(Arc<Pool>) -> R) -> R {
    let builder = Pool::builder().core_workers(0).max_workers(1).keep_alive(Duration::ZERO);
    let pool = Arc::new(builder.build().unwrap());
    let ((give, last_reference), (report, result)) = (mpsc::channel(), mpsc::channel());
    let task = move || {
        destroy_locals(order);
        at_exit(move || report.send(f(last_reference.recv().unwrap())).unwrap());
    };
    pool.execute(task).unwrap();
    give.send(pool).unwrap();
    result.recv().unwrap()
}

/// Without this, the other tests would show nothing.
#[test]
fn the_back_end_forgets_a_const_value() {
    let (report, seen) = mpsc::channel();
    let body = move || {
        NUMBER.with(|number| number.set(7));
        at_exit(move || report.send(NUMBER.with(Cell::get)).unwrap());
    };
    selvedge_backend::Builder::new().spawn(body).unwrap().join().unwrap();
    assert_eq!(seen.try_recv(), Ok(0));
}

#[test]
fn dropping_the_last_reference_does_not_join_the_thread_itself() {
    let _watchdog = watchdog();
    for order in [Order::OldestFirst, Order::NewestFirst] {
        let was_last = in_a_worker_s_destructor(order, |pool| Arc::into_inner(pool).is_some());
        assert!(was_last, "{order:?}");
    }
}

#[test]
fn a_wait_for_termination_is_refused() {
    let _watchdog = watchdog();
    for order in [Order::OldestFirst, Order::NewestFirst] {
        let result = in_a_worker_s_destructor(order, |pool| {
            pool.shutdown();
            pool.wait_terminated()
        });
        assert_eq!(result, Err(WaitError::WouldDeadlock), "{order:?}");
    }
}

/// Starting a worker joins the threads that have ended, and this one is marked as such already.
#[test]
fn a_submit_starts_a_worker_and_does_not_join_the_thread_itself() {
    let _watchdog = watchdog();
    for order in [Order::OldestFirst, Order::NewestFirst] {
        let answer =
            in_a_worker_s_destructor(order, |pool| pool.submit(|| 42).unwrap().join().ok());
        assert_eq!(answer, Some(42), "{order:?}");
    }
}

/// The first thread is marked as ended while its destructor waits, so the second must not join it.
#[test]
fn threads_end_side_by_side() {
    let _watchdog = watchdog();
    for shut_down in [false, true] {
        let builder = Pool::builder().core_workers(0).max_workers(2).keep_alive(Duration::ZERO);
        let pool = builder.build().unwrap();
        let (meeting, (report, arrivals)) = (Arc::new(Barrier::new(2)), mpsc::channel());
        let keys = [0, 1].map(|nth| {
            let (meeting, report) = (meeting.clone(), report.clone());
            let (key, gate) = mpsc::channel::<()>();
            let task = move || {
                _ = gate.recv();
                at_exit(move || _ = (report.send(nth), meeting.wait()));
            };
            pool.execute(task).unwrap();
            key
        });
        shut_down.then(|| pool.shutdown());
        for (nth, key) in keys.into_iter().enumerate() {
            drop(key);
            assert_eq!(arrivals.recv(), Ok(nth));
        }
    }
}
