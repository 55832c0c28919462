//! A starting thread that sleeps for room is woken in either round (G2). It cannot wait its turn:
//! the submitters before it are waiting for its start.

use std::sync::{Arc, Mutex, Once, mpsc};
use std::thread;
use std::time::Duration;

use selvedge::{Builder, Handle, Reason};

use crate::cases::{check_each, product};
use crate::fixtures::*;

/// The code that submits while a thread is starting, in a pool with no worker.
#[derive(Clone, Copy, Debug)]
enum Sleeper {
    Spawner,
    Wrapper,
    StartHook,
}

/// In the order of how many submitters block first.
#[derive(Clone, Copy, Debug)]
enum Round {
    Current,
    /// Another submitter has blocked first.
    Next,
    /// Two have, so it is not the first in its round.
    NextBehindAnother,
}

#[derive(Clone, Copy, Debug)]
enum Event {
    Cancel,
    /// A former worker joins the queued task, and so runs it.
    Join,
    Resize,
    Shutdown,
    ShutdownNow,
}

/// Has the second thread's start make the call.
fn calling(builder: Builder, sleeper: Sleeper, call: impl Fn() + Send + Sync + 'static) -> Builder {
    let once = Once::new();
    let call = Arc::new(move |index| _ = (index == 1).then(|| once.call_once(&call)));
    match sleeper {
        Sleeper::Spawner => builder.spawn_with(move |index, thread, body| {
            call(index);
            thread.spawn(body)
        }),
        Sleeper::Wrapper => builder.spawn_with(move |index, thread, body| {
            let call = call.clone();
            thread.spawn(move || _ = (call(index), body()))
        }),
        Sleeper::StartHook => builder.on_worker_start(move |index| call(index)),
    }
}

/// Has the first worker retire at once, and stay in its stop hook to join the handles that it is sent.
fn with_a_joiner(builder: Builder) -> (Builder, mpsc::Sender<Handle<()>>) {
    let (sender, handles) = mpsc::channel::<Handle<()>>();
    let handles = Mutex::new(handles);
    let builder = builder.keep_alive(Duration::ZERO).on_worker_stop(move |index| {
        if index == 0 {
            handles.lock().unwrap().iter().for_each(|handle| handle.join().unwrap());
        }
    });
    (builder, sender)
}

fn check(((sleeper, round), event): ((Sleeper, Round), Event)) {
    let (later, full, answers) = (<Later>::default(), Gate::new(), Log::new());
    let (own, pass, log) = (later.clone(), full.pass(), answers.clone());
    let (sender, queued) = mpsc::channel();
    let (builder, joiner) = with_a_joiner(elastic(0, 1).queue_capacity(1));
    let pool = later.start(calling(builder, sleeper, move || {
        sender.send(own.pool().submit(|| ()).unwrap()).unwrap();
        pass();
        log.push(refusal(own.pool().execute_timeout(|| (), HOUR)));
    }));
    pool.execute(|| ()).unwrap();
    until(|| pool.stats().workers == 0);
    let first = blocked(&pool, |pool| pool.execute(|| ()).unwrap());
    full.wait_for(1);
    let rival = |_| blocked(&pool, |pool| refusal(pool.execute(|| ())));
    let rivals = Vec::from_iter((0..round as usize).map(rival));
    full.open();
    thread::sleep(2 * MOMENT);
    assert_eq!(answers.entries(), [], "G5: a timed submit does not wait for room");
    match event {
        Event::Cancel => assert!(queued.recv().unwrap().cancel()),
        Event::Join => joiner.send(queued.recv().unwrap()).unwrap(),
        Event::Resize => pool.resize(0, 2).unwrap(),
        Event::Shutdown => pool.shutdown(),
        Event::ShutdownNow => _ = pool.shutdown_now(),
    }
    let expected =
        matches!(event, Event::Shutdown | Event::ShutdownNow).then_some(Reason::ShutDown);
    assert_eq!(answers.wait_for(1), [expected]);
    drop(joiner);
    first.join().unwrap();
    rivals.into_iter().for_each(|rival| assert_eq!(rival.join().unwrap(), expected));
}

/// G2, G7: whatever makes room or ends the wait.
#[test]
fn a_starting_thread_is_woken() {
    let sleepers = [Sleeper::Spawner, Sleeper::Wrapper, Sleeper::StartHook];
    let events = [Event::Cancel, Event::Join, Event::Resize, Event::Shutdown, Event::ShutdownNow];
    let rounds = [Round::Current, Round::Next, Round::NextBehindAnother];
    check_each(product(product(sleepers, rounds), events), check);
}
