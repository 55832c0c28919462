//! A `spawn_with` that breaks the rules, in each way and at each call that spawns (G3).

use std::io::ErrorKind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use selvedge::{BuildError, Builder, Reason};

use crate::cases::{check_each, product};
use crate::fixtures::*;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    Fails(ErrorKind),
    Panics,
    /// It has spawned a thread that calls the body.
    FailsAfterSpawning(ErrorKind),
    PanicsAfterSpawning,
    /// It drops the body, and returns some other thread.
    DropsTheBody,
    ThreadDropsTheBody,
    ThreadPanics,
}

impl Fault {
    fn kind(self) -> ErrorKind {
        match self {
            Self::Fails(kind) | Self::FailsAfterSpawning(kind) => kind,
            _ => ErrorKind::Other,
        }
    }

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

/// A `spawn_with` that has a fault for one index, until it is mended.
#[derive(Default)]
struct Spawner {
    is_mended: AtomicBool,
    faults: AtomicUsize,
    /// The bodies of those spawns that have returned or been dropped.
    bodies_gone: AtomicUsize,
    /// With `panic = "abort"`, that would have ended the process.
    has_unwound: AtomicBool,
}

fn faulty(builder: Builder, fault: Fault, index: usize, spawner: Arc<Spawner>) -> Builder {
    builder.spawn_with(move |own, thread, body| {
        if own != index || spawner.is_mended.load(SeqCst) {
            return thread.spawn(body);
        }
        spawner.faults.fetch_add(1, SeqCst);
        let (spawner, witness) = (spawner.clone(), spawner.clone());
        let guard = on_drop(move || _ = spawner.bodies_gone.fetch_add(1, SeqCst));
        let body = move || _ = (witness.has_unwound.fetch_or(unwinds(body), SeqCst), &guard);
        match fault {
            Fault::DropsTheBody => return thread.spawn(|| ()),
            Fault::ThreadDropsTheBody => return thread.spawn(|| drop(body)),
            Fault::ThreadPanics => return thread.spawn(|| _ = (fail("spawner"), body())),
            Fault::FailsAfterSpawning(_) | Fault::PanicsAfterSpawning => drop(thread.spawn(body)),
            Fault::Fails(_) | Fault::Panics => {}
        }
        fault.panics().then(|| fail("spawner"));
        Err(fault.kind().into())
    })
}

fn check((fault, call): (Fault, Call)) {
    let (spawner, started) = (Arc::new(Spawner::default()), Log::new());
    let (core, index) = match call {
        Call::Build => (2, 1),
        Call::FirstSubmit => (0, 0),
        Call::SubmitToABusyPool | Call::Resize => (1, 1),
    };
    let max = if let Call::Resize = call { 1 } else { 2 };
    let (builder, panics) = reporting(elastic(core, max).queue_capacity(1));
    let builder = faulty(builder.on_worker_start(started.hook()), fault, index, spawner.clone());
    let kind = fault.kind();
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
        spawner.is_mended.store(true, SeqCst);
        assert_unharmed(&pool);
        terminate(&pool);
    }
    let faults = spawner.faults.load(SeqCst);
    assert!(faults > 0);
    until(|| spawner.bodies_gone.load(SeqCst) == faults);
    assert!(!spawner.has_unwound.load(SeqCst), "G12: a body unwinds into its wrapper");
    assert_eq!(panics.entries(), vec!["spawner"; faults * usize::from(fault.panics())]);
}

/// G1, G3, G12: no task is lost, no such thread becomes a worker, and the pool can grow afterwards.
#[test]
fn any_call_survives_any_fault() {
    use Fault::*;
    let faults = [Panics, PanicsAfterSpawning, DropsTheBody, ThreadDropsTheBody, ThreadPanics];
    let errors = SPAWN_ERRORS.into_iter().flat_map(|kind| [Fails(kind), FailsAfterSpawning(kind)]);
    let calls = [Call::Build, Call::FirstSubmit, Call::SubmitToABusyPool, Call::Resize];
    check_each(product(errors.chain(faults), calls), check);
}
