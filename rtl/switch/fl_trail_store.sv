// The trails of the packets in one input buffer, which stores a ticket with each header instead.
//
// put_i stores a trail under ticket_o of the same cycle. In the cycle after take_i, trail_o is
// that of ticket_i, and the ticket is free. So they fit a block RAM. At most Depth are in use.
module fl_trail_store #(
  parameter  int Depth       = 16,
  parameter  int TrailWidth  = 64,
  localparam int TicketWidth = fl_pkg::index_width(Depth)
) (
  input  logic                   clk_i,
  input  logic                   rst_i,
  input  logic                   put_i,
  input  logic [TrailWidth-1:0]  trail_i,
  output logic [TicketWidth-1:0] ticket_o,
  input  logic                   take_i,
  input  logic [TicketWidth-1:0] ticket_i,
  output logic [TrailWidth-1:0]  trail_o
);

  typedef logic [TicketWidth-1:0] ticket_t;
  typedef logic [fl_pkg::count_width(Depth)-1:0] count_t;

  (* no_rw_check *) logic [TrailWidth-1:0] trail_q[Depth];
  ticket_t free_q[Depth];  // a stack of freed_q tickets
  count_t freed_q, fresh_q;  // those from fresh_q on were never used
  logic taken_q;
  ticket_t ticket_q;
  logic [TrailWidth-1:0] read_q;

  logic reuses;
  assign reuses   = freed_q != '0;
  assign ticket_o = taken_q ? ticket_q
      : reuses ? free_q[ticket_t'(freed_q - 1'b1)] : ticket_t'(fresh_q);
  assign trail_o  = read_q;

  always_ff @(posedge clk_i) begin
    taken_q  <= !rst_i && take_i;
    ticket_q <= ticket_i;
    read_q   <= trail_q[ticket_i];
    if (put_i) trail_q[ticket_o] <= trail_i;
    if (taken_q && !put_i) free_q[ticket_t'(freed_q)] <= ticket_q;

    if (rst_i) {freed_q, fresh_q} <= '0;
    else if (taken_q && !put_i) freed_q <= freed_q + 1'b1;
    else if (put_i && !taken_q && reuses) freed_q <= freed_q - 1'b1;
    else if (put_i && !taken_q) fresh_q <= fresh_q + 1'b1;
  end

endmodule
