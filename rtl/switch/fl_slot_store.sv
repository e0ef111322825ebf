// Flit storage for packets that leave in any order: each packet is a linked list of slots.
//
// A flit goes into write_slot_o, and only while a slot is free. start_i names the slot of a head
// flit; from the next cycle each read_i returns one flit of that packet and frees its slot, which
// can be written again one cycle later.
module fl_slot_store #(
  parameter  int Depth       = 16,
  parameter  int HeaderWidth = 32,
  parameter  int DataWidth   = 32,
  localparam int SlotWidth   = fl_pkg::index_width(Depth)
) (
  input  logic                   clk_i,
  input  logic                   rst_i,

  input  logic                   write_i,
  input  logic                   head_i,
  input  logic [HeaderWidth-1:0] header_i,
  input  logic [DataWidth-1:0]   data_i,
  output logic [SlotWidth-1:0]   write_slot_o,

  input  logic                   start_i,
  input  logic [SlotWidth-1:0]   start_slot_i,
  input  logic                   read_i,
  output logic [HeaderWidth-1:0] header_o,
  output logic [DataWidth-1:0]   data_o
);

  localparam int CountWidth = fl_pkg::count_width(Depth);

  logic [DataWidth-1:0] data_q[Depth];
  logic [HeaderWidth-1:0] header_q[Depth];  // in the slot of the head flit
  logic [SlotWidth-1:0] link_q[Depth];  // the slot of the packet's next flit
  logic [SlotWidth-1:0] last_slot_q, read_slot_q;

  // Slots from fresh_q up were never used, so reset need not fill the free list.
  logic [CountWidth-1:0] fresh_q, unused_free_count;
  logic has_fresh, none_freed, unused_all_freed;
  logic [SlotWidth-1:0] freed_slot;
  assign has_fresh = int'(fresh_q) < Depth;

  fl_fifo #(.Depth(Depth), .Width(SlotWidth)) u_free (
    .clk_i,
    .rst_i,
    .push_i (read_i),
    .data_i (read_slot_q),
    .pop_i  (write_i && !has_fresh),
    .data_o (freed_slot),
    .empty_o(none_freed),
    .full_o (unused_all_freed),
    .count_o(unused_free_count)
  );

  assign write_slot_o = has_fresh ? SlotWidth'(fresh_q) : freed_slot;
  assign header_o     = header_q[read_slot_q];
  assign data_o       = data_q[read_slot_q];

  always_ff @(posedge clk_i) begin
    if (write_i) data_q[write_slot_o] <= data_i;
    if (write_i && head_i) header_q[write_slot_o] <= header_i;
    if (write_i && !head_i) link_q[last_slot_q] <= write_slot_o;
    if (start_i) read_slot_q <= start_slot_i;
    else if (read_i) read_slot_q <= link_q[read_slot_q];
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      fresh_q     <= '0;
      last_slot_q <= '0;
    end else if (write_i) begin
      if (has_fresh) fresh_q <= fresh_q + 1'b1;
      last_slot_q <= write_slot_o;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) begin
      no_write_while_full_M: assume (!write_i || has_fresh || !none_freed);
      full_C: cover (!has_fresh && none_freed);
      slot_reused_C: cover (write_i && !has_fresh);
    end
  end

endmodule
