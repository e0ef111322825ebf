// Counts the free flit slots of one queue at the far end of a link.
//
// take_i spends a credit and give_i returns one; both show in count_o in the next cycle. room_o
// says that a packet of Need flits fits after this cycle's take. It is one multiplexer from
// registers, so that it can start a grant loop. The user never takes a credit that is not there,
// nor gives one that was not taken.
module fl_credit_counter #(
  parameter  int Capacity   = 16,
  parameter  int Need       = Capacity < 4 ? Capacity : 4,
  localparam int CountWidth = fl_pkg::count_width(Capacity)
) (
  input  logic                  clk_i,
  input  logic                  rst_i,
  input  logic                  take_i,
  input  logic                  give_i,
  output logic                  room_o,
  output logic [CountWidth-1:0] count_o
);

  if (Need < 1 || Need > Capacity) begin : g_bad_need
    $fatal(1, "Need must be 1 to Capacity: a queue holds at least one packet");
  end

  logic [CountWidth-1:0] count_q;
  logic enough_q, spare_q;  // count_q >= Need, and count_q > Need

  assign room_o  = take_i ? spare_q : enough_q;
  assign count_o = count_q;

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      count_q  <= CountWidth'(Capacity);
      enough_q <= 1'b1;
      spare_q  <= Capacity > Need;
    end else if (take_i && !give_i) begin
      count_q  <= count_q - 1'b1;
      enough_q <= spare_q;
      spare_q  <= int'(count_q) > Need + 1;
    end else if (give_i && !take_i) begin
      count_q  <= count_q + 1'b1;
      enough_q <= int'(count_q) >= Need - 1;
      spare_q  <= enough_q;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      no_overdraft_M: assume (!take_i || count_q != '0);
      no_surplus_M: assume (!give_i || int'(count_q) < Capacity);
      flags_follow_count_A:
      assert (enough_q == (int'(count_q) >= Need) && spare_q == (int'(count_q) > Need));
      exhausted_C: cover (count_q == '0);
    end
  end

endmodule
