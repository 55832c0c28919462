//! One execution of a program: its rounds, and then an ending that every correct pool survives.

use std::panic::resume_unwind;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use harness::{Check, Explored, Failure, LONG, trace};
use selvedge::State;

use crate::handles::drop_handle;
use crate::history::{Answer, History, NEVER, Rest, What};
use crate::perform::Performer;
use crate::pools::AnyPool;
use crate::program::{Disposal, LatchOp, Op, Pause, PoolOp, Program};
use crate::reached::Reached;
use crate::spec::{self, Breach};
use crate::world::World;
use crate::{building, life, words};

/// More timeouts, one after another, than any program can have.
const TIMEOUTS: usize = 1_000;

/// Runs one program under a checker. A breach shows only when the whole history is judged, so its
/// execution is then run again, up to the breach.
pub fn check(check: Check, program: Program, reached: &Arc<Reached>) -> Result<Explored, Failure> {
    let check = check.locals(program.locals);
    let program = Arc::new(program);
    let found = Arc::new(OnceLock::<(u64, Breach, String)>::new());
    let search = || {
        let (program, reached, found) = (program.clone(), reached.clone(), found.clone());
        let executions = AtomicU64::new(0);
        check.run(move || {
            let execution = executions.fetch_add(1, Relaxed);
            let known = found.get().filter(|found| found.0 == execution);
            let history = run(&World::new(program.clone(), known.map(|found| found.1.clone())));
            match spec::judge(&program, &history) {
                Ok(()) => reached.add(&history),
                Err(breach) => {
                    _ = found.set((execution, breach.clone(), words::story(&history, breach.by)));
                    panic!("{}", breach.message);
                }
            }
        })
    };
    search().map_err(|failure| {
        let Some((.., story)) = found.get() else { return failure };
        let failure = search().expect_err("the same seed gives the same execution");
        Failure { trace: format!("{story}\n\n{}", failure.trace), ..failure }
    })
}

fn run(world: &Arc<World>) -> History {
    let program = &world.program;
    life::stand_in_for_the_os(world);
    (0..program.pools.len()).for_each(|pool| building::build(world, pool));
    rest(world, Pause::None);
    for round in &program.rounds {
        for ops in &round.callers {
            let (world, ops, unwinds) = (world.clone(), ops.clone(), round.unwinds);
            let calls = move || Performer::caller(&world).perform(&ops);
            harness::spawn(move || if unwinds { unwind_through(calls) } else { calls() });
        }
        rest(world, Pause::None);
        if round.then != Pause::None {
            rest(world, round.then);
        }
    }
    wind_down(world);
    std::mem::take(&mut *world.history())
}

/// Panics, and calls `f` from a destructor on the way out.
fn unwind_through(f: impl Fn()) {
    struct OnDrop<F: Fn()>(F);

    impl<F: Fn()> Drop for OnDrop<F> {
        fn drop(&mut self) {
            self.0();
        }
    }

    let _guard = OnDrop(f);
    resume_unwind(Box::new(()));
}

/// Lets the pause pass, and waits until every other thread is blocked or has ended.
fn rest(world: &World, pause: Pause) {
    match pause {
        Pause::None => {}
        Pause::Brief => _ = harness::pass_time(LONG * 3 / 5),
        // A timeout may lead to another timed wait.
        Pause::Long => {
            let over = (0..TIMEOUTS).any(|_| harness::pass_time(LONG) == 0);
            assert!(over, "G15: a pool with nothing to do keeps waking");
        }
    }
    harness::until_quiet();
    trace::note("sees every other thread at rest");
    let pools = 0..world.program.pools.len();
    let stats = pools.map(|pool| world.pool(pool).map(|pool| pool.stats())).collect();
    harness::until_quiet();
    let mut history = world.history();
    let at = history.tick();
    history.rests.push(Rest { at, after: pause, stats });
}

/// Takes away, one by one, the reasons that a thread can have to be blocked.
fn wind_down(world: &Arc<World>) {
    let main = Performer::caller(world);
    let on_every_pool = |op| {
        (0..world.program.pools.len()).for_each(|pool| main.perform(&[Op::Pool(pool, op)]));
        rest(world, Pause::None);
    };
    let is_blocked = || world.history().calls.iter().any(|call| call.span.end == NEVER);
    world.history().is_winding_down = true;
    for (latch, &count) in world.program.latches.iter().enumerate() {
        main.perform(&vec![Op::Latch(latch, LatchOp::CountDown); count]);
    }
    rest(world, Pause::None);
    if !world.kept.lock().is_empty() {
        // On a thread of its own, since the user's code that this runs may have to wait.
        let theirs = world.clone();
        harness::spawn(move || Performer::caller(&theirs).dispose_of_kept(Disposal::Drop));
    }
    rest(world, Pause::Long);
    on_every_pool(PoolOp::Shutdown);
    if is_blocked() {
        on_every_pool(PoolOp::ShutdownNow(Disposal::Drop));
        rest(world, Pause::Long);
    }
    on_every_pool(PoolOp::State);
    // Otherwise a drop would never return, and the history would not be judged.
    if !is_blocked() && (0..world.program.pools.len()).all(|pool| is_over(world, pool)) {
        on_every_pool(PoolOp::Drop);
        let handles = std::mem::take(&mut *world.handles.lock());
        for handle in handles.into_iter().filter_map(|(_, handle)| Arc::into_inner(handle)) {
            drop_handle(world, handle);
        }
        assert!(
            harness::unjoined() == 0 || dropped_from_inside(world),
            "G8: a thread was never joined"
        );
    }
}

fn is_over(world: &World, pool: usize) -> bool {
    let state = |pool: Arc<AnyPool>| pool.answer(PoolOp::State, &mut Vec::new());
    world.pool(pool).is_none_or(|pool| state(pool) == Answer::State(State::Terminated))
}

/// A pool that is dropped on one of its own threads cannot join them.
fn dropped_from_inside(world: &World) -> bool {
    let history = world.history();
    history
        .calls
        .iter()
        .any(|call| call.homes.iter().any(|&pool| call.what == What::Pool(pool, PoolOp::Drop)))
}
