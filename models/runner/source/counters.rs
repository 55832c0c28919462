//! Outside the protocol, the pool may read its counters only in the places listed here.
//!
//! The proof covers what the protocol decides, in every state. What other code decides from the same
//! counters is checked only in the states that some model reaches.

use anyhow::Result;
use proc_macro2::TokenTree;

use super::listed::Listed;
use super::paths::{is, word};

/// Before you add one, see whether a verdict could say it. If not, give a model each case.
const ALLOWED: &[(&str, &str)] = &[
    // Where they are declared and made.
    ("kernel/mod.rs", "ctl protocol"),
    ("kernel/monitor.rs", "protocol protocol protocol ctl ctl ctl lent lent"),
    ("kernel/monitor.rs", "is_saturated spawned_workers"),
    // A step, its wake-ups, and what the checks observe of it.
    ("kernel/monitor.rs", "protocol.collect protocol.step ctl protocol.wakes protocol.lendable"),
    ("kernel/monitor.rs", "protocol.asleep protocol.asleep protocol"),
    // The room that it has lent.
    ("kernel/monitor.rs", "lent lent lent lent"),
    ("kernel/inbox.rs", "lent"),
    // Which tasks a verdict takes or displaces.
    ("kernel/monitor.rs", "protocol.queued protocol.queued"),
    ("kernel/submit.rs", "protocol.dispatched"),
    // Whether to poll.
    (
        "kernel/monitor.rs",
        "protocol.queued protocol.ctl ctl lent is_saturated protocol.start_failed",
    ),
    ("kernel/monitor.rs", "protocol.workers protocol.limits protocol.all_idle_asleep"),
    ("kernel/worker.rs", "lent protocol.queued is_saturated"),
    // A shutdown, and the calls that look for one without a step.
    ("kernel/pool.rs", "ctl ctl ctl ctl ctl"),
    ("kernel/inbox.rs", "ctl"),
    ("kernel/submit.rs", "ctl"),
    // Whether a prestart has failed, a resize is valid, or there has been one.
    ("kernel/pool.rs", "protocol.workers protocol.limits"),
    ("kernel/submit.rs", "protocol.limits protocol.limits"),
    // Wake-ups that the protocol does not ask for.
    ("kernel/pool.rs", "protocol.start_failed"),
    ("kernel/withdraw.rs", "protocol.workers"),
    // Who may reap, and which threads.
    ("kernel/pool.rs", "protocol.ctl ctl"),
    ("kernel/worker.rs", "protocol.ctl ctl"),
    ("kernel/reap.rs", "spawned_workers protocol.ctl ctl protocol.helping"),
    // What the pool reports.
    ("kernel/monitor.rs", "protocol.workers"),
    ("kernel/start.rs", "spawned_workers"),
    ("kernel/pool.rs", "protocol protocol spawned_workers protocol.limits"),
    ("kernel/pool.rs", "protocol.busy protocol.dispatched protocol.backlog"),
];

const RULE: Listed =
    Listed { name: "counters", allowed: ALLOWED, find: read, risk: "decide what is not proved" };

/// A line for each read that is not listed.
pub fn unlisted(file: &str, text: &str) -> Result<Vec<String>> {
    if ["src/kernel/ctl.rs", "src/kernel/protocol.rs"].contains(&file) {
        Ok(Vec::new())
    } else {
        RULE.faults(file, text)
    }
}

/// A name for the counters, or for a figure made from them. A path is no read, and `::` begins one.
fn read(tokens: &[TokenTree]) -> Option<String> {
    let [TokenTree::Ident(ident), rest @ ..] = tokens else { return None };
    let name = word(ident);
    match (&*name, rest) {
        (_, [first, second, ..]) if is(first, ':') && is(second, ':') => None,
        ("protocol", [dot, TokenTree::Ident(part), ..]) if is(dot, '.') => {
            Some(format!("protocol.{}", word(part)))
        }
        ("protocol" | "ctl" | "lent" | "is_saturated" | "spawned_workers", _) => Some(name),
        _ => None,
    }
}

#[test]
fn only_a_listed_counter_may_be_read() {
    let faults = |text| unlisted("src/kernel/withdraw.rs", text).unwrap().len();
    let texts = ["it.protocol.workers", "it.protocol.helping", "it.is_saturated()"];
    assert_eq!(texts.map(faults), [0, 1, 1]);
    assert_eq!(["let Locked { protocol, .. }", "use protocol::Protocol"].map(faults), [1, 0]);
}
