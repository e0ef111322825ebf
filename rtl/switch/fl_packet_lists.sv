// Queues of packets, as linked lists through the slots that hold their head flits.
//
// A packet that is pushed shows from the next cycle, once it heads its list. Each of the Pops takes
// the first packet of a list that has one, and no two take from one list.
module fl_packet_lists #(
  parameter  int Lists     = 4,
  parameter  int Depth     = 16,
  parameter  int Width     = 8,  // of what is kept beside the slot
  parameter  int Pops      = 1,
  localparam int ListWidth = fl_pkg::index_width(Lists),
  localparam int SlotWidth = fl_pkg::index_width(Depth)
) (
  input  logic                                  clk_i,
  input  logic                                  rst_i,

  input  logic                                  push_i,
  input  logic [ListWidth-1:0]                  push_list_i,
  input  logic [SlotWidth+Width-1:0]            push_packet_i,  // the slot is highest

  input  logic [Pops-1:0]                       pop_i,
  input  logic [Pops-1:0][ListWidth-1:0]        pop_list_i,

  output logic [Lists-1:0]                      waiting_o,
  output logic [Lists-1:0][SlotWidth+Width-1:0] first_o
);

  typedef logic [SlotWidth-1:0] slot_t;
  typedef logic [SlotWidth+Width-1:0] packet_t;

  logic [Lists-1:0] waiting_q;
  packet_t [Lists-1:0] first_q;  // all are read at once, so this is no RAM
  slot_t last_slot_q[Lists];
  packet_t next_q[Depth];  // by the slot of the packet ahead
  assign waiting_o = waiting_q;
  assign first_o   = first_q;

  // Each pop takes a read port of the RAM, and one list is never popped twice at once.
  localparam int Reads = Lists == 1 ? 1 : Pops;
  logic [Reads-1:0] pop;
  logic [Reads-1:0][ListWidth-1:0] list;
  if (Lists == 1) begin : g_one_list
    logic unused;
    assign {pop, list, unused} = {|pop_i, 1'b0, ^pop_list_i};
  end else begin : g_lists
    assign {pop, list} = {pop_i, pop_list_i};
  end

  slot_t [Reads-1:0] pop_slot;
  logic [Reads-1:0] empties;
  logic joins_queue;
  always_comb begin
    joins_queue = waiting_q[push_list_i];
    for (int p = 0; p < Reads; p++) begin
      pop_slot[p] = first_q[list[p]][Width+:SlotWidth];
      empties[p]  = pop[p] && pop_slot[p] == last_slot_q[list[p]];
      if (empties[p] && list[p] == push_list_i) joins_queue = 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    for (int p = 0; p < Reads; p++) if (pop[p]) first_q[list[p]] <= next_q[pop_slot[p]];
    if (push_i) begin
      if (joins_queue) next_q[last_slot_q[push_list_i]] <= push_packet_i;
      else first_q[push_list_i] <= push_packet_i;
      last_slot_q[push_list_i] <= push_packet_i[Width+:SlotWidth];
    end
  end

  always_ff @(posedge clk_i) begin
    if (rst_i) begin
      waiting_q <= '0;
    end else begin
      for (int p = 0; p < Reads; p++) if (empties[p]) waiting_q[list[p]] <= 1'b0;
      if (push_i) waiting_q[push_list_i] <= 1'b1;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_i) list_exists_M: assume (!push_i || int'(push_list_i) < Lists);
  end

  if (Depth > 1) begin : g_covers
    always_ff @(posedge clk_i) begin
      if (!rst_i) begin
        arrives_as_list_empties_C: cover (push_i && waiting_q[push_list_i] && !joins_queue);
        leaves_a_packet_behind_C: cover (pop != empties);
      end
    end
  end

endmodule
