//! Pools with random settings, whose spawns and start hooks fail now and then.

use std::io::ErrorKind;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use selvedge::{BuildError, Builder, Growth, Pool};

use crate::support::fail;

pub const MAX_WORKERS: usize = 8;

const HOOK_PANIC: &str = "a start hook";

/// What a pool's hooks have seen.
#[derive(Default)]
pub struct Events {
    pub spawns: AtomicUsize,
    pub failed_spawns: AtomicUsize,
    pub failed_hooks: AtomicUsize,
    /// Panics that reached `on_panic`, by where they came from.
    pub task_panics: AtomicUsize,
    hook_panics: AtomicUsize,
    stops: AtomicUsize,
}

impl Events {
    /// Once the pool has terminated, every thread has stopped and every failed hook was reported.
    pub fn audit(&self) {
        assert_eq!(self.stops.load(Relaxed), self.spawns.load(Relaxed));
        assert_eq!(self.hook_panics.load(Relaxed), self.failed_hooks.load(Relaxed));
    }
}

pub fn count(counter: &AtomicUsize) {
    counter.fetch_add(1, Relaxed);
}

/// A core and a max.
pub fn bounds(rng: &mut Rng) -> (usize, usize) {
    let max = rng.usize(1..=MAX_WORKERS);
    (rng.usize(..=max), max)
}

fn settings(rng: &mut Rng) -> Builder {
    let (core, max) = bounds(rng);
    let keep_alive = [Duration::ZERO, Duration::from_micros(100), Duration::MAX];
    let builder = Pool::builder().core_workers(core).max_workers(max).prestart(rng.bool());
    let builder = builder.keep_alive(rng.choice(keep_alive).unwrap());
    match rng.choice([0, 1, 16, 256, 1024, usize::MAX]).unwrap() {
        usize::MAX => builder.unbounded_queue(),
        capacity if rng.bool() => builder.queue_capacity(capacity).growth(Growth::QueueFirst),
        capacity => builder.queue_capacity(capacity),
    }
}

/// Nothing fails until `finish` has built the pool.
pub fn build<P>(
    rng: &mut Rng,
    finish: impl FnOnce(Builder) -> Result<P, BuildError>,
) -> (P, Arc<Events>) {
    let (events, percent_failing) = (Arc::<Events>::default(), Arc::new(AtomicUsize::new(0)));
    let [spawner, starter, stopper, listener] = [(); 4].map(|()| events.clone());
    let [spawn_fails, hook_fails] = [(); 2].map(|()| {
        let (dice, percent) = (Mutex::new(rng.fork()), percent_failing.clone());
        move || dice.lock().unwrap().usize(..100) < percent.load(Relaxed)
    });
    let builder = settings(rng)
        .spawn_with(move |_, builder, body| {
            if spawn_fails() {
                count(&spawner.failed_spawns);
                return Err(ErrorKind::WouldBlock.into());
            }
            builder.spawn(body).inspect(|_| count(&spawner.spawns))
        })
        .on_worker_start(move |_| {
            if hook_fails() {
                count(&starter.failed_hooks);
                fail(HOOK_PANIC);
            }
        })
        .on_worker_stop(move |_| count(&stopper.stops))
        .on_panic(move |payload| match payload.downcast_ref() {
            Some(&HOOK_PANIC) => count(&listener.hook_panics),
            _ => count(&listener.task_panics),
        });
    let pool = finish(builder).unwrap();
    percent_failing.store(rng.choice([0, 10, 50]).unwrap(), Relaxed);
    (pool, events)
}
