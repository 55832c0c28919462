//! Submitters that poll for room with their tasks in the inbox's line. Most are held up in their
//! polls, as one is that has yielded its core.

use std::sync::{Arc, Mutex};

use harness::Role;

use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    let ahead = [Ahead::Nothing, Ahead::InTheInbox, Ahead::InTheQueue];
    let forms = [Form::Try, Form::Execute, Form::Timed(Forever), Form::Force];
    let quitters: [&[usize]; 7] = [&[], &[0], &[1], &[2], &[0, 2], &[1, 2], &[1, 0]];
    let all = [
        Scenario::each("oldest-first", "G10 G5", SMALL, oldest_first),
        Scenario::each("rival", "G16 G2", product(&ahead, &forms), rival::<1, 1>),
        // A rival that blocks may have its turn before the second in line.
        Scenario::each("rival-of-two", "G16 G2", product(&ahead, &[Form::Try]), rival::<2, 1>)
            .waits(0),
        Scenario::each("rival-after-a-loan", "G16 G2", [(Ahead::InBoth, Form::Try)], rival::<1, 1>)
            .waits(0),
        Scenario::each("rival-below-max", "G16 G2", [(Ahead::InBoth, Form::Try)], rival::<1, 2>)
            .waits(0),
        Scenario::each("keeps-places", "G16 G1 G10", quitters, keeps_places)
            .waits(0)
            .samples(70, 0),
        Scenario::each("returns-late", "G1", [1, 2, 256], returns_late).large().samples(6, 0),
        Scenario::new("leaves", "G1 G9", leaves),
        Scenario::each("shutdown", "G7 G1", Shutdown::BOTH, shutdown),
        Scenario::new("state-seen", "G7", state_seen),
        Scenario::new("failed-start", "G16", failed_start).failing_spawns(2),
        Scenario::new("cancel", "G14", cancel),
        Scenario::new("shrinks", "G1", shrinks).samples(70, 0),
    ];
    all.map(|scenario| scenario.polling().checkers_only()).into()
}

/// A way to put submitters in line. It holds the gates at which the next one arrives and waits.
struct Line(Arc<Mutex<Option<[Gate; 2]>>>);

impl Line {
    fn new() -> Self {
        let next = Arc::new(Mutex::new(None::<[Gate; 2]>));
        let line = Self(next.clone());
        harness::during_polls(move || {
            let is_caller = harness::role() != Role::Worker;
            let gates = next.lock().unwrap().take_if(|_| is_caller);
            if let Some([arrival, resume]) = gates {
                arrival.open();
                resume.wait();
            }
        });
        line
    }

    /// Starts a submitter, and returns once it is in line. It stays there until `resume` opens.
    fn join(
        &self,
        rig: &Rig,
        form: Form,
        resume: Gate,
    ) -> impl FnOnce() -> Result<Accepted, Reason> + use<> {
        self.hold(resume, || rig.spawn(move |rig| rig.submit(form, || ())))
    }

    /// The same, for any submitter that `start` starts.
    fn hold<S>(&self, resume: Gate, start: impl FnOnce() -> S) -> S {
        set_up(|| {
            let arrival = Gate::new();
            *self.0.lock().unwrap() = Some([arrival, resume]);
            let submitter = start();
            arrival.wait();
            submitter
        })
    }
}

/// Starts a submitter for each form in turn. Returns them once all are in line, with the gate that
/// lets them go on.
fn in_line<const N: usize>(
    rig: &Rig,
    forms: [Form; N],
) -> ([impl FnOnce() -> Result<Accepted, Reason> + use<N>; N], Gate) {
    let (line, resume) = (Line::new(), Gate::new());
    (set_up(|| forms.map(|form| line.join(rig, form, resume))), resume)
}

/// The worker alone serves the line.
fn oldest_first(Capacity(capacity): Capacity) {
    let (rig, gate) = Rig::busy(fixed(1, capacity), 1, capacity);
    let (submitters, resume) = in_line(&rig, [Form::Execute; 2]);
    gate.open();
    let tasks = Vec::from_iter(0..capacity + 3);
    let count = tasks.len();
    until(move |world| world.ledger.count(Fate::Ran) == count);
    assert_order(&tasks);
    set_up(|| {
        resume.open();
        submitters.into_iter().for_each(|submitter| _ = submitter().unwrap());
    });
    rig.settle();
}

