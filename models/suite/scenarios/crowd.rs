//! Too large for loom: up to 4 workers, 4 submitters and 16 tasks, with every kind of fault.

use super::pairs::Op;
use super::prelude::*;

pub fn scenarios() -> Vec<Scenario> {
    let row = |name, owner: &'static [Op]| {
        let cases = product(&GROWTHS, &product(&[0, 2, 4].map(Workers), &[0, 2].map(Capacity)));
        let body = move |case| crowd(owner, case);
        let scenario = Scenario::each(name, "G2 G1 G3 G4 G5 G6 G7 G8 G9 G12 G13 G14", cases, body);
        scenario.large().failing_spawns(3).samples(6_000, 1_670_000)
    };
    vec![
        row("drain", &[Op::WaitIdle(Forever)]),
        row("resize", &[Op::Resize(1, 2), Op::Inspect, Op::Resize(4, 4), Op::Resize(0, 3)]),
        row("shutdown", &[Op::Inspect, Op::ShutDown(Shutdown::Drain), Op::WaitTerminated(Forever)]),
        row(
            "shutdown-now",
            &[
                Op::WaitIdle(AlwaysTimesOut),
                Op::ShutDown(Shutdown::Now),
                Op::WaitTerminated(Forever),
            ],
        ),
        row(
            "both-shutdowns",
            &[
                Op::ShutDown(Shutdown::Drain),
                Op::WaitTerminated(AlwaysTimesOut),
                Op::ShutDown(Shutdown::Now),
            ],
        ),
        row("resize-and-stop", &[Op::Resize(4, 4), Op::Resize(0, 1), Op::ShutDown(Shutdown::Now)]),
    ]
}

/// Sixteen tasks, counting the one that `Nested` adds.
const SUBMITTERS: [&[Op]; 4] = {
    use Form::{Execute, Force, OrRun, Timed, TimedSubmit, Try, TrySubmit};
    use Op::{Cancel, Nested, Panic, Submit};
    [
        &[Submit(Execute), Submit(Execute), Submit(Timed(MayTimeOut)), Submit(Execute)],
        &[Submit(Try), Submit(Timed(AlwaysTimesOut)), Submit(Force), Submit(OrRun)],
        &[Submit(Form::Submit), Cancel, Submit(TrySubmit), Submit(TimedSubmit(AlwaysTimesOut))],
        &[Panic, Nested, Submit(Execute)],
    ]
};

/// Main does what the owner does, once the submitters are well under way.
fn crowd(
    owner: &[Op],
    (growth, (Workers(core), Capacity(capacity))): (Growth, (Workers, Capacity)),
) {
    let keep_alive = if capacity == 0 { MayTimeOut } else { AlwaysTimesOut };
    let settings = pool(core, 4, capacity).growth(growth).keep_alive(keep_alive.duration());
    let rig = Rig::idle(settings.prestart(core == 4));
    let run = |ops: &[Op], rig: &Rig| ops.iter().for_each(|op| op.apply(rig));
    let submitters = SUBMITTERS.map(|ops| rig.spawn(move |rig| run(ops, rig)));
    until(|world| world.ledger.len() >= 8);
    run(owner, &rig);
    submitters.into_iter().for_each(|submitter| submitter());
    rig.settle();
}
