// Chooses among the lanes of an input buffer, so that none starves. Combinational.
//
// Of the lanes that want the granted port, the one that started least recently goes: one
// round-robin pointer for all ports could pass a lane over for ever. An input and an output can
// also be busy in turns, so that a lane with credit never finds both free. So the lanes with credit
// are watched in turn, and once Patience packets have passed the watched one, it alone may ask.
module fl_lane_picker #(
  parameter int Lanes = 2
) (
  input  logic             clk_i,
  input  logic             rst_i,
  input  logic [Lanes-1:0] credited_i,  // the lane's next packet has room beyond its port
  output logic [Lanes-1:0] may_ask_o,
  input  logic [Lanes-1:0] granted_i,   // it asked for the port that was granted
  output logic [Lanes-1:0] chosen_o
);

  localparam logic [3:0] Patience = 4'd15;

  logic [3:0] passed_q;
  logic [Lanes-1:0] watched;
  logic watched_starts;

  fl_matrix_arbiter #(.N(Lanes)) u_turn (
    .clk_i, .rst_i, .req_i(granted_i), .advance_i(1'b1), .gnt_o(chosen_o)
  );
  fl_rr_arbiter #(.N(Lanes)) u_watch (
    .clk_i, .rst_i, .req_i(credited_i), .advance_i(watched_starts), .gnt_o(watched)
  );

  assign may_ask_o      = passed_q == Patience ? watched : '1;
  assign watched_starts = |(chosen_o & watched);

  always_ff @(posedge clk_i) begin
    if (rst_i || watched_starts) passed_q <= '0;
    else if (|granted_i) passed_q <= passed_q + 1'b1;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      grants_what_may_ask_M: assume ((granted_i & ~(credited_i & may_ask_o)) == '0);
      patience_runs_out_C: cover (passed_q == Patience && credited_i != watched);
    end
  end

endmodule