/// What fills the pool, apart from its worker's task.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Ahead {
    Nothing,
    InTheInbox,
    /// The worker takes this one without lending the room that it leaves.
    InTheQueue,
    /// The same, while the room that was lent earlier is in use.
    InBoth,
}

/// A later submitter finds room that the worker has made, or has lent, while `N` are in line.
fn rival<const N: usize, const MAX: usize>((ahead, form): (Ahead, Form)) {
    let in_the_queue = usize::from(matches!(ahead, Ahead::InTheQueue | Ahead::InBoth));
    let in_the_inbox = usize::from(matches!(ahead, Ahead::InTheInbox | Ahead::InBoth));
    let capacity = in_the_queue + in_the_inbox;
    let settings = pool(1, MAX, capacity).growth(Growth::QueueFirst);
    let (rig, gate) = Rig::busy(settings, 1, in_the_queue);
    set_up(|| {
        // This collects the inbox.
        rig.pool.stats();
        (0..in_the_inbox).for_each(|_| rig.execute(|| ()));
    });
    let (submitters, resume) = in_line(&rig, [Form::Execute; N]);
    gate.open();
    _ = rig.submit(form, || ());
    // Otherwise a submitter could leave the line before its room comes.
    until(World::settled);
    let waited = set_up(|| {
        resume.open();
        submitters.map(|submitter| submitter().unwrap().task)
    });
    let has_grown = set_up(|| rig.pool.stats().peak_workers > 1);
    rig.settle();
    update(|world| {
        // To displace a task takes no room, and nor does starting a worker.
        let has_displaced = world.ledger.count(Fate::HandedBack) > 0;
        assert!(
            has_displaced || has_grown || world.ledger.order[capacity + 1..].starts_with(&waited),
            "G16: a later submit takes the room of one that is in line"
        );
    });
}

/// Three are in line, and these give up in turn. Cancels then make room for the others.
fn keeps_places(quitters: &[usize]) {
    let (rig, gate) = Rig::busy(fixed(1, 3), 1, 0);
    let queued = set_up(|| [(); 3].map(|()| rig.submit(Form::Submit, || ()).unwrap()));
    let line = Line::new();
    let mut submitters = [Gate::new(), Gate::new(), Gate::new()].map(|resume| {
        let submitter = line.join(&rig, Form::Timed(AlwaysTimesOut), resume);
        Some(move || (resume.open(), submitter()).1)
    });
    for &nth in quitters {
        let refusal = submitters[nth].take().unwrap()().err();
        assert_eq!(
            refusal,
            Some(Reason::TimedOut),
            "G1: a task that is in line counts as accepted"
        );
    }
    for queued in &queued[quitters.len()..] {
        assert!(queued.cancel());
        let refusal = rig.submit(Form::Try, || ()).err();
        assert_eq!(refusal, Some(Reason::Full), "G16: a later submit passes the line");
    }
    set_up(|| submitters.into_iter().flatten().for_each(|submitter| _ = submitter().unwrap()));
    rig.let_go(gate);
    assert!(update(|world| world.ledger.order.is_sorted()), "G10: the line is out of order");
}

/// A submitter is served, and does not look until so many others have joined the line. The last of
/// them is still there.
fn returns_late(others: usize) {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let queued = set_up(|| rig.submit(Form::Submit, || ()).unwrap());
    let (line, form) = (Line::new(), Form::Timed(AlwaysTimesOut));
    let resume = [Gate::new(), Gate::new()];
    let served = line.join(&rig, form, resume[0]);
    assert!(queued.cancel());
    (1..others).for_each(|_| assert!(rig.submit(form, || ()).is_err()));
    let last = line.join(&rig, form, resume[1]);
    resume[0].open();
    assert!(served().is_ok(), "G1: an accepted task is refused");
    resume[1].open();
    assert!(last().is_err(), "G5: a full pool accepts a task");
    rig.let_go(gate);
}

