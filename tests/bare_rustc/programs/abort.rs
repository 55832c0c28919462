//! Takes a pool through its life under `panic=abort`, then panics where the argument says.

#[path = "../../support/mod.rs"]
mod support;

use std::io::ErrorKind;
use std::sync::Arc;
use std::time::Duration;

use selvedge::{JoinError, Latch, Pool, Reason, State};

const _: () = assert!(cfg!(panic = "abort"));

fn work() {
    let builder = Pool::builder().core_workers(0).max_workers(1).queue_capacity(2);
    let pool = builder.keep_alive(Duration::ZERO).build().unwrap();
    assert_eq!(pool.map(1..=10, |n| n).map(Result::unwrap).sum::<u32>(), 55);
    support::until(|| pool.stats().workers == 0);

    let gate = Arc::new(Latch::new(1));
    let held = gate.clone();
    pool.execute(move || held.wait()).unwrap();
    let [cancelled, handed_back] = [(); 2].map(|()| pool.submit(|| ()).unwrap());
    assert_eq!(pool.try_execute(|| ()).unwrap_err().reason(), Reason::Full);
    assert!(cancelled.cancel());
    assert_eq!(pool.shutdown_now().len(), 1);
    assert!(matches!(handed_back.join(), Err(JoinError::Cancelled)));
    gate.count_down();
    pool.wait_terminated().unwrap();
    assert_eq!((pool.state(), pool.stats().completed), (State::Terminated, 11));

    let builder = Pool::builder().prestart(false);
    let pool = builder.spawn_with(|_, _, _| Err(ErrorKind::Other.into())).build().unwrap();
    assert_eq!(pool.execute(|| ()).unwrap_err().reason(), Reason::SpawnFailed(ErrorKind::Other));
}

fn main() {
    let _watchdog = support::watchdog();
    work();
    println!("worked");

    let scenario = std::env::args().nth(1).unwrap();
    let builder = Pool::builder().workers(1);
    match scenario.as_str() {
        "execute" => builder.build().unwrap().execute(|| panic!("a panic in execute")).unwrap(),
        "submit" => _ = builder.build().unwrap().submit(|| panic!("a panic in submit")),
        "hook" => _ = builder.on_worker_stop(|_| panic!("a panic in hook")).build(),
        _ => {}
    }
    println!("survived");
}
