`include "ring.svh"

// A FIFO that trusts its user: write only while writable, and read only while readable.
// A word can be read in the cycle after it was written.
module ring_fifo #(
  parameter int Slots = 4,
  parameter int Bits  = 8
) (
  input  logic            clk,
  input  logic            rst,
  input  logic            write,
  input  logic [Bits-1:0] write_data,
  output logic            writable,
  input  logic            read,
  output logic [Bits-1:0] read_data,
  output logic            readable
);

  typedef logic [$clog2(Slots + 1)-1:0] count_t;

  logic [Bits-1:0] memory[Slots];
  logic [`RING_INDEX_BITS(Slots)-1:0] head, tail;
  count_t used;

  ring_pointer #(.Slots(Slots)) u_head (.clk, .rst, .step(read), .slot(head));
  ring_pointer #(.Slots(Slots)) u_tail (.clk, .rst, .step(write), .slot(tail));

  assign read_data = memory[head];
  assign readable  = used != '0;
  assign writable  = used != count_t'(Slots);

  always_ff @(posedge clk) begin
    if (write) memory[tail] <= write_data;
    used <= rst ? '0 : used + count_t'(write) - count_t'(read);
  end

`ifdef RING_ASSERTIONS
  always_ff @(posedge clk) begin
    if (!rst) begin
      no_overflow: assert (writable || !write);
      no_underflow: assert (readable || !read);
    end
  end
`endif

endmodule
