//! The packed control word agrees with its specification, for every value and every operation.

use anyhow::{Result, bail, ensure};
use model::{Explored, Settings};

use super::constants::from_terms;
use super::theorem::holds;
use super::value::Value;
use super::{Expect, ask};
use crate::{concrete, symbolic};
use engine::Query;

/// The same list in either build.
macro_rules! operations {
    ($build:ident, $n:ident, $limit:ident) => {{
        use $build::control_word::Op::{Advance, Release, Reserve, Terminate};
        let reserve = Reserve { n: $n, limit: $limit };
        [reserve, Release($n), Advance { stop: false }, Advance { stop: true }, Terminate]
    }};
}

pub fn prove_control_word(settings: &Settings) -> Result<Explored> {
    use symbolic::control_word::Unpacked;
    use symbolic::kernel::{Count, Ctl, State};

    let new = concrete::kernel::Ctl::default();
    ensure!(
        size_of_val(&new) == 4 && new.is_running() && new.count() == 0,
        "G6: a new word is {new:?}"
    );
    let (inputs, in_range) = Value::<(Ctl, (Count, Count))>::variable("input");
    let (word, (n, limit)) = inputs.get();
    // The later states come with the Shutdown bit, which is a clause of the invariant.
    let is_valid = |word: Ctl| word.is_running() || word.advance(false).is_none();
    let operations = operations!(symbolic, n, limit);
    for (index, op) in operations.into_iter().enumerate() {
        let claim = holds(|| {
            assert_eq!(word.is_running(), word.state() == State::Running);
            if is_valid(word) {
                assert_eq!(op.apply(word).map(Unpacked::of), Unpacked::of(word).after(op));
                assert!(op.apply(word).is_none_or(is_valid));
            }
        });
        let query = Query { variables: inputs.terms.clone(), formula: in_range & !claim };
        if ask(&query, Expect::Unsat, &format!("word-{index}"), &format!("{op:?}"), settings)? {
            bail!(report(&query, index, settings)?);
        }
    }
    Ok(Explored { executions: operations.len() as u64, size: "any value".to_owned() })
}

fn report(query: &Query, index: usize, settings: &Settings) -> Result<String> {
    use concrete::control_word::Unpacked;

    let example = super::counterexample::smallest(query, &query.variables, &settings.solver)?;
    let (word, (n, limit)) = from_terms(&example);
    let (before, op) = (Unpacked::of(word), operations!(concrete, n, limit)[index]);
    let found = std::panic::catch_unwind(|| op.apply(word).map(Unpacked::of));
    Ok(format!(
        "G6: the control word differs from its specification\n\
         Found by the solver. At its smallest:\n  \
         {op:?} on {before:?}\n  gives {found:?}\n  and not {:?}",
        before.after(op)
    ))
}
