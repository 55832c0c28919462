//! How the calls on a builder are drawn.

use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::{Mix, limit};
use crate::spelling::{HUGE, MOST_WORKERS, Setter, Spelling};
use selvedge::Growth;

impl Mix {
    pub(super) fn spelling(&self) -> impl Strategy<Value = Spelling> + use<> {
        let workers = prop_oneof![4 => 0..=self.size.workers + 1, 1 => Just(MOST_WORKERS + 1)];
        let setter = prop_oneof![
            workers.clone().prop_map(Setter::Workers),
            workers.clone().prop_map(Setter::Core),
            workers.prop_map(Setter::Max),
            select(&[None, Some(0), Some(HUGE)][..]).prop_map(Setter::Capacity),
            select(&[Growth::WorkersFirst, Growth::QueueFirst][..]).prop_map(Setter::Growth),
            limit().prop_map(Setter::KeepAlive),
            any::<bool>().prop_map(Setter::Prestart),
            Just(Setter::Name("a\0b")),
        ];
        let places = prop::array::uniform10((0..8_u8, prop::bool::weighted(0.7)));
        (vec(setter.clone(), 0..=2), places, option::weighted(0.3, setter))
            .prop_map(|(overridden, places, mistake)| Spelling { overridden, places, mistake })
    }
}
