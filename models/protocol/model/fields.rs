//! Every field of the model's values, by name: to make variables of them, and to print them.

use std::fmt::Display;

use super::action::Choice;
use super::census::{Census, Flag};
use super::kernel::{Count, Ctl, Event, Growth, Limits, Protocol, Verdict, Wakes, ZERO};
use super::step::{Decision, Effects};

pub enum Field<'a> {
    Count(&'a mut Count),
    Bool(&'a mut bool),
    Word(&'a mut Ctl),
}

pub trait Fields: Copy {
    /// Shows each field to `visitor`, which may change it. The order never varies.
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field));
}

/// The pattern is exhaustive, so a field that is missing here does not compile.
macro_rules! fields {
    ($type:ident: $($field:ident)*) => {
        impl Fields for $type {
            fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
                let Self { $($field),* } = self;
                $($field.visit(&format_args!("{name}.{}", stringify!($field)), visitor);)*
            }
        }
    };
}

fields!(Limits: core max capacity growth inline);
fields!(Wakes: new_round submitter events);
fields!(Protocol: limits ctl workers idle asleep leaving helping queued start_failed
    in_current_round in_next_round woken overtakes watchers);
fields!(Census: limits word closing queue inbox lent helping
    bare awaited carrying running awake asleep untimed leaving
    current next notified overtaken watchers start_failed hook_submitted short_handed stretched);
fields!(Choice: action numbers raced);
fields!(Decision: verdict word);
fields!(Effects: wakes asleep lent);

impl Fields for Count {
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
        visitor(name, Field::Count(self));
    }
}

impl Fields for bool {
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
        visitor(name, Field::Bool(self));
    }
}

impl Fields for Ctl {
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
        visitor(name, Field::Word(self));
    }
}

impl Fields for Flag {
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
        self.0.visit(name, visitor);
    }
}

impl Fields for Growth {
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
        let mut queue_first = match self {
            Self::WorkersFirst => false,
            Self::QueueFirst => true,
        };
        queue_first.visit(&format_args!("{name}.QueueFirst"), visitor);
        *self = if queue_first { Self::QueueFirst } else { Self::WorkersFirst };
    }
}

/// The number that it carries, and a flag for each of [`verdicts`].
impl Fields for Verdict {
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
        let mut number = if let Self::Grow(n) | Self::Take(n) = *self { n } else { ZERO };
        let position = verdicts(number).iter().position(|verdict| verdict == self);
        let position = position.expect("a verdict that the model knows");
        let mut flags = verdicts(number).map(|_| Flag::default());
        flags[position].set(true);
        number.visit(name, visitor);
        for (index, flag) in flags.iter_mut().enumerate() {
            flag.visit(&format_args!("{name}.{index}"), visitor);
        }
        *self = verdicts(number)[flags.iter().position(|flag| flag.get()).unwrap_or(position)];
    }
}

impl<T: Fields> Fields for [T; Event::ALL.len()] {
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
        for (event, field) in Event::ALL.into_iter().zip(self) {
            field.visit(&format_args!("{name}.{event:?}"), visitor);
        }
    }
}

impl Fields for () {
    fn visit(&mut self, _: &dyn Display, _: &mut impl FnMut(&dyn Display, Field)) {}
}

impl<A: Fields, B: Fields> Fields for (A, B) {
    fn visit(&mut self, name: &dyn Display, visitor: &mut impl FnMut(&dyn Display, Field)) {
        self.0.visit(&format_args!("{name}.0"), visitor);
        self.1.visit(&format_args!("{name}.1"), visitor);
    }
}

/// Every verdict that the protocol gives. Those that carry a number carry this one.
pub fn verdicts(number: Count) -> [Verdict; 20] {
    [
        Verdict::Queue,
        Verdict::Displace,
        Verdict::Start { awaited: false },
        Verdict::Start { awaited: true },
        Verdict::Grow(number),
        Verdict::Block,
        Verdict::Wait(Event::Admission),
        Verdict::Wait(Event::NoneDispatched),
        Verdict::Wait(Event::Idle),
        Verdict::Wait(Event::Terminated),
        Verdict::Full,
        Verdict::ShutDown,
        Verdict::NoWorker,
        Verdict::Run,
        Verdict::Poll,
        Verdict::Sleep { timed: false },
        Verdict::Sleep { timed: true },
        Verdict::Leave,
        Verdict::Take(number),
        Verdict::Done,
    ]
}

/// The fields that are not zero or false, on one line.
pub fn describe(mut value: impl Fields) -> String {
    let mut parts = Vec::new();
    value.visit(&"", &mut |name, field| {
        let name = name.to_string().replace("limits.", "").split_off(1);
        match field {
            Field::Count(count) if *count > 0 => parts.push(format!("{name} {count:?}")),
            Field::Bool(true) => parts.push(name),
            Field::Word(word) => {
                parts.push(format!("{name} {:?}/{:?}", word.state(), word.count()))
            }
            Field::Count(_) | Field::Bool(false) => {}
        }
    });
    parts.join(", ")
}
