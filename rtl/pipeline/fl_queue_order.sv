// An order among the queues of a pipelined input, and the first of each of some sets in it.
//
// InTurn is round-robin: a start of the queue in holder_i makes the next one first. That is fair as
// long as no two queues need the same credits. LeastRecent puts each queue that starts last.
// first_o is combinational, and a start shows in it from the next cycle.
module fl_queue_order #(
  parameter int Queues = 2,               // queues of the input
  parameter int Order  = fl_pkg::InTurn,  // an fl_pkg::queue_order_e
  parameter int Sets   = 1                // sets whose first is wanted
) (
  input  logic                        clk_i,
  input  logic                        rst_i,
  input  logic [Sets-1:0][Queues-1:0] among_i,
  output logic [Sets-1:0][Queues-1:0] first_o,
  input  logic [Queues-1:0]           start_i,
  input  logic [Queues-1:0]           holder_i
);

  if (Order == fl_pkg::InTurn) begin : g_in_turn
    logic [Queues-1:0] later_d, later_q;  // the pointer, as fl_rr_pick takes it
    logic is_past;
    always_comb begin
      is_past = 1'b0;
      for (int q = 0; q < Queues; q++) {later_d[q], is_past} = {is_past, is_past || holder_i[q]};
    end

    always_ff @(posedge clk_i) begin
      if (rst_i) later_q <= '0;
      else if (|(start_i & holder_i)) later_q <= later_d;
    end

    for (genvar s = 0; s < Sets; s++) begin : g_set
      if (Queues <= 64) begin : g_gates
        logic [Queues-1:0] unused_mask;
        fl_rr_pick #(.N(Queues)) u_pick (
          .req_i(among_i[s]), .mask_i(later_q), .gnt_o(first_o[s]), .mask_o(unused_mask)
        );
      end else begin : g_chain
        logic [Queues-1:0] candidates;
        assign candidates = |(among_i[s] & later_q) ? among_i[s] & later_q : among_i[s];
        assign first_o[s] = candidates & -candidates;
      end
    end
  end else begin : g_least_recent
    logic [Queues-1:0][Queues-1:0] ahead;  // of each queue
    for (genvar q = 0; q < Queues; q++) begin : g_queue
      assign ahead[q][q] = 1'b0;
      for (genvar s = 0; s < Sets; s++) begin : g_set
        assign first_o[s][q] = among_i[s][q] && (among_i[s] & ahead[q]) == '0;
      end

      if (q > 0) begin : g_row
        logic [q-1:0] behind_q;  // the lower queues that have started since this one did
        always_ff @(posedge clk_i) begin
          behind_q <= rst_i || start_i[q] ? '0 : behind_q | start_i[q-1:0];
        end
        for (genvar r = 0; r < q; r++) begin : g_lower
          assign {ahead[r][q], ahead[q][r]} = {behind_q[r], !behind_q[r]};
        end
      end
    end

    logic unused;
    assign unused = ^holder_i;
  end

endmodule
