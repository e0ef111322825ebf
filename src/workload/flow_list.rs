//! A flow list, converted to cycles and flits and played back in order.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rust_decimal::Decimal;

use super::distribution::NativeUnit;
use super::flow_file::{self, ListedFlow};
use super::reading::Reading;
use super::{NEVER, NewFlow};
use crate::input::text::read_text;
use crate::scenario::{FlowFile, Link, ListFormat, MAX_CYCLE, Scenario, TimeUnit, Traffic};

const MAX_FILE_MEBIBYTES: u64 = 1024;
/// The payload of a packet in the ns-3 RDMA models.
const PACKET_BYTES: u32 = 1000;

struct TimedFlow {
    cycle: u64,
    source: u32,
    destination: u32,
    flits: u32,
    port: Option<u16>,
}

#[derive(Clone)]
pub struct FlowList {
    flows: Arc<[TimedFlow]>,
    next: usize,
}

impl FlowList {
    pub fn new(
        traffic: &Traffic,
        options: &FlowFile,
        scenario: &Scenario,
        warnings: &mut Vec<String>,
    ) -> Result<(Self, Reading)> {
        let (path, link) = (&options.file, &scenario.link);
        let source = path.display().to_string();
        let text = read_text(path, MAX_FILE_MEBIBYTES)?;
        let (format, mut listed) =
            flow_file::read(path, &text, options.format, scenario.topology.nodes(), warnings)?;
        listed.sort_by_key(|flow| flow.start);
        let (origin, latest) = (listed[0].start, listed[listed.len() - 1].start);

        let native_time = if format == ListFormat::Htsim { TimeUnit::Ps } else { TimeUnit::S };
        let time_unit = options.time_unit.unwrap_or(native_time);
        let clock = Clock::new(time_unit, link)?;
        let counts_packets = format == ListFormat::Ns3Rdma;
        let native_size = NativeUnit { counts_packets, packet_bytes: PACKET_BYTES };
        let unit_bytes = super::unit_bytes(options.size_unit, native_size, link);
        let bytes_of = |flow: &ListedFlow| u128::from(flow.size) * u128::from(unit_bytes);
        let flit_bytes = u128::from(link.flit_bytes) * u128::from(options.size_divisor);

        let convert = |flow: &ListedFlow| {
            let ListedFlow { line, start, .. } = flow;
            let cycles = clock.cycles(start - origin).with_context(|| {
                format!("{source}:{line}: {start} {time_unit} is past cycle 1e15; check time_unit")
            })?;
            let flits = bytes_of(flow).div_ceil(flit_bytes);
            ensure!(
                flits <= u32::MAX.into(),
                "{source}:{line}: the flow has {flits} flits, and the limit is {}; \
                 raise size_divisor",
                u32::MAX
            );
            Ok(TimedFlow {
                cycle: traffic.start + cycles,
                source: flow.source,
                destination: flow.destination,
                flits: flits as u32,
                port: flow.port,
            })
        };
        let mut flows: Vec<TimedFlow> = listed.iter().map(convert).collect::<Result<_>>()?;
        let span_cycles = flows[flows.len() - 1].cycle - traffic.start;
        if span_cycles == 0 && latest > origin && options.time_unit.is_none() {
            warnings.push(format!(
                "{source}: read in {time_unit}, the starts from {origin} to {latest} all fall \
                 in one cycle; set time_unit if the file means another unit"
            ));
        }
        flows.truncate(traffic.flows.map_or(usize::MAX, |limit| limit as usize));
        flows.retain(|flow| traffic.stop.is_none_or(|stop| flow.cycle < stop));

        let reading = Reading::FlowList {
            source,
            format,
            unit_bytes,
            time_unit,
            flows: listed.len(),
            mean_bytes: listed.iter().map(bytes_of).sum::<u128>() as f64 / listed.len() as f64,
            span_cycles,
            size_divisor: options.size_divisor,
        };
        Ok((Self { flows: flows.into(), next: 0 }, reading))
    }

    /// How many nodes send.
    pub fn sources(&self, network_nodes: usize) -> usize {
        let mut sends = vec![false; network_nodes];
        for flow in self.flows.iter() {
            sends[flow.source as usize] = true;
        }
        sends.into_iter().filter(|&sends| sends).count()
    }

    pub fn next_cycle(&self) -> u64 {
        self.flows.get(self.next).map_or(NEVER, |flow| flow.cycle)
    }

    pub fn create(&mut self, class: u16, cycle: u64, out: &mut Vec<NewFlow>) {
        for flow in self.flows[self.next..].iter().take_while(|flow| flow.cycle <= cycle) {
            let &TimedFlow { source, destination, flits, port, .. } = flow;
            out.push(NewFlow { class, source, destination, flits, port });
            self.next += 1;
        }
    }
}

/// Converts a file's times to cycles, through the bits that a link sends meanwhile.
struct Clock {
    bits_per_unit: Decimal,
    bits_per_cycle: u128,
}

impl Clock {
    fn new(unit: TimeUnit, link: &Link) -> Result<Self> {
        let bits_per_cycle = 8 * link.flit_bytes;
        let bits_per_nanosecond = Decimal::try_from(link.gbps)?;
        let bits_per_unit = match unit {
            TimeUnit::S => bits_per_nanosecond * Decimal::from(1_000_000_000),
            TimeUnit::Ms => bits_per_nanosecond * Decimal::from(1_000_000),
            TimeUnit::Us => bits_per_nanosecond * Decimal::ONE_THOUSAND,
            TimeUnit::Ns => bits_per_nanosecond,
            TimeUnit::Ps => bits_per_nanosecond / Decimal::ONE_THOUSAND,
            TimeUnit::Cycles => bits_per_cycle.into(),
        };
        Ok(Self { bits_per_unit, bits_per_cycle: bits_per_cycle.into() })
    }

    /// Whole cycles in `time`, unless they are too many.
    fn cycles(&self, time: Decimal) -> Option<u64> {
        let bits = u128::try_from(time.checked_mul(self.bits_per_unit)?.floor()).ok()?;
        u64::try_from(bits / self.bits_per_cycle).ok().filter(|&cycles| cycles <= MAX_CYCLE)
    }
}
