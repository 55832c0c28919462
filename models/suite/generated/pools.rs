//! The eight kinds of pool behind one type, so that the rest is compiled once.

use std::collections::BinaryHeap;

use harness::meter::{Payer, charge};

use crate::history::{Answer, CallId, Outcome};
use crate::map::{MapCall, Mapped};
use crate::parcel::{Labelled, Parcel, Returned, Wrapper};
use crate::probe::Probe;
use crate::program::{Form, Key, Patience, PoolOp};
use crate::queues::{Bulk, Rank, Stack};
use crate::remains::{Panicked, Value};
use crate::text::{debug, log};
use selvedge::{
    Handle, Job, JoinError, Pool, Queue, RankedPool, Reason, Rejected, ResizeError, Stats,
    WaitError,
};

/// What came of a submit.
pub enum Offered {
    Accepted(Option<Handle<Value>>),
    Displaced(Returned),
    Refused(Reason, Job),
}

pub enum AnyPool {
    Fifo(Pool),
    TypedFifo(Pool<Labelled<()>>),
    BulkyFifo(Pool<Labelled>),
    Stack(Pool<Job, Stack>),
    TypedStack(Pool<Labelled, Stack<Labelled>>),
    Heap(Pool<Labelled<()>, BinaryHeap<Labelled<()>>>),
    Ranked(RankedPool<Rank>),
    BulkyRanked(RankedPool<Rank<Bulk>>),
}

impl AnyPool {
    /// Offers a job that is already made. The other forms allocate a result, and are not metered.
    pub fn execute(&self, call: CallId, form: Form, parcel: Parcel) -> Offered {
        charge(Payer::Call(call), || match self {
            Self::Fifo(pool) if form == Form::Force => force(pool, parcel),
            Self::TypedFifo(pool) if form == Form::Force => force(pool, parcel),
            Self::BulkyFifo(pool) if form == Form::Force => force(pool, parcel),
            Self::Fifo(pool) => execute(pool, form, parcel),
            Self::TypedFifo(pool) => execute(pool, form, parcel),
            Self::BulkyFifo(pool) => execute(pool, form, parcel),
            Self::Stack(pool) => execute(pool, form, parcel),
            Self::TypedStack(pool) => execute(pool, form, parcel),
            Self::Heap(pool) => execute(pool, form, parcel),
            Self::Ranked(pool) => execute(pool, form, parcel),
            Self::BulkyRanked(pool) => execute(pool, form, parcel),
        })
    }

    pub fn submit(&self, patience: Patience, probe: Probe) -> Offered {
        match self {
            Self::Fifo(pool) => submit(pool, patience, probe),
            Self::Stack(pool) => submit(pool, patience, probe),
            Self::Ranked(pool) => submit_ranked(pool, patience, probe),
            Self::BulkyRanked(pool) => submit_ranked(pool, patience, probe),
            _ => unreachable!("a pool of a user's own tasks has no `submit`"),
        }
    }

    /// Puts the tasks that `op` hands back in `returned`.
    pub fn answer(&self, op: PoolOp, returned: &mut Vec<Returned>) -> Answer {
        match self {
            Self::Fifo(pool) => answer(pool, op, returned),
            Self::TypedFifo(pool) => answer(pool, op, returned),
            Self::BulkyFifo(pool) => answer(pool, op, returned),
            Self::Stack(pool) => answer(pool, op, returned),
            Self::TypedStack(pool) => answer(pool, op, returned),
            Self::Heap(pool) => answer(pool, op, returned),
            Self::Ranked(pool) => answer(pool, op, returned),
            Self::BulkyRanked(pool) => answer(pool, op, returned),
        }
    }

    pub fn map(&self, call: &MapCall) -> Mapped {
        match self {
            Self::Fifo(pool) => call.run(pool),
            Self::Stack(pool) => call.run(pool),
            _ => unreachable!("only a pool of plain jobs has `map`"),
        }
    }

    pub fn stats(&self) -> Stats {
        match self.answer(PoolOp::Stats, &mut Vec::new()) {
            Answer::Stats(stats) => stats,
            answer => unreachable!("`stats` gave {answer:?}"),
        }
    }
}

fn force<T: Wrapper>(pool: &Pool<T>, parcel: Parcel) -> Offered {
    match pool.force_execute(T::wrap(parcel)) {
        Ok(Some(oldest)) => Offered::Displaced(oldest.unwrap()),
        Ok(None) => Offered::Accepted(None),
        Err(rejected) => refused(rejected),
    }
}

