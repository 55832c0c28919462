//! Takes a pool through a trace's steps, and describes each outcome as the recorder would.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use selvedge::{Growth, Pool, Reason, Rejected, State, Stats, Task};

use crate::trace::{Action, Settings, Trace};

const PATIENCE: Duration = Duration::from_secs(30);

/// Fails at the first step whose outcome is not the recorded one.
pub fn replay(trace: &Trace, growth: Growth) -> Result<()> {
    let mut driver = Driver::new(trace.settings, growth)?;
    for step in &trace.steps {
        let place = || format!("line {}, {:?} with {:?}", step.line, step.action, trace.settings);
        let ours = driver.take(step.action).with_context(place)?;
        ensure!(ours == step.outcome, "{} differs\n JDK: {}\nours: {ours}", place(), step.outcome);
    }
    Ok(())
}

/// Holds its worker until its gate is dropped. In the caller, it returns at once.
struct Held {
    id: u32,
    caller: ThreadId,
    gate: mpsc::Receiver<()>,
    board: Board,
}

/// What the tasks report about themselves.
type Board = Arc<Mutex<BTreeMap<u32, Progress>>>;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Running,
    Finished { interrupted: bool },
    RanInCaller,
}

impl Task for Held {
    fn run(self) {
        let report = |progress| self.board.lock().unwrap().insert(self.id, progress);
        if thread::current().id() == self.caller {
            report(Progress::RanInCaller);
        } else {
            report(Progress::Running);
            self.gate.recv().unwrap_err();
            report(Progress::Finished { interrupted: selvedge::stop_requested() });
        }
    }
}

struct Driver {
    /// Before the pool, so that after a failure the tasks are let go before it waits for them.
    gates: BTreeMap<u32, mpsc::Sender<()>>,
    pool: Pool<Held>,
    settings: Settings,
    board: Board,
}

impl Driver {
    fn new(settings: Settings, growth: Growth) -> Result<Self> {
        let pool = settings.builder(growth).build_for()?;
        Ok(Self { gates: BTreeMap::new(), pool, settings, board: Arc::default() })
    }

    fn take(&mut self, action: Action) -> Result<String> {
        let answer = self.act(action)?;
        let (Stats { workers, queued, .. }, running) =
            poll(|| self.settled()).with_context(|| format!("{:?} did not settle", self.pool))?;
        let state = match self.pool.state() {
            State::Running => "open",
            State::Terminated => "ended",
            _ => "closed",
        };
        Ok(format!("{answer} | {workers} | {queued} | {running:?} | {state}"))
    }

    fn act(&mut self, action: Action) -> Result<String> {
        match action {
            Action::Build => Ok("ok".into()),
            Action::Offer(id) => self.offer(id, |pool, task| pool.try_execute(task).map(|()| None)),
            Action::Displace(id) => self.offer(id, Pool::force_execute),
            Action::OfferOrRun(id) => {
                self.offer(id, |pool, task| pool.execute_or_run(task).map(|()| None))
            }
            Action::Finish(id) => self.finish(id),
            Action::Shutdown => {
                self.pool.shutdown();
                Ok("ok".into())
            }
            Action::ShutdownNow => {
                let ids: Vec<u32> = self.pool.shutdown_now().iter().map(|task| task.id).collect();
                Ok(format!("returned {ids:?}"))
            }
        }
    }

    fn offer(
        &mut self,
        id: u32,
        submit: impl Fn(&Pool<Held>, Held) -> Result<Option<Held>, Rejected<Held>>,
    ) -> Result<String> {
        let (opener, gate) = mpsc::channel();
        self.gates.insert(id, opener);
        let task = Held { id, caller: thread::current().id(), gate, board: self.board.clone() };
        Ok(match submit(&self.pool, task).map_err(|rejected| rejected.reason()) {
            Ok(None) if self.progress(id) == Some(Progress::RanInCaller) => "ran-in-caller".into(),
            Ok(None) => "accepted".into(),
            Ok(Some(oldest)) => format!("displaced [{}]", oldest.id),
            Err(Reason::Full) => "full".into(),
            Err(Reason::ShutDown) => "shut-down".into(),
            Err(reason) => bail!(reason),
        })
    }

    fn finish(&mut self, id: u32) -> Result<String> {
        ensure!(self.progress(id) == Some(Progress::Running), "the task is not running");
        self.gates.remove(&id);
        let interrupted = poll(|| match self.progress(id)? {
            Progress::Finished { interrupted } => Some(interrupted),
            _ => None,
        });
        Ok(if interrupted.context("the task did not end")? { "interrupted" } else { "ok" }.into())
    }

    fn progress(&self, id: u32) -> Option<Progress> {
        self.board.lock().unwrap().get(&id).copied()
    }

    /// The counts and the running tasks, if nothing more will happen until the next step. Waiting
    /// for the recorded outcome instead would accept a pool that only passes through it.
    fn settled(&self) -> Option<(Stats, Vec<u32>)> {
        let (stats, state) = (self.pool.stats(), self.pool.state());
        let tasks = self.board.lock().unwrap();
        let running: Vec<u32> =
            tasks.keys().copied().filter(|id| tasks[id] == Progress::Running).collect();
        let counted = stats.active == running.len()
            && stats.completed == (tasks.len() - running.len()) as u64;
        let surplus = self.settings.retire && stats.workers > self.settings.core;
        let leaving = stats.workers > stats.active && (surplus || state != State::Running);
        let ending = stats.workers == 0 && matches!(state, State::Shutdown | State::Stop);
        (counted && !leaving && !ending).then_some((stats, running))
    }
}

/// The first value that `look` gives, or `None` if patience runs out.
fn poll<T>(look: impl Fn() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    while start.elapsed() < PATIENCE {
        if let Some(value) = look() {
            return Some(value);
        }
        thread::park_timeout(Duration::from_micros(50));
    }
    look()
}
