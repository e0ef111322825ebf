// Asks for the ports of an input buffer's lanes, and chooses among them so that none starves.
// req_o and start_o are combinational.
//
// The lanes that want the granted port take turns. Each port has its own pointer, as one for all
// could pass a lane over for ever. An input and an output can also be busy in turns, so that a lane
// with credit never finds both free. So the lanes with credit are watched in turn, and once
// Patience packets have passed the watched one, it alone may ask.
module fl_lane_picker #(
  parameter int Ports = 4,
  parameter int Lanes = 2
) (
  input  logic                        clk_i,
  input  logic                        rst_i,
  input  logic [Lanes-1:0][Ports-1:0] way_i,  // the port, if the lane's next packet has credit
  input  logic [Ports-1:0]            free_i,
  output logic [Ports-1:0]            req_o,
  input  logic [Ports-1:0]            gnt_i,
  output logic [Lanes-1:0]            start_o
);

  localparam logic [3:0] Patience = 4'd15;

  logic [3:0] passed_q;
  logic [Lanes-1:0] credited, watched, may_ask;
  logic [Lanes-1:0] picked[Ports];
  logic watched_starts;

  always_comb for (int l = 0; l < Lanes; l++) credited[l] = |way_i[l];

  fl_index_arbiter #(.N(Lanes)) u_watch (
    .clk_i, .rst_i, .req_i(credited), .advance_i(watched_starts), .gnt_o(watched)
  );
  assign may_ask = passed_q == Patience ? watched : '1;

  for (genvar p = 0; p < Ports; p++) begin : g_port
    logic [Lanes-1:0] wanting, asking;
    always_comb for (int l = 0; l < Lanes; l++) wanting[l] = way_i[l][p];
    assign asking   = wanting & may_ask;
    assign req_o[p] = free_i[p] && |asking;

    fl_index_arbiter #(.N(Lanes)) u_turn (
      .clk_i, .rst_i, .req_i(asking), .advance_i(gnt_i[p]), .gnt_o(picked[p])
    );
  end

  always_comb begin
    start_o = '0;
    for (int p = 0; p < Ports; p++) start_o |= gnt_i[p] ? picked[p] : '0;
  end
  assign watched_starts = |(start_o & watched);

  always_ff @(posedge clk_i) begin
    if (rst_i || watched_starts) passed_q <= '0;
    else if (|gnt_i) passed_q <= passed_q + 1'b1;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) patience_runs_out_C: cover (passed_q == Patience && credited != watched);
  end

endmodule
