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

  (* no_rw_check *) logic [TrailWidth-1:0] trail_q[Depth];
  logic taken_q;
  logic [TicketWidth-1:0] ticket_q;
  logic [TrailWidth-1:0] read_q;
  assign trail_o = read_q;

  fl_free_list #(.Depth(Depth)) u_free (
    .clk_i, .rst_i, .take_i(put_i), .index_o(ticket_o), .give_i(taken_q), .given_i(ticket_q)
  );

  always_ff @(posedge clk_i) begin
    taken_q  <= !rst_i && take_i;
    ticket_q <= ticket_i;
    read_q   <= trail_q[ticket_i];
    if (put_i) trail_q[ticket_o] <= trail_i;
  end

endmodule
