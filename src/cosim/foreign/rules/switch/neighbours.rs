//! The far ends of a switch's links. They count credits from what the design itself sends.
//!
//! The source and user fields of a header name the packet's input and its number there, so that no
//! two packets of different flows look alike, even in a shrunk stimulus.

use arbitrary_int::u4;

use crate::cosim::foreign::rules::Rule::{CreditOverdraft, CreditSurplus};
use crate::cosim::foreign::rules::{Kept, Ledger};
use crate::cosim::frame::Frame;
use crate::hw::flit::{Flit, LinkInputs};
use crate::hw::set::{assign, contains, low_bits, members};
use crate::hw::switch::route::Route;
use crate::hw::switch::switch::{Switch, SwitchInputs};

/// Odd, so that packet numbers stay distinct while they stir every bit of the field.
const STIR: u32 = 0x9e37_79b1;

#[derive(Clone)]
struct Link {
    /// By lane: credits that the sender has spent, and flits that the receiver has not repaid.
    spent: Vec<usize>,
    received: Vec<usize>,
    packets_sent: u32,
    /// Of the packet that is being sent.
    lane: u8,
    flits_left: u32,
}

#[derive(Clone)]
pub struct Neighbours {
    /// Only its shape is used.
    golden: Switch,
    zero: Frame,
    /// The stage and the home, which the first frame decides.
    straps: Option<(u64, u64)>,
    /// The last legal frame.
    inputs: SwitchInputs,
    links: Vec<Link>,
}

impl Neighbours {
    pub fn new(golden: Switch, zero: Frame) -> Self {
        let none = vec![0; golden.protocol.lanes()];
        let link =
            Link { spent: none.clone(), received: none, packets_sent: 0, lane: 0, flits_left: 0 };
        let links = vec![link; golden.ports];
        Self { golden, zero, straps: None, inputs: SwitchInputs::default(), links }
    }

    pub fn links(&self) -> &LinkInputs {
        &self.inputs.links
    }

    pub fn route(&self) -> Route {
        let (addressing, SwitchInputs { stage, home, .. }) =
            (self.golden.protocol.addressing, &self.inputs);
        let up_ports = self.golden.ports - addressing.radix as usize;
        Route::new(addressing, up_ports, *stage as u32, *home as u32)
    }

    pub fn constrain(&mut self, frame: &mut Frame) {
        frame.unpack(&self.golden, &mut self.inputs);
        self.make_legal(frame);
    }

    /// Starts no packet, and returns a credit wherever one is owed.
    pub fn wind_down(&mut self) -> Frame {
        let mut frame = self.zero.clone();
        frame.unpack(&self.golden, &mut self.inputs);
        self.inputs.links.credit_valid = low_bits(self.golden.ports as u32);
        self.make_legal(&mut frame);
        frame
    }

    fn make_legal(&mut self, frame: &mut Frame) {
        let SwitchInputs { stage, home, .. } = &mut self.inputs;
        (*stage, *home) = *self.straps.get_or_insert((*stage, *home));
        for input in 0..self.links.len() {
            match self.next_flit(input) {
                Some(flit) => self.inputs.links.put_flit(input, flit),
                None => assign(&mut self.inputs.links.valid, input, false),
            }
        }
        let wires = &mut self.inputs.links;
        for output in members(wires.credit_valid) {
            let (received, wanted) = (&mut self.links[output].received, wires.credit_lane[output]);
            let mut lanes =
                (0..received.len()).map(|step| (wanted as usize + step) % received.len());
            if let Some(lane) = lanes.find(|&lane| received[lane] > 0) {
                received[lane] -= 1;
                wires.put_credit(output, lane as u8);
            } else {
                assign(&mut wires.credit_valid, output, false);
            }
        }
        frame.pack(&self.golden, &mut self.inputs);
    }

    fn next_flit(&mut self, input: usize) -> Option<Flit> {
        let (protocol, link) = (&self.golden.protocol, &mut self.links[input]);
        let mut flit = Flit { head: link.flits_left == 0, ..self.inputs.links.flit(input) };
        if flit.head {
            let lane = usize::from(flit.lane) % protocol.lanes();
            let credits = (protocol.lane_flits - link.spent[lane]) as u32;
            let flits = flit.header.flits().min(protocol.packet_flits).min(credits);
            if flits == 0 || !contains(self.inputs.links.valid, input) {
                return None;
            }
            let (addressing, input) = (protocol.addressing, input as u32);
            let legal = |node: u32| addressing.address(node % addressing.nodes());
            let source = legal(addressing.node(self.inputs.home as u32) + input);
            let destination = legal(addressing.node(addressing.destination(flit.header)));
            // A switch has at most twice as many inputs as its tree has nodes.
            let tag = (link.packets_sent.wrapping_mul(STIR) << 1) | (input / addressing.nodes());
            let user = tag & low_bits(protocol.user_width) as u32;
            flit.header = addressing.header(user, source, destination, u4::new(flits as u8 - 1));
            (link.lane, link.flits_left) = (lane as u8, flits);
            link.packets_sent = link.packets_sent.wrapping_add(1);
        }
        link.flits_left -= 1;
        link.spent[usize::from(link.lane)] += 1;
        Some(Flit { lane: link.lane, ..flit })
    }

    /// The design returns a credit to a sender.
    pub fn repay(&mut self, input: usize, lane: u8, ledger: &Ledger) -> Kept {
        let spent = self.links[input].spent.get_mut(usize::from(lane)).filter(|spent| **spent > 0);
        ledger.require(CreditSurplus, spent.map(|spent| *spent -= 1).is_some(), || {
            format!("lane {lane} of input {input} gets back a credit that it has not spent")
        })
    }

    /// The design sends a flit to a receiver, on a lane that exists.
    pub fn receive(&mut self, output: usize, lane: u8, ledger: &Ledger) -> Kept {
        let (received, slots) = (&mut self.links[output].received, self.golden.protocol.lane_flits);
        received[usize::from(lane)] += 1;
        ledger.require(CreditOverdraft, received[usize::from(lane)] <= slots, || {
            format!("output {output} sends a flit on lane {lane}, whose {slots} credits are spent")
        })
    }

    pub fn has_returned_all(&self) -> bool {
        self.links.iter().flat_map(|link| &link.received).all(|&flits| flits == 0)
    }

    pub fn is_repaid(&self, input: usize) -> bool {
        self.links[input].spent.iter().all(|&credits| credits == 0)
    }

    /// An input and a lane that lack credits, and how many.
    pub fn short_sender(&self) -> Option<(usize, usize, usize)> {
        self.links.iter().enumerate().find_map(|(input, link)| {
            let lane = link.spent.iter().position(|&credits| credits > 0)?;
            Some((input, lane, link.spent[lane]))
        })
    }
}
