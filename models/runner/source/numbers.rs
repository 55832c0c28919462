//! The pool may hold a threshold, or a number that can wrap, only in the places listed here.
//!
//! No check counts to four billion or waits for a month. Code that has no large constant and narrows
//! no value does at those sizes what it does at small ones.

use proc_macro2::TokenTree;

use super::listed::Listed;
use super::paths::word;

/// These, and the atomic and non-zero types of their widths.
const NARROW_TYPES: [&str; 8] = ["u8", "u16", "u32", "i8", "i16", "i32", "f32", "f64"];
/// The kernel's name for `u32`.
const ALIAS: &str = "Bits";

/// Constants that could serve as a second threshold. So could any whose name begins with `MAX`.
const LARGE_CONSTANTS: [&str; 5] = ["BITS", "KEPT_BYTES", "LARGE_BATCH", "POP_TRIES", "STRIDE"];

/// A `Duration` is made from these, so even 1 is a large number.
const UNITS: [&str; 8] = ["nanos", "micros", "millis", "secs", "mins", "hours", "days", "weeks"];

/// How the names of the methods begin that round a `Duration`, or make a plain number of it.
const FROM_A_DURATION: [&str; 5] = ["as_secs", "as_millis", "as_micros", "as_nanos", "subsec_"];

/// Before you add a threshold, see that the default run goes to both sides of it.
const ALLOWED: &[(&str, &str)] = &[
    // Defaults.
    ("api/builder.rs", "1024 from_secs 60"),
    ("jobs/map.rs", "1024 4"),
    // Thresholds: a queue's tries and the bytes that it keeps, the pile of ended threads, and
    // the detached ones that stay marked.
    ("api/store.rs", "8 POP_TRIES POP_TRIES POP_TRIES 256 1024 KEPT_BYTES KEPT_BYTES"),
    ("kernel/reap.rs", "64 MAX_PILE MAX_PILE MAX_PILE MAX_PILE"),
    ("kernel/sync/mark.rs", "1024 MAX_DETACHED MAX_DETACHED"),
    // No bound, no time limit, and the most workers that the control word can count.
    ("kernel/deadline.rs", "MAX"),
    ("kernel/limits.rs", "MAX MAX_WORKERS MAX_WORKERS"),
    ("kernel/ctl.rs", "MAX_WORKERS MAX_WORKERS as-usize"),
    // The first round's number.
    ("kernel/monitor.rs", "MAX"),
    // These affect only speed.
    ("api/context.rs", "128"),
    ("jobs/job.rs", "16 6"),
    ("kernel/inbox.rs", "64 STRIDE STRIDE STRIDE 8 256"),
    ("kernel/monitor.rs", "128"),
    ("kernel/worker.rs", "128 LARGE_BATCH LARGE_BATCH LARGE_BATCH"),
    ("sync/parking_lot.rs", "72_u32 100 1_500 80 4 30 12 3 8 7 8 0_u32 u32 u32 u32"),
    ("sync/parking_lot.rs", "from_nanos from_micros"),
    // A pool is cast to a trait object.
    ("api/builder.rs", "as-_"),
    // There are four kinds of event, and each is an index.
    ("kernel/call.rs", "4 4"),
    ("kernel/protocol.rs", "4 as-usize as-usize as-usize as-usize as-usize"),
    // The control word, which the proof shows cannot overflow.
    ("kernel/count.rs", "u32 u32 Bits Bits Bits as-usize"),
    ("kernel/ctl.rs", "31 30 29 u32 u32 u32 u32 Bits Bits AtomicU32 AtomicU32 AtomicU32"),
    // A job's location, a hint, and the facade's name for their type.
    ("jobs/promise.rs", "u32 u32 u32 u32 u32 AtomicU32 AtomicU32 AtomicU32"),
    ("kernel/sync/mod.rs", "AtomicU32 AtomicU32 AtomicU32 AtomicU32"),
    ("kernel/sync/os.rs", "AtomicU32"),
];

pub const RULE: Listed = Listed {
    name: "numbers",
    allowed: ALLOWED,
    find: number,
    risk: "change what the pool does at a size that no check reaches",
};

fn number(tokens: &[TokenTree]) -> Option<String> {
    match tokens.first()? {
        // A `usize` may have 32 bits.
        TokenTree::Ident(ident) if ident == "as" => {
            let target = tokens.get(1)?.to_string();
            ["usize", "isize", "_"].contains(&&*target).then(|| format!("as-{target}"))
        }
        TokenTree::Literal(literal) => Some(literal.to_string()).filter(|text| is_large(text)),
        TokenTree::Ident(ident) => {
            Some(word(ident)).filter(|word| narrows(word) || names_a_large_number(word))
        }
        _ => None,
    }
}

/// A field of a field, as in `pair.0.1`, is one literal.
fn is_large(literal: &str) -> bool {
    literal.starts_with(|first: char| first.is_ascii_digit())
        && !literal
            .trim_end_matches("_usize")
            .split('.')
            .all(|part| ["0", "1", "2"].contains(&part))
}

fn names_a_large_number(word: &str) -> bool {
    let is_a_duration = UNITS.iter().any(|unit| word.starts_with(&format!("from_{unit}")));
    is_a_duration || word.starts_with("MAX") || LARGE_CONSTANTS.contains(&word)
}

fn narrows(word: &str) -> bool {
    let width = word.trim_start_matches("Atomic").trim_start_matches("NonZero").to_lowercase();
    NARROW_TYPES.contains(&&*width)
        || ["Wrapping", "Saturating", ALIAS].contains(&word)
        || FROM_A_DURATION.iter().any(|method| word.starts_with(method))
}

#[cfg(test)]
mod tests {
    use super::RULE;

    #[test]
    fn thresholds_and_narrowings_are_found() {
        for text in [
            "fn f(n: usize) -> bool { n > 100_000 }",
            "fn f(n: usize) -> bool { n >> 0x14 == 0 }",
            "fn f(n: usize) -> usize { (0..4096).len().min(n) }",
            "fn f(n: usize) -> bool { n >= ctl::MAX_WORKERS }",
            "fn f(n: usize) -> bool { n > usize::BITS as usize }",
            "fn f(ticket: u64) -> usize { ticket as usize }",
            "fn f(limit: Duration) -> bool { limit > Duration::from_hours(1) }",
            "struct Sleepers { last: u32 }",
            "struct Sleepers { last: Bits }",
            "struct Sleepers { last: AtomicU32, first: NonZeroU16 }",
            "fn f() { let mut tickets = 0u16; }",
            "fn f(limit: Duration) -> u64 { limit.as_nanos() as u64 }",
        ] {
            assert!(!RULE.faults("src/kernel/threads.rs", text).unwrap().is_empty(), "{text}");
        }
    }

    #[test]
    fn small_numbers_and_wide_types_are_allowed() {
        let text =
            "/// G15\nfn f(bits: u64, n: usize) -> bool { pair.0.1 / 2 > n || name == \"64\" }";
        assert_eq!(RULE.faults("src/kernel/threads.rs", text).unwrap(), [""; 0]);
    }
}
