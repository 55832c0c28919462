//! A failure of users' code leaves the pool holding a value of theirs: a queue's payload, or a
//! spawner's error. These are the sites where that value's destructor is the scene's code.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use selvedge::{Builder, Job, Pool};

use super::faulty::{Faulty, Method, Order};
use super::scene::Scene;
use super::sites::{lazy, one_worker, retiring};
use crate::fixtures::*;

/// The first time that the queue holds a task in this method, it panics with the guard.
fn payload_of(faulty: Method, scene: &Arc<Scene>) {
    let (guard, has_fumbled) = (Cell::new(Some(scene.guard())), Cell::new(false));
    let queue = Faulty::new(Order::OldestFirst, move |method, held| {
        if method == faulty
            && held > 0
            && let Some(guard) = guard.take()
        {
            resume_unwind(Box::new(guard));
        }
        // Only a panic leads to `salvage`.
        if (faulty, method) == (Method::Salvage, Method::Push) && !has_fumbled.replace(true) {
            fail("push");
        }
    });
    scene.start_with(one_worker(), queue).execute(Job::from(|| ())).unwrap();
}

pub fn payload_of_a_push(scene: &Arc<Scene>) {
    payload_of(Method::Push, scene);
}

pub fn payload_of_a_len(scene: &Arc<Scene>) {
    payload_of(Method::Len, scene);
}

pub fn payload_of_a_pop(scene: &Arc<Scene>) {
    payload_of(Method::Pop, scene);
}

pub fn payload_of_a_salvage(scene: &Arc<Scene>) {
    payload_of(Method::Salvage, scene);
}

/// A pool in which one spawn fails, after so many have succeeded.
fn failing_after(successes: usize, builder: Builder, scene: &Arc<Scene>) -> Arc<Pool> {
    let (spawns, shared) = (AtomicUsize::new(0), scene.clone());
    scene.start(builder.spawn_with(move |_, thread, body| {
        if spawns.fetch_add(1, SeqCst) == successes {
            return Err(error_owning(shared.guard()));
        }
        thread.spawn(body)
    }))
}

pub fn error_of_a_first_spawn(scene: &Arc<Scene>) {
    _ = failing_after(0, lazy(), scene).execute(|| ());
}

pub fn error_of_a_second_spawn(scene: &Arc<Scene>) {
    let pool = failing_after(1, one_worker().max_workers(2), scene);
    let _gate = hold(&pool, 1);
    _ = pool.execute(|| ());
}

/// The pool joins a retired thread, and tries again.
pub fn error_of_a_retried_spawn(scene: &Arc<Scene>) {
    let pool = failing_after(1, retiring(), scene);
    pool.execute(|| ()).unwrap();
    until(|| pool.stats().workers == 0);
    _ = pool.execute(|| ());
}

/// A failed set-up has overfilled the queue, so the submit's thread is to start with no task.
pub fn error_of_a_spawn_with_no_task(scene: &Arc<Scene>) {
    let starts = AtomicUsize::new(0);
    let builder = elastic(1, 2).queue_capacity(0).on_worker_start(move |_| {
        (starts.fetch_add(1, SeqCst) == 1).then(|| fail("start"));
    });
    let pool = failing_after(2, builder, scene);
    let _gate = hold(&pool, 1);
    pool.execute(|| ()).unwrap();
    until(|| gauges(&pool) == (1, 1, 1));
    _ = pool.try_execute(|| ());
}

pub fn error_of_a_resizes_spawn(scene: &Arc<Scene>) {
    let pool = failing_after(1, one_worker(), scene);
    let _gate = hold(&pool, 1);
    pool.execute(|| ()).unwrap();
    pool.resize(2, 2).unwrap();
}
