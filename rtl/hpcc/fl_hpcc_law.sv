// HPCC's window law, for one ACK at a time: from two INT stacks of a connection to its rate.
//
// start_i takes the inputs. The results are there in the cycle of done_o, 2 * Hops + 35 later,
// which is the last of busy_o. Each hop's load is its flits sent over its time, plus its lesser
// queue over BaseRtt. A hop whose time stood still has none. The highest is smoothed over BaseRtt.
// At Eta or above, or after MaxStage additive rounds, the window is the reference * Eta / load. It
// then gains WindowStep, and is kept from BaseRtt / 1024 to BaseRtt flits. The rate is the window
// over BaseRtt. With commit_i the window also becomes the reference.
//
// In gradient HPCC, the growth of that hop's queue is smoothed in the same way. Beyond two packets
// a round trip, GradientWeight / 256 of it is added to the load. A falling queue takes nothing
// away. The timing is that of plain HPCC, so a weight of 0 gives HPCC to the bit.
//
// On a paced link of the host, windows are in the cycles that their flits take there. Each step
// takes its constants from tuning_i, but for BaseRtt.
module fl_hpcc_law #(
  // The network.
  parameter fl_pkg::net_cfg_t Net = fl_pkg::default_net(fl_pkg::OneQueue, fl_pkg::HpccGradient),
  // HPCC's constants.
  parameter fl_pkg::hpcc_cfg_t Cfg = fl_pkg::DefaultNic.hpcc,

  localparam bit Gradient = Net.transport == fl_pkg::HpccGradient,
  localparam int Hops     = fl_pkg::hop_count(Net),
  localparam int IntWidth = fl_pkg::int_width(Net)
) (
  input  logic                clk_i,
  input  logic                rst_i,
  input  fl_pkg::hpcc_cfg_t   tuning_i,

  input  logic                start_i,
  input  logic                commit_i,
  input  logic [IntWidth-1:0] latest_i,
  input  logic [IntWidth-1:0] previous_i,
  input  fl_pkg::hpcc_state_t state_i,

  output logic                busy_o,
  output logic                done_o,
  output logic                commit_o,
  output fl_pkg::hpcc_state_t state_o,
  output fl_pkg::rate_t       rate_o
);

  if (Cfg.base_rtt < 8 || Cfg.base_rtt > 65535 || Cfg.eta < 256 || Cfg.eta > 65535
      || Cfg.window_step < 0 || Cfg.window_step > 2 ** 24 || Cfg.max_stage < 0 || Cfg.max_stage > 15
      || Cfg.gradient_weight < 0 || Cfg.gradient_weight > 1024) begin : g_bad_constant
    $fatal(1, "BaseRtt, Eta, WindowStep, MaxStage or GradientWeight is out of range");
  end

  localparam int PerCycle = int'((64'd1 << 32) / 64'(Cfg.base_rtt));  // 1 / BaseRtt, to 32 places
  localparam int PacketCycles = fl_pkg::host_cycles(Net, Net.packet_flits);
  localparam int DeadBand = int'(64'(2 * PacketCycles) * 64'(PerCycle) >> 16);
  localparam int Fullest = 2 ** $bits(fl_pkg::load_t) - 1;
  localparam int Widest = Cfg.base_rtt << 12;
  localparam int HostParts = 256 + Net.host_pace;

  // The steps. Each hop has two before the divider, and two after it. None has more than one
  // multiplication, or three additions in a row. Products go straight into registers of their own.
  localparam int Division = 12;
  localparam int FirstResult = 2 + Division;
  localparam int Weigh = FirstResult + 2 * Hops;
  localparam int Smooth = Weigh + 1;
  localparam int Fuse = Weigh + 3;
  localparam int Divide = Weigh + 4;
  localparam int Scale = Divide + 1 + Division;
  localparam int Clamp = Scale + 1;
  localparam int Pace = Scale + 2;
  localparam int Apply = Scale + 3;

  typedef logic [5:0] step_t;
  typedef logic [Net.stamp_width-1:0] stamp_t;
  typedef logic [fl_pkg::index_width(Hops)-1:0] hop_t;
  typedef struct packed {
    logic [15:0] queued;
    stamp_t sent, stamp;
  } record_t;

  logic busy_q, commit_q, leads_q;
  step_t step_q;
  record_t [Hops-1:0] latest_q, previous_q;
  fl_pkg::hpcc_state_t state_q;
  fl_pkg::load_t load_q;  // the highest so far, and later the one that counts
  fl_pkg::trend_t growth_q;  // that hop's, less the trend
  logic [16:0] weight_q;  // that hop's time, as a part of BaseRtt
  logic signed [24:0] rise_q;  // the load, less the smoothed one
  fl_pkg::load_t load_gain_q;  // what the smoothed load and the trend gain
  fl_pkg::trend_t trend_gain_q;
  fl_pkg::load_t push_q;  // what the trend adds to the load
  logic [35:0] scaled_q;
  fl_pkg::window_t window_q;
  fl_pkg::rate_t rate_q;

  function automatic int clamped(int value, int least, int most);
    return value < least ? least : value > most ? most : value;
  endfunction

  function automatic int weighed(logic signed [24:0] change, logic [16:0] weight);
    return int'(43'(change) * 43'($signed({1'b0, weight})) >>> 16);
  endfunction

  // Into the divider: a hop's rate, then its queue's growth, of -1 to 4 flits a cycle.
  record_t now, last;
  logic measured_q, grows_q, divides_q, is_result;
  stamp_t span_q;
  logic [23:0] change_q, dividend_q, divisor_q, quotient;
  assign {now, last} = {latest_q[hop_t'(step_q >> 1)], previous_q[hop_t'(step_q >> 1)]};

  always_ff @(posedge clk_i) begin
    measured_q <= !rst_i && busy_q && int'(step_q) < 2 * Hops && (!step_q[0] || Gradient);
    grows_q    <= step_q[0] && now.queued >= last.queued;
    span_q     <= now.stamp - last.stamp;
    if (!step_q[0]) change_q <= 24'(stamp_t'(now.sent - last.sent));
    else if (now.queued >= last.queued) change_q <= 24'(16'(now.queued - last.queued));
    else change_q <= 24'(16'(last.queued - now.queued));

    divides_q <= !rst_i && (measured_q && span_q != '0 || busy_q && step_q == step_t'(Divide));
    if (measured_q) begin
      dividend_q <= 24'(clamped(int'(change_q), 0, int'(span_q) << 2 * grows_q));
      divisor_q  <= 24'(span_q);
    end else begin
      {dividend_q, divisor_q} <= {24'(tuning_i.eta), load_q[23:8] == '0 ? 24'd256 : load_q};
    end
  end

  fl_divider u_divider (
    .clk_i,
    .rst_i,
    .valid_i   (divides_q),
    .dividend_i(dividend_q),
    .divisor_i (divisor_q),
    .valid_o   (is_result),
    .quotient_o(quotient)
  );

  // What a hop's results are met with, from two steps before the first.
  record_t newer, older;
  hop_t hop;
  logic [15:0] lesser_q;
  logic [16:0] elapsed_q, part_q;
  logic [29:0] backlog_q;
  logic falls_q, fell_q;
  assign hop = hop_t'(step_q - step_t'(FirstResult - 2) >> 1);
  assign {newer, older} = {latest_q[hop], previous_q[hop]};

  always_ff @(posedge clk_i) begin
    if (!step_q[0]) begin
      lesser_q  <= newer.queued < older.queued ? newer.queued : older.queued;
      elapsed_q <= 17'(clamped(int'(stamp_t'(newer.stamp - older.stamp)), 0, Cfg.base_rtt));
      {fell_q, falls_q} <= {falls_q, newer.queued < older.queued};
    end
    part_q    <= 17'(46'(elapsed_q) * 46'(PerCycle) >> 16);
    backlog_q <= 30'(46'(lesser_q) * 46'(PerCycle) >> 16);
  end

  fl_pkg::load_t load;
  int smooth, trend, excess, increase;
  logic multiplies;
  logic [33:0] paced_step;
  assign paced_step = 34'(42'(tuning_i.window_step) * 42'(HostParts) >> 8);
  assign increase = paced_step >> 28 != '0 ? Widest : int'(paced_step);
  assign load = 24'(clamped(int'(quotient) + int'(backlog_q), 0, Fullest));
  assign {smooth, trend} = {int'(state_q.load), int'(state_q.trend)};
  assign excess = trend > DeadBand ? trend - DeadBand : 0;
  assign multiplies = int'(load_q) >= tuning_i.eta || int'(state_q.stage) >= tuning_i.max_stage;

  always_ff @(posedge clk_i) begin
    busy_q <= !rst_i && (start_i || busy_q && !done_o);
    step_q <= busy_q ? step_q + 1'b1 : '0;
    if (!busy_q) begin
      {commit_q, latest_q, previous_q, state_q} <= {commit_i, latest_i, previous_i, state_i};
      {leads_q, load_q, growth_q, weight_q} <= '0;
    end else begin
      leads_q <= 1'b0;
      if (is_result && int'(step_q) < Weigh && !step_q[0] && load >= load_q) begin
        {leads_q, load_q, weight_q} <= {1'b1, load, part_q};
      end
      if (is_result && leads_q) begin
        growth_q <= (fell_q ? -20'(quotient) : 20'(quotient)) - state_q.trend;
      end
      if (step_q == step_t'(Smooth)) begin
        state_q.load  <= state_q.load + load_gain_q;
        state_q.trend <= Gradient ? state_q.trend + trend_gain_q : '0;
      end
      if (step_q == step_t'(Fuse)) load_q <= 24'(clamped(smooth + int'(push_q), 0, Fullest));
    end
    rise_q       <= 25'(int'(load_q) - smooth);
    load_gain_q  <= 24'(weighed(rise_q, weight_q));
    trend_gain_q <= 20'(weighed(25'(growth_q), weight_q));
    push_q       <= 24'(tuning_i.gradient_weight * excess >> 8);
    scaled_q <= multiplies ? 36'(52'(state_q.base) * 52'(quotient) >> 16) : 36'(state_q.base);
    if (step_q == step_t'(Clamp)) begin
      window_q <= scaled_q > 36'(Widest) ? 28'(Widest)
          : 28'(clamped(int'(28'(scaled_q)) + increase, Widest >> 10, Widest));
    end
    if (step_q == step_t'(Pace)) rate_q <= 25'(58'(window_q) * 58'(PerCycle) >> 20);
  end

  assign {busy_o, commit_o, rate_o} = {busy_q, commit_q, rate_q};
  assign done_o = busy_q && step_q == step_t'(Apply);
  always_comb begin
    state_o = state_q;
    if (commit_q) begin
      state_o.base  = window_q;
      state_o.stage = multiplies ? '0 : state_q.stage + 1'b1;
    end
  end

  logic unused;
  assign unused = ^{newer.sent, older.sent, tuning_i};

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      starts_when_free_M: assume (!start_i || !busy_q);
      rate_is_legal_A: assert (!done_o || rate_o != '0 && int'(rate_o) <= 2 ** 24);
      window_shrinks_C: cover (done_o && window_q < state_q.base);
      window_grows_C: cover (done_o && window_q > state_q.base);
      reference_stays_C: cover (done_o && !commit_q);
      stamp_has_wrapped_C: cover (busy_q && step_q == '0 && now.stamp < last.stamp);
      sent_has_wrapped_C: cover (busy_q && step_q == '0 && now.sent < last.sent);
      rate_saturates_C: cover (measured_q && int'(change_q) > int'(span_q) << 2 * grows_q);
      weight_saturates_C: cover (busy_q && step_q == step_t'(Weigh) && weight_q >= 17'hffff);
      load_is_least_C: cover (busy_q && step_q == step_t'(Divide) && load_q[23:8] == '0);
      window_is_widest_C: cover (done_o && int'(window_q) == Widest);
      window_is_narrowest_C: cover (done_o && int'(window_q) == Widest >> 10);
      load_saturates_C: cover (busy_q && step_q == step_t'(Weigh) && &load_q);
    end
  end

  if (Cfg.max_stage > 0) begin : g_stages
    always_ff @(posedge clk_i) begin
      if (!rst_i) begin
        additive_round_C: cover (done_o && !multiplies);
        stage_wraps_C: cover (done_o && commit_q && int'(state_q.stage) == Cfg.max_stage);
      end
    end
  end
  if (Gradient) begin : g_gradient
    always_ff @(posedge clk_i) begin
      if (!rst_i) begin
        rising_queue_adds_load_C: cover (done_o && load_q > state_q.load);
        falling_queue_is_ignored_C: cover (done_o && trend < -DeadBand);
      end
    end
  end

endmodule