fn submit_ranked<K>(pool: &RankedPool<K>, patience: Patience, probe: Probe) -> Offered
where
    K: From<Key> + Ord + Send + 'static,
{
    let key = probe.script.key.into();
    let task = || probe.perform();
    submitted(match patience {
        Patience::Block => pool.submit_ranked(key, task),
        Patience::Try => pool.try_submit_ranked(key, task),
        Patience::For(limit) => pool.submit_ranked_timeout(key, task, limit),
    })
}

fn submit<Q: Queue<Job>>(pool: &Pool<Job, Q>, patience: Patience, probe: Probe) -> Offered {
    let task = || probe.perform();
    submitted(match patience {
        Patience::Block => pool.submit(task),
        Patience::Try => pool.try_submit(task),
        Patience::For(limit) => pool.submit_timeout(task, limit),
    })
}

fn submitted<F: FnOnce() -> Value + Send + 'static>(
    result: Result<Handle<Value>, Rejected<F>>,
) -> Offered {
    match result {
        Ok(handle) => Offered::Accepted(Some(handle)),
        Err(rejected) => {
            let (reason, task) = (rejected.reason(), rejected.into_task());
            Offered::Refused(reason, Job::from(|| _ = task()))
        }
    }
}

fn execute<T: Wrapper, Q: Queue<T>>(pool: &Pool<T, Q>, form: Form, parcel: Parcel) -> Offered {
    let task = T::wrap(parcel);
    let result = match form.patience() {
        _ if form == Form::OrRun => pool.execute_or_run(task),
        Patience::Block => pool.execute(task),
        Patience::Try => pool.try_execute(task),
        Patience::For(limit) => pool.execute_timeout(task, limit),
    };
    result.map_or_else(refused, |()| Offered::Accepted(None))
}

fn refused(rejected: Rejected<impl Wrapper>) -> Offered {
    log(&rejected);
    Offered::Refused(rejected.reason(), rejected.into_task().unwrap().job)
}

fn answer<T: Wrapper, Q: Queue<T>>(
    pool: &Pool<T, Q>,
    op: PoolOp,
    returned: &mut Vec<Returned>,
) -> Answer {
    match op {
        PoolOp::Stats => Answer::Stats(pool.stats()),
        PoolOp::State => Answer::State(pool.state()),
        PoolOp::Debug => {
            debug(pool);
            Answer::Done
        }
        PoolOp::WaitIdle(None) => waited(pool.wait_idle()),
        PoolOp::WaitIdle(Some(limit)) => waited(pool.wait_idle_timeout(limit)),
        PoolOp::WaitTerminated(None) => waited(pool.wait_terminated()),
        PoolOp::WaitTerminated(Some(limit)) => waited(pool.wait_terminated_timeout(limit)),
        PoolOp::Resize { core, max } => match pool.resize(core, max).inspect_err(log) {
            Ok(()) => Answer::Done,
            Err(ResizeError::Bounds(_)) => Answer::BadBounds,
            Err(ResizeError::ShutDown) => Answer::Refused(Reason::ShutDown),
            Err(error) => panic!("the specification does not know {error:?}"),
        },
        PoolOp::Shutdown => {
            pool.shutdown();
            Answer::Done
        }
        PoolOp::ShutdownNow(_) => {
            returned.extend(pool.shutdown_now().into_iter().map(T::unwrap));
            Answer::HandedBack(returned.len())
        }
        PoolOp::Drop => unreachable!("a drop needs the pool itself"),
    }
}

pub fn waited(result: Result<(), WaitError>) -> Answer {
    result.inspect_err(log).map_or_else(Answer::GaveUp, |()| Answer::Done)
}

pub fn outcome(result: Result<Value, JoinError>) -> Outcome {
    match result.inspect_err(log) {
        Ok(value) => Outcome::Value(value.0.claim()),
        Err(JoinError::Cancelled) => Outcome::Cancelled,
        Err(JoinError::Refused(reason)) => Outcome::Refused(reason),
        Err(JoinError::Panicked(panic)) => {
            let payload = panic.into_payload().downcast::<Panicked>();
            let payload = payload.expect("G14: a handle has a panic that is not its task's");
            Outcome::Panicked(payload.0.claim())
        }
        Err(error) => panic!("the specification does not know {error:?}"),
    }
}
