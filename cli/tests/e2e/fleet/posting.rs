//! The webhook of a fleet.

use super::{Fleet, through};
use crate::harness::POLICY;
use crate::receiver::Receiver;

#[test]
#[ignore = "needs PostgreSQL"]
fn a_held_call_is_posted_once_whichever_daemons_its_agent_asks() {
    let (mut fleet, receiver) = (Fleet::<2>::start(POLICY), Receiver::start());
    for index in 0..2 {
        fleet.gates[index].flags.push(receiver.flag());
        fleet.restart(index);
    }
    let mut here = fleet.gates[0].open();
    let first = here.hold("first");
    assert_eq!(receiver.accept(), first);
    let mut there = through(&fleet.gates[1], &here);
    assert_eq!(there.hold("first"), first);
    // Each daemon posts in order, so a second post of the first call would come before these.
    assert_eq!(there.hold("second"), receiver.accept());
    assert_eq!(here.hold("third"), receiver.accept());
}