/// One place is lent as two submitters give up. Each has its own task either accepted or back.
fn leaves() {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let queued = set_up(|| rig.submit(Form::Submit, || ()).unwrap());
    let (submitters, resume) = in_line(&rig, [Form::Timed(AlwaysTimesOut); 2]);
    resume.open();
    assert!(queued.cancel());
    let accepted = submitters.into_iter().filter_map(|submitter| submitter().ok()).count();
    assert!(accepted <= 1, "G5: two tasks take one place");
    rig.let_go(gate);
}

/// The task gets in before the shutdown, or else it comes back.
fn shutdown(how: Shutdown) {
    let (rig, gate) = Rig::busy(fixed(1, 0), 1, 0);
    let ([submitter], resume) = in_line(&rig, [Form::Execute]);
    gate.open();
    resume.open();
    rig.shut_down(how);
    _ = submitter();
    rig.settle();
}

/// The worker may have read the word before the state moved, and be about to serve the line.
fn state_seen() {
    let rig = Rig::finishing(fixed(1, 0), 1, 0);
    let closer = rig.spawn(|rig| rig.shut_down(Shutdown::Drain));
    let state = rig.pool.state();
    let accepted = state != State::Running && rig.submit(Form::Execute, || ()).is_ok();
    assert!(!accepted, "G7: a pool that is shut down takes a task");
    closer();
    rig.settle();
}

/// While spawns fail, submitters take room that cannot be lent. So none may rely on the line.
fn failed_start() {
    let (rig, gate) = Rig::busy(pool(1, 2, 1).growth(Growth::QueueFirst), 1, 0);
    let queued = rig.submit(Form::Submit, || ()).unwrap();
    let has_grown = rig.submit(Form::Try, || ()).is_ok();
    if has_grown {
        return rig.let_go(gate);
    }
    assert!(queued.cancel());
    rig.execute(|| ());
    harness::during_polls(|| {
        assert_eq!(
            harness::role(),
            Role::Worker,
            "G16: a submitter is in line after a failed start"
        );
    });
    _ = rig.submit(Form::Timed(AlwaysTimesOut), || ());
    rig.let_go(gate);
}

/// A job that another thread has moved from the line knows that it is in the queue.
fn cancel() {
    let (rig, gate) = Rig::busy(fixed(1, 1), 1, 0);
    let queued = set_up(|| rig.submit(Form::Submit, || ()).unwrap());
    let ([submitter], resume) = in_line(&rig, [Form::Submit]);
    resume.open();
    assert!(queued.cancel());
    assert!(submitter().unwrap().cancel());
    assert!(rig.submit(Form::Try, || ()).is_ok(), "G14: a cancelled task keeps its place");
    rig.let_go(gate);
}

/// A surplus worker leaves with no room to lend, and gives back the memory that a spike took.
fn shrinks() {
    let [stays, last, resume] = [(); 3].map(|()| Gate::new());
    let started = |tasks| until(move |world| world.ledger.order.len() == tasks);
    let pool = set_up(|| {
        let pool = Arc::new(fixed(1, 0).build_for::<Bulky>().unwrap());
        let own = pool.clone();
        let overflow = move || {
            (0..SPIKE).for_each(|_| own.execute(bulky(|| ())).unwrap());
            own.execute(bulky(move || last.wait())).unwrap();
        };
        pool.execute(bulky(overflow)).unwrap();
        started(SPIKE + 2);
        pool.resize(2, 2).unwrap();
        pool.execute(bulky(move || stays.wait())).unwrap();
        started(SPIKE + 3);
        pool.resize(1, 1).unwrap();
        pool
    });
    let own = pool.clone();
    let submitter = Line::new().hold(resume, || spawn(move || own.execute(bulky(|| ())).unwrap()));
    last.open();
    until(|world| world.threads == 1);
    set_up(|| {
        resume.open();
        stays.open();
        submitter();
        drop(pool);
    });
}
