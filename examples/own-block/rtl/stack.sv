// Last-in, first-out store.
//
// A word pushed in one cycle is on top_o in the next. A push beside a pop replaces the top word.
// The user never pops while it is empty, and pushes while it is full only beside a pop. top_o has
// no meaning while count_o is 0.
module stack #(
  parameter  int Depth      = 4,
  parameter  int Width      = 8,
  localparam int CountWidth = $clog2(Depth + 1)
) (
  input  logic                  clk_i,
  input  logic                  rst_i,
  input  logic                  push_i,
  input  logic [Width-1:0]      data_i,
  input  logic                  pop_i,
  output logic [Width-1:0]      top_o,
  output logic [CountWidth-1:0] count_o
);

  typedef logic [$clog2(Depth)-1:0] slot_t;

  logic [Width-1:0] words_q[Depth];
  logic [CountWidth-1:0] count_q, staying;

  assign staying = count_q - CountWidth'(pop_i);
  assign top_o   = words_q[slot_t'(count_q-1'b1)];
  assign count_o = count_q;

  always_ff @(posedge clk_i) begin
    if (push_i) words_q[slot_t'(staying)] <= data_i;
    if (rst_i) count_q <= '0;
    else count_q <= staying + CountWidth'(push_i);
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      no_underflow_M: assume (!pop_i || count_q != '0);
      no_overflow_M: assume (!push_i || int'(staying) < Depth);
    end
  end

endmodule
