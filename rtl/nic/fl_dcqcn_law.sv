// What one stimulus does to a flow under DCQCN. Combinational.
//
// Paper: a notification cuts the rate by alpha / 2 and raises alpha, and alpha decays on its timer.
// The increase timer and the byte counter each count stages since the last cut. The target stays
// while both are below RecoveryStages, gains AdditiveStep while one is, and then a rising number of
// HyperSteps. After either, the rate goes half way to the target.
// HpccSim: a notification only asks for alpha's timer to raise it and for a third timer to cut. A
// cut keeps the target unless the rate has risen since the last. Stages are the increase timer's
// alone: RecoveryStages, one AdditiveStep, and then single HyperSteps.
//
// Adapt* derive the timers, the byte counter, and the steps with the least rate from the number of
// flows in the last notification. With first_i, state_i has no meaning.
module fl_dcqcn_law #(
  parameter int PacketFlits    = 4,
  parameter int TimeWidth      = 24,
  parameter int Profile        = fl_pkg::Paper,
  parameter int AlphaCycles    = 220,
  parameter int IncreaseCycles = 220,
  parameter int ByteFlits      = 1024,  // or 0 for no byte counter
  parameter int RecoveryStages = 5,
  parameter int AdditiveStep   = 16384,  // these three: as fl_pkg::rate_t
  parameter int HyperStep      = 81920,
  parameter int MinRate        = 4096,
  parameter int AlphaShift     = 8,  // alpha's gain is 2 ** -AlphaShift
  parameter int AdaptTimer     = 1,
  parameter int AdaptBytes     = 1,
  parameter int AdaptStep      = 1
) (
  input  fl_pkg::stimulus_t    stimulus_i,
  input  logic                 first_i,
  input  fl_pkg::flows_t       flows_i,
  input  fl_pkg::rate_t        rate_i,
  input  fl_pkg::dcqcn_t       state_i,

  output fl_pkg::rate_t        rate_o,
  output fl_pkg::dcqcn_t       state_o,
  output logic                 cuts_o,
  output fl_pkg::quota_t       quota_o,  // these three are for a restart
  output logic [TimeWidth-1:0] alpha_cycles_o,
  output logic [TimeWidth-1:0] increase_cycles_o
);

  localparam int Line = 2 ** 24;
  localparam int One = 2 ** 16;
  localparam bit Defers = Profile == fl_pkg::HpccSim;
  localparam bit Adapts = AdaptTimer != 0 || AdaptBytes != 0 || AdaptStep != 0;

  if (Profile < 0 || Profile > fl_pkg::HpccSim || Defers && (Adapts || ByteFlits != 0))
  begin : g_bad_profile
    $fatal(1, "only the Profile of the paper adapts, or has ByteFlits");
  end
  if (MinRate < 1 || MinRate > Line || AdditiveStep > Line || HyperStep > Line || ByteFlits >= Line
      || AlphaShift < 1 || AlphaShift > 16 || RecoveryStages > 250) begin : g_bad_constant
    $fatal(1, "a rate, ByteFlits, AlphaShift or RecoveryStages is out of range");
  end

  // Half the line rate over `flows`, from their six leading bits: up to 1/32 too high.
  function automatic int half_share(fl_pkg::flows_t flows);
    int cut = 0;
    for (int b = 6; b < $bits(flows); b++) if (flows[b]) cut = b - 5;
    half_share = Line / 2;
    for (int n = 2; n < 64; n++) if (int'(flows) >> cut == n) half_share = Line / 2 / n;
    half_share >>= cut;
  endfunction

  function automatic int larger(int a, int b);
    return a > b ? a : b;
  endfunction

  function automatic int smaller(int a, int b);
    return a < b ? a : b;
  endfunction

  fl_pkg::dcqcn_t old;
  fl_pkg::flows_t flows;
  logic notified;
  assign notified = stimulus_i == fl_pkg::Notified;
  assign old = first_i ? '{target: 25'(Line), alpha: 17'(One), default: '0} : state_i;
  assign flows = !Adapts ? '0 : notified ? flows_i : old.flows;

  int stretched, share, step, least;
  logic [63:0] paced_flits;
  assign stretched = AdaptTimer != 0 ? smaller(2 * PacketFlits * flows, 2 ** (TimeWidth - 2)) : 0;
  assign share = half_share(flows);
  assign step = AdaptStep != 0 ? share >> 5 : AdditiveStep;
  assign least = AdaptStep != 0 ? smaller(share, Line / 1024) : MinRate;
  assign alpha_cycles_o = TimeWidth'(larger(AlphaCycles, stretched));
  assign increase_cycles_o = TimeWidth'(larger(IncreaseCycles, stretched));
  assign paced_flits = 64'(rate_i) * 64'(increase_cycles_o) >> 20;  // in 16 periods
  assign quota_o = AdaptBytes == 0 ? 24'(ByteFlits)
      : paced_flits >= 64'(Line) ? '1 : 24'(larger(int'(paced_flits), 2 * PacketFlits));

  logic [16:0] raised, decayed;
  fl_pkg::rate_t cut_rate;
  assign raised   = old.alpha + 17'(One - int'(old.alpha) >> AlphaShift);
  assign decayed  = old.alpha - 17'(int'(old.alpha) + 2 ** AlphaShift - 1 >> AlphaShift);
  assign cut_rate = 25'(larger(int'(rate_i) - int'(42'(rate_i) * 42'(old.alpha) >> 17), least));
  assign cuts_o   = Defers ? stimulus_i == fl_pkg::CutDue && old.wants_cut : notified;

  logic [7:0] timer_stage, byte_stage;
  logic [32:0] gain, wanted;
  fl_pkg::rate_t target;
  int hypers;
  assign timer_stage = old.timer_stage + 8'(stimulus_i == fl_pkg::IncreaseDue && ~&old.timer_stage);
  assign byte_stage = old.byte_stage + 8'(stimulus_i == fl_pkg::BytesSent && ~&old.byte_stage);
  assign hypers = smaller(int'(timer_stage), int'(byte_stage)) + 1 - RecoveryStages;
  always_comb begin
    if (Defers) begin
      gain = int'(old.timer_stage) > RecoveryStages ? 33'(HyperStep)
          : int'(old.timer_stage) == RecoveryStages ? 33'(step) : '0;
    end else if (hypers <= 0) begin
      gain = larger(int'(timer_stage), int'(byte_stage)) >= RecoveryStages ? 33'(step) : '0;
    end else if (AdaptStep != 0) begin
      gain = 33'(4 * step * 4'(smaller(hypers, 8)));
    end else begin
      gain = 33'(HyperStep) * 33'(9'(hypers));
    end
  end
  assign wanted = 33'(old.target) + gain;
  assign target = wanted > 33'(Line) ? 25'(Line) : 25'(wanted);

  always_comb begin
    {rate_o, state_o} = {rate_i, old};
    state_o.flows = flows;
    if (stimulus_i == fl_pkg::Notified) begin
      if (Defers) {state_o.wants_alpha, state_o.wants_cut} = {!first_i, 1'b1};
      else state_o.alpha = raised;
    end
    if (stimulus_i == fl_pkg::AlphaDue) begin
      state_o.alpha       = old.wants_alpha ? raised : decayed;
      state_o.wants_alpha = 1'b0;
    end
    if (stimulus_i == fl_pkg::IncreaseDue || stimulus_i == fl_pkg::BytesSent) begin
      {state_o.timer_stage, state_o.byte_stage, state_o.target} = {timer_stage, byte_stage, target};
      rate_o = 25'(int'(rate_i) + int'(target) + 1 >> 1);
    end
    if (cuts_o) begin
      if (!Defers || old.timer_stage != '0) state_o.target = rate_i;
      {state_o.timer_stage, state_o.byte_stage, state_o.wants_cut} = '0;
      rate_o = cut_rate;
    end
  end

endmodule
