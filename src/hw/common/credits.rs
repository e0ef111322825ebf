//! Twin of `fl_credits`: the credits for all lanes of the buffer at the far end of a link.

use anyhow::{Result, ensure};

use super::credit_counter::CreditCounter;
use super::credit_level::level_registers;
use crate::hw::Twin;
use crate::hw::flit::{Lane, MAX_BUFFER_FLITS};
use crate::hw::parameters::Parameters;
use crate::hw::pins::Pins;
use crate::hw::pkg::{
    BufferKind, FlowControl, MAX_LANES, MAX_PACKET_FLITS, count_width, index_width,
};
use crate::hw::probe::{Probe, scope};
use crate::hw::set::{assign, bit, contains, low_bits};

/// How the flits of an input buffer are divided among its lanes.
#[derive(Clone, Copy, Debug)]
pub struct Allotment {
    pub flow_control: FlowControl,
    pub kind: BufferKind,
    pub lanes: usize,
    /// Flits that each lane owns, and flits that any may borrow.
    pub reserve: u32,
    pub pool: u32,
    pub packet_flits: u32,
}

impl Allotment {
    pub fn read_flow_control(parameters: &mut Parameters) -> Result<FlowControl> {
        parameters.choice(
            "FlowControl",
            FlowControl::Credit,
            "What keeps a buffer from overflowing",
        )
    }

    pub fn flits(self) -> usize {
        self.lanes * self.reserve as usize + self.pool as usize
    }

    pub fn used_width(self) -> u32 {
        count_width((self.reserve + self.pool) as usize)
    }

    /// The flits that `lane` may still take, when each lane has taken `used`.
    pub fn free(self, lane: usize, used: impl Fn(usize) -> usize) -> usize {
        let reserve = self.reserve as usize;
        let lenders = if self.pool == 0 { 0 } else { self.lanes };
        let borrowed: usize = (0..lenders).map(|lane| used(lane).saturating_sub(reserve)).sum();
        reserve.saturating_sub(used(lane)) + self.pool as usize - borrowed
    }
}

/// The links on which some space fits one packet, and those on which it fits two.
#[derive(Clone, Copy, Debug, Default)]
pub struct Room {
    pub for_one: u64,
    pub for_two: u64,
}

impl Room {
    fn everywhere(links: usize, free: u32, packet_flits: u32) -> Self {
        let fits =
            |packets| if free >= packets * packet_flits { low_bits(links as u32) } else { 0 };
        Self { for_one: fits(1), for_two: fits(2) }
    }

    #[inline(always)]
    fn note(&mut self, link: usize, free: u32, packet_flits: u32) {
        assign(&mut self.for_one, link, free >= packet_flits);
        assign(&mut self.for_two, link, free >= 2 * packet_flits);
    }
}

/// The credits of some links, which the RTL keeps in an instance each.
#[derive(Clone, Debug)]
pub struct Credits {
    pub allotment: Allotment,
    /// By lane, then by link.
    used: Box<[u32]>,
    pools: Box<[u32]>,
    /// By lane.
    in_reserve: Box<[Room]>,
    in_pool: Room,
}

impl Credits {
    pub fn new(links: usize, allotment: Allotment) -> Self {
        let Allotment { lanes, mut reserve, mut pool, packet_flits, .. } = allotment;
        if allotment.flow_control == FlowControl::Pfc {
            (reserve, pool) = (u32::MAX, 0);
        }
        Self {
            allotment,
            used: vec![0; lanes * links].into(),
            pools: vec![pool; links].into(),
            in_reserve: vec![Room::everywhere(links, reserve, packet_flits); lanes].into(),
            in_pool: Room::everywhere(links, pool, packet_flits),
        }
    }

    #[inline(always)]
    pub fn room(&self, lane: Lane) -> Room {
        let (own, shared) = (self.in_reserve[usize::from(lane)], self.in_pool);
        Room { for_one: own.for_one | shared.for_one, for_two: own.for_two | shared.for_two }
    }

    /// By link.
    #[inline(always)]
    pub fn used(&self, lane: usize) -> &[u32] {
        &self.used[lane * self.pools.len()..][..self.pools.len()]
    }

    /// Whether the far end may send something back for `lane`.
    pub fn expects(&self, link: usize, lane: usize) -> bool {
        self.used(lane)[link] > 0 || self.allotment.flow_control == FlowControl::Pfc
    }

    pub fn free(&self, link: usize, lane: usize) -> usize {
        (self.allotment.reserve.saturating_sub(self.used(lane)[link]) + self.pools[link]) as usize
    }

    #[inline(always)]
    pub fn take(&mut self, link: usize, lane: Lane) {
        if self.allotment.flow_control == FlowControl::Credit {
            self.count(link, lane, 1);
        }
    }

    #[inline(always)]
    pub fn give(&mut self, link: usize, lane: Lane) {
        if self.allotment.flow_control == FlowControl::Credit {
            return self.count(link, lane, -1);
        }
        let room = &mut self.in_reserve[usize::from(lane)];
        room.for_one ^= bit(link);
        room.for_two = room.for_one;
    }

