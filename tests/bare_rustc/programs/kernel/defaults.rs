//! The kernel's own queue and hooks, which the other layers replace.

use std::collections::VecDeque;

use kernel::{Hooks, Storage};

use super::Plain;

/// G8: so retiring workers join each other.
#[test]
fn there_is_no_wrapper() {
    assert!(!Plain.wraps_body());
}

/// G5: the tasks that have a free worker on its way are passed over.
#[test]
fn the_queue_displaces_from_any_place() {
    let mut queue = VecDeque::from([0, 1, 2, 3]);
    assert_eq!(Storage::remove(&mut queue, 1), Some(1));
    assert_eq!(queue, [0, 2, 3]);
}

/// G15: the reserved buffers are both used and kept.
#[test]
fn the_queue_has_an_inbox_and_never_shrinks() {
    let mut queue = VecDeque::from([0, 1]);
    assert_eq!(Storage::shrink(&mut queue), None);
    assert_eq!(Storage::as_fifo(&mut queue), Some(&mut VecDeque::from([0, 1])));
    for slots in [1, 64, 100_000] {
        let mut queue = VecDeque::from_iter(0..slots);
        let reserved = queue.capacity();
        while Storage::pop(&mut queue).is_some() {
            let kept = (Storage::shrink(&mut queue), queue.capacity());
            assert_eq!(kept, (None, reserved), "G15: the queue gives up its buffer");
        }
    }
}
