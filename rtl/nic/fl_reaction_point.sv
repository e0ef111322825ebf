// DCQCN's sender: the state and the timers of each flow, and one fl_dcqcn_law for all.
//
// A flow is limited from its first notification while its entry is live. Each cycle serves
// one stimulus: a notification, or else the first that is due at the entry under a scan. The scan
// moves on when none is, so a timer may be served late. Its next deadline follows the last all the
// same. The time counts only while some flow is limited.
module fl_reaction_point #(
  parameter  int Entries        = 16,
  parameter  int PacketFlits    = 4,
  parameter  int TimeWidth      = 24,
  parameter  int Profile        = fl_pkg::Paper,
  parameter  int AlphaCycles    = 220,
  parameter  int CutCycles      = 400,
  parameter  int IncreaseCycles = 220,
  parameter  int ByteFlits      = 1024,
  parameter  int RecoveryStages = 5,
  parameter  int AdditiveStep   = 16384,
  parameter  int HyperStep      = 81920,
  parameter  int MinRate        = 4096,
  parameter  int AlphaShift     = 8,
  parameter  int AdaptTimer     = 1,
  parameter  int AdaptBytes     = 1,
  parameter  int AdaptStep      = 1,
  localparam int EntryWidth     = fl_pkg::index_width(Entries)
) (
  input  logic                  clk_i,
  input  logic                  rst_i,

  input  logic [Entries-1:0]    live_i,
  input  logic                  send_i,
  input  logic [EntryWidth-1:0] send_entry_i,
  input  fl_pkg::body_t         send_body_i,

  input  logic                  notified_i,
  input  logic [EntryWidth-1:0] entry_i,
  input  fl_pkg::flows_t        flows_i,

  output logic [EntryWidth-1:0] entry_o,
  input  fl_pkg::rate_t         rate_i,
  output logic                  set_o,
  output fl_pkg::rate_t         rate_o
);

  localparam bit Defers = Profile == fl_pkg::HpccSim;
  localparam bit CountsBytes = ByteFlits > 0 || AdaptBytes != 0;
  localparam int Longest = 2 ** (TimeWidth - 2);

  // Three timers at each entry must leave the scan some cycles.
  if (AlphaCycles <= 3 * Entries || CutCycles <= 3 * Entries || IncreaseCycles <= 3 * Entries
      || TimeWidth > 31 || AlphaCycles > Longest || IncreaseCycles > Longest
      || Defers && CutCycles > Longest) begin : g_bad_timers
    $fatal(1, "a timer must be over 3 * Entries, and at most a quarter of TimeWidth's range");
  end

  typedef logic [TimeWidth-1:0] time_t;
  typedef struct packed {time_t alpha, cut, increase;} deadlines_t;

  logic [Entries-1:0] limited_q;
  logic [EntryWidth-1:0] scan_q;
  time_t now_q;
  fl_pkg::dcqcn_t state_q[Entries];
  deadlines_t deadlines_q[Entries];
  fl_pkg::quota_t quota_q[Entries];

  function automatic logic has_come(time_t deadline, time_t now);
    return $signed(time_t'(now - deadline)) >= 0;
  endfunction

  deadlines_t old, next;
  logic is_first, is_due;
  fl_pkg::stimulus_t stimulus;
  assign entry_o  = notified_i ? entry_i : scan_q;
  assign old      = deadlines_q[entry_o];
  assign is_first = !limited_q[entry_o];
  assign set_o    = notified_i || !is_first && live_i[entry_o] && is_due;

  always_comb begin
    is_due = 1'b1;
    if (notified_i) stimulus = fl_pkg::Notified;
    else if (CountsBytes && quota_q[entry_o] == '0) stimulus = fl_pkg::BytesSent;
    else if (has_come(old.alpha, now_q)) stimulus = fl_pkg::AlphaDue;
    else if (Defers && has_come(old.cut, now_q)) stimulus = fl_pkg::CutDue;
    else begin
      stimulus = fl_pkg::IncreaseDue;
      is_due   = has_come(old.increase, now_q);
    end
  end

  logic cuts;
  fl_pkg::dcqcn_t state;
  fl_pkg::quota_t quota;
  time_t alpha_cycles, increase_cycles;
  fl_dcqcn_law #(
    .PacketFlits   (PacketFlits),
    .TimeWidth     (TimeWidth),
    .Profile       (Profile),
    .AlphaCycles   (AlphaCycles),
    .IncreaseCycles(IncreaseCycles),
    .ByteFlits     (ByteFlits),
    .RecoveryStages(RecoveryStages),
    .AdditiveStep  (AdditiveStep),
    .HyperStep     (HyperStep),
    .MinRate       (MinRate),
    .AlphaShift    (AlphaShift),
    .AdaptTimer    (AdaptTimer),
    .AdaptBytes    (AdaptBytes),
    .AdaptStep     (AdaptStep)
  ) u_law (
    .*,
    .stimulus_i       (stimulus),
    .first_i          (is_first),
    .state_i          (state_q[entry_o]),
    .state_o          (state),
    .cuts_o           (cuts),
    .quota_o          (quota),
    .alpha_cycles_o   (alpha_cycles),
    .increase_cycles_o(increase_cycles)
  );

  logic restarts;
  assign restarts = cuts || is_first;
  always_comb begin
    next = old;
    if (stimulus == fl_pkg::AlphaDue) next.alpha += alpha_cycles;
    if (stimulus == fl_pkg::CutDue) next.cut += time_t'(CutCycles);
    if (stimulus == fl_pkg::IncreaseDue) next.increase += increase_cycles;
    if (Defers ? is_first : cuts) next.alpha = now_q + alpha_cycles;
    if (is_first || !Defers) next.cut = Defers ? now_q + time_t'(CutCycles) : '0;
    if (restarts) next.increase = now_q + increase_cycles;
  end

  fl_pkg::quota_t left, sent;
  assign left = quota_q[send_entry_i];
  assign sent = fl_pkg::quota_t'(send_body_i) + 1'b1;

  always_ff @(posedge clk_i) begin
    if (send_i) quota_q[send_entry_i] <= left > sent ? left - sent : '0;
    if (set_o) begin
      state_q[entry_o]     <= state;
      deadlines_q[entry_o] <= next;
      if (restarts || stimulus == fl_pkg::BytesSent) quota_q[entry_o] <= quota;
    end

    if (rst_i) begin
      limited_q <= '0;
      scan_q    <= '0;
      now_q     <= -time_t'(16);  // so that every run meets a wrap
    end else begin
      limited_q <= limited_q & live_i | (notified_i ? Entries'(1) << entry_i : '0);
      if (|limited_q) begin
        now_q <= now_q + 1'b1;
        if (!set_o) scan_q <= scan_q == EntryWidth'(Entries - 1) ? '0 : scan_q + 1'b1;
      end
    end
  end

  logic increases;
  assign increases = set_o && (stimulus == fl_pkg::IncreaseDue || stimulus == fl_pkg::BytesSent);
  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      rate_is_legal_A: assert (!set_o || rate_o != '0 && int'(rate_o) <= 2 ** 24);
      rate_is_cut_C: cover (set_o && cuts && rate_o < rate_i);
      alpha_decays_C: cover (set_o && !is_first && state.alpha < state_q[entry_o].alpha);
      rate_recovers_C: cover (increases && state.target == state_q[entry_o].target);
      target_rises_C: cover (increases && state.target > state_q[entry_o].target);
      hyper_increase_C:
      cover (increases && int'(state.timer_stage) > RecoveryStages + int'(Defers)
             && (Defers || int'(state.byte_stage) > RecoveryStages));
      deadline_lies_past_wrap_C: cover (set_o && restarts && next.increase < now_q);
    end
  end

endmodule
