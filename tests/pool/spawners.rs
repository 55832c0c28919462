//! A `spawn_with` that breaks the rules, in each way and at each call that spawns (G3).

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::Arc;

use selvedge::{BuildError, Builder, Reason};

use crate::cases::{check_each, product};
use crate::fixtures::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Fails,
    Panics,
    /// It has spawned a thread that calls the body.
    FailsAfterSpawning,
    PanicsAfterSpawning,
    /// It drops the body, and returns some other thread.
    DropsTheBody,
    ThreadDropsTheBody,
    ThreadPanics,
}

impl Fault {
    fn panics(self) -> bool {
        matches!(self, Self::Panics | Self::PanicsAfterSpawning | Self::ThreadPanics)
    }
}

/// The call that meets the fault.
#[derive(Clone, Copy, Debug)]
enum Call {
    Build,
    FirstSubmit,
    SubmitToABusyPool,
    Resize,
}

/// Every spawn of the worker with this index fails, until the flag is cleared.
fn faulty(
    builder: Builder,
    fault: Fault,
    index: usize,
    tries: Log<()>,
) -> (Builder, Arc<AtomicBool>) {
    let is_broken = Arc::new(AtomicBool::new(true));
    let flag = is_broken.clone();
    let builder = builder.spawn_with(move |own, thread, body| {
        if own != index || !flag.load(SeqCst) {
            return thread.spawn(body);
        }
        tries.push(());
        match fault {
            Fault::DropsTheBody => return thread.spawn(|| ()),
            Fault::ThreadDropsTheBody => return thread.spawn(|| drop(body)),
            Fault::ThreadPanics => return thread.spawn(|| _ = (fail("spawner"), body())),
            Fault::FailsAfterSpawning | Fault::PanicsAfterSpawning => drop(thread.spawn(body)),
            Fault::Fails | Fault::Panics => {}
        }
        fault.panics().then(|| fail("spawner"));
        Err(NO_THREADS.into())
    });
    (builder, is_broken)
}

fn check((fault, call): (Fault, Call)) {
    let (tries, started) = (Log::new(), Log::new());
    let (core, index) = match call {
        Call::Build => (2, 1),
        Call::FirstSubmit => (0, 0),
        Call::SubmitToABusyPool | Call::Resize => (1, 1),
    };
    let max = if let Call::Resize = call { 1 } else { 2 };
    let (builder, panics) = reporting(elastic(core, max).queue_capacity(1));
    let (builder, is_broken) =
        faulty(builder.on_worker_start(started.hook()), fault, index, tries.clone());
    let kind = match fault {
        Fault::Fails | Fault::FailsAfterSpawning => NO_THREADS,
        _ => std::io::ErrorKind::Other,
    };
    if let Call::Build = call {
        assert!(matches!(builder.build(), Err(BuildError::SpawnFailed(it)) if it.kind() == kind));
        assert_eq!(started.entries(), [0], "G3: a thread whose spawn failed runs its hook");
    } else {
        let pool = start(builder);
        let gate = hold(&pool, core);
        let submitted = pool.submit(thread_name);
        matches!(call, Call::Resize).then(|| pool.resize(1, 2).unwrap());
        until(|| gauges(&pool) == (core, core, core));
        gate.open();
        let ran_on = submitted.map(|handle| handle.join().unwrap()).map_err(|it| it.reason());
        let expected = if core == 0 { Err(Reason::SpawnFailed(kind)) } else { Ok("selvedge-0") };
        assert_eq!(ran_on, expected.map(str::to_owned));
        pool.wait_idle().unwrap();
        assert_eq!(started.entries(), [0][..core], "G3: a thread whose spawn failed runs its hook");
        is_broken.store(false, SeqCst);
        assert_unharmed(&pool);
        terminate(&pool);
    }
    let tries = tries.entries().len();
    assert!(tries > 0);
    assert_eq!(panics.entries(), vec!["spawner"; tries * usize::from(fault.panics())]);
}

/// G1, G3, G12: no task is lost, no such thread becomes a worker, and the pool can grow afterwards.
#[test]
fn any_call_survives_any_fault() {
    use Fault::*;
    let faults = [
        Fails,
        Panics,
        FailsAfterSpawning,
        PanicsAfterSpawning,
        DropsTheBody,
        ThreadDropsTheBody,
        ThreadPanics,
    ];
    let calls = [Call::Build, Call::FirstSubmit, Call::SubmitToABusyPool, Call::Resize];
    check_each(product(faults, calls), check);
}
