//! A starting thread that sleeps for room is woken in either round (G2). It cannot wait its turn:
//! the submitters before it are waiting for its start.

use std::sync::{Arc, mpsc};
use std::thread;

use selvedge::{Builder, Reason};

use crate::cases::{check_each, product};
use crate::fixtures::*;

/// The code that submits while the pool's first thread is starting.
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
    Resize,
    Shutdown,
    ShutdownNow,
}

fn calling(builder: Builder, sleeper: Sleeper, call: impl Fn() + Send + Sync + 'static) -> Builder {
    let call = Arc::new(move |index| _ = (index == 0).then(&call));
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

fn check(((sleeper, round), event): ((Sleeper, Round), Event)) {
    let (later, full, answers) = (<Later>::default(), Gate::new(), Log::new());
    let (own, pass, log) = (later.clone(), full.pass(), answers.clone());
    let (sender, queued) = mpsc::channel();
    let pool = later.start(calling(elastic(0, 1).queue_capacity(1), sleeper, move || {
        sender.send(own.pool().submit(|| ()).unwrap()).unwrap();
        pass();
        log.push(refusal(own.pool().execute_timeout(|| (), HOUR)));
    }));
    let first = blocked(&pool, |pool| pool.execute(|| ()).unwrap());
    full.wait_for(1);
    let rival = |_| blocked(&pool, |pool| refusal(pool.execute(|| ())));
    let rivals = Vec::from_iter((0..round as usize).map(rival));
    full.open();
    thread::sleep(2 * MOMENT);
    assert_eq!(answers.entries(), [], "G5: a timed submit does not wait for room");
    match event {
        Event::Cancel => assert!(queued.recv().unwrap().cancel()),
        Event::Resize => pool.resize(0, 2).unwrap(),
        Event::Shutdown => pool.shutdown(),
        Event::ShutdownNow => _ = pool.shutdown_now(),
    }
    let expected =
        matches!(event, Event::Shutdown | Event::ShutdownNow).then_some(Reason::ShutDown);
    assert_eq!(answers.wait_for(1), [expected]);
    first.join().unwrap();
    rivals.into_iter().for_each(|rival| assert_eq!(rival.join().unwrap(), expected));
}

/// G2, G7: whatever makes room or ends the wait.
#[test]
fn a_starting_thread_is_woken() {
    let sleepers = [Sleeper::Spawner, Sleeper::Wrapper, Sleeper::StartHook];
    let events = [Event::Cancel, Event::Resize, Event::Shutdown, Event::ShutdownNow];
    let rounds = [Round::Current, Round::Next, Round::NextBehindAnother];
    check_each(product(product(sleepers, rounds), events), check);
}
