// A queue that keeps its oldest word at the bottom of a shift register. It has the ports and the
// behaviour of flitlock's `fifo`, and none of its structure.
module shift_fifo #(
  parameter Depth = 4,
  parameter Width = 32
) (
  input  wire                       clk_i,
  input  wire                       rst_i,
  input  wire                       push_i,
  input  wire [Width-1:0]           data_i,
  input  wire                       pop_i,
  output wire [Width-1:0]           data_o,
  output wire                       empty_o,
  output wire                       full_o,
  output reg  [$clog2(Depth+1)-1:0] count_o
);

  localparam CountWidth = $clog2(Depth + 1);

  reg [Depth*Width-1:0] words_q;

  wire push = push_i && !full_o;
  wire pop = pop_i && !empty_o;
  wire [CountWidth-1:0] staying = pop ? count_o - 1'b1 : count_o;

  assign data_o  = words_q[Width-1:0];
  assign empty_o = count_o == 0;
  assign full_o  = count_o == Depth[CountWidth-1:0];

  always @(posedge clk_i) begin
    if (pop) words_q <= words_q >> Width;
    if (push) words_q[staying*Width+:Width] <= data_i;
    if (rst_i) count_o <= 0;
    else count_o <= push ? staying + 1'b1 : staying;
  end

endmodule
