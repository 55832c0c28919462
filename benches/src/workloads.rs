//! The workloads, each written once for every pool. A run builds a pool of its own, warms it up
//! off the clock, and panics unless every task ran once.

use std::sync::Barrier;
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use cpu_time::{ProcessTime, ThreadTime};
use nix::sys::resource::{UsageWho, getrusage};

use crate::cases::{Call, Case, Load, Query};
use crate::contender::{Contender, KEEP_ALIVE, Results};
use crate::stats::quantile;
use crate::work::{Goal, SMALL, Work, steps_for, timed};

const WARM_UP: u64 = 2_000;
const BURSTS: u64 = 5;
/// A batch of results is over too soon to be timed alone.
const BATCHES: u64 = 5;
/// Long enough for a submitter that polls to give up and sleep.
const SLOW_TASK_MICROS: u64 = 100;

pub fn load<const N: usize, P: Contender<N>>(case: &Case, load: Load) -> Vec<f64> {
    let (pool, size) = (&P::build(case.shape), case.size);
    let execute = |id| pool.execute(Work::new(id, 0));
    flood::<N>(1, WARM_UP.min(size), execute);
    vec![match load {
        Load::Flood { submitters, call } => match call {
            Call::Plain => flood::<N>(submitters, size, execute),
            Call::Trying => {
                flood::<N>(submitters, size, |id| pool.execute_trying(Work::new(id, 0)))
            }
            Call::Timed => flood::<N>(submitters, size, |id| pool.execute_timed(Work::new(id, 0))),
        },
        Load::Grain { micros } => {
            let steps = steps_for(micros);
            flood::<N>(1, size, |id| pool.execute(Work::new(id, steps)))
        }
        Load::Bursts => mean(BURSTS, || {
            sleep(KEEP_ALIVE * 5);
            flood::<N>(1, size / BURSTS, execute)
        }),
        Load::Blocked { submitters } => {
            let steps = steps_for(SLOW_TASK_MICROS);
            let before = context_switches();
            flood::<N>(submitters, size, |id| pool.execute(Work::new(id, steps)));
            (context_switches() - before) / size as f64
        }
        Load::Idle => idle(Duration::from_millis(size)),
        Load::Trickle => trickle::<N>(size, execute),
    }]
}

pub fn query<P: Results>(case: &Case, query: Query) -> Vec<f64> {
    let size = case.size;
    let warm = || {
        let pool = P::build(case.shape);
        batch(WARM_UP, |items| pool.submit_all(items));
        pool
    };
    match query {
        Query::SubmitAll => {
            let pool = warm();
            vec![mean(BATCHES, || batch(size, |items| pool.submit_all(items)))]
        }
        Query::Map(window) => {
            let pool = warm();
            vec![mean(BATCHES, || batch(size, |items| pool.map(items, window)))]
        }
        Query::RoundTrip { pause } => {
            let pool = warm();
            let trip = |id| {
                sleep(pause);
                per(1, timed(|| round_trip(&pool, id)))
            };
            let times: Vec<f64> = (0..size).map(trip).collect();
            vec![quantile(&times, 0.5), quantile(&times, 0.99)]
        }
        Query::BuildAndDrop => {
            vec![mean(size, || per(1, timed(|| round_trip(&P::build(case.shape), 0))))]
        }
    }
}

/// ns per task, from the first submit until the last task has run.
fn flood<const N: usize>(submitters: u64, tasks: u64, execute: impl Fn(u64) + Sync) -> f64 {
    let goal = Goal::new::<N>(0..tasks);
    let ready = Barrier::new(submitters as usize);
    let submit = |nth: u64| {
        ready.wait();
        let start = Instant::now();
        (tasks * nth / submitters..tasks * (nth + 1) / submitters).for_each(&execute);
        start
    };
    let start = thread::scope(|scope| {
        let others: Vec<_> = (1..submitters).map(|nth| scope.spawn(move || submit(nth))).collect();
        let own = submit(0);
        others.into_iter().map(|other| other.join().unwrap()).fold(own, Instant::min)
    });
    goal.wait();
    per(tasks, start.elapsed())
}

/// Of every thread so far, whether it slept, yielded or was preempted.
fn context_switches() -> f64 {
    let usage = getrusage(UsageWho::RUSAGE_SELF).unwrap();
    (usage.voluntary_context_switches() + usage.involuntary_context_switches()) as f64
}

/// µs of CPU per second, on every thread but this one.
fn idle(period: Duration) -> f64 {
    sleep(Duration::from_millis(10));
    // This thread's span encloses the other, or reading the clocks would be charged to the pool.
    let (own, process) = (ThreadTime::now(), ProcessTime::now());
    let wall = timed(|| sleep(period));
    let (process, own) = (process.elapsed(), own.elapsed());
    process.saturating_sub(own).as_secs_f64() * 1e6 / wall.as_secs_f64()
}

/// ns of CPU per task, the submitter's included.
fn trickle<const N: usize>(tasks: u64, execute: impl Fn(u64)) -> f64 {
    let goal = Goal::new::<N>(0..tasks);
    let pause = || sleep(Duration::from_millis(1));
    pause();
    let start = ProcessTime::now();
    for id in 0..tasks {
        execute(id);
        pause();
    }
    goal.wait();
    per(tasks, start.elapsed())
}

type Items = std::iter::Map<std::ops::Range<u64>, fn(u64) -> Work>;

/// ns per task, until `run` has summed every result.
fn batch(tasks: u64, run: impl FnOnce(Items) -> u64) -> f64 {
    let expected = Work::<SMALL>::checksum(0..tasks);
    let items: Items = (0..tasks).map(|id| Work::new(id, 0));
    per(tasks, timed(|| assert_eq!(run(items), expected, "a result is missing or wrong")))
}

fn round_trip(pool: &impl Results, id: u64) {
    let work = Work::new(id, 0);
    let expected = work.compute();
    assert_eq!(pool.join([pool.submit(work)]), expected, "a result is wrong");
}

fn per(tasks: u64, time: Duration) -> f64 {
    time.as_nanos() as f64 / tasks as f64
}

fn mean(times: u64, run: impl Fn() -> f64) -> f64 {
    (0..times).map(|_| run()).sum::<f64>() / times as f64
}
