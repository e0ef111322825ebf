// The reading side of a pipelined input: it nominates one queue's head at a time for its output.
//
//   n       Of the heads whose output is in way_i and in free_i, one is nominated. The nominee of
//           this cycle is passed over, so that another is ready should it lose.
//   n + 1   req_o asks for its output, unless it yields there by barred_i. nominee_o names it.
//   n + 2   gnt_i answers, and start_o follows. bidder_o, lane_o and body_o describe the packet.
//   n + 3   Its flits are read from now on, one a cycle. popped_o names its queue, which must not
//           be in want_i now. ready_o lets it nominate again from n + 4, or its third last flit.
//
// Control packets are nominated first and speculative ones last. Those of one rank take turns,
// which puts the inputs of a busy switch out of step. So that none starves, the first in Order of
// those with credit is watched. Once a quarter of Patience packets have started ahead of it or
// beaten it, it is first of its rank. After Patience, it alone may ask, and yields to none.
//
// Queues in LeastRecent order share credits, so one can take the last from the watched. That one is
// then robbed until it starts. The robbed go before all others of their rank, in Order.
module fl_nominator #(
  // Outputs of the switch.
  parameter int Ports = 4,
  // Queues of the input.
  parameter int Queues = 2,
  // Among the queues: an fl_pkg::queue_order_e.
  parameter int Order = fl_pkg::InTurn,
  // A queue that need not wait for its turn, or -1.
  parameter int Favourite = -1,
  // 1 if the queues differ in priority.
  parameter int Ranks = 0,
  // Bits of a lane's number.
  parameter int LaneWidth = 1,
  // Bits of a packet's length.
  parameter int BodyWidth = 4,

  localparam int QueueWidth = fl_pkg::index_width(Queues)
) (
  input  logic                             clk_i,
  input  logic                             rst_i,

  input  logic [Queues-1:0][Ports-1:0]     want_i,  // each head's output
  input  logic [Queues-1:0][Ports-1:0]     way_i,  // the same, if it has credit there
  input  logic [Queues-1:0][LaneWidth-1:0] lane_i,  // its lane beyond
  input  logic [Queues-1:0][BodyWidth-1:0] body_i,
  input  logic [Queues-1:0]                control_i,
  input  logic [Queues-1:0]                speculative_i,
  input  logic [Queues-1:0]                expired_i,  // it is to be dropped, and is control
  input  logic [LaneWidth-1:0]             nack_lane_i,
  input  logic [Ports-1:0]                 free_i,
  output logic                             ready_o,

  output logic [Queues-1:0]                nominee_o,
  input  logic [Ports-1:0]                 barred_i,
  output logic [Ports-1:0]                 req_o,

  output logic [Queues-1:0]                bidder_o,
  output logic [LaneWidth-1:0]             lane_o,
  output logic [BodyWidth-1:0]             body_o,  // of what crosses: a NACK has none
  input  logic [Ports-1:0]                 gnt_i,
  output logic [Queues-1:0]                start_o,

  output logic [Queues-1:0]                popped_o,
  output logic                             out_valid_o,
  output logic                             out_head_o,
  output logic                             out_more_o,
  output logic [QueueWidth-1:0]            out_queue_o,
  output logic                             credit_valid_o
);

  typedef logic [Queues-1:0] queues_t;

  logic ready_q, starts, insists;
  queues_t nominee_q, bidder_q, popped_q, eligible, candidates, first, allowed;
  logic [Queues-1:0][Ports-1:0] wanted_q;
  assign starts    = |gnt_i;
  assign start_o   = starts ? bidder_q : '0;
  assign ready_o   = ready_q;
  assign nominee_o = nominee_q;
  assign bidder_o  = bidder_q;
  assign popped_o  = popped_q;

  // ---- Nominate ---------------------------------------------------------------------------------

  always_comb begin
    for (int q = 0; q < Queues; q++) eligible[q] = |(way_i[q] & free_i);
    eligible &= allowed & ~nominee_q;
    if (|(eligible & control_i)) candidates = eligible & control_i;
    else if (|(eligible & ~speculative_i)) candidates = eligible & ~speculative_i;
    else candidates = eligible;
  end

  always_ff @(posedge clk_i) begin
    nominee_q <= rst_i || starts || !ready_q ? '0 : first;
    wanted_q  <= want_i;
    bidder_q  <= rst_i ? '0 : nominee_q;
    popped_q  <= rst_i ? '0 : start_o;
  end

  if (Queues > 1 && Order != fl_pkg::OldestFirst) begin : g_watch
    localparam int Patience = 16;  // a power of two
    localparam queues_t Favoured = queues_t'(Favourite >= 0) << fl_pkg::larger(Favourite, 0);

    logic [$clog2(Patience):0] passed_q;
    logic insists_q, is_served, is_passed;
    queues_t watched_q, credited, watched_d;
    always_comb for (int q = 0; q < Queues; q++) credited[q] = |way_i[q] && !speculative_i[q];
    assign is_served = |(start_o & watched_q);
    assign is_passed = starts || Ranks != 0 && |(bidder_q & watched_q);
    assign insists   = insists_q;
    assign allowed   = insists_q ? watched_q : '1;

    queues_t in_turn, usual;
    logic prefers;
    assign prefers = fl_pkg::at_least(32'(passed_q), Patience / 4) && |(candidates & watched_q);
    assign usual   = prefers ? watched_q : |(candidates & Favoured) ? Favoured : in_turn;

    localparam int Sets = 1 + int'(Order == fl_pkg::LeastRecent);
    queues_t [Sets-1:0] among, oldest;
    assign among[0]  = credited;
    assign watched_d = oldest[0];

    if (Order == fl_pkg::LeastRecent) begin : g_shared_credits
      queues_t robbed_q, wanting;
      always_comb for (int q = 0; q < Queues; q++) wanting[q] = |want_i[q];
      assign among[1] = candidates & robbed_q;
      assign first    = |among[1] ? oldest[1] : usual;

      always_ff @(posedge clk_i) begin
        robbed_q <= rst_i ? '0 : (robbed_q | watched_q & wanting & ~credited) & ~start_o;
      end
    end else begin : g_own_credits
      assign first = usual;
    end

    fl_queue_order #(.Queues(Queues)) u_turns (
      .clk_i,
      .rst_i,
      .among_i (candidates),
      .first_o (in_turn),
      .start_i (start_o),
      .holder_i(bidder_q)
    );
    fl_queue_order #(.Queues(Queues), .Order(Order), .Sets(Sets)) u_order (
      .clk_i,
      .rst_i,
      .among_i (among),
      .first_o (oldest),
      .start_i (start_o),
      .holder_i(watched_q)
    );

    always_ff @(posedge clk_i) begin
      watched_q <= rst_i ? '0 : watched_d;
      insists_q <= !rst_i && passed_q[$clog2(Patience)] && |credited;
      if (rst_i || is_served) passed_q <= '0;
      else if (is_passed && !passed_q[$clog2(Patience)]) begin
        passed_q <= $bits(passed_q)'(fl_pkg::successor(32'(passed_q)));
      end
    end

    always_ff @(posedge clk_i) begin
      if (!rst_i) begin
        patience_runs_out_C: cover (insists_q && |(credited & ~watched_q));
        patience_saturates_C: cover (passed_q[$clog2(Patience)] && is_passed && !is_served);
        loser_is_replaced_C: cover (|bidder_q && !starts && |nominee_q);
      end
    end
  end else begin : g_lowest
    assign {insists, allowed} = {1'b0, {Queues{1'b1}}};
    always_comb begin
      for (int q = 0; q < Queues; q++) begin
        first[q] = candidates[q] && (candidates & ~({Queues{1'b1}} << q)) == '0;
      end
    end
  end

  // ---- Request ----------------------------------------------------------------------------------

  logic drops, yields;
  logic [Ports-1:0] wanted;
  logic [LaneWidth-1:0] lane, lane_q;
  logic [BodyWidth-1:0] body, body_q;
  always_comb begin
    {wanted, lane, body} = '0;
    for (int q = 0; q < Queues; q++) begin
      wanted       |= nominee_q[q] ? wanted_q[q] : '0;
      {lane, body} |= nominee_q[q] || Queues == 1 ? {lane_i[q], body_i[q]} : '0;
    end
  end

  // A lone queue is never nominated twice in a row, so there a grant has no nominee to cancel.
  assign req_o = Queues > 1 && starts ? '0 : yields ? wanted & ~barred_i : wanted;

  logic is_dropped;
  if (Ranks != 0) begin : g_ranks
    queues_t control_q, expired_q;
    logic drop_q, discard_q;
    assign drops       = |(nominee_q & expired_q);
    assign yields      = (nominee_q & control_q) == '0 && !insists;
    assign is_dropped  = drop_q;
    assign out_valid_o = credit_valid_o && !discard_q;

    always_ff @(posedge clk_i) begin
      {control_q, expired_q} <= {control_i, expired_i};
      drop_q <= drops;
      if (starts) discard_q <= drop_q;
      if (!rst_i) data_passes_control_C: cover (insists && |(req_o & barred_i));
    end
  end else begin : g_equals
    logic unused;
    assign {drops, yields, is_dropped} = '0;
    assign out_valid_o                 = credit_valid_o;
    assign unused                      = ^{expired_i, insists};
  end

  always_ff @(posedge clk_i) {lane_q, body_q} <= {drops ? nack_lane_i : lane, body};
  assign lane_o = lane_q;
  assign body_o = is_dropped ? '0 : body_q;

  // ---- Read -------------------------------------------------------------------------------------

  logic is_ending;
  logic [BodyWidth-1:0] unused_left;
  fl_flit_countdown #(.BodyWidth(BodyWidth)) u_flits (
    .clk_i,
    .rst_i,
    .start_i (starts),
    .body_i  (body_q),
    .valid_o (credit_valid_o),
    .head_o  (out_head_o),
    .more_o  (out_more_o),
    .left_o  (unused_left),
    .ending_o(is_ending)
  );
  always_ff @(posedge clk_i) ready_q <= rst_i || !starts && is_ending;

  if (Queues > 1) begin : g_queues
    logic [QueueWidth-1:0] queue_d, queue_q;
    fl_encoder #(.N(Queues)) u_queue (.one_hot_i(bidder_q), .index_o(queue_d));
    always_ff @(posedge clk_i) if (starts) queue_q <= queue_d;
    assign out_queue_o = queue_q;
  end else begin : g_one_queue
    assign out_queue_o = '0;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      one_nominee_A: assert ((nominee_q & (nominee_q - 1'b1)) == '0);
      grant_has_a_bidder_M: assume (!starts || |bidder_q);
    end
  end

endmodule