    #[inline(always)]
    fn count(&mut self, link: usize, lane: Lane, change: i32) {
        let Allotment { reserve, packet_flits, .. } = self.allotment;
        let used = &mut self.used[usize::from(lane) * self.pools.len() + link];
        let before = *used;
        *used = (before as i32 + change) as u32;
        if before.max(*used) <= reserve {
            self.in_reserve[usize::from(lane)].note(link, reserve - *used, packet_flits);
        } else {
            self.pools[link] = (self.pools[link] as i32 - change) as u32;
            self.in_pool.note(link, self.pools[link], packet_flits);
        }
    }

    #[inline(always)]
    pub fn link_registers(&self, probe: &mut impl Probe, link: usize) {
        let Allotment { flow_control, kind, lanes, reserve, pool, packet_flits } = self.allotment;
        if flow_control == FlowControl::Pfc {
            let paused = self.in_reserve.iter().map(|room| !contains(room.for_one, link));
            return scope!(probe, "g_pfc", probe.array("paused_q", 1, paused));
        }
        let left = (0..lanes).map(|lane| reserve + pool - self.used(lane)[link]);
        match kind {
            BufferKind::Partitioned => scope!(probe, "g_partitioned", {
                for (l, count) in left.clone().enumerate() {
                    let counter = CreditCounter::holding(count, reserve, packet_flits);
                    scope!(probe, "g_lane[{l}].u_counter", counter.registers(probe));
                }
                scope!(probe, "u_two", level_registers(probe, left, 2 * packet_flits));
            }),
            BufferKind::Shared => scope!(probe, "g_shared", {
                probe.array("left_q", self.allotment.used_width(), left.clone());
                probe.value("pool_q", count_width(pool as usize), self.pools[link]);
                for n in 0..=2 {
                    let (left, level) = (left.clone(), pool + n * packet_flits);
                    scope!(probe, "g_reserve[{n}].u_level", level_registers(probe, left, level));
                }
                for n in 1..=2 {
                    let (left, level) = ([self.pools[link]].into_iter(), n * packet_flits);
                    scope!(probe, "g_pool[{n}].u_level", level_registers(probe, left, level));
                }
            }),
        }
    }
}

#[derive(Debug, Default)]
pub struct CreditsInputs {
    /// A bit for each lane.
    pub take: Vec<u64>,
    pub give: bool,
    pub give_lane: u64,
}

impl CreditsInputs {
    pub fn taker(&self) -> Option<Lane> {
        self.take.iter().position(|&takes| takes != 0).map(|lane| lane as Lane)
    }

    pub fn set_taker(&mut self, taker: Option<Lane>) {
        (0..).zip(&mut self.take).for_each(|(lane, takes)| *takes = (Some(lane) == taker).into());
    }
}

impl Twin for Credits {
    const MODULE: &'static str = "fl_credits";
    type Inputs = CreditsInputs;

    fn new(parameters: &mut Parameters) -> Result<Self> {
        let lanes = parameters.number("Lanes", 2, 1..=MAX_LANES, "Queues")?;
        let flow_control = Allotment::read_flow_control(parameters)?;
        let kind = parameters.choice("Buffer", BufferKind::Shared, "Whether lanes may borrow")?;
        let (most, meaning) = (MAX_BUFFER_FLITS, "Flits that each lane owns");
        let reserve = parameters.number("ReserveFlits", 8, 1..=most, meaning)?;
        let (usual, most) = if kind == BufferKind::Shared { (16, most) } else { (0, 0) };
        let pool = parameters.number("PoolFlits", usual, 0..=most, "Flits that any may borrow")?;
        let (longest, meaning) = (MAX_PACKET_FLITS as usize, "Flits of the longest packet");
        let packet_flits =
            parameters.number("PacketFlits", reserve.min(4), 1..=longest, meaning)?;
        ensure!(packet_flits <= reserve, "PacketFlits must be at most ReserveFlits");
        let [reserve, pool, packet_flits] = [reserve, pool, packet_flits].map(|it| it as u32);
        Ok(Self::new(1, Allotment { flow_control, kind, lanes, reserve, pool, packet_flits }))
    }

    fn pins(&self, inputs: &mut CreditsInputs, pins: &mut impl Pins) {
        let lane_width = index_width(self.allotment.lanes);
        pins.array("take_i", 1, self.allotment.lanes, &mut inputs.take);
        pins.flag("give_i", &mut inputs.give);
        pins.word("give_lane_i", lane_width, &mut inputs.give_lane);
    }

    fn registers(&self, probe: &mut impl Probe) {
        self.link_registers(probe, 0);
    }

    fn tick(&mut self, inputs: &CreditsInputs, outputs: &mut impl Probe) {
        outputs.array("used_o", self.allotment.used_width(), self.used.iter().copied());
        if let Some(lane) = inputs.taker() {
            self.take(0, lane);
        }
        let rooms = (0..self.allotment.lanes).map(|lane| self.room(lane as Lane));
        outputs.array("room_o", 1, rooms.clone().map(|room| contains(room.for_one, 0)));
        outputs.array("scarce_o", 1, rooms.map(|room| !contains(room.for_two, 0)));
        if inputs.give {
            self.give(0, inputs.give_lane as Lane);
        }
    }
}
