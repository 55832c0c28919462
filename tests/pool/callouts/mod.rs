//! Every place where the pool calls users' code, with everything that the code can do there.
//!
//! `sites` lists the places where no lock is held, and `scene` is the code that runs in them.
//! `shapes` has values of several sizes whose destructor is that code, and `failures` has the errors
//! and payloads whose destructor it is. `locked` and `getter` have the rest, where the code can only
//! panic.

mod failures;
mod faulty;
mod getter;
mod locked;
mod scene;
mod shapes;
mod sites;
mod writer;

use std::sync::Arc;

use crate::cases::{check_each, product};
use crate::contexts::Frame;
use crate::fixtures::*;
use scene::{Act, Call, OnPanic, Scene};
use sites::{Catcher, SITES, Site, Thread};

/// The thread that makes a site's calls.
#[derive(Clone, Copy, Debug)]
enum Driver {
    Outside,
    /// The worker of another pool, which must hear of nothing.
    OtherPool,
    /// One that is in a destructor, on account of a panic.
    Unwinding,
}

/// G13: no lock is held, and the pool knows whether the thread is its own.
#[test]
fn the_code_can_call_the_pool() {
    check_sites(|_| true, Call::ALL.map(Act::Calls));
}

/// G12: the panic reaches its own pool once, or its caller, and harms nothing.
#[test]
fn the_code_can_panic() {
    check_sites(|site| site.catcher != Catcher::Abort, [Act::Panics]);
}

/// G12: the payload's destructor panics too, once or without end, inside `on_panic` or with none.
#[test]
fn the_payload_can_panic() {
    let acts = [Act::PanicsTwice, Act::PanicsWithoutEnd];
    check_sites(|site| site.catcher == Catcher::Pool, acts);
}

/// G12, G13: `on_panic` holds no lock either, wherever the panic came from.
#[test]
fn on_panic_can_call_the_pool() {
    check_sites(|site| site.catcher == Catcher::Pool, Call::ALL.map(Act::PanicsThenCalls));
}

fn check_sites(chosen: fn(&Site) -> bool, acts: impl IntoIterator<Item = Act>) {
    let mut acts = product(acts, [OnPanic::Set, OnPanic::Unset]);
    acts.retain(|act| !matches!(act, (Act::PanicsThenCalls(_), OnPanic::Unset)));
    let cases = product(SITES.iter().copied().filter(chosen), acts);
    let drivers = [Driver::Outside, Driver::OtherPool, Driver::Unwinding];
    check_each(product(cases, drivers), |((site, act), driver)| {
        let (builder, strays) = reporting(fixed(1, 1));
        let other = start(builder);
        match driver {
            Driver::Outside => play(site, act),
            Driver::OtherPool => on_worker(&other, move |_| play(site, act)),
            Driver::Unwinding => Frame::Unwinding.run(move || play(site, act)),
        }
        terminate(&other);
        assert_eq!(strays.entries(), [""; 0], "G12: a panic is reported to another pool");
        assert_eq!(other.stats().panicked, 0, "G12: a panic is counted by another pool");
    });
}

fn play(site: Site, (act, on_panic): (Act, OnPanic)) {
    let scene = Arc::new(Scene::new(act, on_panic, site.thread));
    let panics = act.panics();
    let unwound = unwinds(|| (site.reach)(&scene));
    assert_eq!(unwound, panics && site.catcher == Catcher::Caller, "G12: whether the call unwinds");
    let seen = scene.finish();
    let heard = panics && site.catcher == Catcher::Pool && on_panic == OnPanic::Set;
    assert_eq!(seen.reports, usize::from(heard), "G12: how often the panic is reported");
    assert_eq!(seen.panicked, site.panicked[usize::from(panics)], "G12: the panicked tasks");
    if let Act::Calls(_) | Act::PanicsThenCalls(_) = act {
        let is_outside = site.thread == Thread::Caller || site.thread == Thread::Wrapper && panics;
        assert_eq!(seen.own_thread, [!is_outside], "G13: whose thread it is");
    }
    // The pool has been dropped, so it must let go of every hook, task and waker.
    until(|| Arc::strong_count(&scene) == 1);
}
