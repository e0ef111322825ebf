// Bounds the priority of control packets at one input, so that they starve no data.
//
// way_i has the port at which each queue's head has credit. way_o is the same, but that the first
// Ranked queues lose the ports of barred_i. One of those queues is watched at a time, in turn,
// until its head starts or has no credit. Once that head has been barred in Patience cycles in
// which its port was in open_i or another packet started, it is barred no more. way_o is
// combinational, and does not depend on start_i. With Ranked at 0 there is no logic.
module fl_queue_ageing #(
  parameter int Ports  = 4,
  parameter int Queues = 2,
  parameter int Ranked = 1
) (
  input  logic                         clk_i,
  input  logic                         rst_i,
  input  logic [Queues-1:0][Ports-1:0] way_i,
  input  logic [Ports-1:0]             barred_i,  // these two: see fl_priorities
  input  logic [Ports-1:0]             open_i,
  input  logic [Queues-1:0]            start_i,
  output logic [Queues-1:0][Ports-1:0] way_o
);

  if (Ranked > 0) begin : g_ranked
    localparam int Patience = 8;  // a power of two

    logic [$clog2(Patience):0] age_q;
    logic [fl_pkg::index_width(Ranked)-1:0] watched;
    logic [Ranked-1:0] is_watched, credited, loses, unused_next;
    logic is_promoted, moves_on, ages;

    always_comb begin
      way_o = way_i;
      for (int q = 0; q < Ranked; q++) if (!(is_promoted && is_watched[q])) way_o[q] &= ~barred_i;
    end

    always_comb begin
      for (int q = 0; q < Ranked; q++) begin
        credited[q] = |way_i[q];
        loses[q]    = |(way_i[q] & barred_i & open_i) || |(way_i[q] & barred_i) && |start_i;
      end
    end

    assign is_promoted = age_q[$clog2(Patience)];
    assign is_watched  = Ranked'(1) << watched;
    assign moves_on    = (is_watched & credited & ~start_i[Ranked-1:0]) == '0;
    assign ages        = |(is_watched & loses);

    fl_index_arbiter #(.N(Ranked)) u_watch (
      .clk_i, .rst_i, .req_i(credited), .advance_i(moves_on), .gnt_o(unused_next), .last_o(watched)
    );

    always_ff @(posedge clk_i) begin
      if (rst_i || moves_on) age_q <= '0;
      else if (ages && !is_promoted) age_q <= age_q + 1'b1;
    end

    always_ff @(posedge clk_i) begin
      if (!rst_i) begin
        age_saturates_C: cover (is_promoted && ages && !moves_on);
        data_passes_control_C: cover (|(is_watched & loses & start_i[Ranked-1:0]));
      end
    end
  end else begin : g_equals
    logic unused;
    assign {way_o, unused} = {way_i, ^{clk_i, rst_i, barred_i, open_i, start_i}};
  end

endmodule
