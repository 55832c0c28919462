//! One pool's task on another pool's thread. Neither pool takes the other's for its own.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use selvedge::{Builder, Job, Pool, Task, WaitError, stop_requested};

use crate::cases::{check_each, product};
use crate::custom::Wrapper;
use crate::fixtures::*;

/// Where the host's thread is when it calls the guest pool.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Task,
    TaskRunByJoin,
    StartHook,
    StopHook,
}

/// Why the guest's task runs in its caller.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Inline,
    Full,
    /// `spawn_with` submits it, and then fails.
    FailedStart,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Ending {
    Returns,
    Panics,
    /// It is a job from `with_handle`, which finds its `on_panic` as it runs.
    PanicsDetached,
}

/// The pool that gets `shutdown_now` while the guest's task runs.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Stopped {
    Host,
    Guest,
}

/// What code on the host's thread finds.
#[derive(Clone, Copy, Debug, PartialEq)]
struct View {
    stop_requested: bool,
    is_hosts_thread: bool,
    is_guests_thread: bool,
}

fn view(host: &Pool, guest: &Pool) -> View {
    let is_own =
        |pool: &Pool| pool.wait_idle_timeout(Duration::ZERO) == Err(WaitError::WouldDeadlock);
    View {
        stop_requested: stop_requested(),
        is_hosts_thread: is_own(host),
        is_guests_thread: is_own(guest),
    }
}

/// Has a new pool run `task` on the calling thread.
fn run_as_guest(builder: Builder, way: Way, guest: &Later, task: Job) -> Arc<Pool> {
    match way {
        Way::Inline => {
            let pool = guest.start(builder.inline());
            pool.execute(task).unwrap();
            pool
        }
        Way::Full => {
            let pool = guest.start(builder);
            let _gate = hold(&pool, 1);
            pool.execute_or_run(task).unwrap();
            pool
        }
        Way::FailedStart => {
            let (own, task) = (guest.clone(), std::sync::Mutex::new(Some(task)));
            let pool = guest.start(builder.prestart(false).spawn_with(move |_, _, _| {
                let task = task.lock().unwrap().take();
                task.into_iter().for_each(|task| own.pool().execute(task).unwrap());
                Err(NO_THREADS.into())
            }));
            pool.execute(|| ()).unwrap_err();
            pool
        }
    }
}

/// Has a new pool make a call from one of its places, and ends the pool.
fn visit(builder: Builder, place: Place, host: &Later, call: Job) -> Arc<Pool> {
    let call = std::sync::Mutex::new(Some(call));
    let call = move || call.lock().unwrap().take().unwrap().run();
    let pool;
    match place {
        Place::StartHook => {
            pool = host.start(builder.prestart(false).on_worker_start(move |_| call()));
            _ = pool.execute(|| ());
        }
        Place::StopHook => pool = host.start(builder.on_worker_stop(move |_| call())),
        _ => {
            pool = host.start(builder);
            on_worker(&pool, move |pool| match place {
                Place::TaskRunByJoin => pool.submit(call).unwrap().join().unwrap(),
                _ => call(),
            });
        }
    }
    terminate(&pool);
    pool
}

/// G7, G12, G13: the innermost task decides where panics go and what `stop_requested` says, and the
/// thread stays its host's.
#[test]
fn a_guest_task_leaves_its_host_as_it_was() {
    let places = [Place::Task, Place::TaskRunByJoin, Place::StartHook, Place::StopHook];
    let ways = product(places, [Way::Inline, Way::Full, Way::FailedStart]);
    let endings = [Ending::Returns, Ending::Panics, Ending::PanicsDetached];
    let fates = product(endings, [Stopped::Host, Stopped::Guest]);
    check_each(product(ways, fates), |((place, way), (ending, stopped))| {
        let (pools, views) = ([(); 2].map(|()| <Later>::default()), Log::new());
        let (own, log) = (pools.clone(), views.clone());
        let look = move || log.push(view(&own[0].pool(), &own[1].pool()));
        let (look_inside, stopping) = (look.clone(), pools[stopped as usize].clone());
        let task = move || {
            stopping.pool().shutdown_now();
            look_inside();
            (ending != Ending::Returns).then(|| fail("guest"));
        };
        let task =
            if ending == Ending::PanicsDetached { Job::with_handle(task).0 } else { task.into() };

        let [(host, host_panics), (guest, guest_panics)] = [(); 2].map(|()| reporting(fixed(1, 0)));
        let (later, guests) = (pools[1].clone(), Log::new());
        let log = guests.clone();
        let call = Job::from(move || {
            log.push(run_as_guest(guest, way, &later, task));
            look();
            drop(Job::with_handle(on_drop(|| fail("host")).captured()));
        });
        let host = visit(host, place, &pools[0], call);

        let inside = View {
            stop_requested: stopped == Stopped::Guest,
            is_hosts_thread: true,
            is_guests_thread: way == Way::FailedStart,
        };
        let after =
            View { stop_requested: stopped == Stopped::Host, is_guests_thread: false, ..inside };
        assert_eq!(views.entries(), [inside, after]);
        let panics = usize::from(ending != Ending::Returns);
        assert_eq!(guest_panics.entries(), ["guest"][..panics], "G12: the guest's reports");
        assert_eq!(host_panics.entries(), ["host"], "G12: the host's reports");
        let counted = [&host, &guests.entries()[0]].map(|pool| pool.stats().panicked);
        assert_eq!(counted, [0, panics as u64], "G12: the panicked tasks of the host and guest");
    });
}

