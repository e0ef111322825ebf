// Shares scarce credits fairly among the inputs of a switch with several queues an input.
//
// An allocator takes turns by output, not by lane. An input that keeps spending its turn on a free
// lane would never get the rare credits of a congested one. So each lane of each output is held by
// one of the inputs that want it, round-robin, until that input starts a packet there. Room for
// only one packet is kept for the holder, even while it is busy. The wait costs little, as the far
// queue is nearly full. room_o is combinational.
module fl_credit_turns #(
  parameter int Ports = 4,
  parameter int Lanes = 2
) (
  input  logic                                   clk_i,
  input  logic                                   rst_i,
  input  logic [Lanes-1:0][Ports-1:0]            room_i,
  input  logic [Lanes-1:0][Ports-1:0]            scarce_i,
  input  logic [Ports-1:0][Lanes-1:0][Ports-1:0] want_i,   // [input][lane][output]
  output logic [Ports-1:0][Lanes-1:0][Ports-1:0] room_o,
  input  logic [Ports-1:0][Ports-1:0]            gnt_i,    // [input][output]
  input  logic [Ports-1:0][Lanes-1:0]            start_i   // [input][lane]
);

  for (genvar o = 0; o < Ports; o++) begin : g_output
    for (genvar l = 0; l < Lanes; l++) begin : g_lane
      logic [Ports-1:0] wanting, holder, starting;
      for (genvar i = 0; i < Ports; i++) begin : g_input
        assign wanting[i]      = want_i[i][l][o];
        assign starting[i]     = start_i[i][l] && gnt_i[i][o];
        assign room_o[i][l][o] = room_i[l][o] && (!scarce_i[l][o] || holder[i]);
      end

      fl_rr_arbiter #(.N(Ports)) u_turn (
        .clk_i, .rst_i, .req_i(wanting), .advance_i(|(holder & starting)), .gnt_o(holder)
      );
    end
  end

endmodule
