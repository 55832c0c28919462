//! Every setting has its effect beside every other, in any order, and the later of two wins.

use std::collections::{TryReserveError, VecDeque};
use std::hint::black_box;
use std::thread;
use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::select;
use selvedge::{BuildError, Builder, Growth, Job, Pool, Queue, Ranked, Task};

use crate::custom::Wrapper;
use crate::fixtures::*;

/// A task with this frame overflows std's default stack of 2 MiB, which aborts.
const FRAME: usize = 5 << 19;
const LARGE_STACK: usize = 8 * FRAME;

/// One call of a builder's method. A closure logs its tag, which tells it from an earlier one.
#[derive(Clone, Copy, Debug)]
enum Setting {
    Workers(usize),
    Core(usize),
    Max(usize),
    Capacity(Option<usize>),
    Growth(Growth),
    Prestart(bool),
    Inline,
    KeepAlive(Duration),
    Name(&'static str),
    StackSize(usize),
    Closure(Closure, Tag),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Closure {
    SpawnWith,
    OnStart,
    OnStop,
    OnPanic,
}

const CLOSURES: [Closure; 4] =
    [Closure::SpawnWith, Closure::OnStart, Closure::OnStop, Closure::OnPanic];

type Tag = u8;
/// A call of a closure, with its index. That of `on_panic` is 0.
type Calls = Log<(Closure, Tag, usize)>;

#[derive(Clone, Copy, Debug)]
enum Build {
    Plain,
    Typed,
    WithQueue,
    WithFifo,
    Ranked,
}

fn setting() -> impl Strategy<Value = Setting> {
    prop_oneof![
        2 => (1..=3usize).prop_map(Setting::Workers),
        2 => (0..=2usize).prop_map(Setting::Core),
        2 => (2..=4usize).prop_map(Setting::Max),
        3 => proptest::option::weighted(0.7, 0..=3usize).prop_map(Setting::Capacity),
        2 => select(&[Growth::WorkersFirst, Growth::QueueFirst][..]).prop_map(Setting::Growth),
        2 => any::<bool>().prop_map(Setting::Prestart),
        1 => Just(Setting::Inline),
        3 => select(&[Duration::ZERO, HOUR][..]).prop_map(Setting::KeepAlive),
        2 => select(&["", "io", "a {name} of more than 15 bytés"][..]).prop_map(Setting::Name),
        2 => select(&[1 << 18, LARGE_STACK][..]).prop_map(Setting::StackSize),
        10 => (select(&CLOSURES[..]), any::<Tag>()).prop_map(|(f, tag)| Setting::Closure(f, tag)),
    ]
}

fn apply(builder: Builder, setting: Setting, calls: &Calls) -> Builder {
    match setting {
        Setting::Workers(n) => builder.workers(n),
        Setting::Core(n) => builder.core_workers(n),
        Setting::Max(n) => builder.max_workers(n),
        Setting::Capacity(Some(n)) => builder.queue_capacity(n),
        Setting::Capacity(None) => builder.unbounded_queue(),
        Setting::Growth(growth) => builder.growth(growth),
        Setting::Prestart(prestart) => builder.prestart(prestart),
        Setting::Inline => builder.inline(),
        Setting::KeepAlive(idle) => builder.keep_alive(idle),
        Setting::Name(name) => builder.name(name),
        Setting::StackSize(bytes) => builder.stack_size(bytes),
        Setting::Closure(closure, tag) => {
            let calls = calls.clone();
            let log = move |index| calls.push((closure, tag, index));
            match closure {
                Closure::SpawnWith => builder.spawn_with(move |index, thread, body| {
                    log(index);
                    thread.spawn(body)
                }),
                Closure::OnStart => builder.on_worker_start(log),
                Closure::OnStop => builder.on_worker_stop(log),
                Closure::OnPanic => builder.on_panic(move |_| log(0)),
            }
        }
    }
}

/// The pool that the documentation promises for some settings.
struct Expected {
    core: usize,
    max: usize,
    capacity: Option<usize>,
    growth: Growth,
    prestart: bool,
    inline: bool,
    keep_alive: Duration,
    name: &'static str,
    stack_size: Option<usize>,
    tags: [Option<Tag>; 4],
}

impl Expected {
    fn of(settings: &[Setting]) -> Self {
        macro_rules! last {
            ($pattern:pat $(if $guard:expr)? => $value:expr) => {
                settings.iter().rev().find_map(|setting| match *setting {
                    $pattern $(if $guard)? => Some($value),
                    _ => None,
                })
            };
        }
        let capacity = last!(Setting::Capacity(it) => it).unwrap_or(Some(1024));
        let growth = last!(Setting::Growth(it) => it).unwrap_or(Growth::WorkersFirst);
        let workers = last!(Setting::Workers(n) => n);
        let core = last!(Setting::Core(n) => n).or(workers);
        let max = last!(Setting::Max(n) => n).or(workers);
        let cpus = thread::available_parallelism().unwrap().get();
        let usual = match core.or(max) {
            Some(bound) if growth == Growth::QueueFirst && capacity.is_none() => bound.max(1),
            _ => cpus,
        };
        Self {
            core: core.unwrap_or(usual.min(max.unwrap_or(usual))),
            max: max.unwrap_or(usual.max(core.unwrap_or(usual))),
            capacity,
            growth,
            prestart: last!(Setting::Prestart(it) => it).unwrap_or(true),
            inline: last!(Setting::Inline => ()).is_some(),
            keep_alive: last!(Setting::KeepAlive(it) => it).unwrap_or(Duration::from_secs(60)),
            name: last!(Setting::Name(it) => it).unwrap_or("selvedge"),
            stack_size: last!(Setting::StackSize(it) => it),
            tags: CLOSURES.map(|wanted| last!(Setting::Closure(f, tag) if f == wanted => tag)),
        }
    }

    fn is_valid(&self) -> bool {
        let never_grows = self.growth == Growth::QueueFirst && self.capacity.is_none();
        self.core <= self.max && !(never_grows && self.max > self.core.max(1))
    }

    /// The workers once this many tasks have been given to a pool that was idle.
    fn workers_for(&self, tasks: usize) -> usize {
        let floor = if self.prestart { self.core } else { tasks.min(self.core.max(1)) };
        let beyond_the_queue = match self.growth {
            Growth::QueueFirst => tasks.saturating_sub(self.capacity.unwrap_or(usize::MAX)),
            _ => tasks,
        };
        beyond_the_queue.max(floor).clamp(1, self.max)
    }

    /// Checks the indices that a closure has had, and that none which it replaced was called.
    fn assert_calls(&self, calls: &Calls, closure: Closure, indices: usize) {
        let of_it = calls.entries().into_iter().filter(|call| call.0 == closure);
        let mut seen = Vec::from_iter(of_it.map(|(_, tag, index)| (tag, index)));
        seen.sort_unstable();
        let tag = self.tags[closure as usize];
        let expected = Vec::from_iter((0..indices).filter_map(|index| Some((tag?, index))));
        assert_eq!(seen, expected, "the calls of {closure:?}");
    }
}

/// A queue that logs how many slots it is asked to reserve.
struct Measured(Vec<Job>, Log<usize>);

impl Queue<Job> for Measured {
    fn push(&mut self, job: Job) {
        self.0.push(job);
    }

    fn pop(&mut self) -> Option<Job> {
        self.0.pop()
    }

    fn len(&self) -> usize {
        self.0.len()
    }

    fn reserve(&mut self, slots: usize) -> Result<(), TryReserveError> {
        self.1.push(slots);
        Ok(())
    }
}

#[inline(never)]
fn use_a_large_frame() {
    black_box(&mut [0u8; FRAME]);
}

fn check<T: Task, Q: Queue<T>>(
    built: Result<Pool<T, Q>, BuildError>,
    wrap: fn(Job) -> T,
    expected: &Expected,
    calls: &Calls,
    is_resized: bool,
) {
    assert_eq!(built.is_ok(), expected.is_valid(), "{built:?}");
    let Ok(pool) = built else { return assert_eq!(calls.entries(), []) };
    let stats = pool.stats();
    assert_eq!(
        (stats.core_workers, stats.max_workers, stats.capacity),
        (expected.core, expected.max, expected.capacity)
    );
    let prestarted = if expected.prestart && !expected.inline { expected.core } else { 0 };
    assert_eq!(stats.workers, prestarted);
    // A pool of fixed size shows its growth and its keep-alive only after a resize.
    let wider = &Expected { max: expected.max + 1, ..*expected };
    if is_resized {
        assert_eq!(pool.resize(wider.core, wider.max).is_ok(), wider.is_valid());
    }
    let expected = if is_resized && wider.is_valid() { wider } else { expected };
    let threads = if expected.inline {
        expected.assert_calls(calls, Closure::OnStart, 1);
        pool.try_execute(wrap(Job::from(|| fail("task")))).unwrap();
        0
    } else {
        expected.assert_calls(calls, Closure::OnStart, prestarted);
        check_workers(&pool, wrap, expected)
    };
    assert_eq!((pool.stats().panicked, pool.stats().peak_workers), (1, threads));
    drop(pool);
    expected.assert_calls(calls, Closure::SpawnWith, threads);
    expected.assert_calls(calls, Closure::OnStart, threads.max(1));
    expected.assert_calls(calls, Closure::OnStop, threads.max(1));
    expected.assert_calls(calls, Closure::OnPanic, 1);
}

/// Fills the pool with tasks, of which the first panics, and lets it go idle. Returns its threads.
fn check_workers<T: Task, Q: Queue<T>>(
    pool: &Pool<T, Q>,
    wrap: fn(Job) -> T,
    expected: &Expected,
) -> usize {
    let (gate, names) = (Gate::new(), Log::new());
    let tasks = expected.max + expected.capacity.unwrap_or(3).min(3);
    for nth in 1..=tasks {
        let (pass, names, stack_size) = (gate.pass(), names.clone(), expected.stack_size);
        let task = move || {
            (stack_size == Some(LARGE_STACK)).then(use_a_large_frame);
            names.push(thread_name());
            pass();
            (nth == 1).then(|| fail("task"));
        };
        pool.try_execute(wrap(task.into())).unwrap();
        assert_eq!(pool.stats().workers, expected.workers_for(nth), "after {nth} tasks");
    }
    let threads = expected.workers_for(tasks);
    gate.wait_for(threads);
    let mut expected_names = Vec::from_iter((0..threads).map(|n| format!("{}-{n}", expected.name)));
    expected_names.sort();
    assert_eq!(names.sorted(), expected_names);
    gate.open();
    pool.wait_idle().unwrap();
    if expected.keep_alive.is_zero() {
        until(|| pool.stats().workers == expected.core.min(threads));
    } else if threads > expected.core {
        thread::sleep(MOMENT / 10);
        assert_eq!(pool.stats().workers, threads, "G5: a worker retires before its time");
    }
    threads
}

proptest! {
    #![proptest_config(seeded(1_500))]

    /// G5, G12, G15: through each way to build.
    #[test]
    fn any_settings_give_the_pool_that_they_describe(
        settings in proptest::collection::vec(setting(), 0..20),
        build in select(&[Build::Plain, Build::Typed, Build::WithQueue, Build::WithFifo, Build::Ranked][..]),
        is_resized in any::<bool>(),
    ) {
        let watchdog = watchdog();
        watchdog.feed(format!("The settings are {settings:?}."));
        let (expected, calls) = (&Expected::of(&settings), &Calls::new());
        let builder = settings.iter().fold(Pool::builder(), |builder, &it| apply(builder, it, calls));
        match build {
            Build::Plain => check(builder.build(), Job::from, expected, calls, is_resized),
            Build::Typed => check(builder.build_for(), Wrapper::from, expected, calls, is_resized),
            Build::WithQueue => {
                let reserved = Log::new();
                let built = builder.build_with_queue(Measured(Vec::new(), reserved.clone()));
                if built.is_ok() {
                    let slots = expected.capacity.unwrap_or(0) + expected.core;
                    assert_eq!(reserved.entries(), [slots], "G15: build reserves the wrong storage");
                }
                check(built.map_err(Into::into), Job::from, expected, calls, is_resized);
            }
            Build::WithFifo => {
                let built = builder.build_with_queue(VecDeque::new());
                check(built.map_err(Into::into), Job::from, expected, calls, is_resized);
            }
            Build::Ranked => {
                let wrap = |job| Ranked::new(0, job);
                check(builder.build_ranked(), wrap, expected, calls, is_resized);
            }
        }
    }
}