/// G12: a host's task that is no job, or is several, is counted for its own panics alone.
#[test]
fn a_typed_task_has_its_own_outcome() {
    /// Runs a job of its own, and gives another to a guest pool.
    struct Host(Job, Arc<Pool>, Job);
    impl Task for Host {
        fn run(self) {
            self.0.run();
            self.1.execute(self.2).unwrap();
        }
    }
    let job = |ending| Job::with_handle(move || (ending != Ending::Returns).then(|| fail("job"))).0;
    let endings = [Ending::Returns, Ending::PanicsDetached];
    check_each(product(endings, endings), |(own, guests)| {
        let (host, guest) = (fixed(1, 1).build_for::<Host>().unwrap(), start(fixed(0, 0).inline()));
        host.execute(Host(job(own), guest.clone(), job(guests))).unwrap();
        host.execute(Host(job(Ending::Returns), guest.clone(), job(Ending::Returns))).unwrap();
        terminate(&host);
        let expected = [own, guests].map(|ending| u64::from(ending != Ending::Returns));
        assert_eq!([host.stats().panicked, guest.stats().panicked], expected);
    });
}

/// Where a worker runs a job by hand, before its next task.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Earlier {
    StartHook,
    Task,
    TaskThatPanics,
    OnPanic,
    ShellsDestructor,
}

/// G12: whatever has run on a worker, its next task counts by how it ends itself.
#[test]
fn a_task_inherits_no_outcome() {
    use Earlier::*;
    let jobs: [fn() -> Job; 3] = [
        || Job::from(|| ()),
        || Job::with_handle(|| fail("job")).0,
        || Some(Job::with_handle(|| ())).filter(|(_, handle)| handle.cancel()).unwrap().0,
    ];
    let places = [StartHook, Task, TaskThatPanics, OnPanic, ShellsDestructor];
    check_each(product(places, 0..jobs.len()), |(earlier, job)| {
        let job = Arc::new(std::sync::Mutex::new(Some(jobs[job]())));
        let reach = move |place| {
            let job = job.lock().unwrap().take_if(|_| place == earlier);
            job.into_iter().for_each(Job::run);
        };
        let [in_the_hook, in_on_panic, in_a_task, in_a_shell] = [(); 4].map(|()| reach.clone());
        let builder = fixed(1, 3).on_worker_start(move |_| in_the_hook(StartHook));
        let builder = builder.on_panic(move |_| in_on_panic(OnPanic));
        let pool = start_with(builder, VecDeque::<Wrapper>::new());
        let (gate, (doomed, shell)) = (Gate::new(), Job::with_handle(|| ()));
        let (pass, panics) = (gate.pass(), matches!(earlier, TaskThatPanics | OnPanic));
        let first = move || {
            pass();
            in_a_task(if panics { TaskThatPanics } else { Task });
            panics.then(|| fail("first"));
        };
        pool.execute(Job::from(first)).unwrap();
        gate.wait_for(1);
        let (counts, own) = (Log::new(), pool.clone());
        let (count, guard) = (counts.hook(), on_drop(move || in_a_shell(ShellsDestructor)));
        pool.execute(Wrapper(doomed, Some(guard))).unwrap();
        pool.execute(Job::from(move || count(totals(&own)))).unwrap();
        assert!(shell.cancel());
        gate.open();
        pool.wait_idle().unwrap();
        let [completed, panicked, cancelled, _] = counts.entries()[0];
        let expected = [completed + 1, panicked, cancelled, 0];
        assert_eq!(totals(&pool), expected, "G12: a task counts as another has ended");
        assert!(earlier != StartHook || panicked == 0, "G12: a task counts as a hook has ended");
    });
}
